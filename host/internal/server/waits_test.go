package server

import (
	"context"
	"net/http"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
)

func startAirline(t *testing.T, yaml string, tools *hosttest.Tools) *served {
	cfg := hosttest.Config(t, hosttest.Airline+"entry: flights\nserver: {listen: '127.0.0.1:0'}\n"+yaml)
	return serve(t, hosttest.OpenWith(t, app.Options{Config: cfg, Tools: tools}, hosttest.Flights).App)
}

func (c client) post(path, body string) answer {
	c.t.Helper()
	return c.do(http.MethodPost, path, body)
}

func TestTheUsersDecisionIsATurn(t *testing.T) {
	t.Parallel()
	tools := new(hosttest.Tools)
	s := startAirline(t, "approvals: [{tool: air/cancel_flight, by: user}]", tools)
	app, other, approver := s.as("chat"), s.as("chat"), s.as("approver")
	held := app.say("c", "cancel").is(200, `"status":"pending_approval"`, `"by":"user","call":{"tool":"air/cancel_flight","arguments":{"booking":"LL0EZ6"}}`)
	id := bodyOf[record.Result](held).Approval.ID

	approver.get("/v1/approvals").is(200, `"by":"user"`, `"call":{"tool":"air/cancel_flight"`)
	approver.post("/v1/approvals/"+id, `{"decision":"approve"}`).is(409, "for the user to decide")
	other.post(turnsOfC, `{"decision":"approve"}`).is(404)
	app.post(turnsOfC, `{"decision":"approve","user":"bob"}`).is(409, "another user")
	app.post(turnsOfC, `{"decision":"yes"}`).is(400, "approve")
	app.post(turnsOfC, `{"decision":"approve","message":"and my bag?"}`).is(400, "a turn of its own")
	must.Equal(t, tools.Ran(), "air/get_booking")

	keyed := app.with("Idempotency-Key", "k")
	for range 2 {
		keyed.post(turnsOfC, `{"decision":"approve","approval":"`+id+`"}`).is(200, `"turn":2`, `"text":"Finished."`)
	}
	app.post(turnsOfC, `{"decision":"approve"}`).is(409, "nothing in this conversation is waiting")
	app.get(turnsOfC+"?after=1").is(200, `"cause":"approval"`, `"answer":"approve"`)
	must.Equal(t, tools.Ran(), "air/get_booking air/cancel_flight")
}

func TestABackgroundTurnIsReadThroughTheLongPoll(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	tools := &hosttest.Tools{During: func(context.Context, mcp.Request) { <-release }}
	s := startAirline(t, "approvals: [{tool: air/cancel_flight}]\nsecrets: {login: {for: 'https://air.example.com/'}}", tools)
	s.post(turnsOfC, `{"message":"cancel","background":true,"stream":true}`).is(400, "no stream")
	s.post(turnsOfC, `{"message":"cancel","background":true}`).is(202, `{"conversation":"c","turn":1}`)
	s.get("/v1/conversations/c").is(200, `"working":true`)
	s.say("c", "hello?").is(200, `"status":"working"`, "still working")
	s.post(turnsOfC, `{"message":"hello?","background":true}`).is(200, `"status":"working"`)

	polled := later(func() answer { return s.get(turnsOfC + "?wait=60") })
	close(release)
	id := bodyOf[struct{ Turns []record.Result }](<-polled).Turns[0].Approval.ID
	s.post(turnsOfC, `{"decision":"approve"}`).is(409, "for an approver")
	s.post("/v1/approvals/"+id, `{"decision":"approve","secrets":{"other":"x"}}`).is(400, "not a secret that a caller gives")
	s.post("/v1/approvals/"+id, `{"decision":"approve","secrets":{"login":"x"},"background":true}`).is(202, `"turn":2`)
	s.get(turnsOfC+"?after=1&wait=60").is(200, `"text":"Finished."`)
}

func TestAToolsProgressReachesTheStream(t *testing.T) {
	t.Parallel()
	s := startAirline(t, "", &hosttest.Tools{During: hosttest.Halfway})
	s.post(turnsOfC, `{"message":"cancel","stream":true}`).is(200, "event: progress\n"+`data: {"agent":"flights","tool":"air/get_booking","progress":1,"total":2,"message":"Halfway."}`)
	s.say("c", "cancel").is(200).lacks("Halfway")
}
