package turn

import (
	"strconv"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestWhatIsOnOfferNamesNoAgent(t *testing.T) {
	described := func(description string, topics ...abi.Topic) *roster.Agent {
		agent := new(roster.Agent)
		agent.Name, agent.Identity.Description, agent.Scope.Topics = "internal-name", description, topics
		return agent
	}
	bags, seats := abi.Topic{Topic: "bag_rules", Description: "Bags"}, abi.Topic{Topic: "seat_map", Description: "Seats"}
	agents := []*roster.Agent{described("Flights", bags), described(""), described("", bags, seats), described("Flights")}
	must.Equal(t, offers(agents), "\n- Flights\n- Bags; Seats")

	for i := range maxOffers + 1 {
		agents = append(agents, described("Subject "+strconv.Itoa(i)))
	}
	if text := offers(agents); !strings.HasSuffix(text, "\n- Subject 9\n- and 3 more") {
		t.Errorf("of many: %s", text)
	}
}
