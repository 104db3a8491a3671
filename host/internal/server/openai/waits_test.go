package openai_test

import (
	"context"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

func openAirline(t *testing.T, rules string, tools *hosttest.Tools) client {
	cfg := hosttest.Config(t, hosttest.Airline+"entry: flights\napprovals: "+rules)
	return clientOf(t, hosttest.OpenWith(t, app.Options{Config: cfg, Tools: tools}, hosttest.Flights))
}

func TestAChatsYesRunsItsOwnCallOnce(t *testing.T) {
	t.Parallel()
	tools := new(hosttest.Tools)
	c := openAirline(t, "[{tool: air/cancel_flight, by: user}]", tools)
	lookAlike := c
	held := c.say("cancel")
	lookAlike.say("cancel")
	must.Contain(t, held.text(), "\"booking\":\"LL0EZ6\"\n\n"+c.host.Config.Replies.ConfirmHow+" ("+held.Baton.Approval.ID+")")
	must.Equal(t, c.say("hi").Baton.Approval.ID, held.Baton.Approval.ID)
	must.Equal(t, []string{c.ask("yes").text(), c.say("yes").text()}, []string{"Finished.", "Finished."}, "the answer, and regenerated")
	must.Equal(t, c.say("and my bag?").heard(), []string{"cancel"})

	lookAlike.fields = object{"baton": object{"decision": "deny"}}
	must.Equal(t, lookAlike.say("(a button)").Baton.Status, "ok")
	must.Equal(t, tools.Ran(), "air/get_booking air/get_booking air/cancel_flight")
}

func TestAChatsYesDoesNotAnswerAQuestionThatItHasNotShown(t *testing.T) {
	t.Parallel()
	tools := new(hosttest.Tools)
	c := openAirline(t, "[{tool: air/get_booking}, {tool: air/cancel_flight, by: user}]", tools)
	must.Get(c.host.Turns.Decide(t.Context(), turn.Decision{ID: c.say("cancel").Baton.Approval.ID, Approve: true}))
	must.Contain(t, c.say("yes").text(), "needs your permission")
	must.Equal(t, tools.Ran(), "air/get_booking")
	must.Equal(t, c.say("yes").text(), "Finished.")
}

func TestAChatHearsOfProgressAndOfWorkInTheBackground(t *testing.T) {
	t.Parallel()
	tools := &hosttest.Tools{During: hosttest.Halfway}
	c := openAirline(t, "[]", tools)
	must.Contain(t, c.post("cancel", object{"stream": true}).Body, `"baton":{"agent":"flights","progress":{"tool":"air/get_booking","progress":1,"total":2,"message":"Halfway."}}`)

	release := make(chan struct{})
	defer close(release)
	tools.During = func(context.Context, mcp.Request) { <-release }
	c.host.Run(turn.Request{Conversation: c.say("hello").Baton.Conversation, Message: "cancel", Background: true})
	must.Equal(t, c.say("done?").text(), c.host.Config.Replies.Working)
}

func TestAChatThatDoesNotHoldTheQuestionCannotAnswerIt(t *testing.T) {
	t.Parallel()
	tools := new(hosttest.Tools)
	stopped := openAirline(t, "[{tool: air/cancel_flight, by: user}]", tools)
	trimmed := stopped
	stopped.fields = object{"stop": " it."}
	must.Equal(t, stopped.say("cancel").text(), "Found")
	must.Contain(t, stopped.say("yes").text(), "needs your permission")

	trimmed.header = map[string]string{"X-Baton-Chat-Id": "1"}
	trimmed.ask("cancel")
	trimmed.history = []object{user("hello"), assistant("Would you like some tips?")}
	must.Contain(t, trimmed.say("yes").text(), "needs your permission")
	must.Equal(t, tools.Ran(), "air/get_booking air/get_booking")
}
