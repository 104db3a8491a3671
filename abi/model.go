package abi

import "encoding/json"

// ModelRequest is one call to the operator's model. Every field is optional.
type ModelRequest struct {
	System string `json:"system,omitempty"`
	// Messages replaces the turn's history and message.
	Messages []ChatMessage `json:"messages,omitempty"`
	// Append follows them, so that a tool loop need not send the history back.
	Append         []ChatMessage   `json:"append,omitempty"`
	Tools          []Tool          `json:"tools,omitempty"`
	ResponseSchema json.RawMessage `json:"response_schema,omitempty"`
	// Stream sends the model's text to the user as it comes.
	Stream bool `json:"stream,omitempty"`
	// Transfers adds the agent's declaration and envelope to the prompt, and offers the tools
	// that transfer and finish.
	Transfers bool `json:"transfers,omitempty"`
	// LastRound says that a tool loop ends with this call, so that the model is asked for words.
	LastRound bool `json:"last_round,omitempty"`
}

// ModelReply is the model's message. Outcome is ready to return, and is nil when the model called
// one of the guest's own tools.
type ModelReply struct {
	Message ChatMessage `json:"message"`
	Outcome *Outcome    `json:"outcome,omitempty"`
}

// ChatMessage is a message in the shape of Chat Completions.
type ChatMessage struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	// Attachments has the ids of files that the model is shown with a user's or a tool's message.
	Attachments []string `json:"attachments,omitempty"`
}

// ToolCall is a model's call of a tool.
type ToolCall struct {
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function FunctionCall `json:"function"`
	// ExtraContent is a provider's own data, which it needs back unchanged.
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

// FunctionCall has its Arguments as JSON text, which a model may have malformed.
type FunctionCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Tool offers a function to the model. Type is "function".
type Tool struct {
	Type     string   `json:"type"`
	Function Function `json:"function"`
	// Describes names a granted tool, as "server/tool". The host then takes from its server whichever of the
	// function's description and parameters is missing.
	Describes string `json:"describes,omitempty"`
}

// Function describes a [Tool]. Parameters is a JSON Schema.
type Function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}
