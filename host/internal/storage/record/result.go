package record

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/baton/baton/abi"
)

// The values of Result.Status.
const (
	StatusOK              = "ok"
	StatusUnrouted        = "unrouted"
	StatusPendingApproval = "pending_approval"
	StatusEscalated       = "escalated"
	StatusBlocked         = "blocked"
	StatusFailed          = "failed"

	// These two are of no stored turn. The first is one that has begun in the background, and the second a
	// message that was not taken, since such a turn is running.
	StatusAccepted = "accepted"
	StatusWorking  = "working"
)

// The values of Step.Via.
const (
	ViaDirect   = "direct"
	ViaEntry    = "entry"
	ViaRouter   = "router"
	ViaPointer  = "pointer"
	ViaTransfer = "transfer"
	ViaDivert   = "divert"
	ViaFallback = "fallback"
	ViaApproval = "approval"
	// ViaReturn gives the turn back to an agent that gave it away, since it has nowhere else to go.
	ViaReturn = "return"
	// ViaDelegate marks an edge in the usage figures; a delegate is never on a turn's path.
	ViaDelegate = "delegate"
)

// Result is what the caller of a turn gets.
type Result struct {
	Conversation string `json:"conversation"`
	Turn         int    `json:"turn"`
	Status       string `json:"status"`
	// Agent is the agent whose answer, or failure, ended the turn.
	Agent string `json:"agent"`
	// Active is the pointer after the turn, or empty.
	Active string          `json:"active"`
	Text   string          `json:"text"`
	Data   json.RawMessage `json:"data,omitempty"`
	// TransferData has, by agent, the data that came with its transfer. Data repeats the last, if the answer had none.
	TransferData map[string]json.RawMessage `json:"transfer_data,omitempty"`
	// Attachments are the files for the user.
	Attachments []abi.Attachment `json:"attachments,omitempty"`
	// Path lists the agents whose handler ran, delegates aside.
	Path        []Step       `json:"path"`
	Delegations []Delegation `json:"delegations,omitempty"`
	Defects     []Fault      `json:"defects"`
	Approval    *Pending     `json:"approval,omitempty"`
	Usage       Usage        `json:"usage"`
}

// CutOff reports whether the text ends where a model ran out of tokens.
func (r *Result) CutOff() bool {
	return slices.ContainsFunc(r.Defects, func(f Fault) bool { return f.Code == abi.CodeAnswerCutOff })
}

// Step is one agent on a turn's path, and how the turn reached it.
type Step struct {
	Agent string `json:"agent"`
	Via   string `json:"via"`
}

// Delegation is one task given to another agent. Status is its result's, or the error's code.
type Delegation struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Status string `json:"status"`
}

// Fault is one defect of a turn, and the agent at fault.
type Fault struct {
	Agent   string   `json:"agent"`
	Code    abi.Code `json:"code"`
	Field   string   `json:"field"`
	Message string   `json:"message"`
}

// Pending names the approval that a turn waits for.
type Pending struct {
	ID        string    `json:"id"`
	ExpiresAt time.Time `json:"expires_at"`
	// By is "approver" or "user".
	By string `json:"by,omitempty"`
	// Call is nil when a move is held.
	Call *HeldCall `json:"call,omitempty"`
}

// HeldCall is a call of a tool, or else an HTTP request, as it will be made if it is approved.
type HeldCall struct {
	Tool      string          `json:"tool,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`

	Method string `json:"method,omitempty"`
	URL    string `json:"url,omitempty"`
	// Headers still have their secrets' placeholders.
	Headers    map[string]string `json:"headers,omitempty"`
	Body       string            `json:"body,omitempty"`
	BodyBase64 []byte            `json:"body_base64,omitempty"`
}

// Usage is what a turn spent. ModelCalls includes RouterModelCalls.
type Usage struct {
	ModelCalls       int `json:"model_calls"`
	RouterCalls      int `json:"router_calls"`
	RouterModelCalls int `json:"router_model_calls"`
	TokensIn         int `json:"tokens_in"`
	TokensOut        int `json:"tokens_out"`
}
