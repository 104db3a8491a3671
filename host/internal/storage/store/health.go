package store

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/singleflight"
)

// probeSize is more than most turns write. A smaller probe would fit in the room that a failed write left.
const probeSize = 256 << 10

// health knows whether a database has taken a probe since a write last failed. An ordinary write
// that succeeds proves too little, since it may have been small.
type health struct {
	failures atomic.Int64
	// cleared is one more than the failures before the last good probe, so that a new store is in doubt too.
	cleared atomic.Int64
	probing singleflight.Group
}

// note is given the outcome of every write.
func (h *health) note(err error) {
	if errors.Is(err, ErrUnavailable) {
		h.failures.Add(1)
	}
}

// checkWrites probes if writes are in doubt. Callers that come together share one probe.
func (h *health) checkWrites(ctx context.Context, db database) error {
	if h.cleared.Load() > h.failures.Load() {
		return nil
	}
	select {
	case result := <-h.probing.DoChan("", func() (any, error) {
		failures := h.failures.Load()
		err := db.transact(probe)
		if err == nil {
			h.cleared.Store(failures + 1)
		}
		return nil, err
	}):
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// probe needs room on the disk, and leaves no row. Its bytes are random, or PostgreSQL would compress them.
func probe(q session) error {
	name, filler := "probe "+rand.Text(), make([]byte, probeSize)
	rand.Read(filler)
	if err := q.exec(`INSERT INTO settings (name, value) VALUES ($1, $2)`, name, filler); err != nil {
		return err
	}
	return q.exec(`DELETE FROM settings WHERE name = $1`, name)
}
