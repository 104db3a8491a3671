package store_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
)

// list reads in pages of one, and joins the ids.
func list(tb testing.TB, s *store.Store, f store.ConversationFilter) string {
	tb.Helper()
	var ids []string
	for f.Limit = 1; ; {
		page, next, err := s.Conversations(tb.Context(), f)
		must.OK(tb, err)
		for _, c := range page {
			ids = append(ids, c.ID)
		}
		if f.Cursor = next; next == "" {
			return strings.Join(ids, " ")
		}
	}
}

func TestConversationFilters(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		turn(t, s, "c1", "a 100% Refund", by("k1", "Ursula"))
		turn(t, s, "c2", "say \"<hi>\" to Zoë\x00 \\ now", by("k2", "u_2"))
		turn(t, s, "c3", "1000 refunds", by("k1", "ux2"), func(c *store.Commit) {
			c.Status, c.Active, c.Events[0].Agent = "failed", "account", "intake"
		})
		turn(t, s, "c1", "thanks")
		type filter = store.ConversationFilter
		wanted := map[filter]string{
			{}: "c1 c3 c2", {Owner: "k1"}: "c1 c3", {User: "u_2"}: "c2", {Status: "failed"}: "c3",
			{Agent: "billing"}: "c1 c2", {Agent: "account"}: "c3", {Agent: "intake"}: "c3",
			{Search: "REFUND"}: "c1 c3", {Search: "refund", Status: "ok"}: "c1", {Search: "100%"}: "c1", {Search: "%"}: "c1",
			{Search: "u_2"}: "c2", {Search: "ursu"}: "c1", {Search: "C3"}: "c3", {Search: `"<hi>"`}: "c2", {Search: "zoë\x00 \\"}: "c2",
			{Search: "<"}: "c2", {Search: "message"}: "", {Search: "\xff"}: "", {Search: "?"}: "", {Search: "303"}: "",
		}
		beforeAndAfterIndexing(t, s, func() {
			for f, want := range wanted {
				if got := list(t, s, f); got != want {
					t.Errorf("%+v: got %q, want %q", f, got, want)
				}
			}
		})
		for _, cursor := range []string{"!", "1", "1.2.3", "."} {
			_, _, err := s.Conversations(t.Context(), filter{Cursor: cursor})
			must.Be(t, err, store.ErrInvalid)
		}
	})
}

func TestEventFilters(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		start := time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
		for i, id := range []string{"a", "b", "a"} {
			turn(t, s, id, "hello", func(c *store.Commit) {
				c.Events[0].At, c.Events[1].At = start.Add(time.Duration(i)*time.Hour), start.Add(time.Duration(i)*time.Hour)
			})
		}
		must.OK(t, s.Record(t.Context(), trail.Event{Kind: "install", Agent: "billing", At: start, Payload: []byte(`{"code":"denied"}`)}))
		for want, f := range map[string]store.EventFilter{
			"a1 a2 b1 b2 a3 a4 @system1": {},
			"a1 a2 a3 a4":                {Conversation: "a"},
			"a3 a4":                      {Conversation: "a", Turn: 2},
			"a1 b1 a3 @system1":          {Agent: "billing"},
			"a2 b2 a4 @system1":          {Kinds: []string{trail.KindTurn, "install"}},
			"b1 b2":                      {Since: start.Add(time.Hour), Until: start.Add(2 * time.Hour)},
			"@system1":                   {MaybeDenied: true},
			"":                           {Conversation: "unknown"},
		} {
			var got []string
			for _, e := range events(t, s, f) {
				got = append(got, fmt.Sprint(e.Conversation, e.Seq))
			}
			must.Equal(t, strings.Join(got, " "), want)
		}
	})
}
