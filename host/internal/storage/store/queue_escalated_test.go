package store_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func escalated(c *store.Commit) { c.Status = "escalated" }

func replied(c *store.Commit) { c.Status, c.ByStaff = "escalated", true }

// escalations reads in pages of two, and gives each as "id asked/latest".
func escalations(t *testing.T, s *store.Store, waiting bool) (all []string) {
	for e, err := range store.Pages(func(cursor string) ([]store.Escalation, string, error) {
		return s.Escalations(t.Context(), store.EscalationFilter{Waiting: waiting, Cursor: cursor, Limit: 2})
	}) {
		must.OK(t, err)
		all = append(all, fmt.Sprintf("%s %d/%d", e.Conversation, e.Asked.Number, e.Latest.Number))
	}
	return all
}

func TestTheQueueKeepsItsOrderWhileUsersWrite(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		turn(t, s, "calm", "hello")
		for _, id := range []string{"a", "b", "c", "d", "e"} {
			turn(t, s, id, "help", escalated)
		}
		turn(t, s, "a", "anyone?", escalated)
		turn(t, s, "b", "here I am", replied)
		must.Equal(t, escalations(t, s, false), []string{"a 2/2", "b 1/2", "c 1/1", "d 1/1", "e 1/1"})
		must.Equal(t, escalations(t, s, true), []string{"a 2/2", "c 1/1", "d 1/1", "e 1/1"})

		turn(t, s, "b", "thanks", escalated)
		turn(t, s, "c", "handed back")
		must.OK(t, s.Erase(t.Context(), "d", "test"))
		turn(t, s, "d", "another's")
		turn(t, s, "a", "handed back")
		turn(t, s, "a", "help again", escalated)
		must.Equal(t, escalations(t, s, true), []string{"b 3/3", "e 1/1", "a 4/4"})
	})
}

func TestAPageOfTheQueueReadsOnlyItself(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		if o.URL != "" && os.Getenv("BATON_TEST_POOLER") != "" {
			t.Skip("a pooler's connections do not end")
		}
		must.OK(t, storetest.Open(t, o).Close())
		crowd(t, o)
		db := storetest.SQL(t, o)
		must.Get(db.Exec(`INSERT INTO escalations SELECT chain, chain, 1, chain > 5900 FROM conversations WHERE chain > 0`))
		must.Get(db.Exec(`UPDATE conversations SET turns = 1`))
		must.Get(db.Exec(`ANALYZE`))
		must.OK(t, db.Close())
		for _, waiting := range []bool{false, true} {
			read := func(s *store.Store) {
				page, _, err := s.Escalations(t.Context(), store.EscalationFilter{Waiting: waiting, Limit: 10})
				must.OK(t, err)
				must.Equal(t, len(page), 10)
			}
			cost, limit := 0, 1000
			if o.URL != "" {
				cost = rowsRead(t, o, read)
			} else {
				s := storetest.Open(t, o)
				cost, limit = bytesRead(t, func() { read(s) }), 200_000
			}
			if cost > limit {
				t.Errorf("with waiting %v a page reads %d, which is more than %d", waiting, cost, limit)
			}
		}
	})
}

func TestUsageIsKeptByOwner(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		ctx, never := t.Context(), time.Time{}
		for i, owner := range []string{"one", "one", "two", ""} {
			turn(t, s, fmt.Sprint(i), "hello", by(owner, "u"), func(c *store.Commit) {
				c.Usage, c.Edges = []store.Usage{{Agent: "billing", Turns: 1}}, []store.Edge{{To: "billing", Via: "router", Count: 1}}
			})
		}
		settled, open := store.Charge{ID: "a", Agent: "billing", Owner: "one", At: time.Now()}, store.Charge{ID: "b", Agent: "billing", Owner: "two", At: time.Now()}
		must.OK(t, s.Reserve(ctx, settled, store.TokenLimits{}))
		must.OK(t, s.Reserve(ctx, open, store.TokenLimits{}))
		must.OK(t, s.Settle(ctx, settled, store.Usage{ModelCalls: 1}))
		for owner, want := range map[string][2]int64{"one": {2, 1}, "two": {1, 1}, "": {4, 2}} {
			must.Equal(t, must.Get(s.UsageOf(ctx, store.UsageFilter{Owner: owner}, false))[0].Usage, store.Usage{Agent: "billing", Turns: want[0], ModelCalls: want[1]})
			must.Equal(t, must.Get(s.Edges(ctx, store.UsageFilter{Owner: owner}))[0].Count, want[0])
		}
		must.Equal(t, must.Get(s.LastDayWithoutOwners(ctx)), never)
	})
}
