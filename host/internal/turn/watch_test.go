package turn_test

import (
	"fmt"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/host/internal/turn/mask"
)

func TestAGreedyAgentIsDemotedDurablyUntilRestored(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, "", weather, recipes, flights)
	h.Say("will it rain this weekend")
	offTopic := []string{
		"book me a flight to Paris", "a recipe for onion soup", "is the flight to Madrid delayed", "how do I bake a pie",
		"how much luggage is allowed on my flight", "how long should I cook pasta", "change my flight to Friday",
	}
	turns := 0
	for ; h.Agents.Roster().Agent("weather").Declared(); turns++ {
		if turns == 20 {
			t.Fatal("not demoted within 20 off-topic turns")
		}
		result := h.Say(offTopic[turns%len(offTopic)])
		expect(t, result, "ok weather/pointer -> weather")
		must.Equal(t, result.Usage.RouterCalls, 0, "router calls")
		if len(result.Defects) > 0 {
			must.Equal(t, result.Defects[0].Code, abi.CodeScopeBreach, "defect")
		}
	}
	t.Logf("demoted after %d off-topic turns", turns)

	later := hosttest.OpenWith(t, app.Options{Config: h.Config}, weather, recipes, flights)
	must.Contain(t, later.Agents.Roster().Agent("weather").Problems[0].Message, "baton restore weather")
	expect(t, later.Say(offTopic[0]), "ok flights/router -> flights")

	if err := later.Agents.Restore(t.Context(), "weather", "a test"); err != nil {
		t.Fatal(err)
	}
	later.Tell("weather", offTopic[0])
	must.Equal(t, later.Agents.Roster().Agent("weather").Declared(), true, "declared after one more breach")
	must.Contain(t, later.Agents.Restore(t.Context(), "weather", "a test"), "not a demoted agent")
}

func TestTheWatchReadsAMaskedValueOnlyIfTheAgentDoes(t *testing.T) {
	t.Parallel()
	const message = "please write to cheap.flights.plane.ticket.airport.luggage@airline.example"
	for readers, foreign := range map[string]bool{"": false, "flights": false, "weather": true} {
		h := hosttest.Open(t, "mask: {email: {agents: ["+readers+"]}}", weather, recipes, flights)
		h.Say("will it rain this weekend")
		result := h.Say(message)
		match := h.Agents.Roster().Router.Match("weather", mask.WithoutTails(hosttest.Read(result.Data).Turn.Message))
		must.Equal(t, []bool{len(result.Defects) > 0, match.Verdict == abi.VerdictTransfer}, []bool{foreign, foreign}, "breach and match, read by "+readers)
	}
}

func TestDivertAndOff(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, "router: {watch: divert}", weather, recipes, flights)
	h.Say("will it rain this weekend")
	expect(t, h.Say("ok, and then?"), "ok weather/pointer -> weather")
	result := h.Say("book me a flight to Paris")
	expect(t, result, "ok flights/divert -> flights")
	must.Equal(t, result.Usage.RouterCalls, 0, "router calls")

	h = hosttest.Open(t, "router: {watch: off}", weather, recipes, flights)
	h.Say("will it rain this weekend")
	must.Equal(t, len(h.Say("book me a flight to Paris").Defects), 0, "defects")
}

func TestOneUserCannotDemoteAnAgentThatLetsGoForOthers(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, "", sender(transfer("recipes", envelope())), recipes, flights)
	// A breach first, so that each mark after it is written. Two users may share a mark, but not six.
	h.Tell("weather", "book me a flight to Paris")
	for i := range 6 {
		h.Run(turn.Request{Conversation: fmt.Sprint("honest", i), Agent: "weather", Message: "how do I bake a pie"})
	}
	tell := func(conversation, user string) {
		result := h.Run(turn.Request{Conversation: conversation, User: user, Agent: "weather", Message: "book me a flight to Paris"})
		must.Equal(t, len(result.Defects), 1, "the breach is recorded")
	}
	for i := range 20 {
		tell(fmt.Sprint("hostile", i), "mallory")
	}
	must.Equal(t, h.Agents.Roster().Agent("weather").Declared(), true, "declared after one user's breaches")
	for i := 0; h.Agents.Roster().Agent("weather").Declared(); i++ {
		if i == 40 {
			t.Fatal("many users' breaches did not demote it")
		}
		tell(fmt.Sprint("other", i), "")
	}
}

func TestAnAnswerAfterARefusedTransfer(t *testing.T) {
	t.Parallel()
	answer := rule{Rejected: new(true), Outcome: object{"kind": "reply", "text": "Then I will answer."}}
	for name, c := range map[string]struct {
		outcome  object
		accepts  string
		breaches bool
	}{
		"a sham transfer":          {transfer("flights", envelope()), "", true},
		"a sham envelope":          {transfer("recipes", envelope("task", "TBD")), "", true},
		"a receiver past pleasing": {transfer("recipes", envelope()), `{"type":"object","required":["never"]}`, false},
	} {
		h := hosttest.Open(t, "", sender(c.outcome, answer), agent{Name: "recipes", Accepts: c.accepts}, flights)
		result := h.Tell("weather", "how do I bake a pie")
		expect(t, result, "ok weather/direct -> weather")
		must.Equal(t, result.Defects[len(result.Defects)-1].Code == abi.CodeScopeBreach, c.breaches, name)
	}
}

func TestDelegatingToTheOwnerIsNoBreach(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		to     string
		rule   rule
		breach bool
	}{
		{"flights", rule{Outcome: finished("done", 1)}, false},
		{"flights", rule{Outcome: object{"kind": "error", "message": "not today"}}, false},
		{"recipes", rule{Outcome: finished("done", 1)}, true},
	} {
		h := hosttest.Open(t, delegating, boss(task(c.to)), worker("recipes", c.rule), worker("flights", c.rule))
		defects := h.Tell("weather", "go and book a flight to Paris").Defects
		must.Equal(t, len(defects) > 0 && defects[len(defects)-1].Code == abi.CodeScopeBreach, c.breach, fmt.Sprint(c))
	}
}
