package turn

import (
	"context"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
)

// MaxHistory bounds the text of the history that an agent is given, in bytes. Older messages go first.
const MaxHistory = 256 << 10

// history is the part of a conversation that one agent may read.
type history struct {
	messages []abi.Message
	omitted  int
	ref      *record.HistoryRef
	sources  record.Sources
}

func (t *turn) history(ctx context.Context, agent *roster.Agent) (history, error) {
	last, others := *agent.Settings.History.Last, *agent.Settings.History.Others
	thread := t.session.Threads[agent.Name]
	if others {
		thread = t.session.Threads[record.Everyone]
	}
	ref := record.HistoryRef{Turns: thread.Turns[max(len(thread.Turns)-turnsFor(last), 0):], Others: others}
	turns, err := t.archive.turns(ctx, t.conversation, ref.Turns)
	if err != nil {
		return history{}, err
	}
	messages := ref.Messages(agent.Name, turns)
	ref.Skip = len(messages)
	for size := 0; ref.Skip > 0 && len(messages)-ref.Skip < last; ref.Skip-- {
		if size += len(messages[ref.Skip-1].Text); size > MaxHistory {
			break
		}
	}
	kept := history{messages: messages[ref.Skip:]}
	kept.omitted = max(thread.Messages-len(kept.messages), 0)
	if len(kept.messages) > 0 {
		kept.ref, kept.sources = &ref, t.carriedBy(kept.messages, turns, agent.Name, others)
	}
	return kept, nil
}

// carriedBy is what the agents' words in a reader's history carry. That history ends with the last of turns.
func (t *turn) carriedBy(history []abi.Message, turns []*record.Turn, reader string, others bool) (sources record.Sources) {
	parts := 0
	for _, message := range history {
		if message.Role == abi.RoleAssistant {
			parts++
		}
	}
	for _, past := range slices.Backward(turns) {
		for _, part := range slices.Backward(past.Parts) {
			if parts > 0 && (part.Agent == reader || others && part.Text != "") {
				parts--
				sources = sources.With(policy.Carried(t.agents, part.Agent, past.Sources[part.Agent])...)
			}
		}
	}
	return sources
}

// historyOf gives a call that goes on the history that it began with.
func (t *turn) historyOf(ctx context.Context, frame *record.Frame) ([]abi.Message, error) {
	if frame.History == nil {
		return nil, nil
	}
	turns, err := t.archive.turns(ctx, t.conversation, frame.History.Turns)
	if err != nil {
		return nil, err
	}
	return frame.History.Messages(frame.Agent, turns), nil
}

// turnsFor is how many turns hold that many messages: each has the user's and at least one answer.
func turnsFor(messages int) int { return (messages + 1) / 2 }

// extendThreads adds this turn to the histories of the agents that took part in it.
func (t *turn) extendThreads(parts []record.Part) {
	extend := func(key string, messages, keep int) {
		thread := t.session.Threads[key]
		if n := len(thread.Turns); n > 0 && thread.Turns[n-1] == t.Continues {
			messages-- // The user's is there already.
		}
		thread.Turns = slices.Concat(thread.Turns, []int{t.result.Turn})
		thread.Turns = thread.Turns[max(len(thread.Turns)-keep, 0):]
		thread.Messages += messages
		t.session.Threads[key] = thread
	}
	spoken := 0
	for _, part := range parts {
		// An agent may have gone while a turn that was cut short had no process.
		if agent := t.agents.Agent(part.Agent); agent != nil {
			extend(part.Agent, 2, turnsFor(*agent.Settings.History.Last))
		}
		if part.Text != "" {
			spoken++
		}
	}
	if spoken > 0 {
		extend(record.Everyone, 1+spoken, max(turnsFor(t.agents.SharedHistory), recentExchanges))
	}
}
