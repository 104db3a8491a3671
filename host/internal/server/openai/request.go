package openai

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/policy"
)

const (
	maxStops    = 16
	maxStopSize = 256
)

// ChatFiles are the paths of the files in a request for a chat completion.
var ChatFiles = []string{"messages.content.image_url", "messages.content.image_url.url", "messages.content.input_audio.data", "messages.content.file.file_data"}

// request holds the fields that matter here. Unknown ones are normal, sampling settings are the
// agents' own business, and tools that are only offered need not be called, so all are ignored.
type request struct {
	Model         string    `json:"model"`
	Messages      []message `json:"messages"`
	Stream        bool      `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Stop             stops  `json:"stop"`
	User             string `json:"user"`
	SafetyIdentifier string `json:"safety_identifier"`
	Baton            extras `json:"baton"`

	N              int       `json:"n"`
	ToolChoice     any       `json:"tool_choice"`
	FunctionCall   any       `json:"function_call"`
	Logprobs       any       `json:"logprobs"`
	Modalities     []string  `json:"modalities"`
	Audio          *struct{} `json:"audio"`
	WebSearch      *struct{} `json:"web_search_options"`
	ResponseFormat struct {
		Type string `json:"type"`
	} `json:"response_format"`
}

// extras are the fields of a native turn that the protocol has no place for.
type extras struct {
	Context  map[string]json.RawMessage `json:"context"`
	Secrets  map[string]string          `json:"secrets"`
	Decision policy.Answer              `json:"decision"`
	Approval string                     `json:"approval"`
}

type message struct {
	Role      string     `json:"role"`
	Content   content    `json:"content"`
	ToolCalls []struct{} `json:"tool_calls"`
}

func (m *message) instructs() bool { return m.Role == "system" || m.Role == "developer" }

func (m *message) blank() bool { return strings.TrimSpace(m.Content.text) == "" }

// content is a string, or an array of parts.
type content struct {
	text string
	// fault is why an agent cannot be given all of it. That matters only in the new message.
	fault error
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		if json.Unmarshal(data, &c.text) != nil {
			c.fault = invalid("messages", "a message's content must be a string or an array of parts")
		}
		return nil
	}
	var parts []struct{ Type, Text string }
	if json.Unmarshal(data, &parts) != nil {
		c.fault = invalid("messages", `each part of a message's content must be like {"type":"text","text":"..."}`)
	}
	var texts []string
	for _, part := range parts {
		if part.Type == "text" {
			texts = append(texts, part.Text)
		} else if c.fault == nil {
			c.fault = refuse(http.StatusBadRequest, "unsupported_content", "messages",
				"content of type %.40q is not supported: agents read text alone; send the message without it", part.Type)
		}
	}
	c.text = strings.Join(texts, "\n")
	return nil
}

// stops is a string, or an array of them.
type stops []string

func (s *stops) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	var list []string
	if json.Unmarshal(data, &list) != nil {
		return invalid("stop", "stop must be a string or an array of strings")
	}
	if len(list) > maxStops || slices.ContainsFunc(list, func(stop string) bool { return len(stop) > maxStopSize }) {
		return invalid("stop", "stop may have %d sequences, of %d bytes each", maxStops, maxStopSize)
	}
	*s = slices.DeleteFunc(list, func(stop string) bool { return stop == "" })
	return nil
}

func decode(body io.Reader) (*request, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, invalid("", "the body could not be read: %v", err)
	}
	r := new(request)
	err = json.Unmarshal(data, r)
	if refused, ok := errors.AsType[*refusal](err); ok {
		return nil, refused
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		return nil, invalid(mistyped.Field, "%s has %.40s in place of %s", mistyped.Field, mistyped.Value, jsonName(mistyped.Type))
	} else if err != nil {
		return nil, invalid("", "the body must be a JSON object with model and messages")
	}
	if len(r.Messages) == 0 {
		return nil, invalid("messages", "messages must have at least one message")
	}
	return r, nil
}

func jsonName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.Slice:
		return "an array"
	default:
		return "an object"
	}
}

const ownTools = "agents use the tools that the operator grants them, and never call the client's"

// demandsCall reads a tool_choice or a function_call.
func demandsCall(choice any) bool {
	if object, ok := choice.(map[string]any); ok {
		if allowed, ok := object["allowed_tools"].(map[string]any); ok {
			return demandsCall(allowed["mode"])
		}
		return len(object) > 0 && object["type"] != "auto" && object["type"] != "none"
	}
	return choice != nil && choice != "" && choice != "auto" && choice != "none"
}

func (r *request) wantsJSON() bool {
	return r.ResponseFormat.Type != "" && r.ResponseFormat.Type != "text"
}

// checkSupported refuses what would give the client something other than it asked for.
func (r *request) checkSupported() error {
	switch {
	case r.N < 0 || r.N > 1:
		return unsupported("n", "a turn has one answer; leave n out, or set it to 1")
	case demandsCall(r.ToolChoice):
		return unsupported("tool_choice", ownTools+`; leave it out, or set it to "auto"`)
	case demandsCall(r.FunctionCall):
		return unsupported("function_call", ownTools+`; leave it out, or set it to "auto"`)
	case r.wantsJSON():
		return unsupported("response_format", "agents answer in text; their structured data is in the response's baton.data")
	case r.Logprobs != nil && r.Logprobs != false && r.Logprobs != 0.0:
		return unsupported("logprobs", "an answer need not come from a model; leave it out")
	case r.Audio != nil:
		return unsupported("audio", "agents answer in text; leave it out")
	case slices.ContainsFunc(r.Modalities, func(modality string) bool { return modality != "text" }):
		return unsupported("modalities", `agents answer in text; ask for ["text"]`)
	case r.WebSearch != nil:
		return unsupported("web_search_options", "agents reach only what the operator grants them; leave it out")
	}
	return nil
}
