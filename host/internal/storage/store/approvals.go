package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/storage/trail"
)

// The statuses of an approval. It leaves the first once, for one of the others.
const (
	ApprovalPending   = "pending"
	ApprovalApproved  = "approved"
	ApprovalDenied    = "denied"
	ApprovalExpired   = "expired"
	ApprovalCancelled = "cancelled"
)

// Approval is a move into the agent To, or a call of that agent's, which is held for a person's decision.
type Approval struct {
	ID           string `json:"id"`
	Conversation string `json:"conversation"`
	Turn         int    `json:"turn"`
	From         string `json:"from"`
	To           string `json:"to"`
	// Digest is that of the receiver's module.
	Digest   string          `json:"digest"`
	Message  string          `json:"message"`
	Envelope json.RawMessage `json:"envelope,omitempty"`
	Why      string          `json:"why"`
	Status   string          `json:"status"`

	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
	DecidedAt time.Time `json:"decided_at,omitzero"`
	DecidedBy string    `json:"decided_by,omitempty"`
	Reason    string    `json:"reason,omitempty"`

	// By is who must decide: "approver" or "user".
	By string `json:"by"`
	// Call is the held call, with its tool and arguments, or its method, url, headers and body.
	Call json.RawMessage `json:"call,omitempty"`
	// Savepoint is the turn that waits within a call, until the decision. A listing leaves it out.
	Savepoint json.RawMessage `json:"-"`
	// NextTurn is the turn that the decision started, or 0.
	NextTurn int `json:"-"`
}

func insertApproval(q session, conversation string, turn int, a Approval) error {
	if a.ID == "" {
		return fmt.Errorf("%w: an approval needs an id", ErrInvalid)
	}
	if a.CreatedAt.IsZero() {
		a.CreatedAt = now()
	}
	return q.exec(`INSERT INTO approvals (id, conversation, turn, from_agent, to_agent, digest, message, envelope,
		why, status, created_at, expires_at, decider, held_call, resumable)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)`,
		a.ID, conversation, cmp.Or(a.Turn, turn), a.From, a.To, a.Digest, a.Message, a.Envelope,
		a.Why, ApprovalPending, a.CreatedAt, a.ExpiresAt, a.By, a.Call, a.Savepoint)
}

// Verdict is how an approval was settled.
type Verdict struct{ ID, Status, By, Reason string }

// settleApproval returns otherwise if the conversation has no such approval pending. turn follows from it, or is 0.
func settleApproval(q session, otherwise error, conversation string, v Verdict, turn int) error {
	return q.change(otherwise, `UPDATE approvals SET status = $1, decided_at = $2, decided_by = $3, reason = $4, next_turn = $5, resumable = NULL
		WHERE id = $6 AND conversation = $7 AND status = $8`, v.Status, now(), v.By, v.Reason, turn, v.ID, conversation, ApprovalPending)
}

// Decide settles one of the conversation's approvals, and stores with it events and the savepoint
// of the turn that follows. It returns [ErrConflict] if no such approval is pending.
func (l *Lease) Decide(ctx context.Context, v Verdict, events []trail.Event, savepoint Savepoint) error {
	if !slices.Contains([]string{ApprovalApproved, ApprovalDenied, ApprovalExpired, ApprovalCancelled}, v.Status) {
		return fmt.Errorf("%w: an approval cannot become %q", ErrInvalid, v.Status)
	}
	settled, conversation := fmt.Errorf("%w: approval %q is not pending", ErrConflict, v.ID), l.Conversation()
	if conversation.Turns == 0 {
		return settled
	}
	return l.save(ctx, Who{}, events, savepoint, func(q session) error {
		return settleApproval(q, settled, conversation.ID, v, conversation.Turns+1)
	})
}

const approvalColumns = `position, id, conversation, turn, from_agent, to_agent, digest, message, envelope,
	why, status, created_at, expires_at, decided_at, decided_by, reason, decider, held_call, next_turn`

func scanApproval(scan scanner, a *Approval, more ...any) (position int64, err error) {
	err = scan(append([]any{&position, &a.ID, &a.Conversation, &a.Turn, &a.From, &a.To, &a.Digest, &a.Message, &a.Envelope,
		&a.Why, &a.Status, &a.CreatedAt, &a.ExpiresAt, &a.DecidedAt, &a.DecidedBy, &a.Reason, &a.By, &a.Call, &a.NextTurn}, more...)...)
	return position, err
}

// Approval returns one approval, or [ErrNotFound].
func (s *Store) Approval(ctx context.Context, id string) (a Approval, err error) {
	err = s.lookUp(ctx, func(q session) error {
		_, err = scanApproval(q.row(`SELECT `+approvalColumns+`, resumable FROM approvals WHERE id = $1`, id), &a, &a.Savepoint)
		return err
	})
	return a, named(err, "approval", id)
}

const approvalInOrg = `EXISTS (SELECT 1 FROM conversations c WHERE c.id = approvals.conversation AND c.org = `

// ApprovalIn is [Store.Approval] among those of an organisation's conversations, or among all if its id is empty.
func (s *Store) ApprovalIn(ctx context.Context, org, id string) (a Approval, err error) {
	err = s.lookUp(ctx, func(q session) error {
		_, err = scanApproval(q.row(`SELECT `+approvalColumns+` FROM approvals WHERE id = $1 AND ($2 = '' OR `+approvalInOrg+`$2))`, id, org), &a)
		return err
	})
	return a, named(err, "approval", id)
}

// ApprovalFilter selects the approvals that match all of its fields that are set.
type ApprovalFilter struct {
	Org, Conversation, Status string
	Cursor                    string
	Limit                     int
}

// Approvals lists approvals, oldest first. Pass next as the Cursor for the following
// page; it is empty after the last.
func (s *Store) Approvals(ctx context.Context, by ApprovalFilter) (page []Approval, next string, err error) {
	statuses := []string{ApprovalPending, ApprovalApproved, ApprovalDenied, ApprovalExpired, ApprovalCancelled}
	if by.Status != "" && !slices.Contains(statuses, by.Status) {
		return nil, "", fmt.Errorf("%w: an approval's status is one of %s", ErrInvalid, strings.Join(statuses, ", "))
	}
	var after int64
	if err := parseCursor(by.Cursor, &after); err != nil {
		return nil, "", err
	}
	size, f := pageSize(by.Limit), &filter{}
	f.add(`position > ?`, after)
	f.equal("conversation", by.Conversation)
	f.equal("status", by.Status)
	if by.Org != "" {
		f.add(approvalInOrg+`?)`, by.Org)
	}
	query := `SELECT ` + approvalColumns + ` FROM approvals` + f.where() + ` ORDER BY position LIMIT ` + f.bind(size+1)
	err = s.read(ctx, func(q session) error {
		return q.each(func(scan scanner) error {
			if len(page) == size {
				next = formatCursor(after)
				return errStop
			}
			var a Approval
			position, err := scanApproval(scan, &a)
			page, after = append(page, a), position
			return err
		}, query, f.args...)
	})
	if err != nil {
		return nil, "", err
	}
	return page, next, nil
}

// LapsedApprovals returns the ids of the pending approvals that expire no later than by, or whose
// receiver no longer serves under their digest. digestsOf returns none for an agent that it does not know,
// whose approvals can then only expire. An id may come twice.
//
// It is cheap to poll: it seeks in an index a few times for each receiver, however many approvals wait.
func (s *Store) LapsedApprovals(ctx context.Context, by time.Time, digestsOf func(agent string) []string) (ids []string, err error) {
	err = s.lookUp(ctx, func(q session) error {
		ids, err = lapsedApprovals(q, by, digestsOf)
		return err
	})
	return ids, err
}

// Each ORDER BY holds the planner to the right index, even if its statistics say that none is pending.
func lapsedApprovals(q session, by time.Time, digestsOf func(string) []string) ([]string, error) {
	const pending = ` FROM approvals WHERE status = 'pending' AND `
	ids, err := collect(q, column[string], `SELECT id`+pending+`expires_at <= $1 ORDER BY expires_at`, by)
	for agent := ""; err == nil; {
		err = q.row(`SELECT to_agent`+pending+`to_agent > $1 ORDER BY to_agent LIMIT 1`, agent)(&agent)
		if digests := digestsOf(agent); err == nil && len(digests) > 0 {
			// An agent on trial has two. Ranges skip the approvals that still hold, where <> would visit each.
			var changed []string
			changed, err = collect(q, column[string], `SELECT id FROM (SELECT id`+pending+`to_agent = $1 AND digest < $2 ORDER BY digest) AS below
				UNION ALL SELECT id FROM (SELECT id`+pending+`to_agent = $1 AND digest > $2 AND digest < $3 ORDER BY digest) AS amid
				UNION ALL SELECT id FROM (SELECT id`+pending+`to_agent = $1 AND digest > $3 ORDER BY digest) AS above`,
				agent, slices.Min(digests), slices.Max(digests))
			ids = append(ids, changed...)
		}
	}
	if !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	return ids, nil
}
