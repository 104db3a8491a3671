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
	"github.com/baton/baton/host/internal/turn/hostcall"
)

// delegate runs a guest's tasks side by side, and waits until each has ended or waits for a decision.
// They end with ctx.
func (t *turn) delegate(ctx context.Context, caller *visit, request abi.DelegateRequest) (abi.DelegateReply, *abi.Error) {
	depth := 1
	for above := caller.delegator; above != nil; above = above.delegator {
		depth++
	}
	if len(request.Tasks) == 0 {
		return abi.DelegateReply{}, &abi.Error{Code: abi.CodeInvalid, Message: "tasks is empty"}
	}
	frame := *caller.frame
	if frame.Open.Tasks == nil {
		if refusal := t.budget.ReserveTasks(caller.spender(), len(request.Tasks), depth); refusal != nil {
			return abi.DelegateReply{}, refusal
		}
		t.journal.Change(func() { frame.Open.Tasks = make([]record.Task, len(request.Tasks)) })
	}
	caller.sources = frame.Sources
	results := make([]*abi.TaskResult, len(request.Tasks))
	sideBySide(len(results), func(i int) { results[i] = t.finishTask(ctx, caller, request.Tasks[i], i, &frame.Open.Tasks[i]) })
	if hungUp(ctx) {
		return abi.DelegateReply{}, abi.Errorf(abi.CodeUnavailable, "the turn was cut short")
	}
	if slices.Contains(results, nil) {
		return abi.DelegateReply{}, hostcall.ErrWait
	}

	var reply abi.DelegateReply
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
		reply.Results = append(reply.Results, *result)
	}
	return reply, nil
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

// hungUp reports whether the turn has been cut short. That is no delegate's fault, and its task is left for
// whoever takes the turn up.
func hungUp(ctx context.Context) bool { return errors.Is(ctx.Err(), context.Canceled) }

// finishTask returns a task's result, or nil if it waits. saved is where the task stands in a savepoint.
func (t *turn) finishTask(ctx context.Context, caller *visit, task abi.Task, index int, saved *record.Task) *abi.TaskResult {
	if saved.Result != nil {
		return saved.Result
	}
	result, carried := t.runTask(ctx, caller, task, index, saved)
	if result != nil && !hungUp(ctx) {
		t.journal.Change(func() { *saved = record.Task{Result: result, Sources: carried} })
	}
	return result
}

// runTask is one delegation. Whatever goes wrong reaches the caller as an error in the result's place.
func (t *turn) runTask(ctx context.Context, caller *visit, task abi.Task, index int, saved *record.Task) (_ *abi.TaskResult, carried record.Sources) {
	receiver, problems := t.delegateFor(caller, task.To)
	var envelope acknowledged
	var err error
	if problems == nil {
		var rejected *rejection
		if envelope, rejected, err = t.crossOnce(ctx, caller, crossing{role: task.To, to: receiver, raw: task.Envelope, delegation: true}, saved); rejected != nil {
			problems, carried = rejected.problems, rejected.sources
		}
	}
	if problems == nil && err == nil && saved.Frame == nil {
		switch refusal := t.clearDelegation(caller.agent, receiver, envelope.Envelope, &saved.Gate); {
		case refusal == hostcall.ErrWait:
			return nil, nil
		case refusal != nil:
			problems = problem(refusal.Code, "to", "%s", t.crossing("", caller.agent).Text(refusal.Message))
		}
	}
	if hungUp(ctx) {
		return nil, nil
	}
	if problems != nil {
		t.refuseCrossing(caller.agent, task.To, 1, task.Envelope, problems)
		return taskError(problems), carried
	}

	var result abi.Result
	if err == nil {
		v := &visit{
			agent: receiver, envelope: envelope.Envelope, envelopeSources: caller.carried(), targets: receiver.Targets,
			inherited:        policy.Inherit(caller.inherited, caller.agent.Name, envelope.Envelope),
			inheritedSources: withAuthor(caller.inheritedSources, caller.agent.Name, caller.carried()),
			delegator:        caller, limits: caller.limits.Within(envelope.Limits, &saved.ModelCalls), frame: &saved.Frame, resumed: saved.Frame != nil,
			task: opaque(t.conversation.Salt, caller.task, caller.agent.Name, strconv.Itoa(index), string(task.Envelope)),
		}
		result, err = t.work(ctx, v, envelope.returnFormat)
		carried = v.carried()
	}
	switch failed, isFailure := errors.AsType[*failure](err); {
	case errors.Is(err, errSuspended), hungUp(ctx):
		return nil, nil
	case isFailure:
		t.recordFailure(record.Spender{Agent: receiver.Name, For: caller.holder().agent.Name}, failed)
		problems = forCaller(receiver, failed.problems)
	case err != nil:
		problems = problem(abi.CodeUnavailable, "to", "%s cannot take the task now: %v", receiver.Name, err)
		t.refuseCrossing(caller.agent, task.To, 1, nil, problems)
		return taskError(problems), nil
	}
	if why := policy.Barred(caller.agent, carried); why != "" {
		problems = problem(abi.CodeFlowForbidden, "to", "%s has had the task, but its answer is withheld, since %s", receiver.Name, why)
		t.refuseCrossing(caller.agent, task.To, 1, nil, problems)
		return taskError(problems), nil
	}
	if problems != nil {
		return taskError(t.crossing(receiver.Name, caller.agent).Problems(problems)), carried
	}
	return &abi.TaskResult{Result: &result}, carried
}

// crossOnce is cross for a task, which may have crossed before the turn stopped.
func (t *turn) crossOnce(ctx context.Context, caller *visit, c crossing, saved *record.Task) (acknowledged, *rejection, error) {
	if saved.Envelope == nil {
		envelope, rejected, err := t.cross(ctx, caller, c)
		if rejected == nil && err == nil {
			t.journal.Change(func() { saved.To, saved.Digest, saved.Envelope = c.to.Name, c.to.Digest, envelope.Envelope })
		}
		return envelope, rejected, err
	}
	problems := checkFlow(caller, c.to)
	if saved.To != c.to.Name || saved.Digest != c.to.Digest {
		problems = problem(abi.CodeUnavailable, "to", "the agent that took the task has changed since")
	}
	if problems != nil {
		return acknowledged{}, &rejection{problems: problems}, nil
	}
	format, err := validate.CompileSchema(saved.Envelope.ReturnFormat)
	return acknowledged{Envelope: saved.Envelope, returnFormat: format}, nil, err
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

// work runs a delegate, and checks its result as the caller may see it.
func (t *turn) work(ctx context.Context, v *visit, format *validate.Schema) (abi.Result, error) {
	if limits := v.envelope.Limits; limits != nil && limits.Seconds > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(min(limits.Seconds, t.Config.Turn.Timeout.Seconds())*float64(time.Second)))
		defer cancel()
	}
	if !v.resumed {
		t.journal.count(v.agent.Name, turns)
		t.budget.Ask(v.spender())
		t.journal.edge(v.delegator.agent.Name, v.agent.Name, record.ViaDelegate)
	}

	// A delegate speaks to its caller alone: what it emits is on the trail, and is not shown.
	outcome, err := t.ask(ctx, v, func(string) *abi.Error { return nil })
	if err != nil {
		return abi.Result{}, err
	}
	if outcome.Kind != abi.KindResult {
		return abi.Result{}, failed(abi.CodeResultInvalid, "kind", `a delegate answers with "result", not %q`, outcome.Kind)
	}
	// The caller wrote the format, and could find out a masked value by which formats it suits.
	caller := v.delegator.agent
	shown := t.crossing(v.agent.Name, caller).JSON("", outcome.Result)
	result, problems := validate.Result(shown, format.Excusing(t.vault.Holds(hostcall.Party(caller))))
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

func taskError(problems []abi.Problem) *abi.TaskResult {
	first := problems[0]
	message := first.Reason
	if first.Field != "" {
		message = first.Field + ": " + message
	}
	return &abi.TaskResult{Error: &abi.TaskError{Code: first.Code, Message: message, Problems: problems}}
}
