package record

import (
	"encoding/json"

	"github.com/baton/baton/abi"
)

// Route says how the event's agent came to be chosen. The agent is empty when nobody was.
type Route struct {
	Via string `json:"via"`
	// From is the agent that held the conversation, or gave the turn away.
	From string `json:"from,omitempty"`
	// Decision is set when the router chose, or the watch diverted.
	Decision *Decision `json:"decision,omitempty"`
	// Watch is set when the watch took the message for another agent's.
	Watch *Decision `json:"watch,omitempty"`
}

// Decision is the router's choice of who takes a message, and why. Agent is "" for nobody.
type Decision struct {
	Agent string `json:"agent"`
	Tier  string `json:"tier"`
	// Confidence estimates the chance that Agent is right.
	Confidence float64 `json:"confidence"`
	// Reason is one sentence. It never quotes the message or a model.
	Reason string `json:"reason"`
	// Candidates are the likeliest agents, best first, as the tiers below the model saw them.
	Candidates []Candidate `json:"candidates,omitempty"`
	// Notes name each tier that should have served and could not.
	Notes []string   `json:"notes,omitempty"`
	Usage ModelUsage `json:"usage,omitzero"`
}

// Candidate is an agent, its nearest topic, and the chance from 0 to 1 that the message is its own.
// A topic's name is a vendor's text.
type Candidate struct {
	Agent string  `json:"agent"`
	Topic string  `json:"topic,omitempty"`
	Score float64 `json:"score"`
}

// ModelUsage is the calls and tokens that a decision cost.
type ModelUsage struct {
	Calls int `json:"calls"`
	In    int `json:"in"`
	Out   int `json:"out"`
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
	// Link is the target of a link that was taken out of its text.
	Link string `json:"link,omitempty"`
}

// VerdictFailed is the verdict of a guard that gave none.
const VerdictFailed = "failed"

// Guard is a guard doing anything but allow what the event's agent got or wrote. Its call has the whole answer.
type Guard struct {
	Guard   string `json:"guard"`
	At      string `json:"at"`
	Verdict string `json:"verdict"`
	Reason  string `json:"reason,omitempty"`
	// Allowed is set if the guard failed, and the operator lets pass what it fails on.
	Allowed bool `json:"allowed,omitempty"`
}

// Approval is a move into the event's agent, or a call of its, being held or decided. Its statuses are the store's.
type Approval struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	From   string `json:"from,omitempty"`
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Call is set when a call is held.
	Call *HeldCall `json:"call,omitempty"`
}

// The values of Start.Why.
const (
	StartBackground = "background"
	StartTakenUp    = "taken_up"
)

// Start is a turn being accepted for the background, or taken up after it was cut short.
type Start struct {
	Why string `json:"why"`
}

// Escalation is a conversation being passed to a person by the event's agent, or by the host.
type Escalation struct {
	Reason   string `json:"reason"`
	Envelope string `json:"envelope,omitempty"`
}

// Attachment is a file entering the conversation. The event's agent created it or had it from a tool. It is
// empty for the user's, and "human" for the staff's.
type Attachment struct {
	abi.Attachment
	// Digest is the SHA-256 of its bytes, in hex, under which they are stored beside the trail.
	Digest string `json:"digest"`
	// Sources is what it carries to whoever reads it.
	Sources Sources `json:"sources,omitempty"`
}

// Sharing is the event's agent setting a fact, or withdrawing it if Value is empty.
type Sharing struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value,omitempty"`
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
