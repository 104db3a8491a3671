package abi

import "encoding/json"

// The places at which an operator can put a guard.
const (
	AtMessage  = "message"
	AtReply    = "reply"
	AtEnvelope = "envelope"
	AtTool     = "tool"
	AtHTTP     = "http"
)

// GuardInput is the input of baton_guard: one thing that is about to pass.
type GuardInput struct {
	At string `json:"at"`
	// Agent wrote it. For a message it is the agent that would get it, or empty while the router has yet to choose.
	Agent string `json:"agent"`
	// Text is set at a message and at a reply.
	Text string `json:"text,omitempty"`
	// Data, Attached and Attachments go with that text, as in a [Turn].
	Data        json.RawMessage `json:"data,omitempty"`
	Attached    int             `json:"attached,omitempty"`
	Attachments []Attachment    `json:"attachments,omitempty"`
	// Envelope is on its way to the agent To, or to "human".
	Envelope *Envelope `json:"envelope,omitempty"`
	To       string    `json:"to,omitempty"`
	// Request is a [ToolRequest] or an [HTTPRequest].
	Request json.RawMessage `json:"request,omitempty"`

	// Config and Can are as in a [Turn].
	Config json.RawMessage `json:"config,omitempty"`
	Can    []string        `json:"can,omitempty"`
}

// The values of [GuardAnswer.Verdict].
const (
	VerdictAllow   = "allow"
	VerdictBlock   = "block"
	VerdictRewrite = "rewrite"
	// VerdictError is from a guard that could not judge, and counts as its failure.
	VerdictError = "error"
)

// GuardAnswer is the answer of baton_guard.
type GuardAnswer struct {
	Verdict string `json:"verdict"`
	// Reason says why it was blocked, to the operator, and to the agent whose envelope or call that was.
	// With [VerdictError] it gives the cause.
	Reason string `json:"reason,omitempty"`
	// Text takes the place of a message or a reply that is rewritten. For one that is blocked, it is what the user is told.
	Text string `json:"text,omitempty"`
}
