package abi

import "encoding/json"

// Reply is the host's answer to a host call: either OK, or Error.
type Reply struct {
	OK    json.RawMessage `json:"ok,omitempty"`
	Error *Error          `json:"error,omitempty"`
}

// LogRequest writes to the agent's log. Level is "debug", "info", "warn" or "error".
type LogRequest struct {
	Level   string `json:"level"`
	Message string `json:"message"`
}

// EmitRequest streams text to the user.
type EmitRequest struct {
	Text string `json:"text"`
}

// MatchRequest asks the local classifier where a text falls in the agent's own declaration.
type MatchRequest struct {
	Text string `json:"text"`
}

// The values of [MatchReply.Verdict].
const (
	VerdictMine     = "mine"
	VerdictTransfer = "transfer"
	VerdictUnsure   = "unsure"
)

// MatchReply names the Topic for [VerdictMine], and the role To for [VerdictTransfer].
type MatchReply struct {
	Verdict    string  `json:"verdict"`
	Topic      string  `json:"topic,omitempty"`
	To         string  `json:"to,omitempty"`
	Confidence float64 `json:"confidence"`
}

// HTTPRequest is one request to a granted URL. A header's value may hold "{{secret:NAME}}".
type HTTPRequest struct {
	Method     string            `json:"method,omitempty"`
	URL        string            `json:"url"`
	Headers    map[string]string `json:"headers,omitempty"`
	Body       string            `json:"body,omitempty"`
	BodyBase64 []byte            `json:"body_base64,omitempty"`
}

// HTTPReply has its body in BodyBase64 when that is not UTF-8.
type HTTPReply struct {
	Status     int               `json:"status"`
	Headers    map[string]string `json:"headers"`
	Body       string            `json:"body,omitempty"`
	BodyBase64 []byte            `json:"body_base64,omitempty"`
}

// The values of [KVRequest.Op].
const (
	KVGet    = "get"
	KVSet    = "set"
	KVDelete = "delete"
	KVList   = "list"
)

// KVRequest reads or writes storage that is private to this agent and user.
type KVRequest struct {
	Op string `json:"op"`
	// Key is a prefix for [KVList].
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value,omitempty"`
	// Expect makes a set or delete fail with [CodeConflict] unless the key holds this value.
	Expect json.RawMessage `json:"expect,omitempty"`
	// ExpectAbsent makes a set fail with [CodeConflict] if the key exists.
	ExpectAbsent bool `json:"expect_absent,omitempty"`
}

// KVReply holds Keys for a list, and otherwise Found, with the Value for a get.
type KVReply struct {
	Found bool            `json:"found"`
	Value json.RawMessage `json:"value,omitempty"`
	Keys  []string        `json:"keys,omitzero"`
}

// ToolRequest calls a tool of one of the operator's MCP servers. Name is "server/tool".
type ToolRequest struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// ToolReply is what the tool answered: its text in Content, and any structured result.
type ToolReply struct {
	Content    string          `json:"content"`
	Structured json.RawMessage `json:"structured,omitempty"`
	// IsError is set when the tool ran and reported a failure of its own.
	IsError bool `json:"is_error,omitempty"`
	// Attached counts the files in the result, and Attachments lists those that the agent may read.
	Attached    int          `json:"attached,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
}

// DelegateRequest gives tasks to other agents, which run side by side.
type DelegateRequest struct {
	Tasks []Task `json:"tasks"`
}

// Task is one delegation: a role, and an [Envelope] with a return format.
type Task struct {
	To       string          `json:"to"`
	Envelope json.RawMessage `json:"envelope"`
}

// DelegateReply has one entry for each task, in order.
type DelegateReply struct {
	Results []TaskResult `json:"results"`
}

// TaskResult is either a checked Result, or the Error that took its place.
type TaskResult struct {
	*Result
	Error *TaskError `json:"error,omitempty"`
}

// TaskError says why a task has no result, with each field at fault where there are any.
type TaskError struct {
	Code     Code      `json:"code"`
	Message  string    `json:"message"`
	Problems []Problem `json:"problems,omitempty"`
}
