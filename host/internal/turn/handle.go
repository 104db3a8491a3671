package turn

import (
	"context"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn/budget"
	"github.com/baton/baton/host/internal/turn/hostcall"
	"github.com/baton/baton/host/internal/turn/prompt"
)

// MaxState is the most that an agent may keep between turns, in bytes.
const MaxState = 64 << 10

// visit is one agent's part in a turn, over its repairs. A delegate's task is a visit too.
type visit struct {
	agent     *roster.Agent
	envelope  *abi.Envelope
	inherited []abi.Constraint
	targets   map[string]abi.Target
	rejection *abi.Rejection

	duty prompt.Duty
	// attempt counts its calls from 1, with the repairs.
	attempt int
	// sources have reached it, and envelopeSources are those that its envelope brought.
	sources, envelopeSources record.Sources
	// inheritedSources has, by author, what the inherited constraints carry.
	inheritedSources map[string]record.Sources

	// frame is where its current call stands in a savepoint. resumed is set until that call goes on from
	// there, and spokeBefore if it had spoken by then, in an earlier turn.
	frame                **record.Frame
	resumed, spokeBefore bool

	// textBefore is the size of the turn's text when the agent got the turn, and handed is set if its envelope is new.
	textBefore int
	handed     bool
	// forUser has the files of its latest outcome.
	forUser []abi.Attachment

	// input is what the agent last read, outcome what it answered, and drafts what its model wrote meanwhile.
	input   []byte
	outcome abi.Outcome
	drafts  record.Drafts
	// storedOnce is how many bytes of input are a state that the store does not keep again.
	storedOnce int
	// unheard is what it has emitted in its current call, if its replies must first pass a guard.
	unheard strings.Builder
	// routed holds the receivers that the router found for its roles.
	routed map[string]*move

	// delegator, task and limits are set for a delegate. task tells its id from its siblings', and
	// that of an agent which is entered again from its earlier visits'.
	delegator *visit
	task      string
	limits    *budget.TaskLimits
}

// holder is the visit that has the turn: this one, or the one under which it is a delegate.
func (v *visit) holder() *visit {
	for v.delegator != nil {
		v = v.delegator
	}
	return v
}

func (v *visit) spender() record.Spender {
	if v.delegator == nil {
		return record.Spender{Agent: v.agent.Name}
	}
	return record.Spender{Agent: v.agent.Name, For: v.holder().agent.Name}
}

// carried is what the agent's words bring to whoever reads them.
func (v *visit) carried() record.Sources { return v.sources.With(policy.Author(v.agent)) }

// handle calls baton_handle for an agent that holds the turn, and keeps the state that it returns.
// The error is a *failure when the agent is at fault. Under a guard, the outcome's text has all that it emitted.
func (t *turn) handle(ctx context.Context, v *visit) (abi.Outcome, error) {
	name := v.agent.Name
	guarded := len(t.guardsAt(abi.AtReply, name)) > 0
	outcome, err := t.ask(ctx, v, func(text string) *abi.Error {
		switch {
		case !t.budget.ReserveText(v.spender(), len(text)):
			return abi.Errorf(abi.CodeLimit, "a turn's text may have %d KiB", maxText>>10)
		case guarded:
			v.unheard.WriteString(text)
		default:
			t.transcript.say(name, text)
		}
		return nil
	})
	fits := err != nil || t.budget.ReserveText(v.spender(), len(outcome.Text))
	t.recordOverruns()
	outcome.Text = v.unheard.String() + outcome.Text
	v.unheard.Reset()
	if v.forUser = nil; err == nil {
		err = t.findForUser(ctx, v, outcome.Attachments)
	}
	t.transcript.carries(name, v.carried())
	switch {
	case err != nil:
		return outcome, err
	case outcome.Kind == abi.KindResult:
		return outcome, failed(abi.CodeOutcomeInvalid, "kind", `"result" answers a delegation; answer a user with "reply" or "done"`)
	case outcome.Kind == abi.KindReply && strings.TrimSpace(outcome.Text) == "" && !t.transcript.spoke(name) && !v.spokeBefore:
		return outcome, failed(abi.CodeOutcomeInvalid, "text", "the reply is empty, and nothing was streamed")
	case !fits:
		return outcome, failed(abi.CodeOutcomeInvalid, "text", "a turn's text may have %d KiB", maxText>>10)
	case len(outcome.State) > MaxState:
		return outcome, failed(abi.CodeOutcomeInvalid, "state", "has %d bytes, and the limit is %d KiB; keep larger data in kv", len(outcome.State), MaxState>>10)
	case string(outcome.State) == "null":
		delete(t.session.States, name)
	case len(outcome.State) > 0:
		// Encoding makes it compact, as the trail will have it.
		t.session.States[name] = record.State{Value: t.journal.encode(outcome.State), Version: v.agent.Version, Sources: v.sources}
	}
	t.share(v, outcome.Share)
	return outcome, nil
}

// ask runs baton_handle and reads its outcome, which is never of the kind "error". An agent that gave
// up its tool loop is called once more, for its model to answer from what the tools had said.
func (t *turn) ask(ctx context.Context, v *visit, emit func(string) *abi.Error) (abi.Outcome, error) {
	input, frame, err := t.brief(ctx, v)
	if err != nil {
		return abi.Outcome{}, err
	}
	caller, err := t.callerFor(ctx, v, input, emit)
	if err != nil {
		return abi.Outcome{}, err
	}
	for {
		if caller.Replies, err = t.repliesOf(frame); err != nil {
			return abi.Outcome{}, err
		}
		t.journal.Change(func() { *v.frame, caller.Frame = frame, frame })
		answer, err := t.call(ctx, caller, guestInput{handler: v.agent.Handle, export: abi.ExportHandle, recorded: frame.Input, history: frame.History, whole: v.input, visit: v})
		if err != nil {
			return abi.Outcome{}, err
		}
		var problems []abi.Problem
		switch v.outcome, problems = validate.Outcome(answer); {
		case len(problems) > 0:
			return v.outcome, &failure{problems: problems}
		case v.gaveUpLoop() && frame.Duty.Unfinished == nil:
			frame = v.newFrame(frame.Input, frame.History)
			frame.Duty.Unfinished = v.drafts.Latest.Loop
		case v.outcome.Kind == abi.KindError:
			return v.outcome, failed(abi.CodeAgentError, "", "%s", validate.Shorten(v.outcome.Message, maxQuoted))
		default:
			return v.outcome, nil
		}
	}
}

// callerFor gives an agent's host calls what they need of the turn.
func (t *turn) callerFor(ctx context.Context, v *visit, input *abi.Turn, emit func(string) *abi.Error) (caller hostcall.Caller, err error) {
	caller = t.caller(v.agent)
	caller.Turn, caller.Router, caller.Task, caller.Emit = input, t.agents.Router, v.limits, emit
	caller.Spender = v.spender()
	caller.Delegate = func(ctx context.Context, request abi.DelegateRequest) (abi.DelegateReply, *abi.Error) {
		return t.delegate(ctx, v, request)
	}
	caller.Await = func(gate *record.Gate, needs []policy.Need, call *record.HeldCall) *abi.Error {
		return t.await(gate, needs, wait{to: v.agent, call: call})
	}
	if len(t.Config.Guards) > 0 {
		caller.Screen = func(ctx context.Context, request any, sources record.Sources) (record.Sources, *abi.Error) {
			return t.screenCall(ctx, v.agent, request, sources)
		}
	}
	if tell := t.request.Observer.Progress; tell != nil {
		caller.Progress = func(progress mcp.Progress) { t.journal.Change(func() { tell(v.agent.Name, progress) }) }
	}
	if slices.Contains(input.Can, abi.ImportModel) && !input.Delegated {
		caller.Query, err = t.watchQuery(ctx, v.agent.Name)
		// A handoff may be the next step of the sender's work, and the message still the sender's own.
		caller.Query.Exclude, caller.PassedTo = t.GaveAway, t.handedTo(v.agent.Name)
	}
	return caller, err
}
