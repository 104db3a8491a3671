package store

import (
	"bytes"
	"context"

	"github.com/baton/baton/host/internal/storage/trail"
)

// findStep is how many positions one query searches, so that none holds a connection for long.
const findStep = 10_000

// FindEvent returns the first event of a kind, at or after a position, whose payload holds text. The
// error is [ErrNotFound] if there is none. It may read the whole trail.
func (s *Store) FindEvent(ctx context.Context, kind, text string, from int64) (e trail.Event, position int64, err error) {
	for found := false; !found; from += findStep {
		err = s.scan(ctx, untimed, func(q session) error {
			if err := q.row(`SELECT id FROM events WHERE id >= $1 ORDER BY id LIMIT 1`, from)(&from); err != nil {
				return err
			}
			return q.each(func(scan scanner) (err error) {
				position, e, err = scanEvent(scan)
				if found = err == nil && bytes.Contains(e.Payload, []byte(text)); found {
					return errStop
				}
				return err
			}, `SELECT `+selectedEvent(q)+` FROM events e CROSS JOIN conversations c
				WHERE e.id >= $1 AND e.id < $2 AND e.kind = $3 AND c.chain = e.chain AND (e.pack IS NOT NULL OR `+
				q.pick(`instr(e.payload, $4)`, `position($4 IN e.payload)`)+` > 0) ORDER BY e.id`, from, from+findStep, kind, []byte(text))
		})
		if err != nil {
			return trail.Event{}, 0, err
		}
	}
	return e, position, nil
}
