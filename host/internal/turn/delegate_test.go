package turn_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

const delegating = "defaults: {grants: {model: true, kv: true, delegate: [recipes, flights, weather, absent]}}\n"

func task(to string, pairs ...any) object {
	return object{"to": to, "envelope": envelope(append([]any{"return_format", object{"type": "integer"}}, pairs...)...)}
}

func delegate(tasks ...object) call { return call{Import: "delegate", Request: object{"tasks": tasks}} }

func finished(status string, value any) object {
	return object{"kind": "result", "result": object{"status": status, "value": value, "changed": []string{}, "unverified": []string{}}}
}

var everything = abi.Needs{Model: true, KV: true, Delegate: []string{"recipes", "flights", "weather", "absent", "ungranted"}}

func worker(name string, r rule) agent { return agent{Name: name, Needs: everything, Rules: []rule{r}} }

func boss(tasks ...object) agent {
	return worker("weather", rule{When: "go", Calls: []call{delegate(tasks...)}})
}

func results(t *testing.T, result record.Result) []abi.TaskResult {
	t.Helper()
	var reply abi.DelegateReply
	if first := hosttest.Read(result.Data).Replies[0]; first.Error != nil || json.Unmarshal(first.OK, &reply) != nil {
		t.Fatalf("delegate answered %+v", first)
	}
	return reply.Results
}

// hostCalls lists an agent's host calls as "import:code".
func hostCalls(t *testing.T, h *hosttest.Host, name string) (calls []string) {
	for _, event := range h.Events(record.KindHostCall) {
		if made := hosttest.Payload[record.HostCall](t, event); event.Agent == name {
			calls = append(calls, fmt.Sprint(made.Import, ":", made.Code))
		}
	}
	return calls
}

func TestTasksRunSideBySideWithoutHistoryOrState(t *testing.T) {
	t.Parallel()
	// Neither delegate's model answers until both have asked.
	var both sync.WaitGroup
	both.Add(2)
	server := modeltest.New(t, func(modeltest.Request) modeltest.Response {
		both.Done()
		both.Wait()
		return modeltest.Text("fine")
	})
	ask := []call{{Import: "model", Request: object{}}, {Import: "emit", Request: object{"text": "not for the user"}}}
	h := hosttest.Open(t, delegating+"model: {name: m, base_url: "+server.URL+"}",
		boss(task("recipes", "constraints", []string{"No nuts."}), task("flights")),
		agent{Name: "recipes", Needs: everything, Rules: []rule{
			{When: "private", Outcome: object{"kind": "reply", "text": "noted", "state": 1}},
			{Calls: ask, Outcome: finished("done", 7)},
		}},
		worker("flights", rule{Calls: ask, Outcome: finished("needs_decision", "Window or aisle?")}))
	h.Tell("recipes", "private")

	result := h.Tell("weather", "go")
	expect(t, result, "ok weather/direct -> weather")
	must.Equal(t, result.Text, "re: go", "text")
	must.Equal(t, result.Usage.ModelCalls, 2, "model calls")
	got := results(t, result)
	must.Equal(t, fmt.Sprintf("%s %s %s %s", got[0].Status, got[0].Value, got[1].Status, got[1].Value), `done 7 needs_decision "Window or aisle?"`, "results")
	must.Equal(t, result.Delegations, []record.Delegation{{From: "weather", To: "recipes", Status: "done"}, {From: "weather", To: "flights", Status: "needs_decision"}}, "delegations")

	given := h.Handled("recipes")[1]
	must.Equal(t, fmt.Sprint(given.Delegated, given.Message, given.State == nil, given.HistoryOmitted, given.Inherited),
		fmt.Sprint(true, "Answer the user's question.", true, 0, []abi.Constraint{{From: "weather", Constraint: "No nuts."}}), "the delegate's turn")
	must.Equal(t, hosttest.Read(h.Say("more").Data).Turn.Inherited, nil, "the caller's constraints afterwards")
}

func TestWhatGoesWrongInATaskIsANamedError(t *testing.T) {
	t.Parallel()
	good := rule{Outcome: finished("done", 7)}
	for name, c := range map[string]struct {
		yaml string
		task object
		rule rule
		want abi.Code
		runs int
	}{
		"wrong value":      {"", task("recipes"), rule{Outcome: finished("done", "seven")}, abi.CodeResultInvalid, 1},
		"unknown status":   {"", task("recipes"), rule{Outcome: finished("maybe", 7)}, abi.CodeResultInvalid, 1},
		"a reply":          {"", task("recipes"), rule{}, abi.CodeResultInvalid, 1},
		"a trap":           {"", task("recipes"), rule{Act: "panic"}, abi.CodeTrap, 1},
		"past its seconds": {"", task("recipes", "limits", object{"seconds": 0.3}), rule{Act: "sleep"}, abi.CodeTimeout, 1},
		"no return format": {"", task("recipes", "return_format", nil), good, abi.CodeEnvelopeInvalid, 0},
		"rejected":         {"", task("recipes", "inputs", object{"accept": "reject"}), good, abi.CodeHandoffRejected, 0},
		"not needed":       {"", task("music"), good, abi.CodeTargetNotDeclared, 0},
		"not granted":      {"", task("ungranted"), good, abi.CodeDenied, 0},
		"nobody's role":    {"", task("absent"), good, abi.CodeUnavailable, 0},
		"gated":            {"approvals: [{from: '*', to: recipes}]", task("recipes"), good, abi.CodeApprovalRequired, 0},
	} {
		t.Run(name, func(t *testing.T) {
			h := hosttest.Open(t, delegating+c.yaml, boss(c.task, task("flights")), worker("recipes", c.rule), worker("flights", good))
			result := h.Tell("weather", "go")
			expect(t, result, "ok weather/direct -> weather")
			got := results(t, result)
			if got[0].Result != nil || got[0].Error.Code != c.want {
				t.Fatalf("got %+v and %+v, want only the error %s", got[0].Result, got[0].Error, c.want)
			}
			must.Equal(t, string(got[1].Value), "7", "its sibling")
			must.Equal(t, result.Defects[0].Code, c.want, "defect")
			must.Equal(t, len(h.Handled("recipes")), c.runs, "runs")
		})
	}
}

func TestAnEnvelopesLimitsBindADelegateAndItsOwn(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Text("fine") })
	tries := []call{{Import: "model", Request: object{}}, {Import: "kv", Request: object{"op": "get", "key": "k"}}}
	h := hosttest.Open(t, delegating+"model: {name: m, base_url: "+server.URL+"}",
		boss(task("recipes", "limits", object{"deny": []string{"kv"}, "model_calls": 1})),
		worker("recipes", rule{Calls: append(tries, delegate(task("flights", "limits", object{"model_calls": 9}))), Outcome: finished("done", 1)}),
		worker("flights", rule{Calls: tries, Outcome: finished("done", 2)}))
	h.Tell("weather", "go")
	must.Equal(t, hostCalls(t, h, "recipes"), []string{"model:", "kv:denied", "delegate:"}, "the delegate")
	must.Equal(t, hostCalls(t, h, "flights"), []string{"model:limit", "kv:denied"}, "its delegate")
	must.Equal(t, h.Handled("flights")[0].Can, []string{"model", "delegate"}, "can")
	must.Equal(t, server.Calls(), 1, "model calls")
}

func TestDelegationIsBounded(t *testing.T) {
	t.Parallel()
	leaf := worker("flights", rule{Outcome: finished("done", 2)})
	onward := func(to string) agent {
		return worker("recipes", rule{Calls: []call{delegate(task(to))}, Outcome: finished("done", 1)})
	}
	h := hosttest.Open(t, delegating+"turn: {delegate_depth: 1}", boss(task("recipes")), onward("flights"), leaf)
	h.Tell("weather", "go")
	must.Equal(t, hostCalls(t, h, "recipes"), []string{"delegate:limit"}, "depth")

	h = hosttest.Open(t, delegating+"turn: {delegate_width: 1}", boss(task("flights"), task("flights")), leaf)
	h.Tell("weather", "go")
	must.Equal(t, hostCalls(t, h, "weather"), []string{"delegate:limit"}, "width")

	h = hosttest.Open(t, delegating+"turn: {delegations: 2}", boss(task("recipes"), task("flights")), onward("flights"), leaf)
	h.Tell("weather", "go")
	must.Equal(t, hostCalls(t, h, "recipes"), []string{"delegate:limit"}, "total")

	h = hosttest.Open(t, delegating, boss(task("recipes")), onward("weather"))
	must.Equal(t, h.Tell("weather", "go").Defects[0].Code, abi.CodeHandoffLoop, "a cycle")
}

func TestCancellingATurnCancelsItsDelegates(t *testing.T) {
	t.Parallel()
	sleeper := rule{Calls: []call{{Import: "log", Request: object{"message": "asleep"}}}, Act: "sleep"}
	h := hosttest.OpenWasm(t, delegating, boss(task("recipes"), task("flights")), worker("recipes", sleeper), worker("flights", sleeper))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	asleep := 0
	observer := turn.Observer{Event: func(kind, _ string, _ any) {
		if kind == record.KindHostCall {
			if asleep++; asleep == 2 {
				cancel()
			}
		}
	}}
	_, err := h.Turns.Run(ctx, turn.Request{Conversation: "c", Agent: "weather", Message: "go", Observer: observer})
	must.Equal(t, errors.Is(err, context.Canceled), true, "cancelled")
	for _, event := range h.Events(record.KindCall) {
		if made := hosttest.Payload[record.Call](t, event); made.Export == abi.ExportHandle {
			must.Equal(t, made.Failure.Kind, "cancelled", event.Agent)
		}
	}
	must.Equal(t, len(h.Handled("recipes"))+len(h.Handled("flights")), 2, "delegates that ran")
}

func TestADelegatesErrorIsForTheOperatorAndNotItsCaller(t *testing.T) {
	t.Parallel()
	const private = "the account at crm.internal is locked"
	h := hosttest.Open(t, delegating, boss(task("recipes")), worker("recipes", rule{Outcome: object{"kind": "error", "message": private}}))
	result := h.Tell("weather", "go")
	must.Contain(t, result.Defects[0].Message, private)
	must.Equal(t, results(t, result)[0].Error.Code, abi.CodeAgentError, "code")
	must.Equal(t, bytes.Contains(result.Data, []byte(private)), false, "the caller read it")
}

func TestAPanicOfTheHostsUnderADelegateReachesTheTurnsCaller(t *testing.T) {
	t.Parallel()
	cfg := hosttest.Config(t, "")
	cfg.Defaults.Grants = &config.Grants{Delegate: []string{"recipes"}, Tools: []string{"own/find"}}
	delegated := agent{Name: "recipes", Needs: abi.Needs{Tools: []string{"own/find"}}, Rules: []rule{{Calls: []call{{Import: "tool", Request: object{"name": "own/find"}}}}}}
	broken := &hosttest.Tools{During: func(context.Context, mcp.Request) { panic("the host's own bug") }}
	h := hosttest.OpenWith(t, app.Options{Config: cfg, Tools: broken}, hosttest.Wasm(boss(task("recipes"), task("recipes")), delegated)...)
	func() {
		defer func() { must.Contain(t, fmt.Sprint(recover()), "the host's own bug") }()
		h.Tell("weather", "go")
	}()
	expect(t, h.Tell("weather", "will it rain"), "ok weather/direct -> weather")
}
