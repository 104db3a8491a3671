package turn

import (
	"context"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
)

const (
	// maxHistory bounds the text of the history that an agent is given, in bytes. Older messages go first.
	maxHistory = 256 << 10
	// maxEdits is how many edits to one message are stored one by one. More would be larger than its text.
	maxEdits = 64
	// withheld stands for a message that a rule under forbid keeps from its reader.
	withheld = "(This message is withheld.)"
)

// history is the part of a conversation that one agent may read.
type history struct {
	messages    []abi.Message
	attachments []abi.HistoryAttachment
	omitted     int
	ref         *record.HistoryRef
}

// history adds what the messages carry to the visit's sources.
func (t *turn) history(ctx context.Context, v *visit) (history, error) {
	agent := v.agent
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
	written := ref.Written(agent.Name, turns)
	ref.Skip = len(written)
	for size := 0; ref.Skip > 0 && len(written)-ref.Skip < last; ref.Skip-- {
		if size += len(written[ref.Skip-1].Text); size > maxHistory {
			break
		}
	}
	written = written[ref.Skip:]
	kept := history{omitted: max(thread.Messages-len(written), 0)}
	if len(written) == 0 {
		return kept, nil
	}
	for i, message := range written {
		for _, edit := range t.editsFor(v, message) {
			edit.Message = i
			ref.Edits = append(ref.Edits, edit)
		}
		for _, attachment := range t.files.Readable(agent, message.Attachments) {
			kept.attachments = append(kept.attachments, abi.HistoryAttachment{Message: i, Attachment: attachment})
		}
	}
	kept.messages, kept.ref = ref.Shown(written), &ref
	return kept, nil
}

// editsFor returns the changes that make of a message what an agent may read.
func (t *turn) editsFor(v *visit, message record.Written) []record.Edit {
	if message.Author != "" && !v.admit(policy.Carried(t.agents, message.Author, message.Sources)) {
		return []record.Edit{{End: len(message.Text), Text: withheld}}
	}
	edits := t.crossing(message.Author, v.agent).Edits(message.Text)
	if len(edits) > maxEdits {
		return []record.Edit{{End: len(message.Text), Text: record.Edited(message.Text, edits)}}
	}
	return edits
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
