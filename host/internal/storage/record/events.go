// Package record defines what the trail holds: the kinds of event, and the payload of each.
//
// These shapes are a storage format. Fields may be added, but none renamed or given a new meaning.
package record

import (
	"encoding/json"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/storage/trail"
)

// The kinds of event. Each has the payload type of the same name.
const (
	KindRoute      = "route"
	KindCall       = "call"
	KindIntent     = "intent"
	KindHostCall   = "host_call"
	KindEnvelope   = "envelope"
	KindAck        = "ack"
	KindDefect     = "defect"
	KindApproval   = "approval"
	KindEscalation = "escalation"
	KindTurn       = trail.KindTurn
	KindChange     = "change"
)

// Route says how the event's agent came to be chosen. The agent is empty when nobody was.
type Route struct {
	Via string `json:"via"`
	// From is the agent that held the conversation, or gave the turn away.
	From string `json:"from,omitempty"`
	// Decision is set when the router chose, or the watch diverted.
	Decision *router.Decision `json:"decision,omitempty"`
	// Watch is set when the watch took the message for another agent's.
	Watch *router.Decision `json:"watch,omitempty"`
}

// Envelope is an envelope that passed the host's checks and was stamped. The event's agent sent it.
type Envelope struct {
	Role       string       `json:"role"`
	To         string       `json:"to"`
	Delegation bool         `json:"delegation,omitempty"`
	Tokens     int          `json:"tokens"`
	Envelope   abi.Envelope `json:"envelope"`
}

// The values of Ack.By.
const (
	AckByReceiver = "receiver"
	AckByHost     = "host"
)

// Ack is an acknowledged crossing into the event's agent.
type Ack struct {
	From string `json:"from"`
	// Envelope is the id of the envelope, or empty when the crossing had none.
	Envelope   string `json:"envelope,omitempty"`
	By         string `json:"ack_by"`
	Delegation bool   `json:"delegation,omitempty"`
}

// Defect is a refused crossing, a failure or a breach by the event's agent.
type Defect struct {
	Problems []abi.Problem `json:"problems"`
	// To, Attempt and Refused, the envelope as it was written, describe a refused crossing.
	To      string `json:"to,omitempty"`
	Attempt int    `json:"attempt,omitempty"`
	Refused Bytes  `json:"refused,omitempty"`
}

// Approval is a move into the event's agent being held, or decided. Its statuses are the store's.
type Approval struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	From   string `json:"from,omitempty"`
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Escalation is a conversation being passed to a person by the event's agent, or by the host.
type Escalation struct {
	Reason   string `json:"reason"`
	Envelope string `json:"envelope,omitempty"`
}

// Change is a change to the event's agent or its grants, kept on the system chain.
type Change struct {
	Action  string          `json:"action"`
	Digest  string          `json:"digest,omitempty"`
	Version string          `json:"version,omitempty"`
	By      string          `json:"by,omitempty"`
	Reason  string          `json:"reason,omitempty"`
	Detail  json.RawMessage `json:"detail,omitempty"`
}
