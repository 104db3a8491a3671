package model

import (
	"context"
	"encoding/json"
	"errors"

	openai "github.com/sashabaranov/go-openai"

	"github.com/baton/baton/abi"
)

// respond makes one attempt through the Responses API.
func (c *Client) respond(ctx context.Context, x *exchange, request Request, a *answer) error {
	streams := x.streams(a)
	if err := c.setBody(x, c.responsesBody(x, request, streams)); err != nil {
		return err
	}
	route := openai.CreateResponseRequest{Model: c.settings.Name}
	if !streams {
		if _, err := c.through(x).CreateResponse(ctx, route); err != nil {
			return err
		}
		return readResponse(x.whole, a)
	}
	stream, err := c.through(x).CreateResponseStream(ctx, route)
	if err != nil {
		return err
	}
	if x.events == nil {
		return readResponse(x.whole, a)
	}
	if err := x.receive(stream, func(event []byte) error { return readResponseEvent(event, a) }); err != nil {
		return err
	}
	if a.finish == unfinished {
		return &Error{Cause: ErrCutShort, Detail: "the stream ended before the response was complete"}
	}
	return nil
}

func (c *Client) responsesBody(x *exchange, request Request, stream bool) object {
	var tools []any
	for _, tool := range request.Tools {
		function := openai.NewResponseFunctionTool(*definition(tool))
		function.Parameters["strict"] = false // strict mode would make every optional field required
		tools = append(tools, function)
	}
	body := c.common(x, request, tools, stream)
	body["input"], body["store"] = c.responsesInput(x, request), false
	if x.without(dropInclude) {
		body["include"] = []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent}
	}
	if limit := c.maxTokens(request, true); limit > 0 && x.without(dropCap) {
		body["max_output_tokens"] = limit
	}
	if present(request.ResponseSchema) && x.without(dropSchema) {
		body["text"] = object{"format": openai.ResponseTextFormat{Type: "json_schema", Name: "answer", Schema: request.ResponseSchema}}
	}
	return body
}

func (c *Client) responsesInput(x *exchange, request Request) []any {
	var items []any
	for _, message := range request.Messages {
		if message.Role == abi.RoleTool {
			items = append(items, openai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: message.ToolCallID, Output: message.Content})
			continue
		}
		calls, kept := c.unpack(message.ToolCalls)
		if reasoning := kept.inputItems(); len(reasoning) > 0 && x.without(dropReasoning) {
			items = append(items, reasoning...)
		}
		if message.Content != "" || len(message.ToolCalls) == 0 {
			items = append(items, openai.ResponseInputMessage{Role: message.Role, Content: responsesContent(message, request.Files)})
		}
		for _, call := range calls {
			items = append(items, openai.ResponseOutputItem{Type: "function_call", CallID: call.ID,
				Name: call.Function.Name, Arguments: call.Function.Arguments})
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
		a.finish = finishStop
	case finishOf(response.Incomplete.Reason) == finishFiltered:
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
	for i, raw := range output {
		var item openai.ResponseOutputItem
		err := json.Unmarshal(raw, &item)
		switch {
		case err != nil:
			return malformed(err)
		case item.Type == "reasoning":
			a.reasoning.addItem(raw)
		case item.Type == "message" && !streamed:
			for _, part := range item.Content {
				if err := a.addText(part.Text + part.Refusal); err != nil {
					return err
				}
			}
		case item.Type == "function_call":
			call := abi.ToolCall{ID: item.CallID, Function: abi.FunctionCall{Name: item.Name, Arguments: item.Arguments}}
			if err := a.addCall(&i, call); err != nil {
				return err
			}
		}
	}
	return nil
}
