package store

import (
	"bytes"
	"context"

	"github.com/baton/baton/host/internal/storage/trail"
)

// One query searches findStep positions, and reads findRows events at most, so that none holds a connection for long.
const findStep, findRows = 50_000, 32

// FindEvent returns the first event of a kind, at or after a position, whose payload holds text. The
// error is [ErrNotFound] if there is none. It may read the whole trail.
func (s *Store) FindEvent(ctx context.Context, kind, text string, from int64) (e trail.Event, position int64, err error) {
	for found := false; !found; {
		err = s.scan(ctx, untimed, func(q session) error {
			if err := q.row(`SELECT id FROM events WHERE id >= $1 ORDER BY id LIMIT 1`, from)(&from); err != nil {
				return err
			}
			rows := 0
			err := q.each(func(scan scanner) (err error) {
				position, e, err = scanEvent(scan)
				if rows, found = rows+1, err == nil && bytes.Contains(e.Payload, []byte(text)); found {
					return errStop
				}
				return err
			}, `SELECT `+selectedEvent(q)+` FROM events e CROSS JOIN conversations c
				WHERE e.id >= $1 AND e.id < $2 AND e.kind = $3 AND c.chain = e.chain AND (e.pack IS NOT NULL OR `+
				q.pick(`instr(e.payload, $4)`, `position($4 IN e.payload)`)+` > 0) ORDER BY e.id LIMIT $5`, from, from+findStep, kind, []byte(text), findRows)
			if from += findStep; rows == findRows {
				from = position + 1
			}
			return err
		})
		if err != nil {
			return trail.Event{}, 0, err
		}
	}
	return e, position, nil
}
