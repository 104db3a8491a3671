package store

import (
	"context"
	"crypto/rand"
	"errors"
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
		_ = d.onPulse(context.Background(), func(q session) error { return deleteLeases(q, ids, tokens) })
	}
}

func deleteLeases(q session, ids, tokens []string) error {
	return q.exec(`DELETE FROM leases WHERE id = ANY($1) AND token = ANY($2)`, ids, tokens)
}

// leases lists the leases that this process holds, pair by pair.
func (d *postgres) leases() (ids, tokens []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for token, id := range d.held {
		ids, tokens = append(ids, id), append(tokens, token)
	}
	return ids, tokens
}

// stillHeld is leases for some tokens only.
func (d *postgres) stillHeld(some []string) (ids, tokens []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, token := range some {
		if id, held := d.held[token]; held {
			ids, tokens = append(ids, id), append(tokens, token)
		}
	}
	return ids, tokens
}

// renew extends all of this process's leases in one statement, and restores any that are missing.
func (d *postgres) renew(ctx context.Context) error {
	return d.onPulse(ctx, func(q session) error {
		ids, tokens := d.leases()
		missing, err := collect(q, column[string], `WITH renewed AS (UPDATE leases SET expires = now() + `+leaseExpiry+`
			WHERE id = ANY($1) AND token = ANY($2) RETURNING token)
			SELECT unnest($2) EXCEPT SELECT token FROM renewed`, ids, tokens)
		if err != nil {
			return err
		}
		return d.restoreLeases(q, missing)
	})
}

// restoreLeases puts back the rows of leases whose conversations nobody holds. If somebody has come
// and gone meanwhile, [Lease.moveRow] notices what they wrote.
func (d *postgres) restoreLeases(q session, missing []string) error {
	ids, tokens := d.stillHeld(missing)
	if len(ids) == 0 {
		return nil
	}
	err := q.exec(`INSERT INTO leases (id, token, expires) SELECT id, token, now() + `+leaseExpiry+`
		FROM unnest($1::text[], $2::text[]) AS l (id, token) ORDER BY id ON CONFLICT (id) DO NOTHING`, ids, tokens)
	// One that was released just now must not stay until it expires.
	if _, held := d.stillHeld(tokens); err == nil && len(held) < len(tokens) {
		return deleteLeases(q, ids, slices.DeleteFunc(tokens, func(token string) bool { return slices.Contains(held, token) }))
	}
	return err
}

// beat keeps renewing the leases. When the server is silent
// it ends the work in flight, which would otherwise wait for TCP to give up.
func (d *postgres) beat(ctx context.Context) {
	for n := 0; sleep(ctx, heartbeatEvery) == nil; n++ {
		err := d.renew(ctx)
		if errors.Is(err, errSilent) {
			d.mu.Lock()
			d.giveUp(errSilent)
			d.alive, d.giveUp = context.WithCancelCause(context.Background())
			d.mu.Unlock()
		}
		if err == nil && n%600 == 0 {
			// These were left by processes that died.
			_ = d.onPulse(ctx, func(q session) error {
				return q.exec(`DELETE FROM leases WHERE expires < now() - interval '10 minutes'`)
			})
		}
	}
}

func (d *postgres) onPulse(ctx context.Context, fn func(session) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, postgresPatience, errSilent)
	defer cancel()
	return fn(session{ctx: ctx, runner: d.pulse, postgres: true})
}
