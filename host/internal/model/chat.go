package model

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

	openai "github.com/sashabaranov/go-openai"

	"github.com/baton/baton/abi"
)

// chat makes one attempt through Chat Completions.
func (c *Client) chat(ctx context.Context, x *exchange, request Request, a *answer) error {
	body, err := c.chatRequest(x, request, a.onText != nil)
	if err != nil {
		return err
	}
	if a.onText == nil {
		if _, err := c.through(x).CreateChatCompletion(ctx, *body); err != nil {
			return err
		}
		return readCompletion(x.whole, a)
	}
	stream, err := c.through(x).CreateChatCompletionStream(ctx, *body)
	if err != nil {
		return err
	}
	if x.events == nil {
		return readCompletion(x.whole, a)
	}
	if err := x.receive(stream, func(event []byte) error { _, err := readChunk(event, a); return err }); err != nil {
		return err
	}
	if a.finish == "" {
		return &Error{Cause: ErrCutShort, Detail: "the stream ended without a finish reason"}
	}
	return nil
}

func (c *Client) chatRequest(x *exchange, request Request, stream bool) (*openai.ChatCompletionRequest, error) {
	body := &openai.ChatCompletionRequest{Model: c.settings.Name}
	reasoning := reasons(body.Model) || x.refused&paramMaxTokens != 0
	if limit := c.maxTokens(request, reasoning); limit > 0 && !reasoning && x.use(paramMaxTokens) {
		body.MaxTokens = limit //nolint:staticcheck // Ollama ignores the newer name
	} else {
		body.MaxCompletionTokens = limit
	}
	if stream && x.use(paramStreamOptions) {
		body.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	}
	for _, tool := range request.Tools {
		body.Tools = append(body.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: definition(tool)})
	}
	if request.RequireTool && len(request.Tools) > 0 && x.use(paramToolChoice) {
		body.ToolChoice = "required"
	}
	if present(request.ResponseSchema) && x.use(paramResponseFormat) {
		body.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "answer", Schema: request.ResponseSchema},
		}
	}

	// go-openai leaves out empty content, extra_content and a temperature of zero, so these two
	// fields are written here and put in the place of its empty list of messages.
	own := struct {
		Messages    []abi.ChatMessage `json:"messages"`
		Temperature *float64          `json:"temperature,omitempty"`
	}{Messages: sendable(request.Messages)}
	if c.settings.Temperature != nil && !reasoning && x.use(paramTemperature) {
		own.Temperature = c.settings.Temperature
	}
	fields, err := json.Marshal(own)
	x.mend = func(body []byte) []byte {
		return bytes.Replace(body, []byte(`"messages":null`), fields[1:len(fields)-1], 1)
	}
	return body, err
}

func definition(tool abi.Tool) *openai.FunctionDefinition {
	f := tool.Function
	return &openai.FunctionDefinition{Name: f.Name, Description: f.Description, Parameters: parameters(f.Parameters)}
}

// sendable returns the messages with their tool calls as providers want them back.
func sendable(messages []abi.ChatMessage) []abi.ChatMessage {
	messages = slices.Clone(messages)
	for i := range messages {
		calls := slices.Clone(messages[i].ToolCalls)
		for j := range calls {
			calls[j].Type = "function"
			calls[j].Function.Arguments = arguments(calls[j].Function.Arguments)
		}
		messages[i].ToolCalls = calls
	}
	return messages
}

// chunk is a whole completion or one event of a stream, with room for each provider's variants.
type chunk struct {
	Choices []struct {
		Message      *delta `json:"message"`
		Delta        *delta `json:"delta"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		In  int `json:"prompt_tokens"`
		Out int `json:"completion_tokens"`
	} `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type delta struct {
	Content   content `json:"content"`
	Refusal   string  `json:"refusal"`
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
	if err == nil && !answered {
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
	if err := json.Unmarshal(data, &c); err != nil {
		return false, undecodable(data, err)
	}
	if present(c.Error) {
		return false, providerError(0, data)
	}
	if c.Usage != nil {
		a.count(c.Usage.In, c.Usage.Out)
	}
	if len(c.Choices) == 0 {
		return false, nil
	}
	choice := c.Choices[0]
	if choice.FinishReason != "" {
		a.finish = choice.FinishReason
	}
	d, whole := choice.Delta, choice.Delta == nil
	if whole {
		if d = choice.Message; d == nil {
			return false, nil
		}
	}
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

// undecodable tells JSON that stops in the middle, which is worth a retry, from other faults.
func undecodable(data []byte, err error) *Error {
	var syntax *json.SyntaxError
	if errors.As(err, &syntax) && syntax.Offset >= int64(len(data)) && bytes.HasPrefix(data, []byte("{")) {
		return &Error{Cause: ErrCutShort, Detail: "its JSON stops in the middle"}
	}
	return malformed(err)
}
