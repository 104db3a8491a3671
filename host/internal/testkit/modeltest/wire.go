package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/baton/baton/abi"
)

type object = map[string]any

// completion is a script's response, ready to write in either form.
type completion struct {
	message  abi.ChatMessage
	finish   string
	usage    object
	cutShort bool
}

func newCompletion(number int, request Request, response Response) completion {
	c := completion{message: abi.ChatMessage{Role: abi.RoleAssistant, Content: response.Text}, finish: "stop", cutShort: response.CutShort}
	out := tokens(response.Text)
	for i, call := range response.Calls {
		c.finish = "tool_calls"
		c.message.ToolCalls = append(c.message.ToolCalls, abi.ToolCall{ID: fmt.Sprintf("call_%d_%d", number, i), Type: "function", Function: call})
		out += tokens(call.Name + call.Arguments)
	}
	c.usage = object{"prompt_tokens": request.PromptTokens, "completion_tokens": out, "total_tokens": request.PromptTokens + out}
	return c
}

func encode(value object) []byte {
	data, _ := json.Marshal(value) // holds only strings, numbers and plain structs
	return data
}

func writeError(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encode(object{"error": object{"message": message}}))
}

func writeWhole(w http.ResponseWriter, c completion) {
	w.Header().Set("Content-Type", "application/json")
	data := encode(object{"object": "chat.completion", "usage": c.usage,
		"choices": []object{{"index": 0, "message": c.message, "finish_reason": c.finish}}})
	if c.cutShort {
		data = data[:len(data)/2]
	}
	_, _ = w.Write(data)
}

// writeStream follows OpenAI: the role, text word by word, calls in fragments, the finish reason,
// and usage in a chunk without choices.
func writeStream(w http.ResponseWriter, c completion) {
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(chunk object) {
		chunk["object"] = "chat.completion.chunk"
		fmt.Fprintf(w, "data: %s\n\n", encode(chunk))
		_ = http.NewResponseController(w).Flush()
	}
	delta := func(delta object, finish any) {
		event(object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})
	}
	delta(object{"role": abi.RoleAssistant}, nil)
	for word := range strings.SplitAfterSeq(c.message.Content, " ") {
		delta(object{"content": word}, nil)
	}
	for i, call := range c.message.ToolCalls {
		delta(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": call.Type, "function": object{"name": call.Function.Name}}}}, nil)
		for fragment := range strings.SplitAfterSeq(call.Function.Arguments, ":") {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": fragment}}}}, nil)
		}
	}
	if c.cutShort {
		return
	}
	delta(object{}, c.finish)
	event(object{"choices": []object{}, "usage": c.usage})
	fmt.Fprint(w, "data: [DONE]\n\n")
}
