package prompt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
)

const (
	maxMessages     = 256
	maxGuestTools   = 64
	maxCallsAtOnce  = 64
	maxTools        = 128 // with the host's own; providers take no more
	roleDeveloper   = "developer"
	toolTypeDefault = "function"
)

var toolNamePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// question is a guest's request that has passed the checks.
type question struct {
	Briefing
	request abi.ModelRequest
	// written is the request's messages followed by its append.
	written  []abi.ChatMessage
	format   *validate.Schema
	streamed bool
	offer    offer
	// spoke is set once the user has been streamed text, in this call or earlier in its tool loop.
	spoke bool
}

func newQuestion(briefing Briefing, request abi.ModelRequest) (*question, *abi.Error) {
	if briefing.Turn == nil {
		briefing.Turn = &abi.Turn{}
	}
	if n := len(request.Messages) + len(request.Append); n > maxMessages {
		return nil, abi.Errorf(abi.CodeLimit, "the request has %d messages, and the limit is %d: leave out the oldest, each tool call with its answer", n, maxMessages)
	}
	q := &question{Briefing: briefing, request: request, written: slices.Concat(request.Messages, request.Append)}
	if refusal := q.checkMessages(); refusal != nil {
		return nil, refusal
	}
	if refusal := q.checkFiles(); refusal != nil {
		return nil, refusal
	}
	if refusal := checkTools(request.Tools); refusal != nil {
		return nil, refusal
	}
	if len(request.Tools) > 0 {
		q.written = append(q.written, q.Unfinished...)
	}
	if present(request.ResponseSchema) {
		format, err := validate.CompileSchema(request.ResponseSchema)
		if err != nil {
			return nil, abi.Errorf(abi.CodeInvalid, "response_schema: %v", err)
		}
		q.format = format.Excusing(q.Holds)
	}
	return q, nil
}

// path names one of the written messages as the guest knows it.
func (q *question) path(i int) string {
	if i < len(q.request.Messages) {
		return fmt.Sprintf("messages[%d]", i)
	}
	return fmt.Sprintf("append[%d]", i-len(q.request.Messages))
}

// checkMessages checks the roles, and that each call of a guest's tool is answered straight away.
// Calls of the host's tools may be left open.
func (q *question) checkMessages() *abi.Error {
	var open []abi.ToolCall
	caller := 0
	unanswered := func() *abi.Error {
		for _, call := range open {
			if !isHostTool(call.Function.Name) {
				return abi.Errorf(abi.CodeInvalid, "%s: the tool call %.64q has no answer: follow it with a message of role tool with that tool_call_id, or leave both out", q.path(caller), call.ID)
			}
		}
		return nil
	}
	for i, message := range q.written {
		switch message.Role {
		case abi.RoleSystem, roleDeveloper, abi.RoleUser, abi.RoleAssistant, abi.RoleTool:
		default:
			return abi.Errorf(abi.CodeInvalid, "%s.role is %.64q: use system, user, assistant or tool", q.path(i), message.Role)
		}
		if message.Role != abi.RoleAssistant && len(message.ToolCalls) > 0 {
			return abi.Errorf(abi.CodeInvalid, "%s.tool_calls: only a message of role assistant may call tools", q.path(i))
		}
		if message.Role == abi.RoleTool {
			at := slices.IndexFunc(open, func(call abi.ToolCall) bool { return call.ID == message.ToolCallID })
			if at < 0 {
				return abi.Errorf(abi.CodeInvalid, "%s.tool_call_id %.64q answers no open tool call: put it after the message that made the call, once", q.path(i), message.ToolCallID)
			}
			open = slices.Delete(open, at, at+1)
			continue
		}
		if refusal := unanswered(); refusal != nil {
			return refusal
		}
		if refusal := q.checkCalls(i); refusal != nil {
			return refusal
		}
		open, caller = slices.Clone(message.ToolCalls), i
	}
	return unanswered()
}

func (q *question) checkCalls(i int) *abi.Error {
	calls := q.written[i].ToolCalls
	if len(calls) > maxCallsAtOnce {
		return abi.Errorf(abi.CodeLimit, "%s has %d tool calls, and the limit is %d", q.path(i), len(calls), maxCallsAtOnce)
	}
	for j, call := range calls {
		if call.ID == "" || slices.ContainsFunc(calls[:j], func(other abi.ToolCall) bool { return other.ID == call.ID }) {
			return abi.Errorf(abi.CodeInvalid, "%s.tool_calls[%d].id is empty or repeated: send the model's message back unchanged", q.path(i), j)
		}
	}
	return nil
}

func checkTools(tools []abi.Tool) *abi.Error {
	if len(tools) > maxGuestTools {
		return abi.Errorf(abi.CodeLimit, "the request has %d tools, and the limit is %d: offer only those that this step needs", len(tools), maxGuestTools)
	}
	for i, tool := range tools {
		name, schema := tool.Function.Name, tool.Function.Parameters
		switch {
		case tool.Type != "" && tool.Type != toolTypeDefault:
			return abi.Errorf(abi.CodeInvalid, `tools[%d].type is %.64q: only "function" is supported`, i, tool.Type)
		case !toolNamePattern.MatchString(name):
			return abi.Errorf(abi.CodeInvalid, "tools[%d].function.name is %.80q: use 1 to 64 letters, digits, _ and -", i, name)
		case isHostTool(name):
			return abi.Errorf(abi.CodeInvalid, "tools[%d].function.name is %q: %s*, %s and %s are the host's, so rename the tool", i, name, transferPrefix, finishTool, resultTool)
		case offers(tools[:i], name):
			return abi.Errorf(abi.CodeInvalid, "tools[%d].function.name repeats %q: give each tool its own name", i, name)
		case present(schema) && (!bytes.HasPrefix(bytes.TrimSpace(schema), []byte("{")) || !json.Valid(schema)):
			return abi.Errorf(abi.CodeInvalid, `tools[%d].function.parameters must be a JSON Schema, such as {"type":"object"}`, i)
		}
	}
	return nil
}

func offers(tools []abi.Tool, name string) bool {
	return slices.ContainsFunc(tools, func(tool abi.Tool) bool { return tool.Function.Name == name })
}

func present(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }
