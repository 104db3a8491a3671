package turn

import (
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn/hostcall"
)

// MaxHeld is the largest call that can wait for approval, in bytes.
const MaxHeld = 64 << 10

// guardBranch keeps a turn that goes back in a conversation from undoing what people decided. It
// stays escalated, or handed back, and does not return to a gated agent that it has left, since that approval is spent.
func (t *turn) guardBranch() {
	if t.latest.Escalated {
		t.session.Escalated, t.session.Ticket = true, t.latest.Ticket
		t.clearPointer()
	} else if t.session.Escalated && t.conversation.Turns > 0 {
		t.followLatest()
	}
	active, sender := t.session.Active, ""
	if t.session.Envelope != nil {
		sender = t.session.Envelope.Provenance.From
	}
	if active != "" && active != t.latest.Active && policy.Gated(t.agents.Config(), active, sender) {
		delete(t.session.States, active)
		t.clearPointer()
	}
}

// hold ends the turn as pending if a rule gates the move. Staying with an agent is no move.
func (t *turn) hold(m *move) bool {
	if m.via == record.ViaApproval || m.from == m.to.Name {
		return false
	}
	rule, why := policy.Approval(t.agents.Config(), m.from, m.to.Name, m.envelope, t.at)
	if rule == nil {
		return false
	}
	held := &record.Held{Role: m.role, Envelope: m.envelope, GaveAway: t.GaveAway, Sources: m.sources}
	if m.role != "" {
		held.Sender, t.result.Agent = m.from, m.from
		t.pointAt(m.from)
	}
	t.pend(wait{need: policy.Need{By: rule.By, Why: why, ExpiresIn: rule.ExpiresIn}, from: m.from, to: m.to, envelope: m.envelope}, held, nil)
	return true
}

// clearDelegation returns nil if a task may go ahead.
func (t *turn) clearDelegation(from, to *roster.Agent, envelope *abi.Envelope, gate *record.Gate) *abi.Error {
	var needs []policy.Need
	switch rule, why := policy.Approval(t.agents.Config(), from.Name, to.Name, envelope, t.at); {
	case gate.Refusal != nil:
		return hostcall.NotApproved(refusalCodes[gate.Refusal.Status], gate.Refusal)
	case rule != nil && !rule.Wait:
		return abi.Errorf(abi.CodeApprovalRequired, "a move into %s needs a person's approval, and its rule does not let a delegation wait; transfer instead", to.Name)
	case rule != nil:
		needs = []policy.Need{{By: rule.By, Why: why, ExpiresIn: rule.ExpiresIn}}
	}
	return t.await(gate, needs, wait{from: from.Name, to: to, envelope: envelope})
}

// await returns nil once all who must have said yes to a call or a task. Until then it returns
// hostcall.ErrWait, or a refusal if it may not wait. Delegates call it side by side.
func (t *turn) await(gate *record.Gate, needs []policy.Need, w wait) *abi.Error {
	if len(needs) == 0 && gate.Subject == "" {
		return nil
	}
	shown := w.subject()
	subject := hostcall.Digest(shown)
	next := slices.IndexFunc(needs, func(need policy.Need) bool { return !slices.Contains(gate.Approved, need.By) })
	switch {
	case gate.Subject != "" && gate.Subject != subject:
		return abi.Errorf(abi.CodeDenied, "it is no longer what was shown for approval, and did not run")
	case next < 0:
		return nil
	case len(shown) > MaxHeld:
		return abi.Errorf(abi.CodeLimit, "it needs approval, and a person is shown %d KiB at most", MaxHeld>>10)
	case slices.Contains(t.Denied, subject):
		return abi.Errorf(abi.CodeDenied, "this has been refused already, and did not run")
	case t.Unattended:
		return abi.Errorf(abi.CodeDenied, "it needs approval, and nobody answered the last request; it did not run")
	case t.Waits >= t.Config.Turn.Waits:
		return abi.Errorf(abi.CodeLimit, "one message may ask for %d approvals (turn.waits)", t.Config.Turn.Waits)
	}
	w.need = needs[next]
	t.journal.Change(func() {
		if t.waits == nil {
			t.waits = map[*record.Gate]wait{}
		}
		gate.Subject, t.waits[gate] = subject, w
	})
	return hostcall.ErrWait
}
