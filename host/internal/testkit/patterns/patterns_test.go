package patterns

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/guesttest"
)

func openRuntime(t *testing.T) *sandbox.Runtime {
	runtime := must.Get(sandbox.Open(sandbox.Options{CacheDir: guesttest.CacheDir(t)}))
	t.Cleanup(func() { _ = runtime.Close() })
	return runtime
}

// meter is a host whose model calls are counted.
type meter struct {
	t      *testing.T
	host   *app.App
	server *modeltest.Server
}

func open(t *testing.T, options app.Options, yaml string, script func(modeltest.Request) modeltest.Response) *meter {
	server := modeltest.New(t, script)
	options.Config = hosttest.Config(t, fmt.Sprintf("model: {base_url: %q, name: scripted}\ndefaults: {grants: {model: true, delegate: [coffee]}}\n%s", server.URL, yaml))
	host := must.Get(app.Open(t.Context(), options))
	t.Cleanup(func() { _ = host.Close() })
	return &meter{t, host, server}
}

// say takes a turn, and returns the requests that it made.
func (m *meter) say(conversation, message string) (record.Result, []modeltest.Request) {
	before := m.server.Calls()
	result := must.Get(m.host.Turns.Run(m.t.Context(), turn.Request{Conversation: conversation, Message: message}))
	requests := m.server.Requests()[before:]
	if result.Status != record.StatusOK || len(result.Defects) > 0 || result.Usage.ModelCalls != len(requests) {
		m.t.Fatalf("%q made %d requests, and gave %+v", message, len(requests), result)
	}
	return result, requests
}

func promptTokens(requests []modeltest.Request) (tokens int) {
	for _, request := range requests {
		tokens += request.PromptTokens
	}
	return tokens
}

func handoff(to, task string, inputs map[string]string) modeltest.Response {
	return modeltest.Call("transfer_to_"+to, map[string]any{
		"task": task, "inputs": inputs, "constraints": []string{}, "done_criteria": []string{"The user has an answer."},
	})
}

// buyer is a model that takes the shortest way to a purchase with the tools that it is offered.
func buyer(request modeltest.Request) modeltest.Response {
	answered := request.Last().Role == abi.RoleTool && request.Last().Content != "loaded"
	switch {
	case len(request.Tools) == 0:
		return modeltest.Text(`{"agent":"coffee"}`)
	case answered && request.HasTool("return_result"):
		return modeltest.Call("return_result", `{"status":"done","value":"bought","changed":["one order"],"unverified":[]}`)
	case answered:
		return modeltest.Text("Your coffee is on its way.")
	case request.HasTool("transfer_to_coffee"):
		return handoff("coffee", "Buy the user a coffee.", map[string]string{"drink": "coffee"})
	}
	return modeltest.Call(request.Tools[0].Function.Name, nil)
}

func declare(plugin registry.Plugin, name string, examples []string, to ...string) roster.Entry {
	plugin.Name, plugin.Mode, plugin.Problems = name, registry.ModeDeclared, nil
	plugin.Identity = abi.Identity{Name: name, Needs: abi.Needs{Model: true, Delegate: []string{"coffee"}}}
	plugin.Scope = abi.Scope{Topics: []abi.Topic{{Topic: name, Description: name, Examples: examples}}}
	plugin.Transfers = abi.Transfers{Otherwise: abi.TargetRouter, Done: "The user says goodbye."}
	for _, role := range to {
		plugin.Transfers.Transfers = append(plugin.Transfers.Transfers, abi.Transfer{When: role, To: role})
	}
	return roster.FromPlugin(&plugin)
}

func TestAPurchaseOnceAndTwice(t *testing.T) {
	t.Parallel()
	runtime := openRuntime(t)
	wasm := guesttest.Go(t, "github.com/baton/baton/host/internal/testkit/patterns/guest")
	plugin := *must.Get(registry.Load(t.Context(), runtime, "parts.wasm", wasm, registry.Options{}))
	greetings := []string{"hello", "good morning", "is anyone there"}
	coffees := []string{"I would like a coffee", "order a latte", "buy me an espresso", "get me a cup of coffee", "one black coffee please"}
	entries := []roster.Entry{
		declare(plugin, "coffee", coffees),
		declare(plugin, "flights", hosttest.Topics["flights"]),
		declare(plugin, "music", hosttest.Topics["music"]),
	}
	front := func(part string) string { return "entry: front\nagents: {front: {config: {part: " + part + "}}}" }

	for _, pattern := range []struct {
		name, yaml string
		more       []roster.Entry
		want       [2]int
	}{
		{"handoffs", front("front"), []roster.Entry{declare(plugin, "front", greetings, "coffee", "flights", "music")}, [2]int{3, 5}},
		{"router", "router: {use_model: always}\nagents: {coffee: {mode: routed}}", nil, [2]int{3, 6}},
		{"subagents", front("manager"), []roster.Entry{declare(plugin, "front", greetings)}, [2]int{4, 8}},
		{"one agent with steps", front("steps"), []roster.Entry{declare(plugin, "front", coffees)}, [2]int{3, 5}},
		{"local router as entry", "", nil, [2]int{2, 4}},
	} {
		m := open(t, app.Options{Runtime: runtime, Entries: slices.Concat(entries, pattern.more)}, pattern.yaml, buyer)
		_, once := m.say("c", "Buy coffee")
		result, again := m.say("c", "Buy coffee again")
		twice := slices.Concat(once, again)
		t.Logf("%-22s once: %d calls, %4d prompt tokens; twice: %d calls, %4d prompt tokens",
			pattern.name, len(once), promptTokens(once), len(twice), promptTokens(twice))
		purchases := 0
		for _, request := range twice {
			if request.Last().Content == "bought" {
				purchases++
			}
		}
		if got := [2]int{len(once), len(twice)}; got != pattern.want || purchases != 2 || !strings.Contains(result.Text, "on its way") {
			t.Errorf("%s: %v calls for %d purchases, want %v; the last turn is %s", pattern.name, got, purchases, pattern.want, must.Get(json.Marshal(result)))
		}
	}
}
