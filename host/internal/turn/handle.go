package turn

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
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
	message   string
	envelope  *abi.Envelope
	inherited []abi.Constraint
	targets   map[string]abi.Target
	rejection *abi.Rejection

	duty prompt.Duty

	// input is what the agent last read, outcome what it answered, and drafts what its model wrote meanwhile.
	input   []byte
	outcome abi.Outcome
	drafts  drafts
	// routed holds the receivers that the router found for its roles.
	routed map[string]*move

	// delegator, task and limits are set for a delegate. task tells its id from its siblings'.
	delegator *visit
	task      string
	limits    *budget.TaskLimits
}

// handle calls baton_handle for an agent that holds the turn, and keeps the state that it returns.
// The error is a *failure when the agent is at fault.
func (t *turn) handle(ctx context.Context, v *visit) (abi.Outcome, error) {
	name := v.agent.Name
	input := t.input(v)
	if state, ok := t.session.States[name]; ok {
		input.State, input.StateVersion = state.Value, state.Version
	}
	history, err := t.history(ctx, v.agent)
	if err != nil {
		return abi.Outcome{}, err
	}
	outcome, err := t.ask(ctx, v, input, history, func(text string) *abi.Error { return t.transcript.emit(name, text) })
	switch {
	case err != nil:
		return outcome, err
	case outcome.Kind == abi.KindResult:
		return outcome, failed(abi.CodeOutcomeInvalid, "kind", `"result" answers a delegation; answer a user with "reply" or "done"`)
	case outcome.Kind == abi.KindReply && strings.TrimSpace(outcome.Text) == "" && !t.transcript.spoke(name):
		return outcome, failed(abi.CodeOutcomeInvalid, "text", "the reply is empty, and nothing was streamed")
	case len(outcome.Text) > t.transcript.room():
		return outcome, failed(abi.CodeOutcomeInvalid, "text", "a turn's text may have %d KiB", MaxText>>10)
	case len(outcome.State) > MaxState:
		return outcome, failed(abi.CodeOutcomeInvalid, "state", "has %d bytes, and the limit is %d KiB; keep larger data in kv", len(outcome.State), MaxState>>10)
	case string(outcome.State) == "null":
		delete(t.session.States, name)
	case len(outcome.State) > 0:
		t.session.States[name] = record.State{Value: outcome.State, Version: v.agent.Version}
	}
	return outcome, nil
}

// input is the turn as one agent may see it, without history or state.
func (t *turn) input(v *visit) *abi.Turn {
	name, salt := v.agent.Namespace(), t.conversation.Salt
	return &abi.Turn{
		ID:           opaque(salt, "turn", name, strconv.Itoa(t.result.Turn), t.message, v.task),
		Conversation: opaque(salt, "conversation", name),
		User:         opaque(t.Secret, "user", name, t.who.Owner, t.who.User),
		Message:      v.message,
		Envelope:     v.envelope,
		Delegated:    v.delegator != nil,
		Inherited:    v.inherited,
		Rejection:    v.rejection,
		Targets:      v.targets,
		Context:      only(t.context, v.agent.Rights.Context),
		Config:       v.agent.Config,
		Can:          hostcall.Can(v.agent, v.limits),
	}
}

func only(context map[string]json.RawMessage, keys []string) (kept map[string]json.RawMessage) {
	for _, key := range keys {
		if value, ok := context[key]; ok {
			if kept == nil {
				kept = map[string]json.RawMessage{}
			}
			kept[key] = value
		}
	}
	return kept
}

// ask runs baton_handle and reads its outcome, which is never of the kind "error". An agent that gave
// up its tool loop is called once more, for its model to answer from what the tools had said.
func (t *turn) ask(ctx context.Context, v *visit, input *abi.Turn, past history, emit func(string) *abi.Error) (abi.Outcome, error) {
	input.HistoryOmitted = past.omitted
	recorded, err := record.Encode(input)
	if err != nil {
		return abi.Outcome{}, err
	}
	input.History = past.messages
	if v.input, err = record.WithHistory(recorded, past.messages); err != nil {
		return abi.Outcome{}, err
	}
	caller := hostcall.Caller{
		Agent: v.agent, Turn: input, Router: t.agents.Router, Who: t.who, Task: v.limits, Secrets: t.request.Secrets, Emit: emit,
		Delegate: func(ctx context.Context, request abi.DelegateRequest) (abi.DelegateReply, *abi.Error) {
			return t.delegate(ctx, v, request)
		},
	}
	if slices.Contains(input.Can, abi.ImportModel) && !input.Delegated {
		if caller.Query, err = t.query(ctx, v.agent.Name); err != nil {
			return abi.Outcome{}, err
		}
		// A handoff may be the next step of the sender's work, and the message still the sender's own.
		caller.Query.Exclude = t.gaveAway
	}
	for caller.Duty, caller.Answered = v.duty, v.drafts.add; ; caller.Duty.Unfinished = v.drafts.latest.Loop {
		v.drafts.latest = prompt.Answer{}
		answer, err := t.call(ctx, caller, guestInput{handler: v.agent.Handle, export: abi.ExportHandle, recorded: recorded, history: past.ref, whole: v.input})
		if err != nil {
			return abi.Outcome{}, err
		}
		var problems []abi.Problem
		switch v.outcome, problems = validate.Outcome(answer); {
		case len(problems) > 0:
			return v.outcome, &failure{problems: problems}
		case v.gaveUpLoop() && caller.Duty.Unfinished == nil:
		case v.outcome.Kind == abi.KindError:
			return v.outcome, failed(abi.CodeAgentError, "", "%s", validate.Shorten(v.outcome.Message, maxQuoted))
		default:
			return v.outcome, nil
		}
	}
}
