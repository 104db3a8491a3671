package turn

import (
	"encoding/json"

	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

// guardBranch keeps a turn that goes back in a conversation from undoing what people decided. It
// stays escalated, and does not return to a gated agent that it has left, since that approval is spent.
func (t *turn) guardBranch(latest record.Session) {
	if latest.Escalated {
		t.session.Escalated = true
		t.clearPointer()
	}
	active, sender := t.session.Active, ""
	if t.session.Envelope != nil {
		sender = t.session.Envelope.Provenance.From
	}
	if active != "" && active != latest.Active && policy.Gated(t.Config, active, sender) {
		delete(t.session.States, active)
		t.clearPointer()
	}
}

// hold ends the turn as pending if a rule gates the move. Staying with an agent is no move.
func (t *turn) hold(m *move) bool {
	if m.via == record.ViaApproval || m.from == m.to.Name {
		return false
	}
	rule, why := policy.Approval(t.Config, m.from, m.to.Name, m.envelope, t.at)
	if rule == nil {
		return false
	}
	approval := &store.Approval{
		ID: newID("apr"), Conversation: t.conversation.ID, Turn: t.result.Turn, From: m.from, To: m.to.Name,
		Digest: m.to.Digest, Message: t.message, Why: why, Status: store.ApprovalPending,
		CreatedAt: t.at, ExpiresAt: t.at.Add(rule.ExpiresIn),
	}
	held := &record.Held{Approval: approval.ID, Role: m.role, Envelope: m.envelope, GaveAway: t.gaveAway, Context: t.grantedContext()}
	if m.role != "" {
		held.Sender, t.result.Agent = m.from, m.from
		t.point(m.from)
	}
	if m.envelope != nil {
		approval.Envelope = t.journal.encode(m.envelope)
	}
	t.session.Held, t.newApproval = held, approval
	t.result.Approval = &record.Pending{ID: approval.ID, ExpiresAt: approval.ExpiresAt}
	t.journal.Record(record.KindApproval, m.to.Name, record.Approval{ID: approval.ID, Status: approval.Status, From: m.from, Reason: why})
	t.notify(notice{Type: "approval.pending", From: m.from, To: m.to.Name, Reason: why, Envelope: m.envelope, Approval: t.result.Approval})
	t.end(record.StatusPendingApproval, t.Config.Replies.PendingApproval)
	return true
}

func (t *turn) grantedContext() map[string]json.RawMessage {
	var keys []string
	for _, agent := range t.agents.Agents {
		keys = append(keys, agent.Rights.Context...)
	}
	return only(t.context, keys)
}

// cancelHeld withdraws the move that the conversation was waiting on, since the user has gone on.
func (t *turn) cancelHeld() {
	if t.waiting == nil {
		return
	}
	t.cancelledApproval = t.waiting.ID
	t.journal.Record(record.KindApproval, t.waiting.To, record.Approval{
		ID: t.waiting.ID, Status: store.ApprovalCancelled, From: t.waiting.From, Reason: "the user sent another message",
	})
}
