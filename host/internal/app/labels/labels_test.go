package labels_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/labels"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/turn"
)

func TestABatchIsLearntOnEveryReplicaAndOnlyOnceDecided(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database store.Options) {
		h, replica := open(t, database, ""), open(t, database, "")
		h.say("ann", handed)
		h.say("bob", handed)
		h.say("cy", strange)
		h.say("di", "how do I bake bread")
		groups := replica.review()
		must.Equal(t, len(groups), 2)
		must.Equal(t, []any{groups[0].Text, groups[0].Agent, groups[0].Users, groups[0].Why}, []any{handed, "flights", 2, "The router chose weather, and flights answered."})
		must.Equal(t, h.learnt(), nil)

		before := must.Get(h.Store.Generation(t.Context()))
		h.decide(labels.Decision{ID: groups[0].ID, Action: labels.Accept}, labels.Decision{ID: groups[1].ID, Action: labels.Assign, Agent: "nobody"})
		must.Equal(t, must.Get(h.Store.Generation(t.Context())), before+1)
		must.Equal(t, replica.learnt(), []string{strange, handed})
		must.Equal(t, replica.say("ed", strange).Agent, "nobody", "the agent of that name")
		must.Equal(t, len(h.review()), 0)

		h.decide(labels.Decision{ID: groups[1].ID, Action: labels.Nobody})
		replica.poll()
		must.Equal(t, []any{replica.routes(strange), h.listed()[0].Verdict, len(h.listed())}, []any{"", "nobody", 2})
		h.decide(labels.Decision{ID: h.listed()[0].ID, Action: labels.Remove})
		must.Equal(t, replica.learnt(), []string{handed})

		trained, id := h.Agents.Roster().Router, h.only().ID
		h.decide(labels.Decision{ID: id, Action: labels.Dismiss})
		h.say("fay", strange+"!")
		must.Equal(t, []any{len(h.review()), h.Agents.Roster().Router == trained}, []any{0, true})

		decisions := 0
		must.Get(h.Store.VerifyChain(t.Context(), trail.System, func(e trail.Event) {
			decisions += strings.Count(string(e.Payload), `"action":"label","by":"tester"`)
			must.Equal(t, strings.Contains(string(e.Payload), "zebra") || strings.Contains(string(e.Payload), "runway"), false)
		}))
		must.Equal(t, decisions, 5)
	})
}

func TestLabelsGoWithTheirConversation(t *testing.T) {
	for name, erase := range map[string]func(host){
		"itself":    func(h host) { must.OK(h.t, h.Store.Erase(h.t.Context(), "ann", "asked")) },
		"its user":  func(h host) { must.Get(h.Store.EraseUserEverywhere(h.t.Context(), "ann", "asked")) },
		"retention": func(h host) { must.Get(h.Prune(h.t.Context(), time.Now().Add(48*time.Hour))) },
		"forget":    func(h host) { h.say("ann", turn.ForgetMessage) },
	} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, database store.Options) {
				h, replica := open(t, database, "audit: {retention: 1d}"), open(t, database, "")
				id := h.teach("ann", strange, "recipes")
				h.say("ann", turn.ResetMessage)
				h.say("ann", "gazebo plywood varnish")
				h.decide(labels.Decision{ID: h.only().ID, Action: labels.Dismiss})
				h.say("ann", handed)
				pending := h.only().ID
				must.Equal(t, replica.learnt(), []string{strange})

				erase(h)
				must.Equal(t, replica.learnt(), nil)
				must.Equal(t, replica.routes(strange), "")
				h.say("ann", "how do I bake bread") // The id is used again.
				var rows int
				must.OK(t, storetest.SQL(t, database).QueryRow(`SELECT count(*) FROM labels`).Scan(&rows))
				must.Equal(t, []int{rows, len(h.listed()), len(h.review())}, []int{0, 0, 0})
				for _, id := range []string{id, pending} {
					must.Be(t, h.try(labels.Decision{ID: id, Action: labels.Nobody}), store.ErrNotFound)
				}
				h.say("ann", turn.ResetMessage)
				h.poll()
				h.teach("ann", strange, "recipes")
			})
		})
	}
}

func TestALabelMadeDuringAnErasureDoesNotOutliveIt(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database store.Options) {
		h, replica := open(t, database, ""), open(t, database, "")
		for i := range 20 {
			conversation := fmt.Sprint("c", i)
			h.say(conversation, strange)
			id := h.only().ID
			var both sync.WaitGroup
			both.Go(func() {
				_ = replica.try(labels.Decision{ID: id, Action: labels.Assign, Agent: "recipes"})
				replica.poll()
			})
			both.Go(func() { h.say(conversation, turn.ForgetMessage) })
			both.Wait()
			must.Equal(t, replica.learnt(), nil)
		}
	})
}

func TestAForkAndItsOriginHaveTheirOwnLabels(t *testing.T) {
	h := open(t, store.Options{}, "")
	h.teach("ann", strange, "recipes")
	origin := must.Get(turn.Decode(must.Get(h.Store.Turns(t.Context(), "ann", []int{1}))[0]))
	h.Run(turn.Request{Conversation: "fork", Message: "gazebo plywood varnish", Position: turn.Position{Fork: origin}})
	h.decide(labels.Decision{ID: h.only().ID, Action: labels.Nobody})
	h.say("ann", turn.ForgetMessage)
	h.Run(turn.Request{Conversation: "ann", Message: "how do I bake bread", Position: turn.Position{Parent: new(1)}})
	must.Equal(t, h.learnt(), []string{"gazebo plywood varnish"}, "going back to before /forget restores no label")
	must.OK(t, h.Store.Erase(t.Context(), "fork", "asked"))
	must.Equal(t, h.learnt(), nil)
}

func TestALabelStaysWithItsVendor(t *testing.T) {
	database := storetest.SQLite(t)
	h := open(t, database, "")
	h.teach("ann", strange, "flights")
	h.say("bob", handed)
	proposed := h.only().ID

	upgraded := open(t, database, "", cast[0], hosttest.Agent{Name: "flights", Digest: "2"})
	must.Equal(t, upgraded.learnt(), []string{strange})
	removed := open(t, database, "", cast[0], cast[2])
	must.Equal(t, []any{removed.learnt(), removed.listed()[0].Idle}, []any{[]string(nil), "its agent is not serving"})

	must.OK(t, h.Store.UpdateMarket(t.Context(), nil, func(market *store.Market) ([]trail.Event, error) {
		market.Bindings["flights"] = store.Binding{Epoch: 1}
		return []trail.Event{{Kind: record.KindChange, Payload: []byte(`{}`)}}, nil
	}))
	must.Equal(t, []any{h.learnt(), h.listed()[0].Idle}, []any{[]string(nil), "the name has passed to another vendor"})
	must.Be(t, h.try(labels.Decision{ID: proposed, Action: labels.Accept}), store.ErrConflict)
	must.Equal(t, h.only().Text, strange, "what the old holder answered is not proposed for the new one")

	h.decide(labels.Decision{ID: h.only().ID, Action: labels.Assign, Agent: "flights"})
	must.OK(t, h.WithScratch(t.Context(), func(scratch *app.App) error {
		must.Equal(t, scratch.Agents.Roster().Router.RouteLocally(strange).Agent, "flights", "in a live evaluation")
		return nil
	}))
	restored := store.Options{Dir: t.TempDir()}
	must.OK(t, h.Store.Backup(t.Context(), filepath.Join(restored.Dir, "baton.db")))
	must.Equal(t, open(t, restored, "").routes(strange), "flights", "after a restore")
}

func TestAFaultyBatchStoresNothing(t *testing.T) {
	h := open(t, store.Options{}, "")
	h.say("ann", handed)
	h.say("bob", strange)
	groups := h.review()
	good, id := labels.Decision{ID: groups[0].ID, Action: labels.Accept}, groups[1].ID
	message, _, _ := strings.Cut(id, "-")
	for want, bad := range map[string]labels.Decision{
		"is not an id":         {ID: "\x00", Action: labels.Nobody},
		"there is no message":  {ID: groups[0].ID[:len(message)-4] + message[len(message)-4:], Action: labels.Nobody},
		"is named twice":       {ID: good.ID, Action: labels.Dismiss},
		"and no proposal":      {ID: message, Action: labels.Accept},
		`no agent "ghost"`:     {ID: id, Action: labels.Assign, Agent: "ghost"},
		"needs an agent":       {ID: id, Action: labels.Assign},
		"no other takes one":   {ID: id, Action: labels.Accept, Agent: "flights"},
		"the action is accept": {ID: id, Action: "learn"},
		"no label to remove":   {ID: id, Action: labels.Remove},
	} {
		must.Contain(t, h.try(good, bad), want)
	}
	must.Contain(t, h.try(), "from 1 to 500")
	must.Contain(t, h.try(make([]labels.Decision, labels.MaxBatch+1)...), "from 1 to 500")
	must.Equal(t, len(h.listed()), 0)
}

func TestLabelsAreCappedAndOldDismissalsDropped(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database store.Options) {
		h := open(t, database, "")
		h.say("ann", strange)
		h.say("bob", handed)
		change := func(verdict string) error {
			batch := store.LabelChange{Most: 1}
			for stored := range h.Store.LatestTurns(t.Context(), "") {
				batch.Put = append(batch.Put, store.Label{Position: stored.Position, Verdict: verdict, At: stored.At})
			}
			return h.Store.ChangeLabels(t.Context(), batch)
		}
		must.Be(t, change(store.LabelNobody), store.ErrQuota)
		must.OK(t, change(store.LabelDismissed))
		must.Equal(t, []any{len(h.listed()), h.listed()[0].Text}, []any{1, handed})
	})
}
