package turn

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn/hostcall"
	"github.com/baton/baton/host/internal/turn/prompt"
)

// brief returns what an agent reads in its next call, and the frame of that call. A call that goes on
// reads what it began with.
func (t *turn) brief(ctx context.Context, v *visit) (input *abi.Turn, frame *record.Frame, err error) {
	var messages []abi.Message
	if v.resumed {
		v.resumed, frame = false, *v.frame
		if messages, err = t.historyOf(ctx, frame); err == nil {
			err = json.Unmarshal(frame.Input, &input)
		}
		if err != nil {
			return nil, nil, err
		}
		v.duty, v.sources = prompt.Duty(frame.Duty), frame.Sources
	} else {
		var past history
		if input, past, err = t.input(ctx, v); err != nil {
			return nil, nil, err
		}
		recorded, err := record.Encode(input)
		if err != nil {
			return nil, nil, err
		}
		frame, messages = v.newFrame(recorded, past.ref), past.messages
	}
	input.History, v.storedOnce = messages, t.storeOnce(input.State)
	v.input, err = record.WithHistory(frame.Input, messages)
	return input, frame, err
}

func (v *visit) newFrame(input []byte, history *record.HistoryRef) *record.Frame {
	return &record.Frame{
		Agent: v.agent.Name, Author: policy.Author(v.agent), Digest: v.agent.Digest, Input: input, History: history,
		Sources: v.sources, Duty: record.Duty(v.duty), Drafts: record.Drafts{Transfer: v.drafts.Transfer},
	}
}

// input is the turn as one agent may see it, with its history apart. It adds to the visit's sources
// those of all that is in them.
func (t *turn) input(ctx context.Context, v *visit) (_ *abi.Turn, past history, err error) {
	name, salt := v.agent.Namespace(), t.conversation.Salt
	input := &abi.Turn{
		ID:           opaque(salt, "turn", name, strconv.Itoa(t.result.Turn), t.origin.Message, v.task),
		Conversation: opaque(salt, "conversation", name),
		User:         opaque(t.Secret, "user", name, t.who.Owner, t.who.User),
		Delegated:    v.delegator != nil,
		Rejection:    v.rejection,
		Targets:      v.targets,
		Context:      only(t.origin.Context, v.agent.Rights.Context),
		Config:       v.agent.Config,
		Can:          hostcall.Can(v.agent, v.limits),
	}
	// The user's values come first, so that no limit is reached before them.
	if !input.Delegated {
		input.Message, v.sources = t.crossing(t.Rewriter, v.agent).Text(t.message()), v.sources.With(t.RewrittenBy...)
		if t.origin.Data != nil {
			input.Data = t.crossing("", v.agent).JSON("", t.origin.Data)
		}
	}
	for key, value := range input.Context {
		input.Context[key] = t.crossing("", v.agent).JSON(key, value)
		v.sources = v.sources.With(record.Source{Name: record.SourceContext + key})
	}
	t.addFacts(input, v)
	t.addHandoff(input, v)
	if input.Delegated {
		input.Message = input.Envelope.Task
	} else {
		if state := t.session.States[v.agent.Name]; v.admit(state.Sources) {
			input.State, input.StateVersion = state.Value, state.Version
		}
		past, err = t.history(ctx, v)
		input.HistoryOmitted, input.HistoryAttachments = past.omitted, past.attachments
		input.Attached, input.Attachments = len(t.origin.Attachments), t.files.Readable(v.agent, t.origin.Attachments)
	}
	if err == nil {
		err = t.addEnvelopesFiles(ctx, input, v)
	}
	v.sources = withoutSelf(v.agent, v.sources)
	return input, past, err
}

// addHandoff gives an agent its envelope, and the constraints that bind it.
func (t *turn) addHandoff(input *abi.Turn, v *visit) {
	if v.envelope != nil && v.admit(policy.Carried(t.agents, v.envelope.Provenance.From, v.envelopeSources)) {
		input.Envelope = t.crossing(v.envelope.Provenance.From, v.agent).Envelope(v.envelope)
	}
	for _, constraint := range policy.Binding(t.Config, t.agents, v.agent, v.inherited, v.envelope) {
		if v.admit(policy.Carried(t.agents, constraint.From, v.inheritedSources[constraint.From])) {
			constraint.Constraint = t.crossing(constraint.From, v.agent).Text(constraint.Constraint)
			input.Inherited = append(input.Inherited, constraint)
		}
	}
}

// admit adds what some words carry to the agent's sources, unless one of them is kept from it. It reports
// whether the agent may read them.
func (v *visit) admit(carried record.Sources) bool {
	if policy.Barred(v.agent, carried) != "" {
		return false
	}
	v.sources = v.sources.With(carried...)
	return true
}

func withoutSelf(agent *roster.Agent, sources record.Sources) record.Sources {
	self := policy.Author(agent)
	if sources = slices.DeleteFunc(slices.Clone(sources), func(s record.Source) bool { return s.Name == self.Name && s.Epoch == self.Epoch }); len(sources) == 0 {
		return nil
	}
	return sources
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
