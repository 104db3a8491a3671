package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/baton/baton/host/internal/storage/trail"
)

// Commit is all that one turn stores.
type Commit struct {
	Who
	// Events ends with the only one of kind [trail.KindTurn], whose payload is the turn's record.
	Events []trail.Event
	// Number follows the conversation's last. Parent is an earlier turn, or 0.
	Number, Parent int
	Active, Status string
	// IdempotencyKey is unique within the conversation. Either key may be empty.
	IdempotencyKey, ResumeKey string

	Usage []Usage
	Edges []Edge
	// NewApproval is stored as pending, for this conversation.
	NewApproval *Approval
	Outbox      []Notice
	// Forget deletes the conversation's masked values and labels, and the kv of a user who is only its id, unless UserNamed.
	Forget, UserNamed bool
	// ByStaff marks a turn that is not the user's, who then waits for no answer.
	ByStaff bool
}

// TurnRow is a stored turn, not yet decoded.
type TurnRow struct {
	Number, Parent int
	At             time.Time
	// Record is the payload of the turn's last event, byte for byte.
	Record json.RawMessage
}

// Commit stores a turn, whole or not at all, and drops any savepoint. It returns [ErrConflict] for a number out of
// sequence or a repeated key or id, and [ErrLeaseLost] if another process has taken over.
// The lease is still held afterwards.
func (l *Lease) Commit(ctx context.Context, c Commit) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := c.check(l.row.Turns); err != nil {
		return err
	}
	next, err := l.touched(c.Who)
	if err != nil {
		return err
	}
	before, unfinished := next.Conversation, next.Unfinished != ""
	next.Turns, next.Active, next.Status, next.Unfinished = c.Number, c.Active, c.Status, ""
	record := &c.Events[len(c.Events)-1]
	record.Turn = c.Number
	totals := &job{at: next.UpdatedAt, usage: c.Usage, edges: c.Edges}
	return l.advance(ctx, next, c.Events, totals, func(q session, chain int64) error {
		err := q.exec(`INSERT INTO turns (chain, number, parent, seq, at, idempotency_key, resume_key)
			VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			chain, c.Number, c.Parent, record.Seq, record.At, keyDigest(c.IdempotencyKey), keyDigest(c.ResumeKey))
		if err == nil && unfinished {
			err = dropSavepoint(q, chain)
		}
		if err == nil && c.Forget {
			next.chain = chain
			err = forget(q, next, c.UserNamed)
		}
		if err == nil {
			err = keepQueue(q, chain, before, next.Conversation, c.ByStaff)
		}
		if err == nil && c.NewApproval != nil {
			err = insertApproval(q, next.ID, c.Number, *c.NewApproval)
		}
		if err != nil {
			return err
		}
		return insertNotices(q, next.ID, c.Outbox)
	})
}

func (c *Commit) check(turns int) error {
	last := len(c.Events) - 1
	switch {
	case last < 0 || c.Events[last].Kind != trail.KindTurn:
		return fmt.Errorf("%w: a commit must end with an event of kind %q", ErrInvalid, trail.KindTurn)
	case c.Number != turns+1:
		return fmt.Errorf("%w: turn %d cannot follow turn %d", ErrConflict, c.Number, turns)
	case c.Parent < 0 || c.Parent >= c.Number:
		return fmt.Errorf("%w: turn %d cannot be the parent of turn %d", ErrInvalid, c.Parent, c.Number)
	}
	return errors.Join(checkOrdinary(c.Events[:last]), checkTotals(c.Usage, c.Edges))
}

// keyDigest lets a key be of any length, and keeps a caller's choice of it out of the database.
func keyDigest(key string) []byte {
	if key == "" {
		return nil
	}
	sum := sha256.Sum256([]byte(key))
	return sum[:20]
}

// CROSS JOIN fixes the order of the loops on SQLite.
func selectTurns(q session) string {
	return `SELECT t.number, t.parent, t.at, ` + payloadColumns(q, "e") + ` FROM conversations c CROSS JOIN turns t CROSS JOIN events e
		WHERE c.id = $1 AND t.chain = c.chain AND e.chain = t.chain AND e.seq = t.seq`
}

func scanTurn(scan scanner) (t TurnRow, err error) {
	err = scan(&t.Number, &t.Parent, &t.At, whole(&t.Record))
	return t, err
}

// Turns returns the turns with these numbers, in ascending order. Those that do not
// exist are left out.
func (s *Store) Turns(ctx context.Context, id string, numbers []int) (turns []TurnRow, err error) {
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	err = s.lookUp(ctx, func(q session) error {
		for some := range slices.Chunk(numbers, 32) {
			f := filter{args: []any{id}}
			oneOf(&f, "t.number", some)
			found, err := collect(q, scanTurn, selectTurns(q)+` AND `+f.conditions[0]+` ORDER BY t.number`, f.args...)
			if err != nil {
				return err
			}
			turns = append(turns, found...)
		}
		return nil
	})
	return turns, err
}

// TurnsAfter returns the turns that follow turn number after, in order: limit of them at
// most, or all if limit is 0.
func (s *Store) TurnsAfter(ctx context.Context, id string, after, limit int) (turns []TurnRow, err error) {
	rows := int64(limit)
	if limit <= 0 {
		rows = 1 << 62
	}
	err = s.read(ctx, func(q session) error {
		turns, err = collect(q, scanTurn, selectTurns(q)+` AND t.number > $2 ORDER BY t.number LIMIT $3`, id, after, rows)
		return err
	})
	return turns, err
}

// TurnByIdempotencyKey returns the turn that was committed with key, or [ErrNotFound].
func (s *Store) TurnByIdempotencyKey(ctx context.Context, id, key string) (turn TurnRow, err error) {
	err = s.lookUp(ctx, func(q session) error {
		turn, err = scanTurn(q.row(selectTurns(q)+` AND t.idempotency_key = $2`, id, keyDigest(key)))
		return err
	})
	return turn, err
}

// MaxResumes is the most turns that FindResume returns.
const MaxResumes = 256

// Resume is a turn that was committed with a resume key.
type Resume struct {
	Conversation string
	// Latest is the number of the conversation's last turn.
	Turn, Latest int
	At           time.Time
	// Since counts the events on the trail after the turn, those of abandoned turns too.
	Since int
}

// FindResume returns the newest turns that were committed with resumeKey, newest first, and no
// more than limit or [MaxResumes].
func (s *Store) FindResume(ctx context.Context, resumeKey string, limit int) (found []Resume, err error) {
	err = s.lookUp(ctx, func(q session) error {
		found, err = collect(q, func(scan scanner) (r Resume, err error) {
			err = scan(&r.Conversation, &r.Turn, &r.Latest, &r.At, &r.Since)
			return r, err
		}, `SELECT c.id, t.number, c.turns, t.at, c.head_seq - t.seq FROM turns t CROSS JOIN conversations c
			WHERE t.resume_key = $1 AND c.chain = t.chain ORDER BY t.at DESC, t.chain DESC, t.number DESC LIMIT $2`,
			keyDigest(resumeKey), min(limit, MaxResumes))
		return err
	})
	return found, err
}
