package store

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// outagePatience is how long a lease's writes wait for PostgreSQL to return. It outlasts the
	// 15 s for which PgBouncer, by default, leaves alone a server that has refused it.
	outagePatience = 30 * time.Second
	outagePoll     = 200 * time.Millisecond
)

// errLeaseMissing is a lease whose row is another's or is gone. A crash of PostgreSQL empties that table.
var errLeaseMissing = fmt.Errorf("%w", ErrLeaseLost)

// persist repeats a write until PostgreSQL has returned, since its turn has already been paid for.
// The fence in [Lease.moveRow] keeps a repeat from storing it twice, and stored tells whether an
// attempt that got no answer succeeded.
func (l *Lease) persist(ctx context.Context, d *postgres, write func() error, stored func() (bool, error)) error {
	// The writes that follow a failed one share its patience, so that a turn waits only once.
	if l.failingSince.IsZero() {
		l.failingSince = time.Now()
	}
	inDoubt := false
	settle := func() (ok bool, err error) {
		if inDoubt {
			ok, err = stored()
			inDoubt = err != nil
		}
		return ok, err
	}
	attempt := func() error {
		if ok, err := settle(); ok || err != nil {
			return err
		}
		err := write()
		if errors.Is(err, errLeaseMissing) {
			err = d.pool(context.Background(), func(q session) error { return d.restoreLeases(q, []string{l.token}) })
			if err == nil {
				err = write()
			}
		}
		inDoubt = errors.Is(err, errInDoubt)
		if ok, _ := settle(); ok {
			return nil
		}
		return err
	}
	for {
		err := attempt()
		if !isOutage(err) {
			l.failingSince = time.Time{}
			return err
		}
		if time.Since(l.failingSince) >= d.patience || sleep(ctx, outagePoll) != nil {
			return err
		}
	}
}

func isOutage(err error) bool {
	return errors.Is(err, ErrUnavailable) && !errors.Is(err, ErrFull) && !errors.Is(err, errClosed)
}

// wasStored asks a new connection about a commit whose own was lost. Locking the commit's
// lane first waits for its transaction to end, one way or the other.
func (l *Lease) wasStored(next chainRow, lane int64) (stored bool, err error) {
	err = l.store.read(context.Background(), func(q session) error {
		if err := q.exec(`SELECT 1 FROM lanes WHERE lane = $1 FOR SHARE`, lane); err != nil {
			return err
		}
		if next.head.Seq == l.row.head.Seq {
			return q.row(`SELECT EXISTS (SELECT 1 FROM conversations WHERE id = $1 AND updated_at = $2)`, next.ID, next.UpdatedAt)(&stored)
		}
		return q.row(`SELECT EXISTS (SELECT 1 FROM events WHERE chain = $1 AND seq = $2 AND hash = $3)`,
			next.chain, next.head.Seq, next.head.Hash)(&stored)
	})
	return stored, err
}
