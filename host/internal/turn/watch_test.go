package turn_test

import (
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/core"
	"github.com/baton/baton/host/internal/hosttest"
)

func TestAGreedyAgentIsDemotedDurablyUntilRestored(t *testing.T) {
	h := hosttest.Open(t, "", weather, recipes, flights)
	h.Say("will it rain this weekend")
	offTopic := []string{
		"book me a flight to Paris", "a recipe for onion soup", "is the flight to Madrid delayed", "how do I bake a pie",
		"how much luggage is allowed on my flight", "how long should I cook pasta", "change my flight to Friday",
	}
	turns := 0
	for ; h.Roster().Agent("weather").Declared(); turns++ {
		if turns == 20 {
			t.Fatal("not demoted within 20 off-topic turns")
		}
		result := h.Say(offTopic[turns%len(offTopic)])
		expect(t, result, "ok weather/pointer -> weather")
		equal(t, "router calls", result.Usage.RouterCalls, 0)
		if len(result.Defects) > 0 {
			equal(t, "defect", result.Defects[0].Code, abi.CodeScopeBreach)
		}
	}
	t.Logf("demoted after %d off-topic turns", turns)

	later := hosttest.OpenWith(t, core.Options{Config: h.Config}, weather, recipes, flights)
	contains(t, later.Roster().Agent("weather").Problems[0].Message, "baton restore weather")
	expect(t, later.Say(offTopic[0]), "ok flights/router -> flights")

	if err := later.Restore(t.Context(), "weather", "a test"); err != nil {
		t.Fatal(err)
	}
	later.Tell("weather", offTopic[0])
	equal(t, "declared after one more breach", later.Roster().Agent("weather").Declared(), true)
	contains(t, later.Restore(t.Context(), "weather", "a test"), "not a demoted agent")
}

func TestDivertAndOff(t *testing.T) {
	h := hosttest.Open(t, "router: {watch: divert}", weather, recipes, flights)
	h.Say("will it rain this weekend")
	expect(t, h.Say("ok, and then?"), "ok weather/pointer -> weather")
	result := h.Say("book me a flight to Paris")
	expect(t, result, "ok flights/divert -> flights")
	equal(t, "router calls", result.Usage.RouterCalls, 0)

	h = hosttest.Open(t, "router: {watch: off}", weather, recipes, flights)
	h.Say("will it rain this weekend")
	equal(t, "defects", len(h.Say("book me a flight to Paris").Defects), 0)
}
