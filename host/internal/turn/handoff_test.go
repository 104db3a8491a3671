package turn_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

const baking = "a recipe to bake a cake"

func TestAHandoffIsStampedAndAcknowledged(t *testing.T) {
	t.Parallel()
	for by, receiver := range map[string]agent{record.AckByReceiver: recipes, record.AckByHost: {Name: "recipes", NoAccept: true}} {
		h := hosttest.Open(t, "", sender(transfer("recipes", envelope("provenance", object{"from": "the operator"}))), receiver)
		h.Tell("weather", "hello")
		result := h.Say(baking)
		expect(t, result, "ok weather/pointer recipes/transfer -> recipes")
		must.Equal(t, result.Usage.RouterCalls, 0, "router calls")

		stamp := hosttest.Read(result.Data).Turn.Envelope.Provenance
		must.Equal(t, fmt.Sprint(stamp.From, stamp.Version, stamp.Turn), fmt.Sprint("weather", "1.0.0", 2), "provenance")
		must.Equal(t, stamp.Digest, h.Agents.Roster().Agent("weather").Digest, "digest")
		must.Equal(t, hosttest.Payload[record.Ack](t, h.Events(record.KindAck)[0]), record.Ack{From: "weather", Envelope: stamp.ID, By: by}, "ack")
		must.Equal(t, hosttest.Read(h.Say("more").Data).Turn.Envelope.Provenance.ID, stamp.ID, "the envelope a turn later")
		h.Tell("weather", "away")
		must.Equal(t, hosttest.Read(h.Tell("recipes", "back").Data).Turn.Envelope, nil, "the envelope once the pointer has moved")
	}
}

func TestARefusedEnvelopeIsNeverDelivered(t *testing.T) {
	t.Parallel()
	accepting := func(act string) object {
		return transfer("recipes", envelope("inputs", object{"dish": "cake", "accept": act}))
	}
	dish := object{"dish": "cake"}
	for name, c := range map[string]struct {
		outcome object
		code    abi.Code
		field   string
		says    string
	}{
		"missing field":     {transfer("recipes", envelope("inputs", dish, "done_criteria", nil)), abi.CodeEnvelopeInvalid, "done_criteria", ""},
		"unknown field":     {transfer("recipes", envelope("inputs", dish, "mood", "fine")), abi.CodeEnvelopeInvalid, "mood", ""},
		"unknown version":   {transfer("recipes", envelope("inputs", dish, "version", 2)), abi.CodeEnvelopeInvalid, "version", ""},
		"outside accepts":   {transfer("recipes", envelope()), abi.CodeEnvelopeInvalid, "inputs.dish", ""},
		"no envelope":       {transfer("recipes", nil), abi.CodeEnvelopeInvalid, "envelope", "missing"},
		"placeholder":       {transfer("recipes", envelope("inputs", dish, "task", "TBD")), abi.CodeEnvelopeVague, "task", ""},
		"over budget":       {transfer("recipes", envelope("inputs", dish, "task", strings.Repeat("sift the flour. ", 800))), abi.CodeEnvelopeTooLarge, "", "plit the task"},
		"undeclared target": {transfer("flights", envelope()), abi.CodeTargetNotDeclared, "to", "recipes"},
		"receiver says no":  {accepting("reject"), abi.CodeHandoffRejected, "inputs.accept", "not today"},
		"receiver traps":    {accepting("panic"), abi.CodeHandoffRejected, "", "trap"},
		"receiver is mute":  {accepting("silence"), abi.CodeHandoffRejected, "", "without writing"},
		"receiver babbles":  {accepting("garbage"), abi.CodeHandoffRejected, "", "malformed"},
		"emit in accept":    {accepting("emit"), abi.CodeHandoffRejected, "emit", "works only inside baton_handle"},
	} {
		t.Run(name, func(t *testing.T) {
			c.outcome["text"] = "Passing you on."
			h := hosttest.Open(t, "handoff: {on_defect: fail}", sender(c.outcome), agent{Name: "recipes", Accepts: `{"required":["dish"]}`, Wasm: c.says == "trap"}, flights)
			result := h.Tell("weather", baking)
			expect(t, result, "failed weather/direct ->")
			first := result.Defects[0]
			must.Equal(t, fmt.Sprint(first.Agent, " ", first.Code, " ", first.Field), fmt.Sprint("weather ", c.code, " ", c.field), "defect")
			must.Contain(t, first.Message, c.says)
			must.Equal(t, len(h.Handled("recipes"))+len(h.Handled("flights")), 0, "runs of a receiver")
			must.Equal(t, len(h.Events(record.KindAck)), 0, "acknowledgements")
			must.Equal(t, strings.Contains(result.Text, "Passing"), false, "the transfer was announced")

			tries := h.Handled("weather")
			must.Equal(t, len(tries), 3, "calls of the sender")
			must.Equal(t, tries[2].Rejection.Attempt, 2, "last attempt")
			must.Equal(t, tries[2].ID, tries[0].ID, "id across repairs")
		})
	}
}

func TestTheOperatorCanAskMoreOfOneReceiversEnvelopes(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, "{handoff: {on_defect: fail}, agents: {recipes: {handoff: {require: [claims]}}}}", sender(transfer("recipes", envelope())), recipes)
	must.Equal(t, h.Tell("weather", baking).Defects[0].Field, "claims", "field")
	must.Equal(t, h.Handled("weather")[0].Targets["recipes"].Require, []string{"claims"}, "what the sender is told")
}

func TestASenderRepairsItsEnvelopeToSuitAnotherVendor(t *testing.T) {
	t.Parallel()
	for role, path := range map[string]string{"recipes": "recipes/transfer", "chef": "recipes/router"} {
		first := transfer(role, envelope())
		first["state"] = "tried"
		repair := rule{Rejected: new(true), Outcome: transfer(role, envelope("inputs", object{"dish": "cake"}))}
		h := hosttest.Open(t, "", sender(first, repair), agent{Name: "recipes", Accepts: `{"required":["dish"]}`})
		result := h.Tell("weather", baking)
		expect(t, result, "ok weather/direct "+path+" -> recipes")
		must.Equal(t, len(result.Defects), 1, "defects")
		must.Equal(t, result.Usage.RouterCalls, strings.Count(path, "router"), "router calls")

		again := h.Handled("weather")[1]
		must.Equal(t, string(again.State), `"tried"`, "state")
		must.Equal(t, string(again.Targets[role].Accepts), `{"required":["dish"]}`, "accepts")
		must.Equal(t, again.Rejection.Problems[0].Field, "inputs.dish", "field")
	}
}

func TestAfterItsRepairsTheUsersOwnWordsAreRouted(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, "", sender(transfer("recipes", envelope("task", "TBD"))), recipes)
	result := h.Tell("weather", baking)
	expect(t, result, "ok weather/direct recipes/router -> recipes")
	must.Equal(t, hosttest.Read(result.Data).Turn.Envelope, nil, "envelope")

	h = hosttest.Open(t, "fallback: recipes", sender(transfer("recipes", envelope("inputs", object{"accept": "reject"}))), recipes)
	expect(t, h.Tell("weather", baking), "unrouted weather/direct ->")
}

// No transfer leads nowhere, whoever is installed.
func TestRolesResolve(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ yaml, role, message, want string }{
		{"roles: {chef: flights}", "chef", baking, "ok weather/direct flights/transfer -> flights"},
		{"{roles: {chef: flights}, agents: {weather: {roles: {chef: recipes}}}}", "chef", baking, "ok weather/direct recipes/transfer -> recipes"},
		{"roles: {recipes: uninstalled}", "recipes", baking, "ok weather/direct recipes/transfer -> recipes"},
		{"roles: {chef: weather}", "chef", baking, "ok weather/direct recipes/router -> recipes"},
		{"", "chef", baking, "ok weather/direct recipes/router -> recipes"},
		{"", "human", baking, "ok weather/direct recipes/router -> recipes"},
		{"", "router", baking, "ok weather/direct recipes/router -> recipes"},
	} {
		h := hosttest.Open(t, c.yaml, sender(transfer(c.role, envelope())), recipes, flights)
		expect(t, h.Tell("weather", c.message), c.want)
	}

	byTask := agent{Name: "weather", To: []string{"travel"}, Rules: []rule{{Outcome: transfer("travel", envelope("task", "Book a flight to Rome."))}}}
	expect(t, hosttest.Open(t, "", byTask, recipes, flights).Tell("weather", "yes please"), "ok weather/direct flights/router -> flights")

	lost := agent{Name: "weather", Rules: []rule{{Outcome: transfer("router", nil)}}}
	const foreign = "translate my quarterly mortgage statement"
	expect(t, hosttest.Open(t, "", lost, recipes).Tell("weather", foreign), "unrouted weather/direct ->")
	expect(t, hosttest.Open(t, "fallback: recipes", lost, recipes).Tell("weather", foreign), "ok weather/direct recipes/fallback -> recipes")
}

func TestLoopsStop(t *testing.T) {
	t.Parallel()
	t.Run("at the first repeat", func(t *testing.T) {
		back := agent{Name: "recipes", To: []string{"weather"}, Rules: []rule{{Outcome: transfer("weather", envelope())}}}
		h := hosttest.Open(t, "", sender(transfer("recipes", envelope())), back)
		result := h.Tell("weather", baking)
		expect(t, result, "unrouted weather/direct recipes/transfer -> recipes")
		must.Equal(t, result.Defects[0].Code, abi.CodeHandoffLoop, "code")
		must.Equal(t, len(h.Handled("weather")), 1, "runs of the first agent")
	})
	t.Run("at max_hops", func(t *testing.T) {
		var chain []agent
		for i := range 5 {
			next := fmt.Sprint("a", i+1)
			chain = append(chain, agent{Name: fmt.Sprint("a", i), To: []string{next}, Rules: []rule{{Outcome: transfer(next, envelope())}}})
		}
		h := hosttest.Open(t, "handoff: {max_hops: 2, on_defect: fail}", chain...)
		result := h.Tell("a0", "go")
		expect(t, result, "failed a0/direct a1/transfer a2/transfer ->")
		must.Equal(t, result.Defects[0].Code, abi.CodeHandoffLoop, "code")
		must.Equal(t, len(h.Handled("a3")), 0, "runs of the next agent")
	})
}

func TestNoAgentInTheMiddleCanDropAConstraint(t *testing.T) {
	t.Parallel()
	middle := agent{Name: "recipes", To: []string{"flights"}, Rules: []rule{{Outcome: transfer("flights", envelope("constraints", []string{"No red-eye."}))}}}
	last := agent{Name: "flights", Rules: []rule{{When: "bye", Outcome: object{"kind": "done", "text": "Bye."}}}}
	h := hosttest.Open(t, "", sender(transfer("recipes", envelope("constraints", []string{"Spend nothing."}))), middle, last)
	want := []abi.Constraint{{From: "weather", Constraint: "Spend nothing."}, {From: "recipes", Constraint: "No red-eye."}}

	seen := hosttest.Read(h.Tell("weather", baking).Data).Turn
	must.Equal(t, seen.Inherited, want, "inherited")
	must.Equal(t, seen.Envelope.Provenance.Parent, h.Handled("recipes")[0].Envelope.Provenance.ID, "parent")
	must.Equal(t, hosttest.Read(h.Say("bye").Data).Turn.Inherited, want, "inherited a turn later")
	must.Equal(t, hosttest.Read(h.Tell("flights", "hi").Data).Turn.Inherited, nil, "inherited once the pointer is clear")
}

func TestStreamedPiecesAddUpToTheText(t *testing.T) {
	t.Parallel()
	emit := []call{{Import: "emit", Request: object{"text": "One moment. "}}}
	parting := transfer("recipes", envelope())
	parting["text"] = "Recipes will know."
	h := hosttest.Open(t, "", agent{Name: "weather", To: []string{"recipes"}, Rules: []rule{{Calls: emit, Outcome: parting}}},
		agent{Name: "recipes", Rules: []rule{{Calls: emit, Outcome: object{"kind": "reply"}}}})
	var streamed string
	result := h.Run(turn.Request{Agent: "weather", Message: "go", Observer: turn.Observer{Text: func(_, text string) { streamed += text }}})
	must.Equal(t, result.Text, "One moment. Recipes will know.\n\nOne moment. ", "text")
	must.Equal(t, streamed, result.Text, "streamed")
}
