package a2a_test

import (
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	baton "github.com/baton/baton/host/internal/server/a2a"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
)

type object = hosttest.Object

const (
	rain   = "will it rain tomorrow"
	baking = "how do I bake bread"
	gated  = "entry: weather\napprovals: [{to: recipes}]"
)

var agents = []hosttest.Agent{{Name: "recipes"}, {
	Name: "weather", To: []string{"recipes"}, Needs: abi.Needs{Model: true, Context: []string{"city"}},
	Rules: []hosttest.Rule{
		{Rejected: new(true)},
		{When: "bake", Outcome: hosttest.Transfer("recipes", hosttest.Envelope())},
		{When: "a person", Outcome: hosttest.Transfer("human", nil)},
		{When: "think", Calls: []hosttest.Call{{Import: "emit", Request: object{"text": "Hm. "}}, {Import: "model", Request: object{}}}},
		{When: "crash", Act: "panic"},
	},
}}

// replicas opens two hosts on one database.
func replicas(t *testing.T, yaml string) (first, second *hosttest.Host) {
	options := app.Options{Config: hosttest.Config(t, yaml), Getenv: func(string) string { return "a secret that is long enough to sign with" }}
	return hosttest.OpenWith(t, options, agents...), hosttest.OpenWith(t, options, agents...)
}

// peer is the official client, calling with one key.
type peer struct {
	*a2aclient.Client
	t *testing.T
}

func connect(t *testing.T, host *hosttest.Host, owner string) peer {
	t.Helper()
	handler := baton.New(host.Backend(), baton.Options{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.Serve(w, r, owner) }))
	t.Cleanup(server.Close)
	client, err := a2aclient.NewFromEndpoints(t.Context(), []*a2a.AgentInterface{a2a.NewAgentInterface(server.URL, a2a.TransportProtocolJSONRPC)})
	must.Equal(t, err, nil, "connecting")
	return peer{client, t}
}

func message(context, text string) *a2a.SendMessageRequest {
	m := a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(text))
	m.ContextID = context
	return &a2a.SendMessageRequest{Message: m}
}

func (p peer) send(request *a2a.SendMessageRequest) *a2a.Task {
	p.t.Helper()
	result, err := p.SendMessage(p.t.Context(), request)
	must.Equal(p.t, err, nil, "sending")
	return result.(*a2a.Task)
}

func (p peer) get(id a2a.TaskID) *a2a.Task {
	p.t.Helper()
	task, err := p.GetTask(p.t.Context(), &a2a.GetTaskRequest{ID: id})
	must.Equal(p.t, err, nil, "getting")
	return task
}

func convert[T any](t *testing.T, from any) (to T) {
	t.Helper()
	encoded, _ := json.Marshal(from)
	must.Equal(t, json.Unmarshal(encoded, &to), nil, "converting")
	return to
}

func resultOf(t *testing.T, task *a2a.Task) record.Result {
	return convert[record.Result](t, task.Metadata["baton"])
}

// describe puts an event in a few words.
func describe(event a2a.Event) string {
	state := func(status a2a.TaskStatus) string {
		return strings.ToLower(strings.TrimPrefix(string(status.State), "TASK_STATE_"))
	}
	switch event := event.(type) {
	case *a2a.Task:
		words := "task " + state(event.Status)
		for _, artifact := range event.Artifacts {
			words += " | " + artifact.Parts[0].Text()
		}
		return words
	case *a2a.TaskArtifactUpdateEvent:
		return fmt.Sprintf("%s append=%t last=%t %s", event.Artifact.ID, event.Append, event.LastChunk, event.Artifact.Parts[0].Text())
	case *a2a.TaskStatusUpdateEvent:
		return state(event.Status)
	}
	return fmt.Sprintf("%T", event)
}

// drain describes a stream's events, and calls each with them as they come.
func drain(events iter.Seq2[a2a.Event, error], each func(a2a.Event)) (all []string, _ error) {
	for event, err := range events {
		if err != nil {
			return all, err
		}
		if all = append(all, describe(event)); each != nil {
			each(event)
		}
	}
	return all, nil
}
