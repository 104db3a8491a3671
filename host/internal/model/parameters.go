package model

import (
	"encoding/json"
	"slices"
	"strings"
)

// parameter is a set of the optional parts of a request. A model's name does not always tell which
// it takes (an Azure deployment can be called anything), so a client learns from refusals.
type parameter uint32

const (
	paramMaxTokens parameter = 1 << iota
	paramTemperature
	paramStreamOptions
	paramToolChoice
	paramResponseFormat
)

// thinkingAllowance is added to a caller's cap for a model whose hidden reasoning counts against it.
const thinkingAllowance = 4096

var parameterNames = []struct {
	parameter
	name string
}{
	{paramMaxTokens, "max_completion_tokens"}, // the refusal names what to use in its place
	{paramTemperature, "temperature"},
	{paramStreamOptions, "stream_options"},
	{paramToolChoice, "tool_choice"},
	{paramResponseFormat, "response_format"},
}

// refusedParameter finds the parameter that a provider said it does not support, among those sent.
func refusedParameter(failure *Error, sent parameter) parameter {
	text := strings.ToLower(failure.Detail)
	unsupported := slices.ContainsFunc(
		[]string{"unsupported", "not support", "unrecognized", "unknown", "not permitted", "unavailable"},
		func(phrase string) bool { return strings.Contains(text, phrase) })
	if failure.Cause != ErrRejected || !unsupported {
		return 0
	}
	for _, p := range parameterNames {
		if sent&p.parameter != 0 && strings.Contains(text, p.name) {
			return p.parameter
		}
	}
	return 0
}

// use reports whether the provider may take a parameter, and notes that it was sent.
func (x *exchange) use(p parameter) bool {
	if x.refused&p != 0 {
		return false
	}
	x.sent |= p
	return true
}

// reasons reports whether the name is that of an OpenAI reasoning model, which takes neither
// max_tokens nor a temperature.
func reasons(name string) bool {
	return slices.ContainsFunc([]string{"o1", "o3", "o4", "gpt-5", "gpt-6"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// needsResponses reports whether the model calls tools only through the Responses API.
func needsResponses(name string) bool { return strings.HasPrefix(name, "gpt-6") }

// maxTokens is the lower of the caller's cap and the operator's, or zero for none.
func (c *Client) maxTokens(request Request, reasoning bool) int {
	limit := max(request.MaxTokens, 0)
	if limit > 0 && reasoning {
		limit += thinkingAllowance
	}
	if own := c.settings.MaxTokens; own > 0 && (limit == 0 || own < limit) {
		return own
	}
	return limit
}

// parameters gives a tool without a schema an empty one, since providers refuse null.
func parameters(schema json.RawMessage) json.RawMessage {
	if !present(schema) {
		return json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return schema
}

// arguments makes an earlier call fit to send back. Servers parse it for their chat template, and
// would refuse the whole request over what their own model wrote.
func arguments(text string) string {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") || !json.Valid([]byte(text)) {
		return "{}"
	}
	return text
}
