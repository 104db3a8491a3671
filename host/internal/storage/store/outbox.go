package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"
)

// Notice is a message for the operator's webhook. It is stored with the turn that caused
// it, and delivered at least once.
type Notice struct {
	// ID is made up if left empty. Conversation is that of the commit.
	ID, Conversation, Kind string
	Body                   json.RawMessage
	// Attempts counts the claims so far, the present one included.
	Attempts int
}

func insertNotices(q session, conversation string, notices []Notice) error {
	for _, n := range notices {
		err := q.exec(`INSERT INTO outbox (id, conversation, kind, due_at, body) VALUES ($1, $2, $3, $4, $5)`,
			cmp.Or(n.ID, rand.Text()), conversation, n.Kind, now(), n.Body)
		if err != nil {
			return err
		}
	}
	return nil
}

// ClaimNotices takes up to limit notices that are due, longest due first, and hides them
// from every process for hold. One that is neither delivered nor rescheduled by then is
// due again. When nothing is due it writes nothing, so it is cheap to poll.
func (s *Store) ClaimNotices(ctx context.Context, limit int, hold time.Duration) (notices []Notice, err error) {
	at := now()
	if due, err := s.NextNoticeDue(ctx); errors.Is(err, ErrNotFound) || err == nil && due.After(at) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	err = s.write(ctx, func(q session) error {
		notices, err = collect(q, func(scan scanner) (n Notice, err error) {
			err = scan(&n.ID, &n.Conversation, &n.Kind, &n.Body, &n.Attempts)
			return n, err
		}, `SELECT id, conversation, kind, body, attempts + 1 FROM outbox WHERE due_at <= $1
			ORDER BY due_at, position LIMIT $2`+q.pick("", " FOR UPDATE SKIP LOCKED"), at, pageSize(limit))
		for i := 0; err == nil && i < len(notices); i++ {
			err = q.exec(`UPDATE outbox SET attempts = attempts + 1, due_at = $1 WHERE id = $2`, at.Add(hold), notices[i].ID)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return notices, nil
}

// NextNoticeDue is when the next notice falls due, or [ErrNotFound] if the outbox is empty.
func (s *Store) NextNoticeDue(ctx context.Context) (due time.Time, err error) {
	err = s.lookUp(ctx, func(q session) error { return q.row(`SELECT due_at FROM outbox ORDER BY due_at LIMIT 1`)(&due) })
	return due, err
}

// NoticeDelivered removes a notice, if it is still there.
func (s *Store) NoticeDelivered(ctx context.Context, id string) error {
	return s.write(ctx, func(q session) error { return q.exec(`DELETE FROM outbox WHERE id = $1`, id) })
}

// RescheduleNotice makes a notice due at the given time, if it is still there.
func (s *Store) RescheduleNotice(ctx context.Context, id string, due time.Time) error {
	return s.write(ctx, func(q session) error { return q.exec(`UPDATE outbox SET due_at = $1 WHERE id = $2`, due, id) })
}
