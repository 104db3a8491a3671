package model

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/must"
)

var withTools = Request{Messages: hello.Messages, Tools: []abi.Tool{{Function: abi.Function{Name: "track", Parameters: json.RawMessage(
	`{"properties":{"id":{"type":"string"},"zip":{"anyOf":[{"type":["string","null"]}]},"days":{"type":"integer"},"any":true}}`)}}}}

var textCallCases = []struct{ text, want string }{
	{"<tool_call>\n{\"name\": \"f\", \"arguments\": {\"x\":1}}\n</tool_call>\n", `|f{"x":1}`},
	{`One moment.<tool_call>{"name":"f"}</tool_call> <tool_call>{"name":"g"}</tool_call> Done.`, "One moment.Done.|f{}|g{}"},
	{`<tool_call>[{"name":"f","arguments":{}},{"name":"g","parameters":{"x":1}}]</tool_call>`, `|f{}|g{"x":1}`},
	{`<tool_call>{"function":{"name":"f","arguments":"{\"x\":1}"}}`, `|f{"x":1}`},
	{`<tool_call>{"name":"f","arguments":{"x":"</tool_call>"}}</tool_call>`, `|f{"x":"</tool_call>"}`},
	{"<tool_call>\n<function=f>\n<parameter=note>\ntwo\nlines\n</parameter>\n<parameter=x>\n[1]\n</parameter>\n</function>\n</tool_call>", `|f{"note":"two\nlines","x":[1]}`},
	{"<tool_call>f\n<arg_key>city</arg_key>\n<arg_value>Oslo</arg_value>\n</tool_call><tool_call>g</tool_call>", `|f{"city":"Oslo"}|g{}`},
	{"Models write <tool_call> before a call.", "Models write <tool_call> before a call."},
	{"Between `<tool_call>` and `</tool_call>`.", "Between `<tool_call>` and `</tool_call>`."},
	{"So:\n```\n<tool_call>{\"name\":\"f\"}</tool_call>\n```\n<tool_call>{\"name\":\"g\"}", "So:\n```\n<tool_call>{\"name\":\"f\"}</tool_call>\n```\n|g{}"},
	{"A <tool> and a <tool", "A <tool> and a <tool"},
}

func TestCallsInTextAreParsed(t *testing.T) {
	for _, c := range textCallCases {
		client, _ := newClient(t, config.Model{BaseURL: newProvider(t, saying(c.text, "stop")).url})
		for _, request := range []Request{hello, withTools} {
			for _, stream := range []bool{false, true} {
				must.Equal(t, summary(complete(t, client, request, stream).Message), c.want, c.text)
			}
		}
	}
}

func TestTaggedArgumentsFollowTheSchema(t *testing.T) {
	text := "<tool_call><function=track><parameter=id>17</parameter><parameter=zip>1000</parameter><parameter=days>3</parameter></function></tool_call>"
	c, _ := newClient(t, config.Model{BaseURL: newProvider(t, saying(text, "stop")).url})
	must.Equal(t, summary(complete(t, c, withTools, false).Message), `|track{"days":3,"id":"17","zip":"1000"}`)
}

func TestCallInTextAndInItsFieldIsMadeOnce(t *testing.T) {
	both := events(deltaOf(`"content":"<tool_call>{\"name\":\"f\"}</tool_call>"`), callDelta(`"id":"a","function":{"name":"f"}`), stop)
	c, _ := newClient(t, config.Model{BaseURL: newProvider(t, both).url})
	must.Equal(t, summary(complete(t, c, withTools, true).Message), "|f{}")
}

func TestBadCallsInTextAreNeverShown(t *testing.T) {
	for text, cause := range map[string]error{
		`<tool_call>{"name":"f","arguments":{</tool_call>`: ErrGarbled,
		`<tool_call>{"arguments":{}}</tool_call>`:          ErrGarbled,
		`<tool_call>f(x=1)`:                                ErrGarbled,
		`<tool_call><function=f><parameter=x>1`:            ErrGarbled,
		strings.Repeat("<tool_call>f</tool_call>", 65):     ErrTooLarge,
	} {
		c, _ := newClient(t, config.Model{BaseURL: newProvider(t, saying("Wait."+text, "stop")).url})
		var shown strings.Builder
		_, err := c.Complete(t.Context(), withTools, func(text string) { shown.WriteString(text) })
		must.Be(t, err, cause)
		must.Equal(t, shown.String(), "Wait.")
	}
}
