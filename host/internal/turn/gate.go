package turn

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

// clockSkew is how far ahead a claim may be dated before its age counts as unknown.
const clockSkew = 5 * time.Minute

// gate returns the first rule that holds a move, and why it does.
func (t *turn) gate(from, to string, envelope *abi.Envelope) (*config.ApprovalRule, string) {
	for i := range t.Config.Approvals {
		rule := &t.Config.Approvals[i]
		if !t.covers(rule.To, to, from) || !t.covers(rule.From, from, "") {
			continue
		}
		if rule.BelowConfidence == 0 && rule.OlderThan == 0 {
			return rule, fmt.Sprintf("every move from %s into %s needs approval", describeSource(rule.From), to)
		}
		if envelope == nil {
			continue
		}
		for i, claim := range envelope.Claims {
			switch age := t.at.Sub(claim.CheckedAt); {
			case claim.Confidence < rule.BelowConfidence:
				return rule, fmt.Sprintf("claims[%d] has confidence %g, below %g", i, claim.Confidence, rule.BelowConfidence)
			case rule.OlderThan > 0 && age > rule.OlderThan:
				return rule, fmt.Sprintf("claims[%d] was checked more than %s ago", i, rule.OlderThan)
			case rule.OlderThan > 0 && age < -clockSkew:
				return rule, fmt.Sprintf("claims[%d] is dated in the future", i)
			}
		}
	}
	return nil, ""
}

// covers reports whether a rule's name stands for an agent: as its own, or as a role that the
// operator gave it, for everyone or for that sender.
func (t *turn) covers(name, agent, sender string) bool {
	return name == "*" || name == agent || agent != "" &&
		(t.Config.Roles[name] == agent || t.Config.Defaults.Roles[name] == agent || t.Config.Agents[sender].Roles[name] == agent)
}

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
	gates := func(rule config.ApprovalRule) bool { return t.covers(rule.To, active, sender) }
	if active != "" && active != latest.Active && slices.ContainsFunc(t.Config.Approvals, gates) {
		delete(t.session.States, active)
		t.clearPointer()
	}
}

func describeSource(from string) string {
	if from == "*" {
		return "anywhere"
	}
	return from
}

// hold ends the turn as pending if a rule gates the move. Staying with an agent is no move.
func (t *turn) hold(m *move) bool {
	if m.via == record.ViaApproval || m.from == m.to.Name {
		return false
	}
	rule, why := t.gate(m.from, m.to.Name, m.envelope)
	if rule == nil {
		return false
	}
	approval := &store.Approval{
		ID: newID("apr"), Conversation: t.conversation.ID, Turn: t.result.Turn, From: m.from, To: m.to.Name,
		Digest: m.to.Plugin.Digest, Message: t.message, Why: why, Status: store.ApprovalPending,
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
