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
	Org          string          `json:"org,omitempty"`
	Message      string          `json:"message"`
	From         string          `json:"from,omitempty"`
	To           string          `json:"to"`
	Reason       string          `json:"reason"`
	Envelope     *abi.Envelope   `json:"envelope,omitempty"`
	Approval     *record.Pending `json:"approval,omitempty"`
	Result       *record.Result  `json:"result,omitempty"`
	// Inherited lists the constraints in force, which bind a person as they do an agent.
	Inherited []abi.Constraint `json:"inherited,omitempty"`
	record.Enclosed
}

func (t *turn) fallsBackToHuman() bool {
	return t.agents.Config().Fallback == abi.TargetHuman && t.Config.HasPeople()
}

// escalate passes the conversation to a person. No agent runs again until a hand-back or a reset.
func (t *turn) escalate(from, reason string, envelope *abi.Envelope) {
	escalation := record.Escalation{Reason: reason}
	if envelope != nil {
		escalation.Envelope = envelope.Provenance.ID
	}
	t.journal.Record(record.KindEscalation, from, escalation)
	t.journal.edge(from, abi.TargetHuman, record.ViaTransfer)
	t.notify(notice{Type: "escalation", From: from, To: abi.TargetHuman, Reason: reason, Envelope: envelope})
	t.session.Escalated = true
	t.session.Ticket = &record.Ticket{Turn: t.result.Turn, At: t.at, From: from, Reason: reason, Envelope: envelope, Inherited: t.session.Inherited}
	t.clearPointer()
	t.end(record.StatusEscalated, t.Config.Replies.Escalated)
}

// passToStaff is the turn of a message that is sent while a person has the conversation.
func (t *turn) passToStaff() {
	t.notify(notice{Type: "escalation.message", To: abi.TargetHuman, Reason: "the user wrote again"})
	if ticket := t.session.Ticket; ticket != nil && ticket.Staff != "" {
		t.end(record.StatusEscalated, t.Config.Replies.WithStaff)
	} else {
		t.end(record.StatusEscalated, t.Config.Replies.Escalated)
	}
}

func (t *turn) endEscalation(reason string) {
	if t.session.Escalated {
		t.notify(notice{Type: "escalation.ended", From: abi.TargetHuman, To: t.session.Active, Reason: reason})
	}
	t.session.Escalated, t.session.Ticket = false, nil
}

// notify leaves a notice for the webhook, to be stored with the turn.
func (t *turn) notify(n notice) {
	if t.Config.Webhook.URL == "" {
		return
	}
	n.At, n.Conversation, n.Turn, n.User, n.Message = t.at, t.conversation.ID, t.result.Turn, t.who.User, t.origin.Message
	n.Inherited, n.Enclosed, n.Org = t.session.Inherited, t.origin.Enclosed, t.agents.Org
	t.outbox = append(t.outbox, store.Notice{ID: newID("msg"), Conversation: n.Conversation, Kind: n.Type, Body: t.journal.encode(n)})
}
