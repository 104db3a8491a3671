package turn_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

const bound = "mcp: {air: {in_process: true, bind: {'*': {customer_id: context.id}, refund: {customer_id: user}}}}\n"

func TestTheHostSetsABoundArgumentOverWhateverTheGuestWrote(t *testing.T) {
	t.Parallel()
	forged := hosttest.Tool("air/cancel_flight", json.RawMessage(`{"customer_id":"bob","CustomerID":"bob","customer-id":"bob","booking":"LL0EZ6"}`))
	a := openAirline(t, bound+"approvals: [{tool: air/refund, by: user}]", doing("flights", forged, hosttest.Tool("air/refund", nil), delegateTo("music")), helping("music", cancel))
	held := a.Run(turn.Request{Message: "go", User: "ann", Context: map[string]json.RawMessage{"id": []byte(`7`)}})
	must.Contain(t, held.Text, `"customer_id":"ann"`)
	a.Run(turn.Request{Message: "yes", Context: map[string]json.RawMessage{"id": []byte(`8`)}})
	var sent []string
	for _, call := range a.tools.Calls() {
		sent = append(sent, string(call.Arguments))
	}
	must.Equal(t, sent, []string{`{"booking":"LL0EZ6","customer_id":7}`, `{"customer_id":"ann"}`, `{"booking":"LL0EZ6","customer_id":7}`})
	must.Equal(t, a.Handled("flights")[0].Context, nil, "what the guest read")
}

func TestWithoutAValueToBindTheCallIsDenied(t *testing.T) {
	t.Parallel()
	a := openAirline(t, bound, doing("flights", cancel, refund))
	for _, id := range []string{`null`, `""`} {
		// A visitor may choose a conversation's id, so that does not make them the user of that name.
		must.Equal(t, replyCodes(a.Run(turn.Request{Conversation: "ann", Message: "go", Context: map[string]json.RawMessage{"id": []byte(id)}})), "denied denied")
	}
	must.Equal(t, a.tools.Ran(), "")
	a.Run(turn.Request{Conversation: "bob", User: "bob", Message: "hello"})
	must.Equal(t, replyCodes(a.Run(turn.Request{Conversation: "bob", Message: "go"})), "denied ok")
}

func TestTheModelIsNotOfferedABoundArgument(t *testing.T) {
	t.Parallel()
	schema := json.RawMessage(`{"type":"object","properties":{"note":{"type":"string"},"customer_id":{"type":"string"},"booking":{"type":"string"}},"required":["customer_id","booking"]}`)
	var tools []object
	for _, name := range []string{"air_cancel_flight", "refund", "greet"} {
		tools = append(tools, object{"function": object{"name": name, "parameters": schema}})
	}
	model := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Text("Hm.") })
	a := newAirline(t, bound+"model: {name: scripted, base_url: "+model.URL+"}", doing("flights", call{Import: "model", Request: object{"tools": tools}}))
	hosttest.OpenWith(t, app.Options{Config: a.cfg}, a.agents...).Say("go")
	var offered []string
	for _, tool := range model.Requests()[0].Tools {
		offered = append(offered, string(tool.Function.Parameters))
	}
	without := `{"type":"object","properties":{"note":{"type":"string"},"booking":{"type":"string"}},"required":["booking"]}`
	must.Equal(t, offered, []string{without, without, string(schema)})
}

func TestAToolIsToldWhoAsksAndKnowsARetry(t *testing.T) {
	t.Parallel()
	a := openAirline(t, "", doing("flights", cancel, cancel, delegateTo("music")), helping("music", cancel))
	request := turn.Request{Conversation: "c", Message: "go", User: "ann", Owner: "app"}
	caller, hangUp := context.WithCancel(t.Context())
	a.tools.During = func(context.Context, mcp.Request) { hangUp() }
	_, err := a.Turns.Run(caller, request)
	must.Be(t, err, context.Canceled)
	a.Run(request)

	calls, ids := a.tools.Calls(), map[string]bool{}
	for i, call := range calls {
		ids[call.Caller.Call] = true
		must.Equal(t, call.Caller, mcp.Caller{User: "ann", Owner: "app", Conversation: "c", Agent: []string{"flights", "flights", "flights", "music"}[i], Call: call.Caller.Call})
	}
	must.Equal(t, []any{len(calls), len(ids), calls[0].Caller.Call}, []any{4, 3, calls[1].Caller.Call})
}
