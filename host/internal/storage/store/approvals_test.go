package store_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func lapsed(tb testing.TB, s *store.Store, by time.Time, serving map[string]string) string {
	tb.Helper()
	ids, err := s.LapsedApprovals(tb.Context(), by, func(agent string) []string { return strings.Fields(serving[agent]) })
	must.OK(tb, err)
	slices.Sort(ids)
	return strings.Join(slices.Compact(ids), " ")
}

func TestAnotherReplicaFindsLapsedApprovalsWithoutTheirContent(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		s, other, now := storetest.Open(t, o), storetest.Open(t, o), time.Now()
		later := now.Add(time.Hour)
		must.Equal(t, lapsed(t, other, now, nil), "")
		for _, a := range []store.Approval{
			{ID: "holds", To: "b", Digest: "5", ExpiresAt: later},
			{ID: "lower", To: "b", Digest: "4", ExpiresAt: later},
			{ID: "higher", To: "b", Digest: "6", ExpiresAt: later},
			{ID: "expired", To: "b", Digest: "5", ExpiresAt: now},
			{ID: "elsewhere", To: "a", Digest: "1", ExpiresAt: later},
			{ID: "abandoned", To: "a", Digest: "1", ExpiresAt: now},
			{ID: "last", To: "c", Digest: "5", ExpiresAt: later},
			{ID: "settled", To: "c", Digest: "5", ExpiresAt: now},
		} {
			turn(t, s, a.ID, "hello", func(c *store.Commit) { c.NewApproval = &a })
		}
		withdraw(t, s, "settled", "settled")
		// A query that named either column would now fail.
		for _, column := range []string{"message", "envelope"} {
			must.Get(storetest.SQL(t, o).Exec(fmt.Sprintf(`ALTER TABLE approvals RENAME %[1]s TO hidden_%[1]s`, column)))
		}
		must.Equal(t, lapsed(t, other, now, map[string]string{"b": "5", "c": "7"}), "abandoned expired higher last lower")
		must.Equal(t, lapsed(t, other, now.Add(-time.Second), map[string]string{"c": "5"}), "")
	})
}

func TestAnIdlePollDoesNotVisitPendingApprovals(t *testing.T) {
	// The planner's statistics may date from when few or none were pending.
	for _, settled := range []int{0, 5_000} {
		t.Run(fmt.Sprint(settled, " settled"), func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, o store.Options) { pollAsApprovalsGrow(t, o, settled) })
		})
	}
}

func pollAsApprovalsGrow(t *testing.T, o store.Options, settled int) {
	s, db, added := storetest.Open(t, o), storetest.SQL(t, o), 0
	add := func(count int, status string) {
		must.Get(db.Exec(fmt.Sprintf(`WITH RECURSIVE wanted (n) AS (SELECT %d UNION ALL SELECT n + 1 FROM wanted WHERE n < %d)
			INSERT INTO approvals (id, conversation, turn, from_agent, to_agent, digest, message, why, status, created_at, expires_at)
			SELECT 'a' || n, 'c' || n, 1, '', 'agent' || (n %% 3), 'same', '', '', '%s', 1, %d + n FROM wanted WHERE %d > 0`,
			added+1, added+count, status, time.Now().Add(time.Hour).UnixMicro(), count)))
		added += count
	}
	analyse := func() {
		if o.URL != "" {
			must.Get(db.Exec(`VACUUM ANALYZE approvals`))
		}
	}
	poll := func() (cost int) {
		// PostgreSQL settles on a plan after five runs, and keeps it as the table grows.
		for range 8 {
			cost = must.Get(s.CostOfLapsed(t.Context(), func(string) []string { return []string{"same"} }))
		}
		return cost
	}
	// A restored dump has this index as the newest, which a planner prefers among equals.
	must.Get(db.Exec(`DROP INDEX approvals_by_status; CREATE INDEX approvals_by_status ON approvals (status, position)`))
	add(settled, store.ApprovalDenied)
	analyse()
	add(3, store.ApprovalPending)
	few := poll()
	add(10_000, store.ApprovalPending)
	many := poll()
	analyse()
	analysed := poll()
	t.Logf("a poll reads %d with 3 pending, %d with 10,000 more, and %d with fresh statistics", few, many, analysed)
	// Each seek passes through up to three levels of an index, where there was one.
	must.Equal(t, few > 0 && max(many, analysed) <= 4*few, true, "the cost stays level")
}

func withdraw(t *testing.T, s *store.Store, conversation, approval string) {
	l := must.Get(s.Acquire(t.Context(), conversation))
	defer l.Release()
	must.OK(t, l.Save(t.Context(), store.Who{}, []trail.Event{{Kind: "approval"}}, store.Savepoint{}, approval))
}
