package baton

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/baton/baton/abi"
)

// Tool is a function of the agent's own that the model may call. [NewTool] and [Turn.MCPTool] make one.
type Tool struct {
	spec      abi.Function
	describes string
	run       func(arguments string) (any, error)
}

// NewTool makes a tool whose arguments, described by the JSON Schema parameters, are decoded into
// an A. An empty schema means no arguments. The schema guides the model but does not bind it, so
// run must check what it gets.
//
// The model reads what run returns: a string as it is, another value as JSON, and an error as
// text, so that it can try again. If run returns an [Outcome], the turn ends with that instead.
// The model is shown the files of [WithFiles], and of an [abi.ToolReply].
func NewTool[A any](name, description, parameters string, run func(A) (any, error)) Tool {
	schema := json.RawMessage(cmp.Or(parameters, `{"type":"object","properties":{}}`))
	return Tool{
		spec: abi.Function{Name: name, Description: description, Parameters: schema},
		run: func(text string) (any, error) {
			var arguments A
			if text = strings.TrimSpace(text); text != "" {
				if err := json.Unmarshal([]byte(text), &arguments); err != nil {
					return nil, fmt.Errorf("read the arguments: %w", err)
				}
			}
			return run(arguments)
		},
	}
}

// MCPTool offers the operator's tool "server/tool" to the model under a name, with the description and the
// schema of its server. The model gets its files too. Unless it is nil, onReply runs after each call that
// succeeds, for example to [Turn.Share] a fact.
func (t *Turn) MCPTool(name, serverTool string, onReply func(abi.ToolReply)) Tool {
	tool := NewTool(name, "", "", func(arguments map[string]json.RawMessage) (any, error) {
		if arguments == nil {
			arguments = map[string]json.RawMessage{}
		}
		reply, err := t.CallTool(serverTool, arguments)
		if reply.IsError {
			reply.Content = "error: " + reply.Content
		} else if err == nil && onReply != nil {
			onReply(reply)
		}
		return withFiles{reply.Content, reply.Attachments, reply.Attached}, err
	})
	tool.spec.Parameters, tool.describes = nil, serverTool
	return tool
}

// WithFiles makes a tool's result with which the model is shown files.
func WithFiles(result any, files ...abi.Attachment) any {
	return withFiles{result: result, files: files}
}

type withFiles struct {
	result   any
	files    []abi.Attachment
	attached int
}

func toolMessage(callID string, result any, err error) abi.ChatMessage {
	shown := withFiles{result: result}
	switch result := result.(type) {
	case withFiles:
		shown = result
	case abi.ToolReply:
		shown.files, shown.attached = result.Attachments, result.Attached
	}
	message := abi.ChatMessage{Role: abi.RoleTool, ToolCallID: callID, Content: toolText(shown.result, err)}
	if err != nil {
		return message
	}
	for _, file := range shown.files {
		message.Attachments = append(message.Attachments, file.ID)
	}
	if unread := shown.attached - len(shown.files); unread > 0 {
		message.Content += fmt.Sprintf("\n[Attached files that you may not read: %d]", unread)
	}
	return message
}

func toolText(result any, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	if text, ok := result.(string); ok {
		return text
	}
	data, err := json.Marshal(result)
	if err != nil {
		return "error: " + err.Error()
	}
	return string(data)
}
