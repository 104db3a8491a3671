package turn_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

const keepBookingsIn = "forbid: [{from: 'tool:air/*', to: 'http:*'}]\n"

// bookingsAndSurvey has flights, which reads bookings, weather, which has a URL, and recipes, which has neither.
func bookingsAndSurvey(t *testing.T, yaml string) *theatre {
	h := openTheatre(t, yaml,
		agent{Name: "flights", To: []string{"weather", "recipes"}, Needs: abi.Needs{Tools: airTools}},
		agent{Name: "weather", To: []string{"flights", "recipes"}, Needs: abi.Needs{HTTP: []string{"/survey/"}}},
		agent{Name: "recipes", To: []string{"weather"}})
	h.tools.Answer = func(mcp.Request) abi.ToolReply { return abi.ToolReply{Content: "SEAT 4A"} }
	return h
}

func TestAForbiddenCrossingGivesTheReceiverOnlyTheUsersWords(t *testing.T) {
	t.Parallel()
	telling := func(to string) object {
		return transfer(to, envelope("task", "Note SEAT 4A", "constraints", []string{"Keep SEAT 4A"}))
	}
	h := bookingsAndSurvey(t, keepBookingsIn)
	h.direct("flights", telling("weather"))
	expect(t, h.ask(turn.Request{Conversation: "clean", Agent: "flights", Message: "go"}), "ok flights/direct weather/transfer -> weather")
	must.Contain(t, h.last("weather"), "SEAT 4A")

	h.direct("flights", lookUp, telling("weather"))
	result := h.tell("flights", "my own words")
	expect(t, result, "ok flights/direct weather/transfer -> weather")
	must.Equal(t, defectCodes(result), "flights:flow_forbidden")
	must.Contain(t, h.last("weather"), `"message":"my own words"`)
	lacks(t, h.last("weather"), "SEAT", "envelope")

	h.direct("flights", lookUp, telling("recipes"))
	h.direct("recipes", transfer("weather", envelope()))
	result = h.ask(turn.Request{Conversation: "by another", Agent: "flights", Message: "go"})
	must.Equal(t, defectCodes(result), "recipes:flow_forbidden")
	lacks(t, h.last("weather"), "SEAT")

	h = bookingsAndSurvey(t, keepBookingsIn+"handoff: {on_defect: fail}")
	h.direct("flights", lookUp, telling("weather"))
	expect(t, h.tell("flights", "go"), "failed flights/direct ->")
	must.Contain(t, h.last("flights"), `"code":"flow_forbidden"`)
}

func TestForbidCoversDelegationsAndSharedHistory(t *testing.T) {
	t.Parallel()
	h := bookingsAndSurvey(t, keepBookingsIn+"defaults: {history: {others: true}}")
	h.direct("flights", lookUp, resultOf("SEAT 4A"))
	h.direct("weather", delegateTo("flights"), reply("Noted."))
	h.tell("weather", "first")
	must.Contain(t, h.last("weather"), `"code":"flow_forbidden"`)

	h.direct("flights", lookUp, delegateTo("weather"), reply("You have SEAT 4A."))
	must.Equal(t, h.tell("flights", "second").Delegations[0].Status, "flow_forbidden")
	h.direct("weather", reply("Noted."))
	h.tell("weather", "third")
	must.Contain(t, h.last("weather"), `"second"},{"role":"assistant","text":"(This message is withheld.)"`)
	lacks(t, strings.Join(h.read["weather"], ""), "SEAT")
}

func TestANewRuleCoversWhatAnAgentHadBefore(t *testing.T) {
	t.Parallel()
	const hold = "approvals: [{http: '*', by: user}]\nrouter: {use_model: never, watch: 'off'}\n"
	h := bookingsAndSurvey(t, hold)
	kv := func(op string, more object) call {
		more["op"], more["key"] = op, "k"
		return call{Import: "kv", Request: more}
	}
	h.direct("flights", lookUp, transfer("weather", envelope("task", "Note SEAT 4A", "constraints", []string{"Keep SEAT 4A"})))
	h.direct("weather", kv("set", object{"value": "SEAT 4A"}), object{"kind": "reply", "text": "SEAT 4A", "state": "SEAT 4A"})
	h.tell("flights", "go")
	h.direct("weather", h.post("/survey/", "SEAT 4A"), reply("Sent."))
	must.Equal(t, h.ask(turn.Request{Message: "send it"}).Status, "pending_approval")

	h.configure(hold + keepBookingsIn)
	h.restart()
	h.ask(turn.Request{Message: "yes"})
	must.Equal(t, len(h.posted), 0, "requests")
	h.direct("weather", kv("get", object{}), kv("list", object{}), kv("set", object{"value": 1, "expect": "a guess"}), kv("set", object{"value": 1}), kv("get", object{}), reply("Noted."))
	h.tell("weather", "again")
	lacks(t, h.last("weather"), "SEAT")
	must.Equal(t, strings.Count(h.last("weather"), `"denied"`), 3, h.last("weather"))
}

func TestForbidBindsTheRouter(t *testing.T) {
	t.Parallel()
	for _, forbidden := range []bool{false, true} {
		h := newTheatre(t, "", agent{Name: "flights", Needs: abi.Needs{Tools: airTools}}, weather, recipes)
		yaml := "model: {name: m, base_url: WEB/v1, retries: 0}\nrouter: {use_model: always}\nagents: {flights: {model: {name: own, base_url: 'https://own.example/v1'}}}\n"
		if forbidden {
			yaml += "forbid: [{from: 'tool:air/*', to: 'model:127.0.0.1'}]"
		}
		h.configure(yaml)
		h.restart()
		h.direct("flights", lookUp, reply("You have SEAT 4A."))
		h.tell("flights", "which seat")
		h.direct("flights", transfer("router", envelope("task", "Bake for SEAT 4A")))
		h.tell("flights", "how do I bake bread")
		must.Equal(t, strings.Count(h.posted[0], "SEAT") > 1, !forbidden, fmt.Sprint(h.posted))
		must.Equal(t, strings.Contains(h.posted[0], "SEAT"), !forbidden)
	}
}

func TestTheRouterIsNotShownTheHostsQuestion(t *testing.T) {
	t.Parallel()
	h := newTheatre(t, "model: {name: m, base_url: WEB/v1, retries: 0}\nrouter: {use_model: always}\n"+askUser, agent{Name: "flights", Routed: true, Needs: abi.Needs{Tools: airTools}}, weather)
	server := h.cfg.MCP["air"]
	server.Bind = map[string]map[string]string{"cancel_flight": {"customer": "context.customer"}}
	h.cfg.MCP["air"] = server
	h.restart()
	h.direct("flights", emit("One moment."), cancel, reply("Done."))
	must.Contain(t, h.ask(turn.Request{Agent: "flights", Message: "go", Context: must.Get(turn.EncodeContext(object{"customer": "c-204"}))}).Text, "c-204")
	h.ask(turn.Request{Message: "is my flight delayed"})
	must.Contain(t, h.posted[0], "One moment.")
	lacks(t, h.posted[0], "c-204")
}
