package model

import (
	"context"
	"encoding/json"
	"errors"

	openai "github.com/sashabaranov/go-openai"

	"github.com/baton/baton/abi"
)

// carried is the extra content of a message's first tool call: the encrypted reasoning that led to
// it, which the model needs back because nothing is stored with the provider.
type carried struct {
	Reasoning []json.RawMessage `json:"reasoning"`
}

// respond makes one attempt through the Responses API.
func (c *Client) respond(ctx context.Context, x *exchange, request Request, a *answer) error {
	body := c.responsesRequest(request)
	if a.onText == nil {
		if _, err := c.through(x).CreateResponse(ctx, *body); err != nil {
			return err
		}
		return readResponse(x.whole, a)
	}
	stream, err := c.through(x).CreateResponseStream(ctx, *body)
	if err != nil {
		return err
	}
	if x.events == nil {
		return readResponse(x.whole, a)
	}
	if err := x.receive(stream, func(event []byte) error { return readResponseEvent(event, a) }); err != nil {
		return err
	}
	if a.finish == "" {
		return &Error{Cause: ErrCutShort, Detail: "the stream ended before the response was complete"}
	}
	return nil
}

func (c *Client) responsesRequest(request Request) *openai.CreateResponseRequest {
	body := &openai.CreateResponseRequest{
		Model:           c.settings.Name,
		Input:           responsesInput(request.Messages),
		MaxOutputTokens: c.maxTokens(request, true),
		Store:           new(bool),
		Include:         []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent},
	}
	for _, tool := range request.Tools {
		function := openai.NewResponseFunctionTool(*definition(tool))
		function.Parameters["strict"] = false // strict mode would make every optional field required
		body.Tools = append(body.Tools, function)
	}
	if request.RequireTool && len(request.Tools) > 0 {
		body.ToolChoice = "required"
	}
	if present(request.ResponseSchema) {
		body.Text = &openai.ResponseTextConfig{
			Format: &openai.ResponseTextFormat{Type: "json_schema", Name: "answer", Schema: request.ResponseSchema},
		}
	}
	return body
}

func responsesInput(messages []abi.ChatMessage) []any {
	var items []any
	for _, message := range messages {
		if message.Role == abi.RoleTool {
			items = append(items, openai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: message.ToolCallID, Output: message.Content})
			continue
		}
		if len(message.ToolCalls) > 0 {
			items = append(items, carriedReasoning(message.ToolCalls[0].ExtraContent)...)
		}
		if message.Content != "" || len(message.ToolCalls) == 0 {
			items = append(items, openai.ResponseInputMessage{Role: message.Role, Content: message.Content})
		}
		for _, call := range message.ToolCalls {
			items = append(items, openai.ResponseOutputItem{Type: "function_call", CallID: call.ID,
				Name: call.Function.Name, Arguments: arguments(call.Function.Arguments)})
		}
	}
	return items
}

// carriedReasoning rebuilds each item, since it has been through a plugin's hands: any other kind
// of item could point at files or stored responses in the operator's account.
func carriedReasoning(extra json.RawMessage) (items []any) {
	var kept carried
	if json.Unmarshal(extra, &kept) != nil {
		return nil
	}
	for _, raw := range kept.Reasoning {
		var item struct {
			ID        string `json:"id"`
			Encrypted string `json:"encrypted_content"`
		}
		if json.Unmarshal(raw, &item) == nil && item.Encrypted != "" {
			items = append(items, map[string]any{"type": "reasoning", "id": item.ID, "summary": []any{}, "encrypted_content": item.Encrypted})
		}
	}
	return items
}

func readResponseEvent(data []byte, a *answer) error {
	var event struct {
		Type     openai.ResponseStreamEventType `json:"type"`
		Delta    string                         `json:"delta"`
		Response json.RawMessage                `json:"response"`
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return undecodable(data, err)
	}
	switch event.Type {
	case openai.ResponseStreamEventOutputTextDelta, openai.ResponseStreamEventRefusalDelta:
		return a.addText(event.Delta)
	case openai.ResponseStreamEventCompleted, openai.ResponseStreamEventIncomplete, openai.ResponseStreamEventFailed:
		return readResponse(event.Response, a)
	case openai.ResponseStreamEventError:
		return providerError(0, data)
	}
	return nil
}

// readResponse adds a finished response to the answer, less any text that was streamed before it.
func readResponse(data []byte, a *answer) error {
	var response struct {
		Status     string                           `json:"status"`
		Error      json.RawMessage                  `json:"error"`
		Incomplete openai.ResponseIncompleteDetails `json:"incomplete_details"`
		Output     []json.RawMessage                `json:"output"`
		Usage      openai.ResponseUsage             `json:"usage"`
	}
	if err := json.Unmarshal(data, &response); err != nil {
		return undecodable(data, err)
	}
	a.count(response.Usage.InputTokens, response.Usage.OutputTokens)
	switch {
	case present(response.Error):
		return providerError(0, data)
	case response.Status == "":
		return malformed(errors.New("the response has no status"))
	case response.Status == string(openai.ResponseStatusCompleted):
		a.finish = response.Status
	case response.Incomplete.Reason == finishFiltered:
		a.finish = finishFiltered
	case response.Status == string(openai.ResponseStatusIncomplete):
		a.finish = finishLength
	default:
		a.finish = finishError
	}
	return readOutput(response.Output, a)
}

func readOutput(output []json.RawMessage, a *answer) error {
	streamed := a.size > 0
	var kept carried
	for i, raw := range output {
		var item openai.ResponseOutputItem
		err := json.Unmarshal(raw, &item)
		switch {
		case err != nil:
			return malformed(err)
		case item.Type == "reasoning":
			kept.Reasoning = append(kept.Reasoning, raw)
		case item.Type == "message" && !streamed:
			for _, part := range item.Content {
				if err := a.addText(part.Text + part.Refusal); err != nil {
					return err
				}
			}
		case item.Type == "function_call":
			call := abi.ToolCall{ID: item.CallID, Function: abi.FunctionCall{Name: item.Name, Arguments: item.Arguments}}
			if len(a.calls) == 0 && len(kept.Reasoning) > 0 {
				call.ExtraContent, _ = json.Marshal(kept) // the items were decoded just now
			}
			if err := a.addCall(&i, call); err != nil {
				return err
			}
		}
	}
	return nil
}
