package turn_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

func TestADeclaredAgentKeepsTheConversationWithoutTheRouter(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, "", weather, recipes)
	first := h.Say("will it rain this weekend")
	expect(t, first, "ok weather/router -> weather")
	must.Equal(t, first.Usage.RouterCalls, 1, "router calls")
	second := h.Say("and the day after?")
	expect(t, second, "ok weather/pointer -> weather")
	must.Equal(t, second.Usage.RouterCalls, 0, "router calls")
	expect(t, h.Tell("recipes", "anything"), "ok recipes/direct -> recipes")
}

// An agent with no scope would answer anything, so it never gets the chance.
func TestEveryTurnOfARoutedAgentGoesThroughTheRouter(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, "", agent{Name: "weather", Routed: true}, recipes)
	expect(t, h.Say("will it rain this weekend"), "ok weather/router -> weather")
	expect(t, h.Say("yes"), "ok weather/router -> weather")
	expect(t, h.Say("a recipe to bake a cake"), "ok recipes/router -> recipes")
}

func TestEntryAndFallback(t *testing.T) {
	t.Parallel()
	const foreign = "translate my quarterly mortgage statement"
	expect(t, hosttest.Open(t, "entry: recipes", weather, recipes).Say("will it rain"), "ok recipes/entry -> recipes")
	expect(t, hosttest.Open(t, "entry: absent", weather, recipes).Say("will it rain"), "ok weather/router -> weather")
	expect(t, hosttest.Open(t, "fallback: recipes", weather, recipes).Say(foreign), "ok recipes/fallback -> recipes")

	result := hosttest.Open(t, "", weather, recipes).Say(foreign)
	expect(t, result, "unrouted ->")
	must.Equal(t, result.Text, "Sorry, I can't help with that. Here is what I can help with:\n- About recipes\n- About weather")
}

func TestASecondTryNeedsLessToFindAnAgent(t *testing.T) {
	t.Parallel()
	const faint = "translate quarterly mortgage statements mentioning enormous lorries blocking narrow lanes despite rain"
	h := hosttest.Open(t, "", weather, recipes)
	expect(t, h.Say(faint), "unrouted ->")
	expect(t, h.Say("translate my quarterly mortgage statement"), "unrouted ->")
	expect(t, h.Say(faint), "ok weather/router -> weather")
	expect(t, h.Run(turn.Request{Message: faint, Position: turn.Position{Parent: new(0)}}), "unrouted ->")
}

// A pointer is never stuck for good: each way out clears it, and the agent's state with it.
func TestEveryReset(t *testing.T) {
	t.Parallel()
	keeper := agent{Name: "weather", Rules: []rule{
		{When: "start", Outcome: object{"kind": "reply", "text": "kept", "state": 7}},
		{When: "finish", Outcome: object{"kind": "done", "state": 8}},
		{When: "crash", Act: "panic"},
	}}
	for name, c := range map[string]struct{ yaml, message, want string }{
		"done":    {"", "finish", "ok weather/pointer ->"},
		"failure": {"", "crash", "failed weather/pointer ->"},
		"/reset":  {"", " /reset ", "ok ->"},
		"idle":    {"idle_timeout: 1ms", "a recipe to bake a cake", "ok recipes/router -> recipes"},
	} {
		t.Run(name, func(t *testing.T) {
			h := hosttest.Open(t, c.yaml, keeper, recipes)
			h.Tell("weather", "start")
			time.Sleep(2 * time.Millisecond) // Longer than the shortest idle_timeout.
			expect(t, h.Say(c.message), c.want)
			must.Equal(t, string(hosttest.Read(h.Tell("weather", "again").Data).Turn.State), "", "state")
		})
	}
	t.Run("removal", func(t *testing.T) {
		h := hosttest.Open(t, "", keeper, recipes)
		h.Tell("weather", "start")
		without := hosttest.OpenWith(t, app.Options{Config: h.Config}, recipes, flights)
		expect(t, without.Say("a recipe to bake a cake"), "ok recipes/router -> recipes")
	})
}

func TestStateIsKeptUntilClearedAndOutlastsAHandoff(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, "", sender(transfer("recipes", envelope()),
		rule{When: "set", Outcome: object{"kind": "reply", "text": "ok", "state": object{"step": 2}}},
		rule{When: "clear", Outcome: object{"kind": "reply", "text": "ok", "state": nil}},
	), recipes)
	h.Tell("weather", "set")
	h.Say("keep")
	must.Equal(t, string(hosttest.Read(h.Say("bake").Data).Turn.State), "", "the receiver's state")
	seen := hosttest.Read(h.Tell("weather", "clear").Data).Turn
	must.Equal(t, string(seen.State)+" "+seen.StateVersion, `{"step":2} 1.0.0`, "state")
	must.Equal(t, string(hosttest.Read(h.Say("look").Data).Turn.State), "", "state after null")
}

func TestHistoryIsPrivateAndBounded(t *testing.T) {
	t.Parallel()
	parting := transfer("recipes", envelope())
	parting["text"] = "Over to recipes."
	h := hosttest.Open(t, "agents: {weather: {history: {last: 3}}, flights: {history: {others: true, last: 4}}}", sender(parting), recipes, flights)
	h.Tell("weather", "one")
	h.Say("two")
	handed := h.Say("bake")
	must.Equal(t, handed.Text, "Over to recipes.\n\nre: bake", "text")
	must.Equal(t, hosttest.Read(handed.Data).Turn.History, nil, "the receiver's history")
	must.Equal(t, hosttest.Read(h.Say("secret").Data).Turn.History,
		[]abi.Message{{Role: "user", Text: "bake"}, {Role: "assistant", Text: "re: bake"}}, "its history next")

	must.Equal(t, hosttest.Read(h.Tell("flights", "hello").Data).Turn.History, []abi.Message{
		{Role: "assistant", Text: "Over to recipes.", Agent: "weather"}, {Role: "assistant", Text: "re: bake", Agent: "recipes"},
		{Role: "user", Text: "secret"}, {Role: "assistant", Text: "re: secret", Agent: "recipes"},
	}, "shared history")
	own := hosttest.Read(h.Tell("weather", "back").Data).Turn
	must.Equal(t, own.History, []abi.Message{
		{Role: "assistant", Text: "re: two"}, {Role: "user", Text: "bake"}, {Role: "assistant", Text: "Over to recipes.", TransferredTo: "recipes"},
	}, "the sender's history")
	must.Equal(t, own.HistoryOmitted, 3, "omitted")
}

func TestIDsDifferFromAgentToAgentAndContextIsCutToGrants(t *testing.T) {
	t.Parallel()
	needy := agent{Name: "recipes", Needs: abi.Needs{Context: []string{"diet", "salary"}}}
	h := hosttest.Open(t, "defaults: {grants: {context: [diet, city]}}", sender(transfer("recipes", envelope())), needy)
	known := map[string]json.RawMessage{"diet": []byte(`"vegan"`), "salary": []byte("1"), "city": []byte(`"Oslo"`)}
	h.Run(turn.Request{Agent: "weather", Message: "bake", User: "ann", Context: known})
	h.Run(turn.Request{Conversation: "other", Agent: "recipes", Message: "hi", User: "ann"})

	a, b := h.Handled("weather")[0], h.Handled("recipes")
	if a.ID == b[0].ID || a.Conversation == b[0].Conversation || a.User == b[0].User || a.User == "ann" {
		t.Errorf("two vendors can match their ids: %+v and %+v", a, b[0])
	}
	if b[0].User != b[1].User || b[0].Conversation == b[1].Conversation {
		t.Errorf("one user's two conversations have the ids %+v and %+v", b[0], b[1])
	}
	must.Equal(t, len(a.Context), 0, "context without a need")
	must.Equal(t, b[0].Context, map[string]json.RawMessage{"diet": []byte(`"vegan"`)}, "context")
}

func TestEachFailureIsNamedAndTheOthersGoOn(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		rule rule
		code abi.Code
		says string
	}{
		{rule{Act: "panic"}, abi.CodeTrap, "the puppet was told to"},
		{rule{Act: "spin"}, abi.CodeOutOfFuel, "fuel"},
		{rule{Act: "sleep"}, abi.CodeTimeout, ""},
		{rule{Act: "garbage"}, abi.CodeOutcomeInvalid, "not JSON"},
		{rule{Act: "silence"}, abi.CodeOutcomeInvalid, "without writing"},
		{rule{Outcome: object{"kind": "reply", "text": " "}}, abi.CodeOutcomeInvalid, "empty"},
		{rule{Outcome: object{"kind": "result", "result": object{}}}, abi.CodeOutcomeInvalid, "delegation"},
		{rule{Outcome: object{"kind": "reply", "text": "x", "state": strings.Repeat("s", turn.MaxState)}}, abi.CodeOutcomeInvalid, "kv"},
		{rule{Outcome: object{"kind": "error", "message": "the ledger is closed"}}, abi.CodeAgentError, "the ledger is closed"},
	} {
		t.Run(string(c.code)+" "+c.says, func(t *testing.T) {
			yaml := "agents: {weather: {limits: {cpu: 300ms}}}"
			if c.rule.Act == "sleep" {
				yaml = "agents: {weather: {limits: {timeout: 100ms}}}"
			}
			h := hosttest.Open(t, yaml, agent{Name: "weather", Rules: []rule{c.rule}}, recipes)
			result := h.Tell("weather", "go")
			expect(t, result, "failed weather/direct ->")
			must.Equal(t, result.Defects[0].Code, c.code, "code")
			must.Contain(t, result.Defects[0].Message, c.says)
			next := h.Say("a recipe to bake a cake")
			expect(t, next, "ok recipes/router -> recipes")
			must.Equal(t, next.Turn, 2, "turn")
		})
	}
}

func TestBadRequestsAreRefusedAndStoreNothing(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, "", weather)
	h.Run(turn.Request{Agent: "weather", Message: "hi", User: "ann", Owner: "key1", IdempotencyKey: "k"})
	for name, c := range map[string]struct {
		request turn.Request
		want    error
	}{
		"empty":          {turn.Request{Conversation: "c", Message: " \n"}, turn.ErrInvalid},
		"not UTF-8":      {turn.Request{Conversation: "c", Message: "\xff"}, turn.ErrInvalid},
		"long":           {turn.Request{Conversation: "c", Message: strings.Repeat("x", 40<<10)}, turn.ErrTooLarge},
		"system chain":   {turn.Request{Conversation: "@system", Message: "hi"}, turn.ErrInvalid},
		"control in id":  {turn.Request{Conversation: "a\x1b", Message: "hi"}, turn.ErrInvalid},
		"unknown agent":  {turn.Request{Conversation: "c", Message: "hi", Agent: "nobody"}, turn.ErrUnknownAgent},
		"unknown secret": {turn.Request{Conversation: "c", Message: "hi", Secrets: map[string]string{"x": "y"}}, turn.ErrInvalid},
		"another user":   {turn.Request{Conversation: "c", Message: "hi", User: "bob"}, turn.ErrConflict},
		"another key":    {turn.Request{Conversation: "c", Message: "hi", Owner: "key2"}, turn.ErrNotOwner},
		"key reused":     {turn.Request{Conversation: "c", Message: "other", IdempotencyKey: "k"}, turn.ErrConflict},
		"no such parent": {turn.Request{Conversation: "c", Message: "hi", Position: turn.Position{Parent: new(5)}}, turn.ErrInvalid},
	} {
		if _, err := h.Turns.Run(t.Context(), c.request); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	must.Equal(t, h.Run(turn.Request{Agent: "weather", Message: "hi", IdempotencyKey: "k"}).Turn, 1, "a repeat")
	must.Equal(t, len(h.Events(record.KindTurn)), 1, "turns stored")
}

func TestABranchResumesFromItsParent(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, "", sender(transfer("recipes", envelope())), recipes)
	h.Tell("weather", "one")
	h.Say("bake")
	branch := h.Run(turn.Request{Message: "edited", Position: turn.Position{Parent: new(1)}})
	expect(t, branch, "ok weather/pointer -> weather")
	must.Equal(t, len(hosttest.Read(branch.Data).Turn.History), 2, "history")
	expect(t, h.Run(turn.Request{Message: "a recipe to bake a cake", Position: turn.Position{Parent: new(0)}}), "ok recipes/router -> recipes")
}

func TestTwoHostsNeverInterleaveAConversation(t *testing.T) {
	t.Parallel()
	first := hosttest.Open(t, "defaults: {history: {last: 100}}", weather)
	hosts := []*hosttest.Host{first, hosttest.OpenWith(t, app.Options{Config: first.Config}, weather)}
	var running sync.WaitGroup
	for i := range 12 {
		running.Go(func() {
			result, err := hosts[i%2].Turns.Run(t.Context(), turn.Request{Conversation: "c", Agent: "weather", Message: fmt.Sprint(i)})
			if err != nil {
				t.Error(err)
			} else if seen := len(hosttest.Read(result.Data).Turn.History); seen != 2*(result.Turn-1) {
				t.Errorf("turn %d saw %d messages", result.Turn, seen)
			}
		})
	}
	running.Wait()
}

func TestACancelledTurnIsAbsentButItsCallsAreOnTheTrail(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, "", agent{Name: "weather", Rules: []rule{{When: "wait", Calls: []call{{Import: "emit", Request: object{"text": "…"}}}, Act: "sleep"}}})
	ctx, cancel := context.WithCancel(t.Context())
	_, err := h.Turns.Run(ctx, turn.Request{Conversation: "c", Agent: "weather", Message: "wait", Observer: turn.Observer{Text: func(_, _ string) { cancel() }}})
	must.Equal(t, errors.Is(err, context.Canceled), true, "cancelled")
	must.Equal(t, len(h.Events(record.KindTurn)), 0, "turns")
	must.Equal(t, len(h.Events(record.KindCall)), 1, "calls")
	must.Equal(t, h.Tell("weather", "hi").Turn, 1, "the next turn")
}
