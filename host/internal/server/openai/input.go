package openai

import (
	"encoding/json"
	"io"
	"strings"
)

// responseRequest holds the fields that matter of a request for a response. As in a chat, the rest are ignored.
type responseRequest struct {
	common
	Input        input   `json:"input"`
	Instructions content `json:"instructions"`
	Previous     string  `json:"previous_response_id"`

	Text struct {
		Format format `json:"format"`
	} `json:"text"`
	TopLogprobs  int       `json:"top_logprobs"`
	Background   bool      `json:"background"`
	Conversation any       `json:"conversation"`
	Prompt       *struct{} `json:"prompt"`
}

// input is a string or an array of items, as the messages of a chat.
type input []message

func (in *input) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*in = input{{Role: roleUser}}
		return json.Unmarshal(data, &(*in)[0].Content)
	}
	var items []struct {
		Type, ID, Role string
		Content        content
	}
	if json.Unmarshal(data, &items) != nil {
		return invalid("input", `input must be a string, or an array of items like {"role":"user","content":"..."}`)
	}
	for _, item := range items {
		m := message{Role: item.Role, Content: item.Content}
		switch kind := item.Type; {
		case kind == "item_reference" || kind == "" && item.Role == "" && item.ID != "":
			m = message{Role: roleAssistant, reference: true}
		case kind == "message" || kind == "":
		case strings.HasSuffix(kind, "_output") || strings.HasSuffix(kind, "_response"):
			m = message{Role: "tool"}
		case strings.HasSuffix(kind, "_call"):
			m = message{Role: roleAssistant, ToolCalls: make([]struct{}, 1)}
		default: // Another model's reasoning, and the like.
			m = message{Role: roleSystem}
		}
		if m.Role == roleAssistant {
			m.id = item.ID
		}
		*in = append(*in, m)
	}
	return nil
}

// decodeResponse reads a request for a response as one for a chat completion.
func decodeResponse(body io.Reader) (*request, error) {
	var r responseRequest
	if err := unmarshal(body, &r, "input"); err != nil {
		return nil, err
	}
	if len(r.Input) == 0 {
		return nil, invalid("input", "input must have at least one message")
	}
	return &request{
		common: r.common, Messages: r.Input, ResponseFormat: r.Text.Format,
		previous: r.Previous, instructions: r.Instructions, unsupported: r.checkSupported(),
	}, nil
}

func (r *responseRequest) checkSupported() error {
	switch {
	case r.Text.Format.isJSON():
		return unsupported("text.format", onlyText)
	case r.TopLogprobs > 0:
		return unsupported("top_logprobs", noLogprobs)
	case r.Background:
		return unsupported("background", "leave it out, or take a background turn through the native API")
	case r.Conversation != nil:
		return unsupported("conversation", "send previous_response_id, or the whole input")
	case r.Prompt != nil:
		return unsupported("prompt", "each agent has its own; send the user's words as input")
	}
	return nil
}
