package store

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"time"
)

const (
	// leaseExpiry is how long the conversations of a process that died stay closed to
	// others. The server's clock measures it.
	leaseExpiry    = `interval '5 seconds'`
	heartbeatEvery = time.Second
)

func (d *postgres) tryLease(ctx context.Context, id string) (string, bool, error) {
	token := rand.Text()
	// A cancelled statement might still take the lease, for nobody, until it expired.
	err := d.pool(context.WithoutCancel(ctx), func(q session) error {
		return q.change(ErrBusy, `INSERT INTO leases (id, token, expires) VALUES ($1, $2, now() + `+leaseExpiry+`)
			ON CONFLICT (id) DO UPDATE SET token = excluded.token, expires = excluded.expires
			WHERE leases.expires < now()`, id, token)
	})
	d.health.note(err)
	if errors.Is(err, ErrBusy) {
		return "", false, nil
	} else if err != nil {
		return "", false, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stopped {
		return "", false, errClosed
	}
	d.held[token] = escape(id)
	return token, true, nil
}

// releaseLease ignores failure, since a lease that is not renewed expires.
func (d *postgres) releaseLease(id, token string) {
	d.mu.Lock()
	delete(d.held, token)
	d.mu.Unlock()
	_ = d.pool(context.Background(), func(q session) error {
		return q.exec(`DELETE FROM leases WHERE id = $1 AND token = $2`, id, token)
	})
}

func (d *postgres) releaseAll() {
	if ids, tokens := d.leases(); len(ids) > 0 {
		_ = d.onPulse(context.Background(), `DELETE FROM leases WHERE id = ANY($1) AND token = ANY($2)`, ids, tokens)
	}
}

func (d *postgres) leases() (ids, tokens []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Values(d.held)), slices.Collect(maps.Keys(d.held))
}

// beat renews all of this process's leases in one statement. When the server is silent
// it ends the work in flight, which would otherwise wait for TCP to give up.
func (d *postgres) beat(ctx context.Context) {
	for n := 0; sleep(ctx, heartbeatEvery) == nil; n++ {
		ids, tokens := d.leases()
		err := d.onPulse(ctx, `UPDATE leases SET expires = now() + `+leaseExpiry+`
			WHERE id = ANY($1) AND token = ANY($2)`, ids, tokens)
		if errors.Is(err, errSilent) {
			d.mu.Lock()
			d.giveUp(errSilent)
			d.alive, d.giveUp = context.WithCancelCause(context.Background())
			d.mu.Unlock()
		}
		if err == nil && n%600 == 0 {
			// These were left by processes that died.
			_ = d.onPulse(ctx, `DELETE FROM leases WHERE expires < now() - interval '10 minutes'`)
		}
	}
}

func (d *postgres) onPulse(ctx context.Context, query string, args ...any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, postgresPatience, errSilent)
	defer cancel()
	return session{ctx: ctx, runner: d.pulse, postgres: true}.exec(query, args...)
}
