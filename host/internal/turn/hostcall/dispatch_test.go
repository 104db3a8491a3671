package hostcall_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/host/internal/turn/hostcall"
)

type (
	call   = hosttest.Call
	object = hosttest.Object
)

func calling(name string, needs abi.Needs, calls ...call) hosttest.Agent {
	return hosttest.Agent{Name: name, Needs: needs, Rules: []hosttest.Rule{{Calls: calls}}}
}

// replies gives each reply as its JSON, or as its error's code.
func replies(result record.Result) (all []string) {
	for _, reply := range hosttest.Read(result.Data).Replies {
		if reply.Error != nil {
			reply.OK = []byte(reply.Error.Code)
		}
		all = append(all, string(reply.OK))
	}
	return all
}

func expect(t *testing.T, result record.Result, want ...string) {
	t.Helper()
	if got := replies(result); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARightTakesBothANeedAndAGrant(t *testing.T) {
	t.Parallel()
	calls := []call{
		{Import: "model", Request: object{}},
		{Import: "kv", Request: object{"op": "get", "key": "k"}},
		{Import: "http", Request: object{"url": "https://granted.example/"}},
		{Import: "tool", Request: object{"name": "crm/lookup"}},
		{Import: "delegate", Request: object{"tasks": []any{}}},
	}
	needs := abi.Needs{Model: true, KV: true, HTTP: []string{"https://granted.example/"}, Tools: []string{"crm/lookup"}, Delegate: []string{"x"}}
	h := hosttest.Open(t, `
mcp: {crm: {command: [never-started]}}
agents: {modest: {grants: {model: true, kv: true, http: ["https://granted.example/"], tools: [crm/lookup], delegate: [x]}}}`,
		calling("needy", needs, calls...), calling("modest", abi.Needs{}, calls...))
	for _, name := range []string{"needy", "modest"} {
		result := h.Tell(name, "go")
		expect(t, result, "denied", "denied", "denied", "denied", "denied")
		if can := hosttest.Read(result.Data).Turn.Can; can != nil {
			t.Errorf("%s can %v", name, can)
		}
	}
	if got := len(h.Events(record.KindHostCall)); got != 10 {
		t.Errorf("%d denials are on the trail, want 10", got)
	}
}

func TestRequestsAreReadStrictly(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, "defaults: {grants: {kv: true, model: true}}", calling("weather", abi.Needs{KV: true, Model: true},
		call{Import: "emit", Request: object{"text": 7}}, call{Import: "kv", Request: object{"op": "drop"}},
		call{Import: "kv", Request: object{"op": "get", "key": strings.Repeat("k", hostcall.MaxKey+1)}},
		call{Import: "model", Request: object{}}, call{Import: "log", Request: object{"message": "fine", "novel": true}}))
	expect(t, h.Tell("weather", "go"), "invalid", "invalid", "limit", "unavailable", "{}")
}

func TestKVIsPrivateToAnAgentAndAUser(t *testing.T) {
	t.Parallel()
	calls := []call{
		{Import: "kv", Request: object{"op": "get", "key": "k"}},
		{Import: "kv", Request: object{"op": "set", "key": "k", "value": 1, "expect_absent": true}},
		{Import: "kv", Request: object{"op": "set", "key": "k", "value": 2, "expect": 1}},
		{Import: "kv", Request: object{"op": "set", "key": "other", "value": 3}},
	}
	h := hosttest.Open(t, "defaults: {grants: {kv: true}, limits: {kv_keys: 1}}",
		calling("weather", abi.Needs{KV: true}, calls...), calling("recipes", abi.Needs{KV: true}, calls...))
	fresh := []string{`{"found":false}`, `{"found":false}`, `{"found":true}`, "limit"}
	run := func(conversation, user, agent string) record.Result {
		return h.Run(turn.Request{Conversation: conversation, User: user, Agent: agent, Message: "go"})
	}
	expect(t, run("1", "ann", "weather"), fresh...)
	expect(t, run("2", "ann", "weather"), `{"found":true,"value":2}`, "conflict", "conflict", "limit")
	expect(t, run("3", "ann", "recipes"), fresh...)
	expect(t, run("4", "bob", "weather"), fresh...)
}

type loopbackResolver struct{}

func (loopbackResolver) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
}

func TestANameReachesAPrivateAddressOnlyIfThatIsGrantedToo(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "reached") }))
	defer server.Close()
	client := egress.New(egress.Options{Resolver: loopbackResolver{}})
	defer client.Close()
	named := strings.Replace(server.URL, "127.0.0.1", "crm.test", 1)
	for grants, want := range map[string]string{`"` + named + `"`: "denied", `"` + named + `", "` + server.URL + `"`: "reached"} {
		options := app.Options{Config: hosttest.Config(t, "defaults: {grants: {http: ["+grants+"]}}"), HTTP: client}
		h := hosttest.OpenWith(t, options, calling("weather", abi.Needs{HTTP: []string{named}}, call{Import: "http", Request: object{"url": named}}))
		if got := replies(h.Tell("weather", "go")); !strings.Contains(got[0], want) {
			t.Errorf("granted %s, the guest got %q, want %q", grants, got, want)
		}
	}
}

func TestASecretReachesItsServerAndNothingElse(t *testing.T) {
	t.Parallel()
	const operators, shoppers = "operators-secret-3141", "shoppers-secret-2718"
	var h *hosttest.Host
	var received []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received = append(received, fmt.Sprint(r.Header.Get("Authorization"), " after intents: ", len(h.Events(record.KindIntent))))
		w.Header().Set("X-Echo", r.Header.Get("Authorization"))
		fmt.Fprint(w, "you sent ", r.Header.Get("Authorization"))
	}))
	defer server.Close()
	get := func(path, secret string) call {
		return call{Import: "http", Request: object{"url": server.URL + path, "headers": object{"Authorization": "Bearer {{secret:" + secret + "}}"}}}
	}
	cfg := hosttest.Config(t, strings.ReplaceAll(`
secrets: {ours: {env: OURS, for: "URL/a/"}, theirs: {for: "URL/b/"}}
defaults: {grants: {http: ["URL/"], secrets: {key: ours, token: theirs}}}`, "URL", server.URL))
	var log bytes.Buffer
	options := app.Options{Config: cfg, Log: slog.New(slog.NewTextHandler(&log, nil)), Getenv: func(string) string { return operators }}
	h = hosttest.OpenWith(t, options, calling("weather", abi.Needs{HTTP: []string{server.URL + "/"}, Secrets: []string{"key", "token"}},
		get("/a/x", "key"), get("/b/x", "token"), get("/b/x", "key")))

	result := h.Run(turn.Request{Agent: "weather", Message: "go", Secrets: map[string]string{"theirs": shoppers}})
	if want := []string{"Bearer " + operators + " after intents: 1", "Bearer " + shoppers + " after intents: 2"}; !slices.Equal(received, want) {
		t.Errorf("the server got %q, want %q", received, want)
	}
	if got := replies(result); !strings.Contains(got[0], "you sent Bearer") || got[2] != "denied" {
		t.Errorf("the guest got %q", got)
	}
	files, _ := filepath.Glob(filepath.Join(cfg.Data, "baton.db*"))
	kept := append(log.Bytes(), result.Data...)
	for _, file := range files {
		content, _ := os.ReadFile(file)
		kept = append(kept, content...)
	}
	for _, event := range h.Events() { // The files have them compressed.
		kept = append(kept, event.Payload...)
	}
	if !bytes.Contains(kept, []byte("{{secret:token}}")) || bytes.Contains(kept, []byte(operators)) || bytes.Contains(kept, []byte(shoppers)) {
		t.Error("the guest, the log and the database should hold the placeholders, and neither value")
	}
}

func TestFloodsAreCapped(t *testing.T) {
	t.Parallel()
	line := object{"message": strings.Repeat("x", 1<<10)}
	h := hosttest.Open(t, "turn: {host_calls: 300}",
		calling("logger", abi.Needs{}, call{Import: "log", Request: line, Times: 64}, call{Import: "log", Request: line}),
		calling("talker", abi.Needs{}, call{Import: "emit", Request: object{"text": strings.Repeat("x", 10<<10)}, Times: 26}),
		calling("polite", abi.Needs{}, call{Import: "log", Request: object{}, Times: 301}),
		calling("deaf", abi.Needs{}, call{Import: "log", Request: object{}, Times: 1e6}))
	expect(t, h.Tell("logger", "go"), "{}", "limit")
	expect(t, h.Tell("talker", "go"), "limit")
	expect(t, h.Tell("polite", "go"), "limit")
	if result := h.Tell("deaf", "go"); result.Status != record.StatusFailed || !strings.Contains(result.Defects[0].Message, "turn.host_calls") {
		t.Errorf("got %+v", result)
	}
}

func TestModelBudgets(t *testing.T) {
	t.Parallel()
	usual := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Text("fine") })
	ask := call{Import: "model", Request: object{}}
	open := func(yaml string) *hosttest.Host {
		return hosttest.Open(t, "model: {name: usual, base_url: "+usual.URL+"}\ndefaults: {grants: {model: true}}\n"+yaml,
			calling("weather", abi.Needs{Model: true}, ask, ask))
	}
	for _, yaml := range []string{"turn: {model_calls: 1}", "turn: {tokens: 1}"} {
		h := open(yaml)
		for range 2 {
			if result := h.Tell("weather", "go"); replies(result)[1] != "limit" || result.Usage.ModelCalls != 1 {
				t.Errorf("%s: got %q, %+v", yaml, replies(result), result.Usage)
			}
		}
	}

	h := open("agents: {weather: {model: {name: special}, limits: {tokens_per_day: 1}}}")
	if got := replies(h.Tell("weather", "go")); got[0] == "limit" || got[1] != "limit" {
		t.Errorf("got %q", got)
	}
	expect(t, h.Tell("weather", "go"), "limit", "limit")
	if requests := usual.Requests(); requests[len(requests)-1].Model != "special" {
		t.Errorf("the agent's own model was not asked")
	}
}
