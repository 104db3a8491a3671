package store

import (
	"context"
	"errors"

	"github.com/baton/baton/host/internal/storage/trail"
)

// findStep is how many positions one query searches, so that none holds a connection for long.
const findStep = 50_000

// FindEvent returns the first event of a kind, at or after a position, whose payload holds text. The
// error is [ErrNotFound] if there is none. It may read the whole trail.
func (s *Store) FindEvent(ctx context.Context, kind, text string, from int64) (e trail.Event, position int64, err error) {
	for found := false; !found; from += findStep {
		err = s.scan(ctx, untimed, func(q session) error {
			if err := q.row(`SELECT id FROM events WHERE id >= $1 ORDER BY id LIMIT 1`, from)(&from); err != nil {
				return err
			}
			position, e, err = scanEvent(q.row(selectEvents+`events e CROSS JOIN conversations c
				WHERE e.id >= $1 AND e.id < $2 AND e.kind = $3 AND c.chain = e.chain AND `+
				q.pick(`instr(e.payload, $4)`, `position($4 IN e.payload)`)+` > 0 ORDER BY e.id LIMIT 1`, from, from+findStep, kind, []byte(text)))
			if found = err == nil; errors.Is(err, ErrNotFound) {
				return nil
			}
			return err
		})
		if err != nil {
			return trail.Event{}, 0, err
		}
	}
	return e, position, nil
}
