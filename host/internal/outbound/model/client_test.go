package model

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/modeltest"
)

const testKey = "sk-test-0123456789abcdef/ghij+klmn"

var hello = Request{Messages: []abi.ChatMessage{{Role: abi.RoleUser, Content: "hello"}}}

// newClient returns a client that notes its pauses and does not take them.
func newClient(tb testing.TB, settings config.Model) (*Client, *[]time.Duration) {
	tb.Helper()
	if settings.Name == "" {
		settings.Name = "scripted"
	}
	settings.APIKeyEnv = "KEY"
	c, err := New(settings, func(string) string { return testKey })
	if err != nil {
		tb.Fatal(err)
	}
	var pauses []time.Duration
	c.sleep = func(_ context.Context, pause time.Duration) error {
		pauses = append(pauses, pause)
		return nil
	}
	return c, &pauses
}

// provider plays back raw responses in order, repeating the last, and keeps what it was sent.
type provider struct {
	url      string
	mu       sync.Mutex
	requests []*http.Request
	bodies   []string
}

func newProvider(t *testing.T, responses ...http.HandlerFunc) *provider {
	p := &provider{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		p.mu.Lock()
		respond := responses[min(len(p.bodies), len(responses)-1)]
		p.requests, p.bodies = append(p.requests, r), append(p.bodies, string(body))
		p.mu.Unlock()
		r.Body = io.NopCloser(bytes.NewReader(body))
		respond(w, r)
	}))
	t.Cleanup(server.Close)
	p.url = server.URL + "/v1"
	return p
}

func (p *provider) sent() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.bodies
}

func whole(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func rawStream(body string) http.HandlerFunc {
	return whole(http.StatusOK, body, "Content-Type", "text/event-stream")
}

func events(data ...string) http.HandlerFunc {
	return rawStream("data: " + strings.Join(data, "\n\ndata: ") + "\n\n")
}

func deltaOf(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

const stop = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

var fine = whole(http.StatusOK, `{"choices":[{"message":{"content":"fine"},"finish_reason":"stop"}]}`)

func ignore(string) {}

func TestCompleteAgreesStreamedOrNot(t *testing.T) {
	server := modeltest.New(t, func(modeltest.Request) modeltest.Response {
		return modeltest.Text("One moment, please.").And("lookup", map[string]any{"id": "é:1"}).And("other", nil)
	})
	c, _ := newClient(t, config.Model{BaseURL: server.URL})
	var pieces []string
	for _, onText := range []func(string){nil, func(s string) { pieces = append(pieces, s) }} {
		reply, err := c.Complete(t.Context(), hello, onText)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := summary(reply.Message), `One moment, please.|lookup{"id":"é:1"}|other{}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if u := reply.Usage; u.Calls != 1 || u.In != server.Requests()[0].PromptTokens || u.Out == 0 {
			t.Errorf("usage %+v", u)
		}
	}
	if want := []string{"One ", "moment, ", "please."}; !reflect.DeepEqual(pieces, want) {
		t.Errorf("streamed %q, want %q", pieces, want)
	}
	if got := server.Requests()[0].Header.Get("Authorization"); got != "Bearer "+testKey {
		t.Errorf("Authorization is %q", got)
	}
}

func summary(message abi.ChatMessage) string {
	parts := []string{message.Content}
	for _, call := range message.ToolCalls {
		parts = append(parts, call.Function.Name+call.Function.Arguments)
	}
	return strings.Join(parts, "|")
}

func field(t *testing.T, body, name string) string {
	t.Helper()
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(body), &fields); err != nil {
		t.Fatal(err)
	}
	return string(fields[name])
}

func TestNewRefusesBadSettings(t *testing.T) {
	for want, settings := range map[string]config.Model{
		"has no name":       {BaseURL: "http://localhost/v1"},
		"needs a base_url":  {Name: "m", BaseURL: "localhost:11434"},
		"has a query":       {Name: "m", BaseURL: "http://localhost/v1?key=hunter2"},
		"set api_version":   {Name: "m", BaseURL: "https://acme.openai.azure.com"},
		"control character": {Name: "m", BaseURL: "http://localhost/v1", APIKeyEnv: "KEY"},
	} {
		_, err := New(settings, func(string) string { return "hunter2\nmore" })
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q and no key", err, want)
		}
	}
}
