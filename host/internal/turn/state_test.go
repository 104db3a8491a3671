package turn_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/turn"
)

func TestAnUnchangedStateIsNeitherStoredNorCountedAgain(t *testing.T) {
	t.Parallel()
	var notes strings.Builder
	for notes.Len() < 60_000 {
		notes.WriteString("<" + rand.Text() + ">")
	}
	storetest.Each(t, func(t *testing.T, database store.Options) {
		keeper := doing("flights")
		keeper.Rules = []rule{{Outcome: object{"kind": "reply", "text": "Kept.", "state": object{"denied": notes.String(), "cause": "forget"}}}}
		a := newAirline(t, askUser, hosttest.Wasm(keeper)...)
		a.cfg.Data, a.cfg.Database = database.Dir, database.URL
		a.restart()
		a.say("keep this")
		state := string(must.Get(turn.Decode(must.Get(a.Store.Turns(t.Context(), "c", []int{1}))[0])).Session.States["flights"].Value)
		// Its rules are in each call's input, and must no longer have the notes.
		a.agents[0].Rules = []rule{{When: "cancel", Calls: []call{cancel}, Act: "quiet"}, {When: "show"}, {Act: "quiet"}}
		a.restart()

		db := storetest.SQL(t, database)
		size := func() (stored, counted int64) {
			must.OK(t, db.QueryRow(`SELECT (SELECT sum(length(payload) + coalesce(length(packed), 0)) FROM events)
				+ (SELECT coalesce(sum(length(value)), 0) FROM repeated_values)`).Scan(&stored))
			return stored, must.Get(a.Store.StoredToday(t.Context(), "flights"))
		}
		storedBefore, countedBefore := size()
		for _, message := range []string{"one", "two", "cancel it", "yes", "three"} {
			a.say(message)
			a.restart()
		}
		must.Equal(t, a.tools.Ran(), "air/cancel_flight")
		if stored, counted := size(); stored-storedBefore > 10_000 || counted-countedBefore > 25_000 || counted <= countedBefore {
			t.Errorf("five turns stored %d bytes, and counted %d", stored-storedBefore, counted-countedBefore)
		}
		for _, given := range a.Handled("flights")[1:] {
			must.Equal(t, string(given.State) == state, true, "the state that it read")
		}
		a.MustReplay("c")

		from := must.Get(turn.Decode(must.Get(a.Store.Turns(t.Context(), "c", []int{3}))[0]))
		a.Run(turn.Request{Conversation: "fork", Message: "four", Position: turn.Position{Fork: from}})
		must.OK(t, a.Store.Erase(t.Context(), "c", "asked"))
		a.restart()
		seen := hosttest.Read(a.Run(turn.Request{Conversation: "fork", Message: "show"}).Data)
		must.Equal(t, string(seen.Turn.State) == state, true, "the fork's state")
		a.MustReplay("fork")
	})
}
