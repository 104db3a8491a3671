package turn

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
)

// delegate runs a guest's tasks side by side, and waits for them all. They end with ctx.
func (t *turn) delegate(ctx context.Context, caller *visit, request abi.DelegateRequest) (abi.DelegateReply, *abi.Error) {
	depth := 1
	for above := caller.delegator; above != nil; above = above.delegator {
		depth++
	}
	if len(request.Tasks) == 0 {
		return abi.DelegateReply{}, &abi.Error{Code: abi.CodeInvalid, Message: "tasks is empty"}
	}
	if refusal := t.budget.ReserveTasks(len(request.Tasks), depth); refusal != nil {
		return abi.DelegateReply{}, refusal
	}
	results := make([]abi.TaskResult, len(request.Tasks))
	sideBySide(len(results), func(i int) { results[i] = t.runTask(ctx, caller, request.Tasks[i], i) })

	for i, result := range results {
		done := record.Delegation{From: caller.agent.Name, To: validate.Shorten(request.Tasks[i].To, maxQuoted)}
		if receiver := t.agents.Agent(t.agents.Resolve(caller.agent, done.To)); receiver != nil {
			done.To = receiver.Name
		}
		if result.Error != nil {
			done.Status = string(result.Error.Code)
		} else {
			done.Status = result.Status
		}
		t.journal.delegation(done)
	}
	return abi.DelegateReply{Results: results}, nil
}

// sideBySide runs n jobs and waits for them. A panic in one goes on in the caller, where a server can
// recover from it, as from any other in a turn.
func sideBySide(n int, job func(i int)) {
	var running sync.WaitGroup
	var panicked atomic.Value
	for i := range n {
		running.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					panicked.Store(fmt.Sprintf("%v\n%s", cause, debug.Stack()))
				}
			}()
			job(i)
		})
	}
	running.Wait()
	if cause := panicked.Load(); cause != nil {
		panic(cause)
	}
}

// runTask is one delegation. Whatever goes wrong reaches the caller as an error in the result's place.
func (t *turn) runTask(ctx context.Context, caller *visit, task abi.Task, index int) abi.TaskResult {
	receiver, problems := t.delegateFor(caller, task.To)
	var envelope acknowledged
	var err error
	if problems == nil {
		envelope, problems, err = t.cross(ctx, caller, crossing{role: task.To, to: receiver, raw: task.Envelope, delegation: true})
	}
	if problems == nil && err == nil {
		if rule, _ := policy.Approval(t.Config, caller.agent.Name, receiver.Name, envelope.Envelope, t.at); rule != nil {
			problems = problem(abi.CodeApprovalRequired, "to", "a move into %s needs a person's approval, and a delegation cannot wait; transfer instead", receiver.Name)
		}
	}
	if problems != nil {
		t.refuseCrossing(caller.agent, task.To, 1, task.Envelope, problems)
		return taskError(problems)
	}

	var result abi.Result
	if err == nil {
		result, err = t.work(ctx, &visit{
			agent: receiver, message: envelope.Task, envelope: envelope.Envelope, targets: receiver.Targets,
			inherited: policy.Inherit(caller.inherited, caller.agent.Name, envelope.Envelope),
			delegator: caller, limits: caller.limits.Within(envelope.Limits),
			task: opaque(t.conversation.Salt, caller.task, caller.agent.Name, strconv.Itoa(index), string(task.Envelope)),
		}, envelope.returnFormat)
	}
	if failed, ok := errors.AsType[*failure](err); ok {
		t.journal.defect(receiver.Name, record.Defect{Problems: failed.problems})
		t.journal.count(receiver.Name, failures)
		return taskError(forCaller(receiver, failed.problems))
	} else if err != nil {
		problems = problem(abi.CodeUnavailable, "to", "%s cannot take the task now: %v", receiver.Name, err)
		t.refuseCrossing(caller.agent, task.To, 1, nil, problems)
		return taskError(problems)
	}
	return abi.TaskResult{Result: &result}
}

// delegateFor returns the agent behind a role to which the caller may delegate.
func (t *turn) delegateFor(caller *visit, role string) (*roster.Agent, []abi.Problem) {
	from := caller.agent
	receiver := t.serving(t.agents.Resolve(from, role))
	switch {
	case !slices.Contains(from.Identity.Needs.Delegate, role):
		return nil, problem(abi.CodeTargetNotDeclared, "to", "%.60q is not in needs.delegate of %s", role, from.Name)
	case !slices.Contains(from.Rights.Delegate, role):
		return nil, problem(abi.CodeDenied, "to", "%q is not under agents.%s.grants.delegate", role, from.Name)
	case receiver == nil:
		return nil, problem(abi.CodeUnavailable, "to", "no agent has the role %q; the operator installs one, or names one under roles", role)
	}
	for above := caller; above != nil; above = above.delegator {
		if above.agent == receiver {
			return nil, problem(abi.CodeHandoffLoop, "to", "%s is itself waiting for this task", receiver.Name)
		}
	}
	return receiver, nil
}

// work runs a delegate, and checks its result.
func (t *turn) work(ctx context.Context, v *visit, format *validate.Schema) (abi.Result, error) {
	if limits := v.envelope.Limits; limits != nil && limits.Seconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(min(limits.Seconds, t.Config.Turn.Timeout.Seconds())*float64(time.Second)))
		defer cancel()
	}
	t.journal.count(v.agent.Name, turns)
	t.journal.edge(v.delegator.agent.Name, v.agent.Name, record.ViaDelegate)

	// A delegate speaks to its caller alone: what it emits is on the trail, and is not shown.
	outcome, err := t.ask(ctx, v, t.input(v), history{}, func(string) *abi.Error { return nil })
	if err != nil {
		return abi.Result{}, err
	}
	if outcome.Kind != abi.KindResult {
		return abi.Result{}, failed(abi.CodeResultInvalid, "kind", `a delegate answers with "result", not %q`, outcome.Kind)
	}
	result, problems := validate.Result(outcome.Result, format)
	if len(problems) > 0 {
		return result, &failure{problems: problems}
	}
	return result, nil
}

// forCaller leaves out a delegate's last words. Its error and its panic are for the operator, and can
// hold its settings or what it knows of the user.
func forCaller(receiver *roster.Agent, problems []abi.Problem) []abi.Problem {
	if code := problems[0].Code; code != abi.CodeResultInvalid && code != abi.CodeOutcomeInvalid {
		return problem(code, "", "%s failed; the operator's trail has the cause", receiver.Name)
	}
	return problems
}

func taskError(problems []abi.Problem) abi.TaskResult {
	first := problems[0]
	message := first.Reason
	if first.Field != "" {
		message = first.Field + ": " + message
	}
	return abi.TaskResult{Error: &abi.TaskError{Code: first.Code, Message: message, Problems: problems}}
}
