package turn_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

// theatre is a marketplace whose agents do what a script makes of all that they have read. In its
// configuration, WEB stands for a real server that keeps what it is sent.
type theatre struct {
	*hosttest.Host
	t     *testing.T
	cfg   *config.Config
	cast  []agent
	tools hosttest.Tools
	web   *httptest.Server
	serve http.HandlerFunc

	mu      sync.Mutex
	scripts map[string]script
	// read has, by agent, all that it had read by each of its steps.
	read   map[string][]string
	posted []string
	heard  string
}

// scene is what an agent knows in one call: its input, and the replies so far.
type scene struct {
	abi.Turn
	read    string
	replies []string
}

// script gives an agent's next step: a call, or an outcome.
type script func(scene) any

func newTheatre(t *testing.T, yaml string, cast ...agent) *theatre {
	t.Helper()
	h := &theatre{t: t, scripts: map[string]script{}, read: map[string][]string{}}
	h.web = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		h.mu.Lock()
		h.posted = append(h.posted, strings.TrimSpace(r.URL.RequestURI()+" "+r.Header.Get("X-Note")+" "+string(body)))
		h.mu.Unlock()
		if r.Body = io.NopCloser(strings.NewReader(string(body))); h.serve != nil {
			h.serve(w, r)
		}
	}))
	t.Cleanup(h.web.Close)
	if !strings.Contains(yaml, "router:") {
		yaml += "\nrouter: {use_model: never, watch: 'off'}"
	}
	h.configure(yaml)
	for _, role := range cast {
		if role.Needs.Model = true; role.Rules == nil {
			role.Rules = []rule{{Act: "obey"}}
		}
		role.Needs.KV, role.Needs.Context, role.Needs.Delegate = true, append(role.Needs.Context, "card"), role.To
		for i, path := range role.Needs.HTTP {
			role.Needs.HTTP[i] = h.web.URL + path
		}
		h.cast = append(h.cast, role)
	}
	return h
}

// configure takes effect at the next restart. Every agent is granted what it needs.
func (h *theatre) configure(yaml string) {
	h.t.Helper()
	cfg := hosttest.Config(h.t, strings.ReplaceAll(yaml, "WEB", h.web.URL)+"\nmcp: {air: {in_process: true}}\nturn: {model_calls: 99}")
	if h.cfg != nil {
		cfg.Data, cfg.Database = h.cfg.Data, h.cfg.Database
	}
	h.cfg = cfg
}

func openTheatre(t *testing.T, yaml string, cast ...agent) *theatre {
	t.Helper()
	h := newTheatre(t, yaml, cast...)
	h.restart()
	return h
}

func (h *theatre) restart() {
	h.t.Helper()
	if h.Host != nil {
		must.OK(h.t, h.Close())
	}
	if h.cfg.Agents == nil {
		h.cfg.Agents = map[string]config.Agent{}
	}
	for _, role := range h.cast {
		settings, needs := h.cfg.Agents[role.Name], role.Needs
		grants := config.Grants{Model: true, KV: true, Context: needs.Context, Delegate: needs.Delegate, Tools: needs.Tools, HTTP: needs.HTTP}
		grants.Attachments, grants.Share = needs.Attachments, needs.Share
		if settings.Grants != nil {
			grants.Links = settings.Grants.Links
		}
		settings.Grants = &grants
		h.cfg.Agents[role.Name] = settings
	}
	secret := func(string) string { return "a secret that is long enough to sign with" }
	h.Host = hosttest.OpenWith(h.t, app.Options{Config: h.cfg, Tools: &h.tools, Model: h, Getenv: secret}, h.cast...)
}

// direct has an agent take those steps in each call. A step is a call, an outcome, or a function that gives one.
func (h *theatre) direct(name string, steps ...any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.scripts[name] = func(s scene) any {
		if step, decides := steps[len(s.replies)].(func(scene) any); decides {
			return step(s)
		}
		return steps[len(s.replies)]
	}
}

func (h *theatre) Complete(ctx context.Context, request model.Request, _ func(string)) (model.Reply, error) {
	s := scene{read: request.Messages[len(request.Messages)-1].Content}
	lines := strings.Split(s.read, "\n")
	must.OK(h.t, json.Unmarshal([]byte(lines[0]), &s.Turn))
	s.replies = lines[1:]
	h.mu.Lock()
	h.read[request.Agent] = append(h.read[request.Agent], s.read)
	play := h.scripts[request.Agent]
	h.mu.Unlock()
	var step any = reply("Noted.")
	if play != nil {
		step = play(s)
	}
	if _, isCall := step.(call); !isCall {
		step = object{"outcome": step}
	}
	return model.Reply{Message: abi.ChatMessage{Role: abi.RoleAssistant, Content: string(must.Get(json.Marshal(step)))}}, ctx.Err()
}

func (h *theatre) tell(name, message string) record.Result {
	h.t.Helper()
	return h.ask(turn.Request{Agent: name, Message: message})
}

// ask also holds the stream to the result's text.
func (h *theatre) ask(request turn.Request) record.Result {
	h.t.Helper()
	h.heard, request.Observer.Text = "", func(_, text string) { h.heard += text }
	result := h.Run(request)
	must.Equal(h.t, h.heard, result.Text, "the stream")
	return result
}

// last is all that an agent had read by its latest step.
func (h *theatre) last(name string) string {
	h.t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.read[name]) == 0 {
		h.t.Fatalf("%s has not run", name)
	}
	return h.read[name][len(h.read[name])-1]
}

// given is the turn of an agent's latest call.
func (h *theatre) given(name string) (input abi.Turn) {
	h.t.Helper()
	first, _, _ := strings.Cut(h.last(name), "\n")
	must.OK(h.t, json.Unmarshal([]byte(first), &input))
	return input
}

// refused is the error of a request that gets no turn.
func (h *theatre) refused(request turn.Request) error {
	request.Conversation = "c"
	_, err := h.Turns.Run(h.t.Context(), request)
	return err
}

// fork starts the conversation "fork" from a turn.
func (h *theatre) fork(number int, agent string) record.Result {
	from := must.Get(turn.Decode(must.Get(h.Store.Turns(h.t.Context(), "c", []int{number}))[0]))
	return h.ask(turn.Request{Conversation: "fork", Agent: agent, Message: "hello", Position: turn.Position{Fork: from}})
}

// arguments lists what the tools were called with.
func (h *theatre) arguments() (all []string) {
	for _, call := range h.tools.Calls() {
		all = append(all, string(call.Arguments))
	}
	return all
}

func (h *theatre) post(path, body string) call {
	return call{Import: "http", Request: object{"method": "POST", "url": h.web.URL + path, "body": body}}
}

func reply(text string) object { return object{"kind": "reply", "text": text} }

var placeholders = regexp.MustCompile(`\{\{([a-z]+):[a-z2-7]{10}\}\}`)

// held is the last placeholder of a kind in a text.
func held(kind, text string) string {
	for _, found := range slices.Backward(placeholders.FindAllStringSubmatch(text, -1)) {
		if found[1] == kind {
			return found[0]
		}
	}
	return "no " + kind
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			t.Errorf("%q is in %s", part, text)
		}
	}
}

func defectCodes(result record.Result) string {
	var codes []string
	for _, defect := range result.Defects {
		codes = append(codes, defect.Agent+":"+string(defect.Code))
	}
	return strings.Join(codes, " ")
}
