package server

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
)

// In the tests' marketplace weather hands "hungry" to recipes, and "fly" to flights, which needs
// approval. It asks the model about "think", and escalates "person".
const marketplace = "entry: weather\nstaff: true\napprovals: [{from: weather, to: flights}]\ndefaults: {grants: {model: true, kv: true}}\n"

var cast = []hosttest.Agent{
	{Name: "weather", To: []string{"recipes", "flights"}, Needs: abi.Needs{Model: true, KV: true}, Rules: []hosttest.Rule{
		{When: "hungry", Outcome: hosttest.Transfer("recipes", hosttest.Envelope("task", "Between vendors."))},
		{When: "fly", Outcome: hosttest.Transfer("flights", hosttest.Envelope())},
		{When: "person", Outcome: hosttest.Transfer(abi.TargetHuman, hosttest.Envelope("task", "Calm the user."))},
		{When: "think", Calls: []hosttest.Call{{Import: abi.ImportModel, Request: object{}}}},
		{When: "remember", Calls: []hosttest.Call{{Import: abi.ImportKV, Request: object{"op": "set", "key": "k", "value": 1}}}},
		{When: "crash", Act: "panic"},
	}},
	// The puppet repeats its envelope in any answer's data.
	{Name: "recipes", Rules: []hosttest.Rule{{When: "discreet", Act: "silence"}}},
	{Name: "flights"},
}

// served is a server on a free port. As a client, it has no key.
type served struct {
	client
	*Listener
	host *app.App
	// stop shuts it down, and waits.
	stop func()
}

// start serves the tests' marketplace, with more lines of baton.yaml, until the test ends.
func start(t *testing.T, yaml string) *served {
	t.Helper()
	return startWith(t, app.Options{Config: hosttest.Config(t, marketplace+yaml)})
}

// startReplicas serves one database twice, as two processes would.
func startReplicas(t *testing.T, database store.Options) (a, b *served) {
	cfg := hosttest.Config(t, marketplace)
	cfg.Data, cfg.Database = database.Dir, database.URL
	return startWith(t, app.Options{Config: cfg}), startWith(t, app.Options{Config: cfg})
}

func startWith(t *testing.T, options app.Options) *served {
	t.Helper()
	if options.Config.Server.Listen == config.Default().Server.Listen {
		options.Config.Server.Listen = "127.0.0.1:0"
	}
	return serve(t, hosttest.OpenWith(t, options, hosttest.Wasm(cast...)...).App)
}

func serve(t *testing.T, host *app.App) *served {
	t.Helper()
	server, err := Listen(host, nil)
	must.OK(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- server.Serve(ctx) }()
	transport := &http.Transport{}
	stop := sync.OnceFunc(func() {
		transport.CloseIdleConnections()
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return &served{client: client{t: t, url: server.URL(), transport: transport}, Listener: server, host: host, stop: stop}
}

// as makes a key, and returns a client that sends it.
func (s *served) as(role string) client { return s.withKey(auth.Wanted{Name: role, Role: role}) }

func (s *served) withKey(wanted auth.Wanted) client {
	key, secret, err := auth.Add(s.t.Context(), s.host.Store, wanted)
	must.OK(s.t, err)
	c := s.with("Authorization", "Bearer "+secret)
	c.key = key
	return c
}

// heldModel is a scripted model that tells of each call, and answers once release is called.
func heldModel(t *testing.T) (yaml string, called <-chan struct{}, release func()) {
	calls, wait := make(chan struct{}, 100), make(chan struct{})
	model := modeltest.New(t, func(modeltest.Request) modeltest.Response {
		calls <- struct{}{}
		return modeltest.Response{Text: "thought", Wait: wait}
	})
	return "router: {use_model: never}\nmodel: {name: scripted, base_url: " + model.URL + "}\n", calls, func() { close(wait) }
}

// client holds every response against the OpenAPI document.
type client struct {
	t         *testing.T
	url       string
	transport *http.Transport
	header    http.Header
	key       store.Key
}

type answer struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

func (c client) with(name, value string) client {
	if c.header = c.header.Clone(); c.header == nil {
		c.header = http.Header{}
	}
	c.header.Set(name, value)
	return c
}

// at is the same caller at another replica.
func (c client) at(other *served) client {
	c.url, c.transport = other.url, other.transport
	return c
}

func (c client) open(ctx context.Context, method, path string, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, body)
	if err != nil {
		return nil, err
	}
	if c.header != nil {
		request.Header, request.Host = c.header, c.header.Get("Host")
	}
	return c.transport.RoundTrip(request)
}

// do may be called from any goroutine. A request that gets no response has the status 0.
func (c client) do(method, path, body string) answer {
	c.t.Helper()
	response, err := c.open(c.t.Context(), method, path, strings.NewReader(body))
	if err != nil {
		return answer{t: c.t, body: err.Error()}
	}
	return c.read(response)
}

func (c client) read(response *http.Response) answer {
	c.t.Helper()
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{t: c.t, body: err.Error()}
	}
	a := answer{t: c.t, status: response.StatusCode, header: response.Header, body: string(body)}
	if err := conforms(response.Request, a); err != nil {
		c.t.Errorf("%s %s departs from the OpenAPI document: %v\n%.500s", response.Request.Method, response.Request.URL.Path, err, body)
	}
	return a
}

func (c client) get(path string) answer { c.t.Helper(); return c.do(http.MethodGet, path, "") }

func (c client) say(conversation, message string) answer {
	c.t.Helper()
	return c.do(http.MethodPost, "/v1/conversations/"+conversation+"/turns", `{"message":"`+message+`"}`)
}

// later runs a request while the test goes on.
func later(request func() answer) <-chan answer {
	answered := make(chan answer, 1)
	go func() { answered <- request() }()
	return answered
}

// is checks the status, and that the body has each of the texts.
func (a answer) is(status int, texts ...string) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("got %d, want %d: %.500s", a.status, status, a.body)
	}
	for _, text := range texts {
		if !strings.Contains(a.body, text) {
			a.t.Fatalf("the answer lacks %s: %.1000s", text, a.body)
		}
	}
	return a
}

func (a answer) lacks(texts ...string) answer {
	a.t.Helper()
	for _, text := range texts {
		if strings.Contains(a.body, text) {
			a.t.Fatalf("the answer has %s: %.1000s", text, a.body)
		}
	}
	return a
}

// bodyOf decodes an answer, which must be a 200.
func bodyOf[T any](a answer) (value T) {
	a.t.Helper()
	must.OK(a.t, json.Unmarshal([]byte(a.is(http.StatusOK).body), &value))
	return value
}

type event struct{ name, data string }

func (a answer) events() (events []event) {
	var name string
	for line := range strings.Lines(a.body) {
		switch field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); field {
		case "event":
			name = value
		case "data":
			events, name = append(events, event{name, value}), ""
		}
	}
	return events
}
