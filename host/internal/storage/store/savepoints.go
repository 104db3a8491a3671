package store

import (
	"context"
	"encoding/json"

	"github.com/baton/baton/host/internal/storage/trail"
)

// The kinds of savepoint.
const (
	// SavedForRetry is taken up only by a request with the same idempotency key.
	SavedForRetry = "retry"
	// SavedDecision and SavedBackground are of turns that must end, so any replica takes them up.
	SavedDecision   = "decision"
	SavedBackground = "background"
)

// Savepoint is a conversation's next turn, as far as it has come. The zero value is none.
type Savepoint struct {
	Kind string
	// Tries counts how often the turn has been taken up since it last moved on.
	Tries int
	// Billed is set if the turn's usage has been stored since, by [Lease.Append].
	Billed bool
	Body   json.RawMessage
}

// Save stores events ahead of the turn's commit, and they stay if it never comes. With them it
// replaces the savepoint, unless that is zero, and cancels an approval, if one is named and is still pending.
func (l *Lease) Save(ctx context.Context, who Who, events []trail.Event, savepoint Savepoint, cancel string) error {
	id := l.Conversation().ID
	return l.save(ctx, who, events, savepoint, func(q session) error {
		if cancel == "" {
			return nil
		}
		return settleApproval(q, nil, id, Verdict{ID: cancel, Status: ApprovalCancelled}, 0)
	})
}

func (l *Lease) save(ctx context.Context, who Who, events []trail.Event, s Savepoint, also func(session) error) error {
	if err := checkOrdinary(events); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	next, err := l.touched(who)
	if err != nil {
		return err
	}
	if s.Kind != "" {
		next.Unfinished = s.Kind
	}
	return l.advance(ctx, next, events, &job{}, func(q session, chain int64) error {
		if err := also(q); err != nil || s.Kind == "" {
			return err
		}
		return q.exec(`INSERT INTO savepoints (chain, kind, billed, tries, body) VALUES ($1, $2, $3, $4, $5) ON CONFLICT (chain)
			DO UPDATE SET kind = excluded.kind, billed = excluded.billed, tries = excluded.tries, body = excluded.body`,
			chain, s.Kind, s.Billed, s.Tries, s.Body)
	})
}

func dropSavepoint(q session, chain int64) error {
	return q.exec(`DELETE FROM savepoints WHERE chain = $1`, chain)
}

// Savepoint returns a conversation's savepoint, with the number of its turn, or [ErrNotFound].
func (s *Store) Savepoint(ctx context.Context, id string) (saved Savepoint, turn int, err error) {
	err = s.lookUp(ctx, func(q session) error {
		return q.row(`SELECT s.kind, s.billed, s.tries, s.body, c.turns + 1 FROM conversations c CROSS JOIN savepoints s
			WHERE c.id = $1 AND s.chain = c.chain`, id)(&saved.Kind, &saved.Billed, &saved.Tries, &saved.Body, &turn)
	})
	return saved, turn, err
}

// Orphans lists the conversations whose next turn must end, and may have no process. On SQLite
// that is all of them, and [Store.TryAcquire] tells.
func (s *Store) Orphans(ctx context.Context) (ids []string, err error) {
	err = s.lookUp(ctx, func(q session) error {
		ids, err = collect(q, column[string], `SELECT c.id FROM savepoints s CROSS JOIN conversations c
			WHERE s.kind IN ('decision', 'background') AND c.chain = s.chain`+
			q.pick("", ` AND NOT EXISTS (SELECT 1 FROM leases l WHERE l.id = c.id AND l.expires >= now())`))
		return err
	})
	return ids, err
}

// Seq is the place of the conversation's latest stored event.
func (l *Lease) Seq() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.row.head.Seq
}

// PayloadsAfter returns, in order, the payloads of one kind of event after a place on the conversation's trail.
func (l *Lease) PayloadsAfter(ctx context.Context, seq int64, kind string) (payloads [][]byte, err error) {
	chain, _ := l.kept()
	err = l.store.lookUp(ctx, func(q session) error {
		payloads, err = collect(q, func(scan scanner) ([]byte, error) {
			var payload json.RawMessage
			err := scan(whole(&payload))
			return payload, err
		}, `SELECT `+payloadColumns(q, "e")+` FROM events e WHERE chain = $1 AND seq > $2 AND kind = $3 ORDER BY seq`, chain, seq, kind)
		return err
	})
	return payloads, err
}
