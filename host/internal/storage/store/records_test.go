package store_test

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func TestAnApprovalIsDecidedOnce(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		ctx, noon := t.Context(), time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)
		want := store.Approval{ID: "a1", Conversation: "c", Turn: 1, From: "billing", To: "refunds", Digest: "sha256:1", Message: "m",
			Envelope: []byte(`{ }`), Why: "rule", Status: "pending", CreatedAt: noon, ExpiresAt: noon.Add(time.Hour)}
		turn(t, s, "c", "one", func(c *store.Commit) { c.NewApproval = &want })
		turn(t, s, "d", "one", func(c *store.Commit) {
			c.NewApproval = &store.Approval{ID: "a2", ExpiresAt: noon.Add(2 * time.Hour)}
		})
		withdraw(t, s, "d", "a1")
		got, err := s.Approval(ctx, "a1")
		must.OK(t, err)
		must.Equal(t, got, want)
		_, err = s.Approval(ctx, "unknown")
		must.Be(t, err, store.ErrNotFound)
		must.Equal(t, lapsed(t, s, noon.Add(time.Hour), nil), "a1")

		l := acquire(t, s, "c")
		decision := func() []trail.Event { return []trail.Event{{Kind: "approval"}} }
		must.Be(t, l.Decide(ctx, store.Verdict{ID: "a2", Status: "approved"}, decision(), store.Savepoint{}), store.ErrConflict)
		must.Be(t, l.Decide(ctx, store.Verdict{ID: "a1", Status: "pending"}, decision(), store.Savepoint{}), store.ErrInvalid)
		must.OK(t, l.Decide(ctx, store.Verdict{ID: "a1", Status: "denied", By: "key-2", Reason: "too large"}, decision(), store.Savepoint{}))
		must.Be(t, l.Decide(ctx, store.Verdict{ID: "a1", Status: "approved"}, decision(), store.Savepoint{}), store.ErrConflict)
		l.Release()
		withdraw(t, s, "c", "a1")
		withdraw(t, s, "d", "a2")
		turn(t, s, "d", "two", func(c *store.Commit) {
			c.NewApproval = &store.Approval{ID: "a3", ExpiresAt: time.Now().Add(time.Hour)}
		})

		got, err = s.Approval(ctx, "a1")
		must.OK(t, err)
		must.Equal(t, fmt.Sprint(got.DecidedBy, ", ", got.Reason, ", ", got.DecidedAt.IsZero()), "key-2, too large, false")
		must.Equal(t, approvals(t, s, store.ApprovalFilter{}), "a1 denied;a2 cancelled;a3 pending;")
		must.Equal(t, approvals(t, s, store.ApprovalFilter{Conversation: "d", Status: "pending"}), "a3 pending;")
		must.Equal(t, lapsed(t, s, time.Now(), nil), "")
		must.Equal(t, len(events(t, s, store.EventFilter{Kinds: []string{"approval"}})), 4, "one decision, and three withdrawals")
		must.Equal(t, verifyAll(t, s), 3)
	})
}

func approvals(tb testing.TB, s *store.Store, f store.ApprovalFilter) (all string) {
	tb.Helper()
	for f.Limit = 1; ; {
		page, next, err := s.Approvals(tb.Context(), f)
		must.OK(tb, err)
		for _, a := range page {
			all += a.ID + " " + a.Status + ";"
		}
		if f.Cursor = next; next == "" {
			return all
		}
	}
}

func TestANoticeIsClaimedByOneAtATime(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		ctx, stores := t.Context(), []*store.Store{storetest.Open(t, o), storetest.Open(t, o)}
		s := stores[0]
		claim := func(hold time.Duration) []store.Notice {
			notices, err := s.ClaimNotices(ctx, 10, hold)
			must.OK(t, err)
			return notices
		}
		turn(t, s, "c", "one", func(c *store.Commit) { c.Outbox = []store.Notice{{ID: "n", Kind: "escalated", Body: []byte(`{ }`)}} })
		must.Equal(t, claim(0), []store.Notice{{ID: "n", Conversation: "c", Kind: "escalated", Body: []byte(`{ }`), Attempts: 1}})
		must.Equal(t, claim(time.Hour)[0].Attempts, 2)
		must.Equal(t, len(claim(time.Hour)), 0)
		must.OK(t, s.RescheduleNotice(ctx, "n", time.Now().Add(-time.Second)))
		must.Equal(t, claim(0)[0].Attempts, 3)
		must.OK(t, s.NoticeDelivered(ctx, "n"))
		_, err := s.NextNoticeDue(ctx)
		must.Be(t, err, store.ErrNotFound)

		turn(t, s, "c", "two", func(c *store.Commit) { c.Outbox = make([]store.Notice, 40) })
		var claimed sync.Map
		var group errgroup.Group
		for i := range 8 {
			group.Go(func() error {
				notices, err := stores[i%2].ClaimNotices(ctx, 5, time.Hour)
				for _, n := range notices {
					if _, twice := claimed.LoadOrStore(n.ID, true); twice || len(notices) != 5 {
						t.Errorf("%s was claimed twice, or among %d", n.ID, len(notices))
					}
				}
				return err
			})
		}
		must.OK(t, group.Wait())
		must.Equal(t, len(claim(0)), 0)
	})
}

func TestTotals(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		ctx, start := t.Context(), time.Now()
		for _, id := range []string{"a", "b"} {
			turn(t, s, id, "hello", func(c *store.Commit) {
				c.Usage = []store.Usage{
					{Agent: "billing", Vendor: "Acme", Turns: 1, ModelCalls: 2, TokensIn: 3, TokensOut: 4, Defects: 5, Failures: 6, Breaches: 7, Denials: 8, Fuel: 9},
					{Agent: "absurd", TokensIn: math.MaxInt64, TokensOut: -1, Fuel: math.MaxUint64},
				}
				c.Edges = []store.Edge{{From: "a", To: "b", Via: "transfer", Count: 1}, {From: "a", To: "b", Via: "transfer", Count: 2}}
			})
		}
		usage, err := s.Usage(ctx, start, time.Now())
		must.OK(t, err)
		must.Equal(t, usage, []store.Usage{
			{Agent: "absurd", TokensIn: 1 << 45, Fuel: 1 << 45},
			{Agent: "billing", Vendor: "Acme", Turns: 2, ModelCalls: 4, TokensIn: 6, TokensOut: 8, Defects: 10, Failures: 12, Breaches: 14, Denials: 16, Fuel: 18},
		})
		edges, err := s.Edges(ctx, store.UsageFilter{})
		must.OK(t, err)
		must.Equal(t, edges, []store.Edge{{From: "a", To: "b", Via: "transfer", Count: 6}})
		midnight := start.Truncate(24 * time.Hour)
		for _, period := range [][2]time.Time{{{}, midnight}, {midnight.Add(48 * time.Hour), {}}} {
			usage, err = s.Usage(ctx, period[0], period[1])
			must.OK(t, err)
			must.Equal(t, len(usage), 0)
		}
		charge := store.Charge{ID: "1", Agent: "billing", At: start}
		must.Be(t, s.Reserve(ctx, charge, store.TokenLimits{Agent: 14}), store.ErrTokensSpent)
		must.OK(t, s.Reserve(ctx, charge, store.TokenLimits{Agent: 15}))
	})
}

func lengthen(s *store.Standing) []trail.Event {
	s.Recent += "1"
	return nil
}

func TestStandingsAndTheSystemChain(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		ctx, stores := t.Context(), []*store.Store{storetest.Open(t, o), storetest.Open(t, o)}
		s, since := stores[0], time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
		var group errgroup.Group
		for i := range 20 {
			group.Go(func() error { return stores[i%2].Record(ctx, trail.Event{Kind: "install"}) })
			group.Go(func() error {
				return stores[i%2].UpdateStanding(ctx, "billing", func(st *store.Standing) []trail.Event {
					if lengthen(st); len(st.Recent) != 10 {
						return nil
					}
					st.Digest, st.Demoted, st.Reason, st.Since = "sha256:1", true, "strays", since
					return []trail.Event{{Kind: "demoted"}}
				})
			})
		}
		must.OK(t, group.Wait())
		err := s.UpdateStanding(ctx, "billing", func(*store.Standing) []trail.Event { panic("a bug") })
		must.Equal(t, strings.Contains(fmt.Sprint(err), "a bug"), true)

		standings, err := s.Standings(ctx)
		must.OK(t, err)
		must.Equal(t, standings, []store.Standing{{Agent: "billing", Digest: "sha256:1", Recent: strings.Repeat("1", 20), Demoted: true, Reason: "strays", Since: since}})
		generation, err := s.Generation(ctx)
		must.OK(t, err)
		must.Equal(t, generation, 1)
		head, err := s.VerifyChain(ctx, trail.System, func(trail.Event) {})
		must.OK(t, err)
		must.Equal(t, head.Seq, 21)
	})
}

func TestModules(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		wasm := bytes.Repeat([]byte("\x00asm\xff"), 1<<17)
		must.OK(t, s.PutModule(t.Context(), "sha256:1", wasm))
		must.OK(t, s.PutModule(t.Context(), "sha256:1", wasm[:5]))
		got, err := s.Module(t.Context(), "sha256:1")
		must.OK(t, err)
		must.Equal(t, bytes.Equal(got, wasm), true)
		_, err = s.Module(t.Context(), "sha256:2")
		must.Be(t, err, store.ErrNotFound)
	})
}
