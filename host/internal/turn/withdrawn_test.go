package turn_test

import (
	"testing"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

func TestNoCallStartsInAnAgentThatWasDisabledDuringTheTurn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		envelope hosttest.Object
		// disable is taken out of service at the first event of the kind at.
		at, disable string
		calls       int
	}{
		"chosen, and not yet called":   {hosttest.Envelope(), record.KindRoute, "weather", 0},
		"about to be sent an envelope": {hosttest.Envelope(), record.KindEnvelope, "recipes", 0},
		"after its acknowledgement":    {hosttest.Envelope(), record.KindAck, "recipes", 1},
		"before its repair":            {hosttest.Envelope("task", nil), record.KindDefect, "weather", 1},
	} {
		t.Run(name, func(t *testing.T) {
			h := hosttest.Open(t, "fallback: music",
				hosttest.Agent{Name: "weather", To: []string{"recipes"}, Rules: []hosttest.Rule{{Outcome: hosttest.Transfer("recipes", c.envelope)}}},
				hosttest.Agent{Name: "recipes"}, hosttest.Agent{Name: "music"})
			disable := func(kind, _ string, _ any) {
				if kind != c.at {
					return
				}
				if err := market.New(h.App).Disable(t.Context(), c.disable, "ops"); err != nil {
					t.Error(err)
				}
			}
			result := h.Run(turn.Request{Agent: "weather", Message: "will it rain tomorrow", Observer: turn.Observer{Event: disable}})
			calls := 0
			for _, event := range h.Events(record.KindCall) {
				if event.Agent == c.disable {
					calls++
				}
			}
			if calls != c.calls || result.Status != record.StatusOK || result.Active != "music" {
				t.Errorf("%d calls into %s, and %+v", calls, c.disable, result)
			}
		})
	}
}

func TestAForkGivesANamesNextHolderNothingOfItsPredecessor(t *testing.T) {
	t.Parallel()
	keeper := agent{Name: "weather", Rules: []rule{{When: "secret", Outcome: object{"kind": "reply", "text": "Kept.", "state": "the secret"}}}}
	h := hosttest.Open(t, "", keeper, recipes)
	h.Tell("weather", "a secret about rain")
	fork := func(from, id, agent string) record.Result {
		stored := must.Get(turn.Decode(must.Get(h.Store.Turns(t.Context(), from, []int{1}))[0]))
		return h.Run(turn.Request{Conversation: id, Agent: agent, Message: "will it rain", Position: turn.Position{Fork: stored}})
	}
	must.Equal(t, string(hosttest.Read(fork("c", "same", "").Data).Turn.State), `"the secret"`, "the state for its own vendor")
	fork("c", "elsewhere", "recipes")

	must.OK(t, h.Store.UpdateMarket(t.Context(), nil, func(m *store.Market) ([]trail.Event, error) {
		m.Bindings["weather"] = store.Binding{Epoch: 1}
		return []trail.Event{loader.ChangeEvent("weather", record.Change{Action: "release"})}, nil
	}))
	must.OK(t, h.Agents.Reload(t.Context()))
	after := fork("c", "after", "")
	expect(t, after, "ok weather/router -> weather")
	// The second conversation was forked before the name passed, and weather has no thread in it.
	for _, result := range []record.Result{after, h.Run(turn.Request{Conversation: "elsewhere", Agent: "weather", Message: "will it rain"})} {
		must.Equal(t, string(hosttest.Read(result.Data).Turn.State), "", "the state in", result.Conversation)
	}
}
