package turn_test

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

const (
	askUser     = "approvals: [{tool: 'air/*', writes: true, by: user}]\n"
	askApprover = "approvals: [{tool: 'air/*', writes: true}]\n"
)

var (
	airTools = []string{"air/get_booking", "air/cancel_flight", "air/refund"}
	lookUp   = hosttest.Tool("air/get_booking", object{"booking": "LL0EZ6"})
	cancel   = hosttest.Tool("air/cancel_flight", object{"booking": "LL0EZ6"})
	refund   = hosttest.Tool("air/refund", object{"amount": 120})
	think    = call{Import: "model", Request: object{"stream": true}}
)

func emit(text string) call { return call{Import: "emit", Request: object{"text": text}} }

// doing is an agent with every grant, which makes those calls when it is told to "go", and then says "Finished.".
func doing(name string, calls ...call) agent {
	needs := abi.Needs{Model: true, KV: true, Tools: airTools, Delegate: []string{"recipes", "music"}, Context: []string{"city"}}
	return agent{Name: name, Needs: needs, Rules: []rule{{When: "go", Calls: calls, Outcome: object{"kind": "reply", "text": "Finished."}}}}
}

// helping is a delegate that makes those calls.
func helping(name string, calls ...call) agent {
	delegate := doing(name, calls...)
	delegate.Rules[0].When, delegate.Rules[0].Outcome = "", resultOf(name)
	return delegate
}

func resultOf(value string) object {
	return object{"kind": "result", "result": object{"status": "done", "value": value, "changed": []string{}, "unverified": []string{}}}
}

func delegateTo(names ...string) call {
	var tasks []object
	for _, name := range names {
		tasks = append(tasks, object{"to": name, "envelope": envelope("return_format", object{"type": "string"})})
	}
	return call{Import: "delegate", Request: object{"tasks": tasks}}
}

// airline is a marketplace whose tools and model outlast its processes.
type airline struct {
	*hosttest.Host
	t          testing.TB
	cfg        *config.Config
	agents     []agent
	tools      hosttest.Tools
	modelCalls atomic.Int64
	thinking   func(context.Context)
	// heard is all that was streamed.
	heard strings.Builder
}

func openAirline(t testing.TB, yaml string, agents ...agent) *airline {
	t.Helper()
	a := newAirline(t, yaml, agents...)
	a.restart()
	return a
}

func newAirline(t testing.TB, yaml string, agents ...agent) *airline {
	if !strings.Contains(yaml, "mcp:") {
		yaml += "\nmcp: {air: {in_process: true}}"
	}
	cfg := hosttest.Config(t, yaml+"\nentry: "+agents[0].Name+"\nrouter: {use_model: never, watch: 'off'}")
	cfg.Defaults.Grants = cmp.Or(cfg.Defaults.Grants, &config.Grants{Model: true, KV: true, Tools: airTools, Delegate: []string{"recipes", "music"}, Context: []string{"city"}})
	return &airline{t: t, cfg: cfg, agents: agents}
}

// restart leaves the conversation to a new host, which has nothing but the database.
func (a *airline) restart() {
	if a.Host != nil {
		must.OK(a.t, a.Close())
	}
	secret := func(string) string { return "a secret that is long enough to sign with" }
	a.Host = hosttest.OpenWith(a.t, app.Options{Config: a.cfg, Tools: &a.tools, Model: a, Getenv: secret}, a.agents...)
}

// passOn gives an agent's name to another vendor.
func (a *airline) passOn(name string) {
	must.OK(a.t, a.Store.UpdateMarket(a.t.Context(), nil, func(m *store.Market) ([]trail.Event, error) {
		m.Bindings[name] = store.Binding{Epoch: 1}
		return []trail.Event{loader.ChangeEvent(name, record.Change{Action: "release"})}, nil
	}))
	a.restart()
}

func (a *airline) Complete(ctx context.Context, _ model.Request, onText func(string)) (model.Reply, error) {
	if a.thinking != nil {
		a.thinking(ctx)
	}
	if ctx.Err() != nil {
		return model.Reply{}, ctx.Err()
	}
	if a.modelCalls.Add(1); onText != nil {
		onText("Hm.")
	}
	return model.Reply{Message: abi.ChatMessage{Role: abi.RoleAssistant, Content: "Hm."}, Usage: model.Usage{Calls: 1, In: 10, Out: 1}}, nil
}

func (a *airline) observer() turn.Observer {
	return turn.Observer{Text: func(_, text string) { a.heard.WriteString(text) }}
}

func (a *airline) say(message string) record.Result {
	a.t.Helper()
	return a.Run(turn.Request{Message: message, Observer: a.observer()})
}

func (a *airline) try(request turn.Request) (record.Result, error) {
	request.Conversation = cmp.Or(request.Conversation, "c")
	return a.Turns.Run(a.t.Context(), request)
}

func (a *airline) decide(held record.Result, approve bool, reason string) record.Result {
	a.t.Helper()
	result, err := a.Turns.Decide(a.t.Context(), turn.Decision{ID: held.Approval.ID, Approve: approve, Reason: reason, Observer: a.observer()})
	must.OK(a.t, err)
	return result
}

// stored returns a turn of the conversation "c".
func (a *airline) stored(number int) *record.Turn {
	a.t.Helper()
	rows := must.Get(a.Store.Turns(a.t.Context(), "c", []int{number}))
	must.Equal(a.t, len(rows), 1, "stored turns")
	return must.Get(turn.Decode(rows[0]))
}

func (a *airline) trailHas(text string) bool {
	return slices.ContainsFunc(a.Events(), func(event trail.Event) bool { return strings.Contains(string(event.Payload), text) })
}

// replyCodes lists what the puppet's host calls were answered with.
func replyCodes(result record.Result) string {
	var all []string
	for _, reply := range hosttest.Read(result.Data).Replies {
		if reply.Error != nil {
			all = append(all, string(reply.Error.Code))
		} else {
			all = append(all, "ok")
		}
	}
	return strings.Join(all, " ")
}

// taskEnds lists how the tasks of the puppet's last host call ended.
func taskEnds(result record.Result) string {
	replies := hosttest.Read(result.Data).Replies
	var reply abi.DelegateReply
	_ = json.Unmarshal(replies[len(replies)-1].OK, &reply)
	var all []string
	for _, task := range reply.Results {
		if task.Error != nil {
			all = append(all, string(task.Error.Code))
		} else {
			all = append(all, task.Status)
		}
	}
	return strings.Join(all, " ")
}
