package model

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	openai "github.com/sashabaranov/go-openai"

	"github.com/baton/baton/abi"
)

// chat makes one attempt through Chat Completions.
func (c *Client) chat(ctx context.Context, x *exchange, request Request, a *answer) error {
	streams := x.streams(a)
	if err := c.setBody(x, c.chatBody(x, request, streams)); err != nil {
		return err
	}
	route := openai.ChatCompletionRequest{Model: c.settings.Name}
	if !streams {
		if _, err := c.through(x).CreateChatCompletion(ctx, route); err != nil {
			return err
		}
		return readCompletion(x.whole, a)
	}
	stream, err := c.through(x).CreateChatCompletionStream(ctx, route)
	if err != nil {
		return err
	}
	if x.events == nil {
		return readCompletion(x.whole, a)
	}
	if err := x.receive(stream, func(event []byte) error { _, err := readChunk(event, a); return err }); err != nil {
		return err
	}
	if a.finish == unfinished {
		return &Error{Cause: ErrCutShort, Detail: "the stream ended without a finish reason"}
	}
	return nil
}

func (c *Client) chatBody(x *exchange, request Request, stream bool) object {
	var tools []any
	for _, tool := range request.Tools {
		tools = append(tools, openai.Tool{Type: openai.ToolTypeFunction, Function: definition(tool)})
	}
	body := c.common(x, request, tools, stream)
	body["messages"] = c.chatMessages(x, request)
	if c.maxTokens(request, false) > 0 && x.without(dropCap) {
		// The older name is the default, since Ollama ignores the newer.
		if reasons(c.settings.Name) == x.without(renameCap) {
			body["max_completion_tokens"] = c.maxTokens(request, true)
		} else {
			body["max_tokens"] = c.maxTokens(request, reasons(c.settings.Name))
		}
	}
	if !x.without(stopReasoning) {
		body["reasoning_effort"] = "none"
	}
	if stream && x.without(dropStreamOptions) {
		body["stream_options"] = object{"include_usage": true}
	}
	if present(request.ResponseSchema) && x.without(dropSchema) {
		body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "answer", "schema": request.ResponseSchema, "strict": false}}
	}
	return body
}

func definition(tool abi.Tool) *openai.FunctionDefinition {
	f := tool.Function
	return &openai.FunctionDefinition{Name: f.Name, Description: f.Description, Parameters: parameters(f.Parameters)}
}

type chatMessage struct {
	Role       string         `json:"role"`
	Content    any            `json:"content"`
	ToolCalls  []abi.ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string         `json:"tool_call_id,omitempty"`

	ReasoningContent json.RawMessage `json:"reasoning_content,omitempty"`
	Reasoning        json.RawMessage `json:"reasoning,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	ThinkingBlocks   json.RawMessage `json:"thinking_blocks,omitempty"`
}

func (c *Client) chatMessages(x *exchange, request Request) []chatMessage {
	sent := make([]chatMessage, len(request.Messages))
	for i, message := range request.Messages {
		var kept carried
		message.ToolCalls, kept = c.unpack(message.ToolCalls)
		if len(kept.Fields) == 0 || !x.without(dropReasoning) {
			kept.Fields = nil
		}
		f := kept.Fields
		sent[i] = chatMessage{
			message.Role, chatContent(message, request.Files), message.ToolCalls, message.ToolCallID,
			f["reasoning_content"], f["reasoning"], f["reasoning_details"], f["thinking_blocks"],
		}
		// Some models want the field even on a message that they did not write, and not empty.
		if message.Role == abi.RoleAssistant && sent[i].ReasoningContent == nil && !x.without(fillReasoning) {
			sent[i].ReasoningContent = json.RawMessage(`" "`)
		}
	}
	return sent
}

// chunk is a whole completion or one event of a stream, with room for each provider's variants.
type chunk struct {
	Choices []struct {
		Message      *delta `json:"message"`
		Delta        *delta `json:"delta"`
		FinishReason string `json:"finish_reason"`
		// NativeReason is the upstream's own, which OpenRouter may have reported as a plain stop.
		NativeReason string `json:"native_finish_reason"`
	} `json:"choices"`
	Usage *struct {
		In  int `json:"prompt_tokens"`
		Out int `json:"completion_tokens"`
	} `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type delta struct {
	Content content `json:"content"`
	Refusal string  `json:"refusal"`
	// These are of any type, so that an odd one does not spoil the answer.
	ReasoningContent any `json:"reasoning_content"`
	Reasoning        any `json:"reasoning"`
	ReasoningDetails any `json:"reasoning_details"`
	ThinkingBlocks   any `json:"thinking_blocks"`

	ToolCalls []struct {
		Index    *int   `json:"index"`
		ID       string `json:"id"`
		Function struct {
			Name      string   `json:"name"`
			Arguments jsonText `json:"arguments"`
		} `json:"function"`
		ExtraContent json.RawMessage `json:"extra_content"`
	} `json:"tool_calls"`
}

// content is a string, or the text in a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Type, Text string }
	err := json.Unmarshal(data, &parts)
	var text []byte
	for _, part := range parts {
		if part.Type == "text" {
			text = append(text, part.Text...)
		}
	}
	*c = content(text)
	return err
}

// jsonText is JSON inside a string, as it should be, or bare, as some servers send it.
type jsonText string

func (t *jsonText) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = jsonText(data)
	return nil
}

func readCompletion(data []byte, a *answer) error {
	answered, err := readChunk(data, a)
	if err == nil && !answered && a.finish <= finishStop {
		return malformed(errors.New("the answer holds no message"))
	}
	return err
}

// readChunk adds a chunk to the answer, and reports whether it held any part of a message.
func readChunk(data []byte, a *answer) (bool, error) {
	if bytes.HasPrefix(data, []byte("[")) {
		return false, providerError(0, data)
	}
	var c chunk
	err := json.Unmarshal(data, &c)
	if c.Usage != nil {
		a.count(c.Usage.In, c.Usage.Out)
	}
	if err != nil {
		return false, undecodable(data, err)
	}
	if present(c.Error) {
		return false, providerError(0, data)
	}
	if len(c.Choices) == 0 {
		return false, nil
	}
	choice := c.Choices[0]
	a.finish = max(a.finish, finishOf(choice.FinishReason), finishOf(choice.NativeReason))
	d, whole := choice.Delta, choice.Delta == nil
	if whole {
		if d = choice.Message; d == nil {
			return false, nil
		}
	}
	a.reasoning.addText("reasoning_content", d.ReasoningContent)
	a.reasoning.addText("reasoning", d.Reasoning)
	a.reasoning.addBlocks("reasoning_details", d.ReasoningDetails, whole)
	a.reasoning.addBlocks("thinking_blocks", d.ThinkingBlocks, whole)
	if err := a.addText(string(d.Content) + d.Refusal); err != nil {
		return true, err
	}
	for i, call := range d.ToolCalls {
		if whole {
			call.Index = &i
		}
		part := abi.ToolCall{ID: call.ID, ExtraContent: call.ExtraContent,
			Function: abi.FunctionCall{Name: call.Function.Name, Arguments: string(call.Function.Arguments)}}
		if err := a.addCall(call.Index, part); err != nil {
			return true, err
		}
	}
	return true, nil
}

// undecodable tells JSON that stops in the middle from other faults.
func undecodable(data []byte, err error) *Error {
	var syntax *json.SyntaxError
	if errors.As(err, &syntax) && syntax.Offset >= int64(len(data)) && bytes.HasPrefix(data, []byte("{")) {
		return &Error{Cause: ErrCutShort, Detail: "its JSON stops in the middle"}
	}
	return malformed(err)
}
