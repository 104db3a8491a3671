package server

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func handBackTo(agent string, pairs ...any) string {
	return string(must.Get(json.Marshal(object{"to": agent, "envelope": hosttest.Envelope(pairs...)})))
}

func (c client) queue(query string) []view.Escalation {
	c.t.Helper()
	return bodyOf[struct{ Queue []view.Escalation }](c.get("/v1/queue" + query)).Queue
}

func TestAPersonTakesOverAndHandsBackOnAnotherReplica(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		a, b := startReplicas(t, database)
		chat, ann := a.as(auth.Chat), a.withKey(auth.Wanted{Name: "ann-at-desk", Role: auth.Staff}).at(b)
		chat.do("POST", "/v1/conversations/c/turns", `{"message":"a person, please","user":"u"}`).is(200, `"status":"escalated"`)
		chat.say("c", "is anyone there?").is(200, `"status":"escalated"`)
		first := ann.queue("")[0]
		must.Equal(t, []any{first.Conversation, first.User, first.Waiting, first.LastMessage.Text, first.Ticket.From, first.Ticket.Envelope.Task},
			[]any{"c", "u", true, "is anyone there?", "weather", "Calm the user."})

		polled := later(func() answer { return chat.get("/v1/conversations/c/turns?after=2&wait=60") })
		a.awaitWaiter()
		once := ann.with("Idempotency-Key", "reply")
		sent := once.do("POST", "/v1/conversations/c/replies", `{"text":"Here I am."}`).is(200, `"turn":3`)
		(<-polled).is(200, "Here I am.", `"cause":"reply"`, `"agent":"human"`).lacks("ann-at-desk")
		must.Equal(t, once.do("POST", "/v1/conversations/c/replies", `{"text":"Here I am."}`).body, sent.body)
		once.do("POST", "/v1/conversations/c/replies", `{"text":"Other words."}`).is(409)
		answered := ann.queue("")[0]
		must.Equal(t, []any{answered.Waiting, answered.LastMessage.Text, answered.Ticket.Staff, answered.Since}, []any{false, "is anyone there?", "ann-at-desk", first.Since})
		must.Equal(t, len(ann.queue("?waiting=true")), 0)
		ann.get("/v1/conversations/c").is(200, `"staff":"ann-at-desk"`)

		once, back := ann.with("Idempotency-Key", "back"), handBackTo("recipes", "task", "Find a soup, between us.")
		sent = once.do("POST", "/v1/conversations/c/hand-back", back).is(200, `"active":"recipes"`)
		must.Equal(t, once.do("POST", "/v1/conversations/c/hand-back", back).body, sent.body)
		must.Equal(t, len(ann.queue("")), 0)
		chat.get("/v1/conversations/c").is(200, `"cause":"hand_back"`).lacks("ann-at-desk", "between us", "Calm the user")
		chat.get("/v1/conversations/c/events").is(200).lacks("ann-at-desk", "between us")
		envelope := hosttest.Read(bodyOf[record.Result](chat.say("c", "go on")).Data).Turn.Envelope
		must.Equal(t, []string{envelope.Task, envelope.Provenance.From}, []string{"Find a soup, between us.", "human"})
	})
}

func TestAStaffKeyReachesOnlyWhatIsEscalated(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	chat, staff := s.as(auth.Chat), s.as(auth.Staff)
	chat.say("calm", "private words").is(200)
	absent := staff.get("/v1/conversations/absent").is(404).body
	for _, path := range []string{"", "/turns", "/turns?wait=60", "/attachments/any"} {
		must.Equal(t, staff.get("/v1/conversations/calm"+path).is(404).body, absent)
	}
	for route, body := range map[string]string{"/replies": `{"text":"hello"}`, "/hand-back": `{}`} {
		staff.do("POST", "/v1/conversations/calm"+route, body).is(409, "not with the staff")
		staff.do("POST", "/v1/conversations/absent"+route, body).is(404)
	}
	s.as(auth.Admin).get("/v1/conversations").is(200, `"last_turn":1`).lacks("absent")

	// A poll that is open when the conversation leaves the queue gets no more of it.
	for _, leave := range []func(){
		func() { chat.do("POST", "/v1/conversations/c/reset", "").is(200) },
		func() { staff.do("POST", "/v1/conversations/c/hand-back", `{}`).is(200) },
		func() { chat.do("DELETE", "/v1/conversations/c", "").is(200) },
	} {
		chat.do("POST", "/v1/conversations/c/turns", `{"message":"a person","agent":"weather"}`).is(200)
		polled := later(func() answer { return staff.get("/v1/conversations/c/turns?after=100&wait=60") })
		s.awaitWaiter()
		leave()
		(<-polled).is(404)
		must.Equal(t, len(staff.queue("")), 0)
	}
}

func TestARefusedHandBackListsItsProblems(t *testing.T) {
	t.Parallel()
	s := start(t, "agents: {recipes: {handoff: {require: [not_checked]}}}\nturn: {message_size: 100}\n")
	chat, staff := s.as(auth.Chat), s.as(auth.Staff)
	chat.say("c", "a person").is(200)
	staff.get("/v1/agents").is(200, `"require":["not_checked"]`).lacks("grants", "needs")
	chat.get("/v1/agents").is(200).lacks("require")
	for body, problem := range map[string]string{
		handBackTo("recipes"):              `"field":"not_checked"`,
		handBackTo("weather", "task", " "): `"code":"envelope_vague"`,
		handBackTo("nobody"):               `"field":"to"`,
		`{"to":"weather"}`:                 `"code":"envelope_invalid"`,
		`{"to":"weather","envelope":[]}`:   `"code":"envelope_invalid"`,
	} {
		staff.do("POST", "/v1/conversations/c/hand-back", body).is(400, `"problems":[`, problem)
	}
	staff.do("POST", "/v1/conversations/c/replies", `{"text":" "}`).is(400, "empty")
	staff.do("POST", "/v1/conversations/c/replies", `{"message":"hello"}`).is(400, "the fields are text, attachments")
	staff.do("POST", "/v1/conversations/c/replies", `{"text":"`+strings.Repeat("x", 101)+`"}`).is(413)
	staff.do("POST", "/v1/conversations/c/replies", `{"text":"/reset"}`).is(200, `"status":"escalated"`, `"turn":2`)
	staff.get("/v1/queue?waiting=no").is(400)
	staff.get("/v1/queue?cursor=x").is(400)
}

func TestTheQueueIsPaged(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	for _, id := range []string{"a", "b", "c", "a"} {
		s.say(id, "a person").is(200)
	}
	page := bodyOf[struct {
		Queue []view.Escalation
		Next  string
	}](s.get("/v1/queue?limit=2"))
	rest := s.queue("?cursor=" + page.Next)
	must.Equal(t, []any{page.Queue[0].Conversation, page.Queue[1].Conversation, rest[0].Conversation, len(rest)}, []any{"a", "b", "c", 1})
	must.Equal(t, s.queue("?conversation=b"), page.Queue[1:])
}
