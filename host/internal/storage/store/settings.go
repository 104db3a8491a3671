package store

import (
	"bytes"
	"context"
	"errors"

	"github.com/baton/baton/host/internal/storage/trail"
)

// UpdateSetting lets change replace a value that all replicas share, nil at first, in one
// transaction, and returns the new value. Any events go on the [trail.System] chain. change must be
// quick and not call the Store.
func (s *Store) UpdateSetting(ctx context.Context, name string, change func([]byte) ([]byte, []trail.Event)) (value []byte, err error) {
	err = s.write(ctx, func(q session) error {
		if err := q.lock("setting " + name); err != nil {
			return err
		}
		var old []byte
		if err := q.row(`SELECT value FROM settings WHERE name = $1`, name)(&old); err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		var events []trail.Event
		if value, events = change(old); !bytes.Equal(value, old) {
			err := q.exec(`INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value)
			if err != nil {
				return err
			}
		}
		if len(events) == 0 {
			return nil
		}
		return recordEvents(q, events...)
	})
	return value, err
}
