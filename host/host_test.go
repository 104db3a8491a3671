package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/sandbox/wat"
)

// openPinned opens a host on the plugin that pins ABI version 1.
func openPinned(t *testing.T) *host.Host {
	dir := t.TempDir()
	for name, content := range map[string][]byte{
		"pinned.wasm": wat.MustAssemble(string(must.Get(os.ReadFile("testdata/v1/pinned.wat")))),
		"baton.yaml":  []byte("plugins: .\nentry: pinned\ndefaults: {grants: {kv: true}}"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("BATON_CACHE", t.TempDir())
	agents := must.Get(host.Open(t.Context(), host.Options{Config: filepath.Join(dir, "baton.yaml"), Log: slog.New(slog.DiscardHandler)}))
	t.Cleanup(func() { _ = agents.Close() })
	return agents
}

func TestAPluginOfABIVersion1StillWorks(t *testing.T) {
	agents := openPinned(t)
	first := must.Get(agents.Turn(t.Context(), host.Request{Message: "echo this"}))
	var streamed strings.Builder
	result := must.Get(agents.Turn(t.Context(), host.Request{
		Conversation: first.Conversation, Message: "say it back", Stream: func(_, text string) { streamed.WriteString(text) },
	}))
	if result.Text != "echo this!" || streamed.String() != result.Text || len(result.Path) != 1 || result.Path[0].Via != "pointer" {
		t.Fatalf("got %+v, and %q streamed", result, &streamed)
	}
	var seen []json.RawMessage
	if err := json.Unmarshal(result.Data, &seen); err != nil || len(seen) != 10 {
		t.Fatalf("the data is %s: %v", result.Data, err)
	}
	const denied = `"code":"denied"`
	for i, parts := range [][]string{
		{`"id":"`, `"conversation":"`, `"user":"`, `"message":"say it back"`, `"role":"user"`, `"text":"echo this!"`, `"state":{"seen":true}`, `"state_version":"1.0.0"`, `"can":["kv"]`},
		{`{"ok":{}}`}, {`{"ok":{}}`}, {`"verdict":"mine"`, `"topic":"echo"`, `"confidence":`},
		{`"ok":`}, {`"found":true`, `"value":1`}, {denied}, {denied}, {denied}, {denied},
	} {
		for _, part := range parts {
			if !strings.Contains(string(seen[i]), part) {
				t.Errorf("%s lacks %s", seen[i], part)
			}
		}
	}
}

func TestARequestThatCannotSucceedIsErrInvalid(t *testing.T) {
	agents := openPinned(t)
	for name, request := range map[string]host.Request{
		"empty":         {Message: " "},
		"oversized":     {Message: strings.Repeat("a", 1<<20)},
		"unknown agent": {Message: "hello", Agent: "nobody"},
		"not JSON":      {Message: "hello", Context: map[string]any{"f": func() {}}},
	} {
		if _, err := agents.Turn(t.Context(), request); !errors.Is(err, host.ErrInvalid) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAClosedHostRefusesTurns(t *testing.T) {
	agents := openPinned(t)
	if err := errors.Join(agents.Close(), agents.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := agents.Turn(t.Context(), host.Request{Message: "hello"}); err == nil || errors.Is(err, host.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}

func TestAMistakeInTheConfigurationIsErrInvalid(t *testing.T) {
	for want, options := range map[string]host.Options{
		"entyr":   {YAML: "entyr: orders"},
		"both as": {YAML: "entry: orders", Config: "baton.yaml"},
		"key mcp": {YAML: "defaults: {grants: {tools: [shop/find_order]}}"},
	} {
		options.Data = t.TempDir()
		if _, err := host.Open(t.Context(), options); !errors.Is(err, host.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}

type failing struct{ scriptedModel }

func (failing) Call(context.Context, abi.ToolRequest) (abi.ToolReply, error) {
	return abi.ToolReply{}, errors.New("the password hunter2 is wrong")
}

func (f failing) Complete(ctx context.Context, request host.ModelRequest, stream func(string)) (host.ModelReply, error) {
	if request.Agent == "refunds" {
		return host.ModelReply{}, errors.New("the key hunter2 is wrong")
	}
	reply, err := f.scriptedModel.Complete(ctx, request, stream)
	stream(reply.Text)
	return reply, err
}

func TestAProgramsErrorsReachItsLogAndNoPlugin(t *testing.T) {
	var logged, seen strings.Builder
	agents := must.Get(host.Open(t.Context(), host.Options{
		Plugins: plugins, Data: t.TempDir(), YAML: "mcp: {shop: {in_process: true}}\ndefaults: {grants: {model: true, tools: [shop/find_order]}}",
		Model: failing{}, Tools: failing{}, Log: slog.New(slog.NewTextHandler(&logged, nil)), ShortLived: true,
	}))
	defer agents.Close()
	for agent, status := range map[string]string{"orders": host.StatusOK, "refunds": host.StatusFailed} {
		result := must.Get(agents.Turn(t.Context(), host.Request{Agent: agent, Message: "hello", Events: func(e host.Event) { seen.Write(e.Payload) }}))
		must.Equal(t, result.Status, status, agent)
		must.Equal(t, strings.Count(result.Text, "shop/find_order failed") <= 1, true, "streamed text is said once")
	}
	must.Equal(t, [2]int{strings.Count(logged.String(), "hunter2"), strings.Count(seen.String(), "hunter2")}, [2]int{2, 0}, "in the log, and on the trail")
}

func TestAHandlerNeedsAKeyUnlessItIsKeyless(t *testing.T) {
	agents := open("")
	defer agents.Close()
	for options, want := range map[host.HandlerOptions]int{{}: http.StatusUnauthorized, {Keyless: true}: http.StatusOK} {
		response := httptest.NewRecorder()
		must.Get(agents.Handler(options)).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "http://localhost/v1/agents", nil))
		must.Equal(t, response.Code, want, fmt.Sprint(options))
	}
}

func TestErasureEndsAWaitForApproval(t *testing.T) {
	agents := open("approvals: [{to: refunds}]")
	defer agents.Close()
	held := must.Get(agents.Turn(t.Context(), host.Request{Message: "I want a refund"}))
	must.OK(t, agents.Erase(t.Context(), held.Conversation, "a test"))
	if _, err := agents.Decide(t.Context(), host.Decision{ID: held.Approval.ID, Approve: true}); !errors.Is(err, host.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

// stalling holds each call of the model until it is let go.
type stalling struct{ arrived, letGo chan struct{} }

func (s stalling) Complete(context.Context, host.ModelRequest, func(string)) (host.ModelReply, error) {
	s.arrived <- struct{}{}
	<-s.letGo
	return host.ModelReply{Text: "At last."}, nil
}

func TestAClosingHostFinishesItsTurnsAndSpendsNoApproval(t *testing.T) {
	model := stalling{make(chan struct{}), make(chan struct{})}
	options := host.Options{Plugins: plugins, Data: t.TempDir(), YAML: "defaults: {grants: {model: true}}\napprovals: [{to: refunds}]", Model: model}
	agents := must.Get(host.Open(t.Context(), options))
	held := must.Get(agents.Turn(t.Context(), host.Request{Message: "I want a refund"}))
	var work sync.WaitGroup
	var slow host.Result
	work.Go(func() { slow, _ = agents.Turn(t.Context(), host.Request{Message: "where is my order?"}) })
	<-model.arrived
	work.Go(func() { _ = agents.Close() })
	must.Eventually(t, func() bool {
		_, err := agents.Decide(t.Context(), host.Decision{ID: "apr_none"})
		return errors.Is(err, host.ErrUnavailable)
	})
	_, err := agents.Decide(t.Context(), host.Decision{ID: held.Approval.ID, Approve: true})
	must.Equal(t, errors.Is(err, host.ErrUnavailable), true, "a decision is refused")
	close(model.letGo)
	work.Wait()
	must.Equal(t, slow.Text, "At last.")

	options.Model = scriptedModel{}
	agents = must.Get(host.Open(t.Context(), options))
	defer agents.Close()
	must.Equal(t, must.Get(agents.Decide(t.Context(), host.Decision{ID: held.Approval.ID, Approve: true})).Agent, "refunds")
}

func TestClosingAHostEndsItsHandlersLongPolls(t *testing.T) {
	agents := open("")
	must.Get(agents.Turn(t.Context(), host.Request{Conversation: "c", Message: "where is my order?"}))
	handler := must.Get(agents.Handler(host.HandlerOptions{Keyless: true}))
	get := func(ctx context.Context, path string) string {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodGet, "http://localhost"+path, nil))
		return response.Body.String()
	}
	patience, cancel := context.WithTimeout(t.Context(), 50*time.Second)
	defer cancel()
	var poll sync.WaitGroup
	poll.Go(func() { get(patience, "/v1/conversations/c/turns?after=1&wait=60") })
	must.Eventually(t, func() bool { return strings.Contains(get(patience, "/metrics"), "http_requests_in_flight 2") })
	must.OK(t, agents.Close())
	poll.Wait()
	must.OK(t, patience.Err())
}

type panicking struct{}

func (panicking) Complete(context.Context, host.ModelRequest, func(string)) (host.ModelReply, error) {
	panic("the program's bug")
}

func TestAPanicOfAProgramsModelFailsOneTurn(t *testing.T) {
	var logged strings.Builder
	agents := must.Get(host.Open(t.Context(), host.Options{
		Plugins: plugins, Data: t.TempDir(), YAML: "defaults: {grants: {model: true}}", Model: panicking{},
		Log: slog.New(slog.NewTextHandler(&logged, nil)), ShortLived: true,
	}))
	defer agents.Close()
	must.Equal(t, must.Get(agents.Turn(t.Context(), host.Request{Message: "I want a refund"})).Status, host.StatusFailed)
	must.Contain(t, logged.String(), "the program's bug")
}

func TestAShortLivedHostSettlesLapsedApprovalsOnlyForAListingOrATurn(t *testing.T) {
	options := host.Options{Plugins: plugins, Data: t.TempDir(), YAML: "approvals: [{to: refunds, expires_in: 1s}]", ShortLived: true}
	session := func(use func(*host.Host)) {
		agents := must.Get(host.Open(t.Context(), options))
		defer agents.Close()
		use(agents)
	}
	var held host.Result
	session(func(agents *host.Host) {
		held = must.Get(agents.Turn(t.Context(), host.Request{Message: "I want a refund"}))
	})
	time.Sleep(time.Second)
	session(func(agents *host.Host) {
		_, _ = agents.Decide(t.Context(), host.Decision{ID: "apr_none"})
		must.Equal(t, len(must.Get(agents.Transcript(t.Context(), held.Conversation)).Turns), 1, "turns after another's decision")
		var statuses []string
		for approval := range agents.Approvals(t.Context(), "") {
			statuses = append(statuses, approval.Status)
		}
		must.Equal(t, statuses, []string{host.ApprovalExpired})
	})
}

func TestAMisspeltStatusIsErrInvalid(t *testing.T) {
	agents := open("")
	defer agents.Close()
	var last error
	for _, last = range agents.Approvals(t.Context(), "pendng") {
		continue
	}
	must.Equal(t, errors.Is(last, host.ErrInvalid), true)
}
