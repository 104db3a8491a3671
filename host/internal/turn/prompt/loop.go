package prompt

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/turn/prompt/toolschema"
)

// loop returns the tool loop so far: what the guest wrote after the user last spoke, if that calls a tool.
func (q *question) loop() []abi.ChatMessage {
	start := len(q.written)
	for start > 0 && q.written[start-1].Role != abi.RoleUser {
		start--
	}
	if loop := q.written[start:]; slices.ContainsFunc(loop, func(m abi.ChatMessage) bool { return len(m.ToolCalls) > 0 }) {
		return loop
	}
	return nil
}

// spokeIn reports whether the model wrote text beside its calls.
func spokeIn(loop []abi.ChatMessage) bool {
	return slices.ContainsFunc(loop, func(m abi.ChatMessage) bool { return len(m.ToolCalls) > 0 && !blank(m.Content) })
}

func isGuests(call abi.ToolCall) bool { return !isHostTool(call.Function.Name) }

// worthRunning leaves out the calls that nobody can answer, and those that would only get the same
// answer again. A call may be repeated once a new one has been made since, which may have changed
// its answer. A guest that has tools also has a loop, in which it can tell the model of a mistaken name.
func (q *question) worthRunning(calls []abi.ToolCall) []abi.ToolCall {
	if !slices.ContainsFunc(calls, isGuests) {
		return calls
	}
	made, current := map[string]bool{}, map[string]bool{}
	for _, message := range q.loop() {
		var round []string
		for _, call := range message.ToolCalls {
			if isGuests(call) {
				round = append(round, identity(call.Function))
			}
		}
		if slices.ContainsFunc(round, func(call string) bool { return !made[call] }) {
			clear(current)
		}
		for _, call := range round {
			made[call], current[call] = true, true
		}
	}
	left := slices.DeleteFunc(slices.Clone(calls), func(call abi.ToolCall) bool {
		return isGuests(call) && (len(q.request.Tools) == 0 || current[identity(call.Function)])
	})
	// The model's reasoning travels on a message's first call.
	if len(left) > 0 && present(calls[0].ExtraContent) {
		left[0].ExtraContent = calls[0].ExtraContent
	}
	return left
}

// identity is the same for two calls that differ only in spacing, or in the order of their keys.
func identity(call abi.FunctionCall) string {
	var arguments any = map[string]any{}
	decoder := json.NewDecoder(strings.NewReader(call.Arguments))
	decoder.UseNumber()
	if !blank(call.Arguments) && decoder.Decode(&arguments) != nil {
		arguments = call.Arguments
	}
	return call.Name + " " + encode(arguments)
}

// decodeArguments undoes JSON inside a string in the calls of the guest's tools.
func (q *question) decodeArguments(calls []abi.ToolCall) {
	for i, call := range calls {
		at := slices.IndexFunc(q.request.Tools, func(tool abi.Tool) bool { return tool.Function.Name == call.Function.Name })
		if at >= 0 {
			calls[i].Function.Arguments = string(toolschema.DecodeNested(json.RawMessage(call.Function.Arguments), q.request.Tools[at].Function.Parameters))
		}
	}
}

// recounted writes tool calls and their answers as quoted text. Asked for words, a weak model copies
// any call that it sees in its own messages, and some providers refuse calls of tools that are not on offer.
func recounted(messages []abi.ChatMessage) (plain []abi.ChatMessage) {
	for i, message := range messages {
		if message.Role == abi.RoleTool {
			continue
		}
		plain = append(plain, abi.ChatMessage{Role: message.Role, Content: message.Content, Attachments: message.Attachments})
		for _, call := range message.ToolCalls {
			result := struct {
				Arguments string `json:"arguments"`
				Answer    string `json:"answer"`
			}{call.Function.Arguments, "not known"}
			var files []string
			for _, later := range messages[i+1:] {
				if later.Role != abi.RoleTool {
					break
				} else if later.ToolCallID == call.ID {
					result.Answer, files = later.Content, later.Attachments
				}
			}
			if isGuests(call) {
				plain = append(plain, abi.ChatMessage{Role: abi.RoleUser, Content: quote("tool result", call.Function.Name, result), Attachments: files})
			}
		}
	}
	return plain
}
