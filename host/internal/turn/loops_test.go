package turn_test

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

func saying(outcome object, pairs object) object {
	outcome = maps.Clone(outcome)
	maps.Copy(outcome, pairs)
	return outcome
}

// openHub has weather hand to flights, and to recipes once the turn has come back.
func openHub(t *testing.T, yaml string) *theatre {
	specialist := agent{Name: "flights", To: []string{"weather"}, Needs: hosttest.Flights.Needs}
	h := openTheatre(t, yaml, hosttest.Wasm(agent{Name: "weather", To: []string{"flights", "recipes"}}, specialist, recipes)...)
	h.direct("weather", func(s scene) any {
		if s.Envelope == nil {
			return saying(transfer("flights", envelope()), object{"text": "First the flight."})
		}
		return saying(transfer("recipes", envelope()), object{"text": "Now the meal."})
	})
	h.direct("recipes", reply("Soup."))
	return h
}

func TestATurnComesBackThroughAHubOnceSomeoneHasAnswered(t *testing.T) {
	t.Parallel()
	back := transfer("weather", envelope())
	for name, steps := range map[string][]any{
		"in its outcome": {saying(back, object{"text": "Cancelled."})},
		"as a stream":    {emit("Cancelled."), back},
	} {
		t.Run(name, func(t *testing.T) {
			h := openHub(t, "")
			h.direct("flights", steps...)
			result := h.tell("weather", "my flight and my meal")
			expect(t, result, "ok weather/direct flights/transfer weather/transfer recipes/transfer -> recipes")
			must.Equal(t, []string{result.Text, defectCodes(result)}, []string{"First the flight.\n\nCancelled.\n\nNow the meal.\n\nSoup.", ""})
			calls := h.Handled("weather")
			must.Equal(t, calls[0].ID == calls[1].ID, false, "one idempotency key for two visits")

			h.direct("weather", reply("Yes."))
			h.tell("weather", "hello")
			must.Equal(t, h.given("weather").History[1].Text, "First the flight.\n\nNow the meal.")
			h.MustReplay("c")
		})
	}
}

func TestATurnComesBackThroughAHubAfterAWait(t *testing.T) {
	t.Parallel()
	h := openHub(t, "approvals: [{tool: 'air/cancel_*', by: user}]")
	h.direct("flights", emit("Cancelling."), hosttest.Tool("air/cancel_flight", nil), transfer("weather", envelope()))
	h.tell("weather", "my flight and my meal")
	h.restart()
	expect(t, h.tell("", "yes"), "ok flights/approval weather/transfer recipes/transfer -> recipes")
}

func TestATrueLoopIsStillRefused(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"":                "ok weather/direct flights/transfer -> flights",
		"Passing you on.": "ok weather/direct flights/transfer weather/transfer -> weather",
	} {
		h := openHub(t, "")
		for from, to := range map[string]string{"weather": "flights", "flights": "weather"} {
			h.direct(from, func(s scene) any {
				if s.Rejection != nil {
					return reply("Then I will.")
				}
				return saying(transfer(to, envelope()), object{"text": text})
			})
		}
		result := h.tell("weather", "hello")
		expect(t, result, want)
		must.Equal(t, defectCodes(result), result.Agent+":handoff_loop")
	}
}

func TestAHubsModelIsNotSentBackToThePartThatIsAnswered(t *testing.T) {
	t.Parallel()
	arguments := object{"task": "Help the user with the rest.", "inputs": object{}, "constraints": []string{}, "done_criteria": []string{"They know."}}
	d := openDesk(t, "", false, func(a asked) model.Reply {
		switch {
		case a.agent == "recipes":
			answer := calls("transfer_to_weather", arguments)
			answer.Message.Content = "Knead it."
			return answer
		case a.reads("(Call transfer_to_recipes.)"):
			return calls("transfer_to_recipes", arguments)
		case a.reads("You have passed this message to recipes"):
			return says("And it will be dry.")
		}
		return says("Lost.")
	})
	result := d.Tell("weather", "how do I bake bread")
	expect(t, result, "ok weather/direct recipes/transfer weather/transfer -> weather")
	must.Equal(t, []any{result.Text, result.Usage.ModelCalls, defectCodes(result)}, []any{"Knead it.\n\nAnd it will be dry.", 3, ""})
}

func TestDataPassesBetweenTheApplicationAndTheAgents(t *testing.T) {
	t.Parallel()
	h := openHub(t, "strict: true\napprovals: [{from: weather, to: flights}]")
	h.direct("weather", saying(transfer("flights", envelope()), object{"data": object{"map": 1}}))
	h.direct("flights", reply("Seat 3A."))
	held := h.ask(turn.Request{Agent: "weather", Data: json.RawMessage(`{"seat":"3A","card":"` + card + `"}`)})
	must.Equal(t, []string{string(held.Data), string(held.TransferData["weather"])}, []string{`{"map":1}`, `{"map":1}`})
	must.Get(h.Turns.Decide(t.Context(), turn.Decision{ID: held.Approval.ID, Approve: true}))
	must.Contain(t, string(h.given("flights").Data), `"seat":"3A"`)
	lacks(t, h.last("weather")+h.last("flights"), card)
	h.MustReplay("c")

	must.Be(t, h.refused(turn.Request{Data: json.RawMessage(`{"a":1,"a":2}`)}), turn.ErrInvalid)
	must.Be(t, h.refused(turn.Request{Data: json.RawMessage(`null`)}), turn.ErrInvalid)
	must.Be(t, h.refused(turn.Request{Data: make([]byte, turn.MaxData+1)}), turn.ErrTooLarge)
}
