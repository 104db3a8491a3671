package store

import (
	"context"
	"errors"
	"time"
)

// Charge is one call to a model or a tool. It is stored before the call is sent, so that a crash or a full disk cannot
// leave it uncounted, and so that every replica sees what it may cost.
type Charge struct {
	ID, Agent, Vendor string
	Build             Build
	// Owner is that of the conversation.
	Owner string
	At    time.Time
	// ToolCalls is 1 for a call to a tool.
	ToolCalls int64
	// TokensIn and TokensOut are its likely cost. Most is its greatest, until it Expires.
	TokensIn, TokensOut, Most int64
	Expires                   time.Time
}

// TokenLimits are the day's tokens of a charge's agent, and of its owner's organisation. Zero is no limit.
type TokenLimits struct{ Agent, Org int64 }

// What [Store.Reserve] returns under a daily limit. Reserved means that calls in progress may spend the rest.
var (
	ErrTokensSpent       = errors.New("today's tokens are spent")
	ErrTokensReserved    = errors.New("today's tokens are reserved")
	ErrOrgTokensSpent    = errors.New("the organisation's tokens for today are spent")
	ErrOrgTokensReserved = errors.New("the organisation's tokens for today are reserved")
)

// tokenPayer is what a daily limit is set on.
type tokenPayer struct {
	lock, column    string
	spent, reserved error
}

var (
	agentPayer = tokenPayer{"tokens of ", "agent", ErrTokensSpent, ErrTokensReserved}
	orgPayer   = tokenPayer{"tokens in ", "org", ErrOrgTokensSpent, ErrOrgTokensReserved}
)

var errSettled = errors.New("the charge has been settled")

// Reserve stores a charge. It does so only if the tokens for the day would be under each of
// the limits even if each open charge came to its most.
func (s *Store) Reserve(ctx context.Context, c Charge, limits TokenLimits) error {
	if err := checkKeys("an agent's name", c.Agent); err != nil {
		return err
	}
	return s.submitPatiently(ctx, job{leased: limits == TokenLimits{}, run: func(q session) error {
		// Everyone takes the two locks in this order.
		if err := orgPayer.check(q, OrgOf(c.Owner), c, limits.Org); err != nil {
			return err
		}
		if err := agentPayer.check(q, c.Agent, c, limits.Agent); err != nil {
			return err
		}
		// A repeat after an outage may find its row there.
		return q.exec(`INSERT INTO open_charges (day, agent, id, vendor, tokens_in, tokens_out, most, expires, owner, org, signer, version, digest, trial, tool_calls)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15) ON CONFLICT DO NOTHING`,
			day(c.At), c.Agent, c.ID, vendorKey(c.Vendor), amount(c.TokensIn), amount(c.TokensOut), amount(c.Most), c.Expires,
			c.Owner, OrgOf(c.Owner), c.Build.Signer, c.Build.Version, c.Build.Digest, c.Build.Trial, c.ToolCalls)
	}})
}

// submitPatiently repeats a write until PostgreSQL has returned, as a lease does, so that a turn outlasts a restart.
func (s *Store) submitPatiently(ctx context.Context, j job) error {
	d, remote := s.db.(*postgres)
	for began := time.Now(); ; {
		fresh := j
		if err := s.commits.submit(ctx, &fresh); !remote || !isOutage(err) || time.Since(began) >= d.patience || sleep(ctx, outagePoll) != nil {
			return err
		}
	}
}

func (p tokenPayer) check(q session, name string, c Charge, limit int64) error {
	if limit == 0 {
		return nil
	}
	if err := q.lock(p.lock + name); err != nil {
		return err
	}
	where := `day = $1 AND ` + p.column + ` = $2 AND ` + p.column + ` <> ''` // The last is for the index.
	var spent, reserved int64
	// One statement, so that a charge which is settled meanwhile counts once.
	err := q.row(`SELECT CAST(coalesce(sum(spent), 0) AS BIGINT), CAST(coalesce(sum(reserved), 0) AS BIGINT) FROM (
			SELECT tokens_in + tokens_out AS spent, 0 AS reserved FROM daily_usage WHERE `+where+`
			UNION ALL SELECT CASE WHEN expires > $3 THEN 0 ELSE tokens_in + tokens_out END, CASE WHEN expires > $3 THEN most ELSE 0 END
			FROM open_charges WHERE `+where+` AND id <> $4) AS both_kinds`, day(c.At), name, now(), c.ID)(&spent, &reserved)
	switch {
	case err != nil:
		return err
	case spent >= limit:
		return p.spent
	case spent+reserved >= limit:
		return p.reserved
	}
	return nil
}

// Settle replaces a charge with what its call cost. Doing so again changes nothing.
func (s *Store) Settle(ctx context.Context, c Charge, cost Usage) error {
	total := Usage{Agent: c.Agent, Vendor: vendorKey(c.Vendor), Build: c.Build}
	total.add(cost)
	err := s.commits.submit(ctx, &job{leased: true, run: func(q session) error {
		if err := q.change(errSettled, `DELETE FROM open_charges WHERE day = $1 AND agent = $2 AND id = $3`, day(c.At), c.Agent, c.ID); err != nil {
			return err
		}
		// Not with the group's totals, which a reservation in the same group would not see.
		return addUsage(q, day(c.At), c.Owner, total)
	}})
	if errors.Is(err, errSettled) {
		return nil
	}
	return err
}
