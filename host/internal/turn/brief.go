package turn

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/baton/baton/abi"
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
	input.History = messages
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
		Message:      v.message,
		Envelope:     v.envelope,
		Delegated:    v.delegator != nil,
		Inherited:    policy.Binding(t.Config, t.agents, v.agent, v.inherited, v.envelope),
		Rejection:    v.rejection,
		Targets:      v.targets,
		Context:      only(t.origin.Context, v.agent.Rights.Context),
		Config:       v.agent.Config,
		Can:          hostcall.Can(v.agent, v.limits),
	}
	sources := v.sources
	if !input.Delegated {
		state := t.session.States[v.agent.Name]
		past, err = t.history(ctx, v.agent)
		input.State, input.StateVersion, input.HistoryOmitted = state.Value, state.Version, past.omitted
		sources = sources.With(state.Sources...).With(past.sources...)
	}
	if v.envelope != nil {
		sources = sources.With(policy.Carried(t.agents, v.envelope.Provenance.From, v.envelopeSources)...)
	}
	for _, constraint := range input.Inherited {
		sources = sources.With(policy.Carried(t.agents, constraint.From, t.session.InheritedSources[constraint.From])...)
	}
	for key := range input.Context {
		sources = sources.With(record.Source{Name: record.SourceContext + key})
	}
	self := policy.Author(v.agent)
	if v.sources = slices.DeleteFunc(slices.Clone(sources), func(s record.Source) bool { return s.Name == self.Name && s.Epoch == self.Epoch }); len(v.sources) == 0 {
		v.sources = nil
	}
	return input, past, err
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
