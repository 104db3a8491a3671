package model

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/config"
)

// thinkingAllowance is added to a caller's cap for a model whose hidden reasoning counts against it.
const thinkingAllowance = 4096

type object = map[string]any

// without reports whether the attempt goes without that adjustment, and notes that it would apply.
func (x *exchange) without(a adjustment) bool {
	if x.made&a != 0 {
		return false
	}
	x.open |= a
	return true
}

// streams reports whether to ask for a stream. Some models answer in only one of the two ways.
func (x *exchange) streams(a *answer) bool { return (a.onText != nil) == x.without(switchStream) }

// setBody gives the attempt its body, as the operator's extra and omit change it.
func (c *Client) setBody(x *exchange, body object) (err error) {
	body = config.MergePatch(body, c.settings.Extra)
	for _, name := range c.settings.Omit {
		delete(body, name)
	}
	x.body, err = json.Marshal(body)
	return err
}

// common returns the parameters that both APIs spell alike.
func (c *Client) common(x *exchange, request Request, tools []any, stream bool) object {
	body := object{"model": c.settings.Name}
	if stream {
		body["stream"] = true
	}
	if c.settings.Temperature != nil && !reasons(c.settings.Name) && x.without(dropTemperature) {
		body["temperature"] = *c.settings.Temperature
	}
	if len(tools) > 0 {
		body["tools"] = tools
		if request.RequireTool && x.without(dropToolChoice) {
			body["tool_choice"] = "required"
		}
	}
	return body
}

// reasons reports whether the name is that of an OpenAI reasoning model, which takes neither
// max_tokens nor a temperature.
func reasons(name string) bool {
	return slices.ContainsFunc([]string{"o1", "o3", "o4", "gpt-5", "gpt-6"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// usesResponses reports whether the attempt goes through the Responses API.
func (c *Client) usesResponses(x *exchange) bool {
	if c.settings.API != "" {
		return c.settings.API == config.APIResponses
	}
	return strings.HasPrefix(c.settings.Name, "gpt-6") || !x.without(switchAPI)
}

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
