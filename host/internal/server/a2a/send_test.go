package a2a_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"

	baton "github.com/baton/baton/host/internal/server/a2a"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestTheCardsSkillsAreTheScopes(t *testing.T) {
	t.Parallel()
	host := hosttest.Open(t, "", agents...)
	keys := false
	get := func(options baton.Options, etag string) (card a2a.AgentCard, w *httptest.ResponseRecorder) {
		options.KeysRequired = func() bool { return keys }
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "http://localhost:9/.well-known/agent-card.json", nil)
		r.Header.Set("If-None-Match", etag)
		if baton.New(host.Backend(), options).Card(w, r, ""); w.Code == http.StatusOK {
			must.Equal(t, json.Unmarshal(w.Body.Bytes(), &card), nil, "decoding")
		}
		return card, w
	}
	card, w := get(baton.Options{}, "")
	must.Equal(t, card.SupportedInterfaces[0].URL, "http://localhost:9/a2a", "url")
	must.Equal(t, card.Skills[1:], []a2a.AgentSkill{{
		ID: "weather/weather", Name: "weather", Description: "weather", Tags: []string{"weather"}, Examples: hosttest.Topics["weather"][:5],
	}}, "skills")
	must.Equal(t, len(card.SecuritySchemes), 0, "schemes without keys")
	_, again := get(baton.Options{}, w.Header().Get("ETag"))
	must.Equal(t, again.Code, http.StatusNotModified, "unchanged")

	keys = true
	card, _ = get(baton.Options{PublicURL: "https://desk.example.com/baton/"}, w.Header().Get("ETag"))
	must.Equal(t, card.SupportedInterfaces[0].URL, "https://desk.example.com/baton/a2a", "public url")
	must.Equal(t, card.SecuritySchemes["key"].(a2a.HTTPAuthSecurityScheme).Scheme, "Bearer", "scheme")
}

func TestAContextIsAConversationOnEveryReplica(t *testing.T) {
	t.Parallel()
	one, other := replicas(t, "defaults: {grants: {context: [city]}}")
	first := connect(t, one, "key").send(message("", rain))
	must.Equal(t, describe(first), "task completed | re: "+rain, "task")

	p, request := connect(t, other, "key"), message(first.ContextID, "and after that?")
	request.Message.SetMeta("baton", object{"context": object{"city": "Oslo"}})
	second := p.send(request)
	must.Equal(t, resultOf(t, second).Path, []record.Step{{Agent: "weather", Via: "pointer"}}, "path")
	seen := convert[hosttest.Seen](t, second.Artifacts[0].Parts[1].Data())
	must.Equal(t, string(seen.Turn.Context["city"]), `"Oslo"`, "context")
	must.Equal(t, p.get(first.ID), first, "read elsewhere")

	must.Equal(t, p.send(request), second, "sent again")
	must.Equal(t, len(one.Handled("weather")), 2, "runs")
}

func TestAnotherKeyReachesNothing(t *testing.T) {
	t.Parallel()
	host := hosttest.Open(t, gated, agents...)
	task := connect(t, host, "key").send(message("mine", baking))
	stranger := connect(t, host, "another")
	_, err := stranger.SendMessage(t.Context(), message("mine", rain))
	must.Be(t, err, a2a.ErrInvalidParams)
	_, err = stranger.GetTask(t.Context(), &a2a.GetTaskRequest{ID: task.ID})
	must.Be(t, err, a2a.ErrTaskNotFound)
	_, err = stranger.CancelTask(t.Context(), &a2a.CancelTaskRequest{ID: task.ID})
	must.Be(t, err, a2a.ErrTaskNotFound)
	_, err = drain(stranger.SubscribeToTask(t.Context(), &a2a.SubscribeToTaskRequest{ID: task.ID}), nil)
	must.Be(t, err, a2a.ErrTaskNotFound)
	page, err := stranger.ListTasks(t.Context(), &a2a.ListTasksRequest{ContextID: "mine"})
	must.Equal(t, []any{page.TotalSize, err}, []any{0, nil}, "listed")
}

func TestAStreamGivesTheTaskThenHandoffsAndTextThenTheStatus(t *testing.T) {
	t.Parallel()
	p := connect(t, hosttest.Open(t, "entry: weather", agents...), "")
	var handoff any
	got, err := drain(p.SendStreamingMessage(t.Context(), message("", baking)), func(event a2a.Event) {
		if describe(event) == "working" {
			handoff = event.Meta()["baton"]
		}
	})
	must.Equal(t, err, nil, "error")
	must.Equal(t, got, []string{"task working", "working", "answer-1 append=false last=false re: " + baking, "answer-1 append=true last=true ", "completed"}, "events")
	must.Equal[any](t, handoff, object{"handoff": object{"from": "weather", "to": "recipes"}}, "handoff")
}

func TestEachStatusHasItsState(t *testing.T) {
	t.Parallel()
	desk := httptest.NewServer(http.NotFoundHandler())
	defer desk.Close()
	host, _ := replicas(t, "webhook: {url: '"+desk.URL+"', secret_env: S}\napprovals: [{to: recipes}]")
	p := connect(t, host, "")
	for _, test := range []struct {
		agent, text, status string
		state               a2a.TaskState
	}{
		{"", "zzz qqq xylophone", "unrouted", a2a.TaskStateRejected},
		{"weather", "crash", "failed", a2a.TaskStateFailed},
		{"weather", "get me a person", "escalated", a2a.TaskStateRejected},
		{"weather", baking, "pending_approval", a2a.TaskStateAuthRequired},
	} {
		request := message("", test.text)
		request.SetMeta("baton", object{"agent": test.agent})
		task := p.send(request)
		must.Equal(t, []any{resultOf(t, task).Status, task.Status.State}, []any{test.status, test.state}, test.text)
		must.Equal(t, task.Status.Message.Parts[0].Text(), task.Artifacts[0].Parts[0].Text(), "the status says why")
	}
}

func TestWhatCannotBeHonouredIsRefusedPlainOrStreamed(t *testing.T) {
	t.Parallel()
	host := hosttest.Open(t, "", agents...)
	p := connect(t, host, "")
	done := p.send(message("c", rain))
	type request = a2a.SendMessageRequest
	for _, test := range []struct {
		spoil func(*request)
		want  error
	}{
		{func(r *request) { r.Message = nil }, a2a.ErrInvalidParams},
		{func(r *request) { r.Message.ID = "" }, a2a.ErrInvalidParams},
		{func(r *request) { r.Message.ID = strings.Repeat("a", 300) }, a2a.ErrInvalidParams},
		{func(r *request) { r.Message.ID = done.History[0].ID }, a2a.ErrInvalidParams},
		{func(r *request) { r.Message.Role = a2a.MessageRoleAgent }, a2a.ErrInvalidParams},
		{func(r *request) { r.Message.Parts = nil }, a2a.ErrInvalidParams},
		{func(r *request) { r.Message.Parts[0] = nil }, a2a.ErrInvalidParams},
		{func(r *request) { r.Message.Parts[0] = a2a.NewTextPart(strings.Repeat("a", 40<<10)) }, a2a.ErrInvalidParams},
		{func(r *request) { r.Message.Parts[0] = a2a.NewFileURLPart("https://example.com/a.png", "image/png") }, a2a.ErrUnsupportedContentType},
		{func(r *request) { r.Message.ContextID = "@system" }, a2a.ErrInvalidParams},
		{func(r *request) { r.Message.TaskID = done.ID }, a2a.ErrUnsupportedOperation},
		{func(r *request) { r.Message.TaskID = "c.unknown" }, a2a.ErrTaskNotFound},
		{func(r *request) { r.Message.TaskID = "@system.x" }, a2a.ErrTaskNotFound},
		{func(r *request) { r.Message.TaskID = "nonsense" }, a2a.ErrTaskNotFound},
		{func(r *request) { r.SetMeta("baton", object{"agent": "nobody"}) }, a2a.ErrInvalidParams},
		{func(r *request) { r.SetMeta("baton", object{"usr": "u"}) }, a2a.ErrInvalidParams},
		{func(r *request) { r.Config = &a2a.SendMessageConfig{PushConfig: &a2a.PushConfig{}} }, a2a.ErrPushNotificationNotSupported},
	} {
		spoilt := message("c", "and then?")
		test.spoil(spoilt)
		_, err := p.SendMessage(t.Context(), spoilt)
		must.Be(t, err, test.want)
		events, err := drain(p.SendStreamingMessage(t.Context(), spoilt), nil)
		must.Be(t, err, test.want)
		must.Equal(t, events, nil, "events before the refusal")
	}
	must.Equal(t, len(host.Handled("weather")), 1, "runs")

	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/a2a", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"GetTask","params":{}}`))
	r.Header.Set("A2A-Version", "2.0")
	baton.New(host.Backend(), baton.Options{}).Serve(w, r, "")
	must.Equal(t, strings.Contains(w.Body.String(), "VERSION_NOT_SUPPORTED"), true, w.Body.String())

	must.Equal(t, host.Store.Close(), nil, "closing the store")
	_, err := p.SendMessage(t.Context(), message("c", rain))
	must.Be(t, err, a2a.ErrServerError)
}
