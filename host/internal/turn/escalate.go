package turn

import (
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

// notice is the body of a call to the operator's webhook.
type notice struct {
	Type         string          `json:"type"`
	At           time.Time       `json:"timestamp"`
	Conversation string          `json:"conversation"`
	Turn         int             `json:"turn"`
	User         string          `json:"user"`
	Message      string          `json:"message"`
	From         string          `json:"from,omitempty"`
	To           string          `json:"to"`
	Reason       string          `json:"reason"`
	Envelope     *abi.Envelope   `json:"envelope,omitempty"`
	Approval     *record.Pending `json:"approval,omitempty"`
	Result       *record.Result  `json:"result,omitempty"`
	// Inherited lists the constraints in force, which bind a person as they do an agent.
	Inherited []abi.Constraint `json:"inherited,omitempty"`
}

// hasHuman reports whether anyone would hear of an escalation.
func (t *turn) hasHuman() bool { return t.Config.Webhook.URL != "" }

func (t *turn) fallsBackToHuman() bool { return t.Config.Fallback == abi.TargetHuman && t.hasHuman() }

// escalate passes the conversation to a person. No agent runs again until a reset.
func (t *turn) escalate(from, reason string, envelope *abi.Envelope) {
	escalation := record.Escalation{Reason: reason}
	if envelope != nil {
		escalation.Envelope = envelope.Provenance.ID
	}
	t.journal.Record(record.KindEscalation, from, escalation)
	t.journal.edge(from, abi.TargetHuman, record.ViaTransfer)
	t.notify(notice{Type: "escalation", From: from, To: abi.TargetHuman, Reason: reason, Envelope: envelope})
	t.clearPointer()
	t.session.Escalated = true
	t.end(record.StatusEscalated, t.Config.Replies.Escalated)
}

// notify leaves a notice for the webhook, to be stored with the turn.
func (t *turn) notify(n notice) {
	if !t.hasHuman() {
		return
	}
	n.At, n.Conversation, n.Turn, n.User, n.Message = t.at, t.conversation.ID, t.result.Turn, t.who.User, t.origin.Message
	n.Inherited = t.session.Inherited
	t.outbox = append(t.outbox, store.Notice{ID: newID("msg"), Conversation: n.Conversation, Kind: n.Type, Body: t.journal.encode(n)})
}
