package openai_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/server/openai"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
)

type object = hosttest.Object

const (
	rain   = "will it rain tomorrow"
	baking = "how do I bake bread"
)

func emit(text string) hosttest.Call {
	return hosttest.Call{Import: "emit", Request: object{"text": text}}
}

var agents = []hosttest.Agent{{Name: "recipes"}, {
	Name: "weather", To: []string{"recipes"}, Needs: abi.Needs{Model: true, Context: []string{"city"}},
	Rules: []hosttest.Rule{
		{When: "bake", Outcome: hosttest.Transfer("recipes", hosttest.Envelope())},
		{When: "a person", Outcome: hosttest.Transfer("human", nil)},
		{When: "remember", Outcome: object{"kind": "reply", "text": "Noted.", "state": "noted"}},
		{When: "count", Calls: []hosttest.Call{emit("one, tw"), emit("o, three")}, Outcome: object{"kind": "reply", "text": ", four"}},
		{When: "think", Calls: []hosttest.Call{{Import: "model", Request: object{}}}},
		{When: "stall", Calls: []hosttest.Call{emit("Let me see")}, Act: "sleep"},
		{When: "crash", Act: "panic"},
	},
}}

// client is a chat UI: it keeps a history, and resends it.
type client struct {
	t       *testing.T
	host    *hosttest.Host
	handler *openai.Handler
	owner   string
	header  map[string]string
	fields  object
	history []object
}

func open(t *testing.T, yaml string) client {
	t.Helper()
	return clientOf(t, hosttest.Open(t, yaml, agents...))
}

func clientOf(t *testing.T, host *hosttest.Host) client {
	return client{t: t, host: host, handler: openai.New(host.Backend()), owner: "key"}
}

func user(content any) object      { return object{"role": "user", "content": content} }
func assistant(content any) object { return object{"role": "assistant", "content": content} }

type reply struct {
	Object  string
	Choices []struct {
		Message, Delta struct{ Role, Content string }
		FinishReason   string `json:"finish_reason"`
	}
	Usage map[string]int
	Baton struct {
		record.Result
		Handoff map[string]string
	}
	Error struct{ Message, Type, Param, Code string }
}

func (r reply) text() string { return r.Choices[0].Message.Content }

// saw is the turn as the answering agent was given it.
func (r reply) saw() abi.Turn { return hosttest.Read(r.Baton.Data).Turn }

// heard is what the user said in the history that the answering agent was given.
func (r reply) heard() (said []string) {
	for _, m := range r.saw().History {
		if m.Role == "user" {
			said = append(said, m.Text)
		}
	}
	return said
}

func (c *client) request(message any, fields object) *http.Request {
	body := object{"model": "baton", "messages": append(slices.Clip(c.history), user(message))}
	for _, more := range []object{c.fields, fields} {
		for key, value := range more {
			body[key] = value
		}
	}
	encoded, _ := json.Marshal(body)
	r := httptest.NewRequestWithContext(c.t.Context(), http.MethodPost, "/v1/chat/completions", strings.NewReader(string(encoded)))
	for name, value := range c.header {
		r.Header.Set(name, value)
	}
	return r
}

func (c *client) post(message any, fields object) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	c.handler.Completions(w, c.request(message, fields), c.owner)
	return w
}

// ask sends a message, and leaves the history as it was.
func (c *client) ask(message any) reply {
	c.t.Helper()
	w := c.post(message, nil)
	if w.Code != http.StatusOK {
		c.t.Fatalf("status %d: %s", w.Code, w.Body)
	}
	return parse(c.t, w.Body.String())
}

func (c *client) say(message any) reply {
	c.t.Helper()
	answer := c.ask(message)
	c.history = append(slices.Clip(c.history), user(message), assistant(answer.text()))
	return answer
}

func parse(t *testing.T, data string) (r reply) {
	t.Helper()
	if err := json.Unmarshal([]byte(data), &r); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return r
}

// events returns the data of each event of a stream.
func events(w *httptest.ResponseRecorder) (data []string) {
	for frame := range strings.SplitSeq(w.Body.String(), "\n\n") {
		if one, ok := strings.CutPrefix(frame, "data: "); ok {
			data = append(data, one)
		}
	}
	return data
}
