package server

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

const turnsOfC = "/v1/conversations/c/turns"

// awaitWaiter returns once a request is waiting for a turn.
func (s *served) awaitWaiter() {
	must.Eventually(s.t, func() bool {
		s.arrivals.mu.Lock()
		defer s.arrivals.mu.Unlock()
		return len(s.arrivals.waiting) > 0
	}, "a request waits")
}

func TestAConversationFromFirstTurnToErasure(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	s.say("c", "hello").is(200, `"agent":"weather"`, `"via":"entry"`)
	s.say("c", "hungry").is(200, `"active":"recipes"`, `"via":"transfer"`)
	s.do("POST", "/v1/conversations/c/reset", "").is(200, `"active":""`, `"turn":3`)
	s.say("c", "crash").is(200, `"status":"failed"`)

	transcript := bodyOf[view.Transcript](s.get("/v1/conversations/c"))
	must.Equal(t, []any{transcript.LastTurn, transcript.Turns[1].Message, transcript.Turns[2].Cause}, []any{4, "hungry", "reset"})
	s.get(turnsOfC+"?after=1&limit=1").is(200, `"turn":2`, `"last_turn":4`).lacks(`"turn":3`)
	s.get(turnsOfC+"?after=4").is(200, `"turns":[]`)
	usage := bodyOf[view.Usage](s.get("/v1/usage?since=1d"))
	must.Equal(t, []int64{usage.Total.Turns, usage.Total.Failures}, []int64{4, 1})
	byVendor := map[string]int64{}
	for _, line := range usage.Vendors {
		byVendor[line.Vendor] = line.Turns
	}
	must.Equal(t, byVendor, map[string]int64{"unsigned:recipes": 1, "unsigned:weather": 3}, "each unsigned agent is an account")
	s.get("/v1/usage?until=2001-01-01").is(200, `"agents":[]`)

	s.do("DELETE", "/v1/conversations/c", "").is(200, `"erased":1`)
	s.get("/v1/conversations/c").is(404)
	s.do("POST", "/v1/conversations/c/reset", "").is(404)
}

func TestAnyIDSurvivesThePath(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	for _, id := range []string{"a/b", "100%", "a%2Fb", "é ?#", "a/turns", "a+b;c"} {
		must.Equal(t, bodyOf[record.Result](s.say(url.PathEscape(id), "hello")).Conversation, id)
		must.Equal(t, bodyOf[view.Transcript](s.get("/v1/conversations/"+url.PathEscape(id))).LastTurn, 1)
	}
}

func TestAStreamTellsOfEachMoveAsItHappens(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	streamed := s.do("POST", turnsOfC, `{"message":"hungry","stream":true}`).is(200, `"task":"Between vendors."`)
	var names []string
	for _, e := range streamed.events() {
		names = append(names, e.name)
	}
	must.Equal(t, names, []string{"route", "handoff", "text", "result"})
	streamed.is(200, `{"agent":"recipes","text":"re: hungry"}`)

	s.do("POST", turnsOfC, `{"message":"crash","agent":"weather","stream":true}`).is(200, "event: defect", `"status":"failed"`)
	s.do("POST", turnsOfC, `{"message":"hi","agent":"absent","stream":true}`).is(404, "unknown_agent")
}

func TestAStreamBeginsBeforeItsTurnEndsAndALeaverStoresNoTurn(t *testing.T) {
	t.Parallel()
	model, called, _ := heldModel(t)
	s := start(t, model)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	response, err := s.open(ctx, "POST", turnsOfC, strings.NewReader(`{"message":"think","stream":true}`))
	must.OK(t, err)
	defer response.Body.Close()
	must.Equal(t, response.Header.Get("Content-Type"), "text/event-stream")
	<-called
	hangUp()
	s.say("c", "hello").is(200, `"turn":1`)
}

func TestARepeatedRequestRunsOnce(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		a, b := startReplicas(t, database)
		once := a.with("Idempotency-Key", "k1")
		first, second := later(func() answer { return once.say("c", "hello") }), later(func() answer { return once.at(b).say("c", "hello") })
		must.Equal(t, (<-first).is(200, `"turn":1`).body, (<-second).is(200).body)
		once.do("POST", turnsOfC, `{"message":"hello","stream":true}`).is(200, "event: text", `"turn":1`)
		once.say("c", "other words").is(409, "idempotency key")
		b.say("c", "hello").is(200, `"turn":2`, `"via":"pointer"`)
	})
}

func TestReplicasKeepAConversationInOrder(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		a, b := startReplicas(t, database)
		var answers []<-chan answer
		for _, replica := range slices.Repeat([]*served{a, b}, 5) {
			answers = append(answers, later(func() answer { return replica.say("c", "hello") }))
		}
		var numbers []int
		for _, answered := range answers {
			numbers = append(numbers, bodyOf[record.Result](<-answered).Turn)
		}
		slices.Sort(numbers)
		must.Equal(t, numbers, []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10})
	})
}

func TestAnApprovalAtOneReplicaWakesAWaiterAtAnother(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		a, b := startReplicas(t, database)
		chat, approver := a.as(auth.Chat), b.as(auth.Approver)
		path := "/v1/approvals/" + bodyOf[record.Result](chat.say("c", "fly").is(200, "pending_approval")).Approval.ID
		waiting := later(func() answer { return chat.get(turnsOfC + "?after=1&wait=60") })
		a.awaitWaiter()

		approver.get("/v1/approvals").is(200, `"to":"flights"`, `"envelope":{`)
		approver.do("POST", path, `{"decision":"maybe"}`).is(400)
		approver.do("POST", path, `{"decision":"approve","reason":"fine"}`).is(200, `"agent":"flights"`)
		(<-waiting).is(200, `"cause":"approval"`, `"agent":"flights"`)

		approver.at(a).do("POST", path, `{"decision":"deny"}`).is(409, "already approved")
		approver.get("/v1/approvals").is(200, `"approvals":[]`)
		approver.get("/v1/approvals?status=all").is(200, approver.key.ID, `"reason":"fine"`)
		approver.do("POST", "/v1/approvals/absent", `{"decision":"deny"}`).is(404)

		waiting = later(func() answer { return chat.get(turnsOfC + "?after=2&wait=60") })
		a.awaitWaiter()
		chat.at(b).do("DELETE", "/v1/conversations/c", "").is(200)
		(<-waiting).is(404)
	})
}

func TestListingsPage(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	for i := range 5 {
		s.say(fmt.Sprint("c", i), fmt.Sprint("fly number ", i)).is(200)
	}
	for path, name := range map[string]string{"/v1/conversations": "conversations", "/v1/approvals": "approvals", "/v1/conversations/c0/events": "events"} {
		read := func(query string) (items []json.RawMessage, next string) {
			page := bodyOf[map[string]json.RawMessage](s.get(path + query))
			must.OK(t, json.Unmarshal(page[name], &items))
			return items, strings.Trim(string(page["next"]), `"`)
		}
		whole, _ := read("")
		paged, next := read("?limit=2")
		must.Equal(t, len(paged), 2)
		for next != "" {
			var page []json.RawMessage
			page, next = read("?limit=2&cursor=" + next)
			paged = append(paged, page...)
		}
		must.Equal(t, paged, whole)
	}
	s.get("/v1/conversations?search=NUMBER+3").is(200, `"id":"c3"`).lacks(`"id":"c2"`)
}

func TestErasingAUserTakesItsKV(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	first, second, admin := s.as(auth.Chat), s.as(auth.Chat), s.as(auth.Admin)
	first.do("POST", "/v1/conversations/c1/turns", `{"message":"remember","user":"u"}`).is(200)
	second.do("POST", "/v1/conversations/c2/turns", `{"message":"remember","user":"u"}`).is(200)
	remembered := func(c client) bool {
		scope := store.KVScope{Agent: "weather", Owner: c.key.Owner, User: "u"}
		reply, err := s.host.Store.KV(t.Context(), scope, abi.KVRequest{Op: abi.KVGet, Key: "k"}, store.KVQuota{}, nil)
		must.OK(t, err)
		return reply.Found
	}
	first.do("DELETE", "/v1/users/u", "").is(200, `"erased":1`)
	must.Equal(t, []bool{remembered(first), remembered(second)}, []bool{false, true})

	// The user's kv is found even when no conversation is left to name its owner.
	second.do("DELETE", "/v1/conversations/c2", "").is(200)
	must.Equal(t, remembered(second), true)
	admin.do("DELETE", "/v1/users/u", "").is(200, `"erased":0`)
	must.Equal(t, remembered(second), false)
}
