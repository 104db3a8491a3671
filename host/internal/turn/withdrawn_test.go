package turn_test

import (
	"testing"

	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/turn"
)

func TestNoCallStartsInAnAgentThatWasDisabledDuringTheTurn(t *testing.T) {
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
				if err := market.New(h.Host).Disable(t.Context(), c.disable, "ops"); err != nil {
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
