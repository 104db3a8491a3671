package store

import (
	"context"
	"errors"
	"iter"

	"github.com/baton/baton/host/internal/storage/trail"
)

// A position counts the events of all chains in the order in which they were stored. It may skip
// numbers.

// SettledPosition returns the position of the trail's end. No event will later appear before it.
func (s *Store) SettledPosition(ctx context.Context) (position int64, err error) {
	err = s.read(ctx, func(q session) error {
		if err := q.row(`SELECT COALESCE(MAX(id), 0) FROM events`)(&position); err != nil || !q.postgres {
			return err
		}
		// PostgreSQL commits out of order. Each write holds a lane, so this waits for those under way.
		return q.exec(`SELECT 1 FROM lanes FOR SHARE`)
	})
	return position, err
}

// Stretch sums up consecutive events of the whole trail.
type Stretch struct {
	// Heads has the last event of each chain within the stretch.
	Heads []trail.Pin
	// Through is the position of its last event.
	Through, Events int64
}

// Stretch reads the headers of the events in (after, through], or of the first limit of them.
func (s *Store) Stretch(ctx context.Context, after, through int64, limit int) (stretch Stretch, err error) {
	err = s.read(ctx, func(q session) error {
		return q.each(func(scan scanner) error {
			var head trail.Pin
			var last, events int64
			err := scan(&head.Conversation, &head.Seq, &head.Hash, &last, &events)
			stretch = Stretch{append(stretch.Heads, head), max(stretch.Through, last), stretch.Events + events}
			return err
		}, `SELECT c.id, e.seq, e.hash, e.id, h.events FROM (
				SELECT MAX(id) AS id, COUNT(*) AS events FROM (
					SELECT id, chain FROM events WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3) AS w
				GROUP BY chain) AS h
			CROSS JOIN events e CROSS JOIN conversations c WHERE e.id = h.id AND c.chain = e.chain`, after, through, limit)
	})
	return stretch, err
}

// Checkpoint is a signed checkpoint as it was stored, unchecked.
type Checkpoint struct {
	Number int64
	Body   []byte
}

// AddCheckpoint stores a checkpoint, or returns [ErrConflict] if its number is taken.
func (s *Store) AddCheckpoint(ctx context.Context, c Checkpoint) error {
	return s.write(ctx, func(q session) error {
		return q.change(ErrConflict, `INSERT INTO checkpoints (number, body) VALUES ($1, $2) ON CONFLICT (number) DO NOTHING`, c.Number, c.Body)
	})
}

// CheckpointBefore returns the latest checkpoint with a lower number, or [ErrNotFound].
func (s *Store) CheckpointBefore(ctx context.Context, number int64) (Checkpoint, error) {
	return s.checkpoint(ctx, `SELECT number, body FROM checkpoints WHERE number < $1 ORDER BY number DESC LIMIT 1`, number)
}

// Checkpoints yields every checkpoint in order. An error ends the sequence.
func (s *Store) Checkpoints(ctx context.Context) iter.Seq2[Checkpoint, error] {
	return func(yield func(Checkpoint, error) bool) {
		for after := int64(0); ; {
			c, err := s.checkpoint(ctx, `SELECT number, body FROM checkpoints WHERE number > $1 ORDER BY number LIMIT 1`, after)
			if errors.Is(err, ErrNotFound) || !yield(c, err) || err != nil {
				return
			}
			after = c.Number
		}
	}
}

func (s *Store) checkpoint(ctx context.Context, query string, number int64) (c Checkpoint, err error) {
	err = s.read(ctx, func(q session) error { return q.row(query, number)(&c.Number, &c.Body) })
	return c, err
}

// Reach tells how far each chain gets towards a pin: it returns the last event at or before the pin's
// Seq, or the zero Head if there is none.
func (s *Store) Reach(ctx context.Context, pins []trail.Pin) ([]trail.Head, error) {
	reached := make([]trail.Head, len(pins))
	return reached, s.scan(ctx, untimed, func(q session) error {
		for i, pin := range pins {
			err := q.row(`SELECT seq, hash FROM events WHERE chain = (SELECT chain FROM conversations WHERE id = $1) AND seq <= $2
				ORDER BY seq DESC LIMIT 1`, pin.Conversation, pin.Seq)(&reached[i].Seq, &reached[i].Hash)
			if _, edited := errors.AsType[*malformedRow](err); err != nil && !edited && !errors.Is(err, ErrNotFound) {
				return err
			}
		}
		return nil
	})
}
