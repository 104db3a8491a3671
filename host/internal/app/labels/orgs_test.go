package labels_test

import (
	"slices"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/app/labels"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/turn"
)

func TestALabelIsOfOneOrganisation(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		h := open(t, database, "")
		say := func(org, message string) record.Result {
			return h.Run(turn.Request{Org: org, Conversation: turn.NewConversationID(), Message: message})
		}
		reviewOf := func(org string) []labels.Group {
			return must.Get(h.Labels.Review(t.Context(), org, time.Time{}, labels.DefaultGroups)).Groups
		}
		for _, org := range []string{"acme", "globex"} {
			must.Get(market.New(h.App).AddOrg(t.Context(), org, store.OrgSettings{Agents: []string{"weather", "recipes"}}, "ops"))
			must.Equal(t, say(org, strange).Status, record.StatusUnrouted)
		}
		both := h.review()
		must.Equal(t, []string{both[0].Org, both[1].Org}, []string{"acme", "globex"})
		must.Equal(t, reviewOf("globex"), both[1:])

		must.Contain(t, h.try(labels.Decision{ID: both[0].ID, Action: labels.Assign, Agent: "flights"}), "the agents are: recipes, weather")
		h.decide(labels.Decision{ID: both[0].ID, Action: labels.Assign, Agent: "recipes"})
		must.Equal(t, h.review(), both[1:], "what is left to review")
		must.Equal(t, must.Get(h.Labels.List(t.Context(), "globex")), []labels.Label{})
		must.Equal(t, []string{say("acme", strange).Agent, say("globex", strange).Agent, say("", strange).Agent}, []string{"recipes", "", ""})

		// The whole roster has an agent for this, which acme lacks.
		say("acme", "book a flight to Rome")
		if proposed := reviewOf("acme")[0].Agent; !slices.Contains([]string{"", "weather", "recipes"}, proposed) {
			t.Errorf("the review proposes %s", proposed)
		}
	})
}
