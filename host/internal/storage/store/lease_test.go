package store_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

// held reports whether the conversation's lease cannot be had just now.
func held(tb testing.TB, s *store.Store, id string) bool {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), 30*time.Millisecond)
	defer cancel()
	l, err := s.Acquire(ctx, id)
	if err == nil {
		l.Release()
		return false
	}
	must.Be(tb, err, context.DeadlineExceeded)
	return true
}

func TestTwoStoresTakeTurns(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		stores := []*store.Store{storetest.Open(t, o), storetest.Open(t, o)}
		var group errgroup.Group
		for i := range 60 {
			group.Go(func() error { return tryTurn(t, stores[i%2], "c", "hello") })
		}
		must.OK(t, group.Wait())
		must.Equal(t, conversation(t, stores[0], "c").Turns, 60)
		must.Equal(t, verifyAll(t, stores[1]), 2)

		l := acquire(t, stores[0], "c")
		must.Equal(t, held(t, stores[1], "c"), true)
		turn(t, stores[1], "another", "hello")
		must.OK(t, stores[0].Close())
		turn(t, stores[1], "c", "after the close")
		must.Be(t, l.Commit(t.Context(), nextTurn(l, "closed")), store.ErrUnavailable)
		must.Be(t, stores[0].Ping(t.Context()), store.ErrUnavailable)
		must.Be(t, tryTurn(t, stores[0], "new", "closed"), store.ErrUnavailable)
	})
}

func TestAMovedHeadFencesOffTheCommit(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		s, db := storetest.Open(t, o), storetest.SQL(t, o)
		turn(t, s, "old", "one")
		old, fresh := acquire(t, s, "old"), acquire(t, s, "new")
		_, err := db.Exec(`UPDATE conversations SET head_hash = salt WHERE id = 'old';
			INSERT INTO conversations (chain, id) VALUES (99, 'new')`)
		must.OK(t, err)
		must.Be(t, old.Commit(t.Context(), nextTurn(old, "late")), store.ErrLeaseLost)
		must.Be(t, fresh.Commit(t.Context(), nextTurn(fresh, "late")), store.ErrLeaseLost)
		must.Equal(t, len(events(t, s, store.EventFilter{})), 2)
	})
}

func TestPostgresLeasesAreRenewedAndFenced(t *testing.T) {
	o := storetest.Postgres(t)
	s, other, db := storetest.Open(t, o), storetest.Open(t, o), storetest.SQL(t, o)
	l := acquire(t, s, "c\x00")
	expiry := func() (at time.Time) {
		must.OK(t, db.QueryRow(`SELECT expires FROM leases`).Scan(&at))
		return at
	}
	first := expiry()
	must.Eventually(t, func() bool { return expiry().After(first) })

	_, err := db.Exec(`UPDATE leases SET expires = now() - interval '1 second', token = 'of a frozen process'`)
	must.OK(t, err)
	successor := acquire(t, other, "c\x00")
	must.Be(t, l.Commit(t.Context(), nextTurn(l, "late")), store.ErrLeaseLost)
	l.Release()
	must.OK(t, successor.Commit(t.Context(), nextTurn(successor, "hello")))
}

func TestACancelledCommitSaysWhetherItWasStored(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		l, stored := acquire(t, s, "c"), 0
		for i := range 40 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*20*time.Microsecond)
			if err := l.Commit(ctx, nextTurn(l, "hello")); err == nil {
				stored++
			} else {
				must.Be(t, err, context.DeadlineExceeded)
			}
			cancel()
			must.Equal(t, len(events(t, s, store.EventFilter{Turn: stored + 1})), 0)
		}
		must.Equal(t, conversation(t, s, "c").Turns, stored)
	})
}

func TestABadCommitDoesNotFailItsGroup(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		var wg sync.WaitGroup
		for i := range 90 {
			wg.Go(func() {
				var want error
				err := tryTurn(t, s, fmt.Sprint(i), "hello", func(c *store.Commit) {
					c.Usage = []store.Usage{{Agent: "billing", Turns: 1}}
					if i%3 == 0 {
						c.Outbox, want = []store.Notice{{ID: fmt.Sprint(i)}, {ID: fmt.Sprint(i)}}, store.ErrConflict
					}
				})
				if err = errors.Join(err, s.UpdateStanding(t.Context(), "billing", lengthen)); !errors.Is(err, want) {
					t.Errorf("commit %d: got %v, want %v", i, err, want)
				}
			})
		}
		wg.Wait()
		must.Equal(t, verifyAll(t, s), 61)
		usage, err := s.Usage(t.Context(), time.Time{}, time.Time{})
		must.OK(t, err)
		must.Equal(t, usage, []store.Usage{{Agent: "billing", Turns: 60}})
		standings, err := s.Standings(t.Context())
		must.OK(t, err)
		must.Equal(t, len(standings[0].Recent), 90)
	})
}
