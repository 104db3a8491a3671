package turn

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/record"
	"github.com/baton/baton/host/internal/store"
)

// clockSkew is how far ahead a claim may be dated before its age counts as unknown.
const clockSkew = 5 * time.Minute

// gate returns the first rule that holds a move, and why it does.
func (t *turn) gate(from, to string, envelope *abi.Envelope) (*config.ApprovalRule, string) {
	for i := range t.Config.Approvals {
		rule := &t.Config.Approvals[i]
		if (rule.To != to && rule.To != "*") || (rule.From != from && rule.From != "*") {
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
