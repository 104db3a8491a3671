package abi

import "encoding/json"

// Turn is the input of baton_handle. Its three ids are opaque, and differ from agent to agent.
type Turn struct {
	// ID stays the same across repairs and retries, so it serves as an idempotency key.
	ID           string `json:"id"`
	Conversation string `json:"conversation"`
	User         string `json:"user"`
	Message      string `json:"message"`
	// Data came with the message from the calling application, such as a click on a widget.
	Data json.RawMessage `json:"data,omitempty"`
	// Attached counts the files that came with the message. Attachments lists those of them that the agent
	// may read, and then any that a newly arrived envelope names.
	Attached    int          `json:"attached,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`

	History        []Message `json:"history,omitempty"`
	HistoryOmitted int       `json:"history_omitted,omitempty"`
	// HistoryAttachments are the files of the user's earlier messages that the agent may read.
	HistoryAttachments []HistoryAttachment `json:"history_attachments,omitempty"`

	// Envelope is there from a handoff until the pointer moves on.
	Envelope  *Envelope `json:"envelope,omitempty"`
	Delegated bool      `json:"delegated,omitempty"`
	// Inherited holds the constraints of every envelope acknowledged since the pointer was clear.
	Inherited []Constraint `json:"inherited,omitempty"`
	// Rejection is there only when the agent is asked to repair a refused transfer.
	Rejection *Rejection        `json:"rejection,omitempty"`
	Targets   map[string]Target `json:"targets,omitempty"`

	Context map[string]json.RawMessage `json:"context,omitempty"`
	// SharedBy names the author of each key of Context that an agent shared. The others are the application's.
	SharedBy     map[string]string `json:"shared_by,omitempty"`
	State        json.RawMessage   `json:"state,omitempty"`
	StateVersion string            `json:"state_version,omitempty"`
	Config       json.RawMessage   `json:"config,omitempty"`
	// Can lists the imports that need a grant, have one, and are available now.
	Can []string `json:"can,omitempty"`
}

// Roles in a history, and in the messages of a model request.
const (
	RoleSystem    = "system"
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleTool      = "tool"
)

// Message is one entry of a turn's history.
type Message struct {
	Role string `json:"role"`
	Text string `json:"text"`
	// Agent names the author when it is another agent, which the operator must allow.
	Agent string `json:"agent,omitempty"`
	// TransferredTo is the target to which this agent handed that turn.
	TransferredTo string `json:"transferred_to,omitempty"`
	// Attached counts the files that came with a user's message.
	Attached int `json:"attached,omitempty"`
}

// Constraint is a constraint that stays in force, with the agent that set it.
type Constraint struct {
	From       string `json:"from"`
	Constraint string `json:"constraint"`
}

// Rejection tells a sender why its transfer was refused.
type Rejection struct {
	To       string          `json:"to"`
	Attempt  int             `json:"attempt"`
	Envelope json.RawMessage `json:"envelope,omitempty"`
	Problems []Problem       `json:"problems"`
}

// Target describes the agent behind one of the sender's roles.
type Target struct {
	Accepts json.RawMessage `json:"accepts,omitempty"`
	// Require lists the optional envelope fields that the operator requires for this receiver.
	Require []string `json:"require,omitempty"`
}

// Kind says how an agent ends its part of a turn.
type Kind string

// The kinds of [Outcome].
const (
	KindReply    Kind = "reply"
	KindDone     Kind = "done"
	KindTransfer Kind = "transfer"
	KindResult   Kind = "result"
	KindError    Kind = "error"
)

// Outcome is the answer of baton_handle. Envelope and Result stay raw because a model may have
// written them, and the host must see their faults as they are.
type Outcome struct {
	Kind Kind `json:"kind"`
	// Text follows whatever was streamed.
	Text string `json:"text,omitempty"`
	// Data is for the calling application.
	Data     json.RawMessage `json:"data,omitempty"`
	To       string          `json:"to,omitempty"`
	Envelope json.RawMessage `json:"envelope,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	// Message explains a [KindError] to the operator.
	Message string `json:"message,omitempty"`
	// State is kept for the agent's next turn: nil leaves it as it was, and "null" clears it.
	State json.RawMessage `json:"state,omitempty"`
	// Share gives facts to the agents that are granted their keys as context. A null withdraws one.
	Share map[string]json.RawMessage `json:"share,omitempty"`
	// Attachments has the ids of files for the user.
	Attachments []string `json:"attachments,omitempty"`
}
