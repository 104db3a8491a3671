package openai

import (
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/policy"
)

const (
	maxStops    = 16
	maxStopSize = 256
)

// common holds the fields that both protocols have.
type common struct {
	Model            string `json:"model"`
	Stream           bool   `json:"stream"`
	User             string `json:"user"`
	SafetyIdentifier string `json:"safety_identifier"`
	ToolChoice       any    `json:"tool_choice"`
	Baton            extras `json:"baton"`
}

// request holds the fields that matter here. Unknown ones are normal, sampling settings are the
// agents' own business, and tools that are only offered need not be called, so all are ignored.
type request struct {
	common
	Messages      []message `json:"messages"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Stop stops `json:"stop"`

	N              int       `json:"n"`
	FunctionCall   any       `json:"function_call"`
	Logprobs       any       `json:"logprobs"`
	Modalities     []string  `json:"modalities"`
	Audio          *struct{} `json:"audio"`
	WebSearch      *struct{} `json:"web_search_options"`
	ResponseFormat format    `json:"response_format"`

	// These come from a request for a response. unsupported is what it alone can ask for.
	previous     string
	instructions content
	unsupported  error
}

type format struct {
	Type string `json:"type"`
}

func (f format) isJSON() bool { return f.Type != "" && f.Type != "text" }

// extras are the fields of a native turn that the protocol has no place for.
type extras struct {
	Context  map[string]json.RawMessage `json:"context"`
	Data     json.RawMessage            `json:"data"`
	Secrets  map[string]string          `json:"secrets"`
	Decision policy.Answer              `json:"decision"`
	Approval string                     `json:"approval"`
}

type message struct {
	Role      string     `json:"role"`
	Content   content    `json:"content"`
	ToolCalls []struct{} `json:"tool_calls"`
	// id is that of an answer in the input of a response. reference is set if there is no more of it than that.
	id        string
	reference bool
}

func (m *message) instructs() bool { return m.Role == roleSystem || m.Role == "developer" }

func (m *message) blank() bool { return strings.TrimSpace(m.Content.text) == "" }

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

func decodeChat(body io.Reader) (*request, error) {
	r := new(request)
	if err := unmarshal(body, r, "messages"); err != nil {
		return nil, err
	}
	if len(r.Messages) == 0 {
		return nil, invalid("messages", "messages must have at least one message")
	}
	return r, nil
}

// unmarshal reads a request, whose messages are in the field of that name.
func unmarshal(body io.Reader, into any, messages string) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return invalid("", "the body could not be read: %v", err)
	}
	err = json.Unmarshal(data, into)
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused
	} else if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		field := strings.TrimPrefix(mistyped.Field, "common.")
		return invalid(field, "%s has %.40s in place of %s", field, mistyped.Value, jsonName(mistyped.Type))
	} else if err != nil {
		return invalid("", "the body must be a JSON object with model and %s", messages)
	}
	return nil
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

const (
	ownTools   = "agents use the tools that the operator grants them, and never call the client's"
	onlyText   = "agents answer in text; their structured data is in the response's baton.data"
	noLogprobs = "an answer need not come from a model; leave it out"
)

// demandsCall reads a tool_choice or a function_call.
func demandsCall(choice any) bool {
	if object, ok := choice.(map[string]any); ok {
		if allowed, ok := object["allowed_tools"].(map[string]any); ok {
			object = allowed
		}
		if mode, ok := object["mode"]; ok {
			return demandsCall(mode)
		}
		return len(object) > 0 && object["type"] != "auto" && object["type"] != "none"
	}
	return choice != nil && choice != "" && choice != "auto" && choice != "none"
}

// checkSupported refuses what would give the client something other than it asked for.
func (r *request) checkSupported() error {
	switch {
	case r.unsupported != nil:
		return r.unsupported
	case r.N < 0 || r.N > 1:
		return unsupported("n", "a turn has one answer; leave n out, or set it to 1")
	case demandsCall(r.ToolChoice):
		return unsupported("tool_choice", ownTools+`; leave it out, or set it to "auto"`)
	case demandsCall(r.FunctionCall):
		return unsupported("function_call", ownTools+`; leave it out, or set it to "auto"`)
	case r.ResponseFormat.isJSON():
		return unsupported("response_format", onlyText)
	case r.Logprobs != nil && r.Logprobs != false && r.Logprobs != 0.0:
		return unsupported("logprobs", noLogprobs)
	case r.Audio != nil:
		return unsupported("audio", "agents answer in text; leave it out")
	case slices.ContainsFunc(r.Modalities, func(modality string) bool { return modality != "text" }):
		return unsupported("modalities", `agents answer in text; ask for ["text"]`)
	case r.WebSearch != nil:
		return unsupported("web_search_options", "agents reach only what the operator grants them; leave it out")
	}
	return nil
}
