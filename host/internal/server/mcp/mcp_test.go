package mcp_test

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/host/internal/app"
	tools "github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/server"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

type object = hosttest.Object

var weather = hosttest.Agent{Name: "weather", Rules: []hosttest.Rule{{When: "a person", Outcome: hosttest.Transfer("human", nil)}}}

// replicas is an http.RoundTripper that gives each request to the next of its servers, with its headers.
type replicas struct {
	urls   chan string
	header http.Header
}

func (r replicas) RoundTrip(request *http.Request) (*http.Response, error) {
	url := <-r.urls
	r.urls <- url
	request = request.Clone(request.Context())
	request.URL.Host = strings.TrimPrefix(url, "http://")
	maps.Copy(request.Header, r.header)
	return http.DefaultTransport.RoundTrip(request)
}

type desk struct {
	t    *testing.T
	host *hosttest.Host
	replicas
}

// open serves one database from two hosts, with a chat key.
func open(t *testing.T, yaml string, fake *hosttest.Tools, agents ...hosttest.Agent) desk {
	options := app.Options{Config: hosttest.Config(t, yaml), Tools: fake}
	d := desk{t: t, replicas: replicas{urls: make(chan string, 2)}}
	for range 2 {
		d.host = hosttest.OpenWith(t, options, agents...)
		if d.header == nil {
			d = d.withKey("first")
		}
		listening := httptest.NewServer(must.Get(server.New(d.host.App, server.Options{})))
		t.Cleanup(listening.Close)
		d.urls <- listening.URL
	}
	return d
}

func (d desk) withKey(name string) desk {
	_, secret, err := auth.Add(d.t.Context(), d.host.Store, auth.Wanted{Name: name, Role: auth.Chat})
	must.OK(d.t, err)
	d.header = http.Header{"Authorization": {"Bearer " + secret}}
	return d
}

func (d desk) as(user string) desk {
	d.header = d.header.Clone()
	d.header.Set("X-Baton-User", user)
	return d
}

func (d desk) connect(options *mcp.ClientOptions) *mcp.ClientSession {
	transport := &mcp.StreamableClientTransport{Endpoint: "http://localhost/mcp", HTTPClient: &http.Client{Transport: d.replicas}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(d.t.Context(), transport, nil)
	must.OK(d.t, err)
	d.t.Cleanup(func() { _ = session.Close() })
	return session
}

type answer struct {
	record.Result
	Earlier, Turns []record.Result
	texts          []string
	failed         bool
}

func (d desk) call(tool string, arguments any) (a answer) {
	d.t.Helper()
	result, err := d.connect(nil).CallTool(d.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	must.OK(d.t, err)
	must.OK(d.t, json.Unmarshal(must.Get(json.Marshal(result.StructuredContent)), &a))
	for _, content := range result.Content {
		a.texts = append(a.texts, content.(*mcp.TextContent).Text)
	}
	a.failed = result.IsError
	return a
}

func (d desk) send(conversation, message string) answer {
	d.t.Helper()
	return d.call("send_message", object{"conversation": conversation, "message": message})
}

func (d desk) refuses(tool string, arguments any, says string) {
	d.t.Helper()
	got := d.call(tool, arguments)
	must.Equal(d.t, got.failed, true, says)
	must.Contain(d.t, got.texts[0], says)
}

func (d desk) post(ctx context.Context, body string) (*http.Response, error) {
	request := must.Get(http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost/mcp", strings.NewReader(body)))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	return d.RoundTrip(request)
}

func TestAnyReplicaServesAConversationToItsKeyAndUser(t *testing.T) {
	t.Parallel()
	d := open(t, "entry: weather", nil, weather)
	first := d.as("ann").send("", "one")
	must.Equal(t, first.texts[0], "re: one")
	must.Contain(t, first.texts[1], "Conversation "+first.Conversation+", turn 1, status ok.")
	second := d.call("send_message", object{"conversation": first.Conversation, "data": json.RawMessage(`{"id":9007199254740993}`)})
	must.Equal(t, second.Turn, 2)
	must.Equal(t, string(d.host.Handled("weather")[1].Data), `{"id":9007199254740993}`)
	must.Equal(t, must.Get(d.host.Store.Conversation(t.Context(), first.Conversation)).User, "ann")

	other := d.withKey("second")
	must.Eventually(t, other.knowsKey, "both replicas know the key")
	for _, stranger := range []desk{other, d.as("bob")} {
		stranger.refuses("send_message", object{"conversation": first.Conversation, "message": "hello"}, "no such conversation")
		stranger.refuses("read_conversation", object{"conversation": first.Conversation}, "no such conversation")
	}
	d.as("bob").refuses("send_message", object{"message": "hello", "user": "ann"}, "leave out user and context")
	d.as("bob").refuses("send_message", object{"message": "hello", "context": object{"id": 1}}, "leave out user and context")
	offered := must.Get(json.Marshal(must.Get(d.as("bob").connect(nil).ListTools(t.Context(), nil)).Tools))
	must.Equal(t, []bool{strings.Contains(string(offered), `"user":`), strings.Contains(string(offered), "agents are: weather.")}, []bool{false, true})
}

// knowsKey asks each replica.
func (d desk) knowsKey() bool {
	for range cap(d.urls) {
		response := must.Get(d.post(d.t.Context(), `[]`))
		response.Body.Close()
		if response.StatusCode == http.StatusUnauthorized {
			return false
		}
	}
	return true
}

func TestBadCallsAreRefusedInWordsThatAModelCanActOn(t *testing.T) {
	t.Parallel()
	d := open(t, "entry: weather", nil, weather)
	for says, arguments := range map[string]any{
		"message is empty":            nil,
		`unknown field "secrets"`:     object{"message": "hi", "secrets": object{}},
		"cannot be a JSON number":     object{"message": 7},
		"call that without one":       object{"message": "hi", "conversation": "made-up"},
		"the agents are: weather":     object{"message": "hi", "agent": "nobody"},
		"never fetched":               object{"attachments": []object{{"data": "https://example.com/a.png"}}},
		"a decision needs":            object{"decision": "approve"},
		"text without control charac": object{"message": "hi", "conversation": "\x00"},
	} {
		d.refuses("send_message", arguments, says)
	}
	d.refuses("read_conversation", object{"conversation": "c", "wait": 51}, "from 0 to 50")
	batch := must.Get(d.post(t.Context(), ` [{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"send_message","arguments":{"message":"hi"}}}]`))
	defer batch.Body.Close()
	must.Contain(t, string(must.Get(io.ReadAll(batch.Body))), "batches are not served")
	must.Equal(t, len(d.host.Handled("weather")), 0, "runs")
}

func TestOnlyADecisionThatNamesItsQuestionAnswersIt(t *testing.T) {
	t.Parallel()
	fake := new(hosttest.Tools)
	d := open(t, hosttest.Airline+"entry: flights\napprovals: [{tool: air/cancel_flight, by: user}]", fake, hosttest.Flights)
	held := d.send("", "cancel")
	must.Contain(t, held.texts[1], `approval="`+held.Approval.ID+`"`)
	must.Equal(t, d.send(held.Conversation, "yes").Approval.ID, held.Approval.ID)
	must.Equal(t, fake.Ran(), "air/get_booking")

	decision := object{"conversation": held.Conversation, "decision": "approve", "approval": held.Approval.ID}
	must.Equal(t, d.call("send_message", decision).Text, "Finished.")
	d.refuses("send_message", decision, "approved")
	must.Equal(t, fake.Ran(), "air/get_booking air/cancel_flight")
}

func TestAPersonsRepliesAreWaitedForOrComeWithTheNextAnswer(t *testing.T) {
	t.Parallel()
	d := open(t, "entry: weather\nstaff: true", nil, weather)
	escalated := d.send("", "get me a person")
	must.Contain(t, escalated.texts[1], "call read_conversation with after=1")
	read := object{"conversation": escalated.Conversation, "after": 1}
	must.Equal(t, d.call("read_conversation", read).texts, []string{"There is no turn after 1 yet."})

	read["wait"] = 50
	waited := make(chan answer)
	go func() { waited <- d.call("read_conversation", read) }()
	d.host.Run(turn.Request{Conversation: escalated.Conversation, Message: "One.", Staff: &turn.Staff{}})
	got := <-waited
	must.Equal(t, []string{got.texts[0], got.Turns[0].Text}, []string{"Turn 2, from human:\nOne.", "One."})
	next := d.send(escalated.Conversation, "thanks")
	must.Equal(t, []string{next.texts[0], next.Earlier[0].Text}, []string{"Turn 2, from human:\nOne.", "One."})
}

func TestProgressIsToldAndHangingUpAbandonsTheTurn(t *testing.T) {
	t.Parallel()
	called, abandoned := make(chan struct{}, 2), make(chan struct{})
	fake := &hosttest.Tools{During: hosttest.Halfway}
	d := open(t, hosttest.Airline+"entry: flights", fake, hosttest.Flights)
	told := make(chan string, 2)
	session := d.connect(&mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { told <- r.Params.Message }})
	call := &mcp.CallToolParams{Name: "send_message", Arguments: object{"message": "cancel"}}
	call.SetProgressToken("p")
	must.Get(session.CallTool(t.Context(), call))
	must.Equal(t, <-told, "Halfway.")

	fake.During = func(ctx context.Context, _ tools.Request) {
		called <- struct{}{}
		<-ctx.Done()
		close(abandoned)
	}
	ctx, leave := context.WithCancel(t.Context())
	go func() { <-called; leave() }()
	_, err := d.post(ctx, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"send_message","arguments":{"message":"cancel"}}}`) //nolint:bodyclose // None comes.
	must.Be(t, err, context.Canceled)
	<-abandoned
}
