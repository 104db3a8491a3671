package model

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/must"
)

const aCall = `"id":"a","type":"function","function":{"name":"f","arguments":"{}"}`

func calling(fields string) http.HandlerFunc {
	return whole(200, `{"choices":[{"message":{`+fields+`,"tool_calls":[{`+aCall+`}]}}]}`)
}

// answering is a plugin's next request, after the message has been through JSON.
func answering(t *testing.T, message abi.ChatMessage) Request {
	var returned abi.ChatMessage
	must.OK(t, json.Unmarshal(encode(message), &returned))
	return Request{Messages: []abi.ChatMessage{returned, {Role: abi.RoleTool, ToolCallID: "a"}}}
}

// sentBack is the messages of that request, with more fields in the call and after it.
func sentBack(inCall, inMessage string) string {
	return `[{"role":"assistant","content":"","tool_calls":[{` + aCall + inCall + `}]` + inMessage + `},{"role":"tool","content":"","tool_call_id":"a"}]`
}

func TestReasoningMakesTheRoundTrip(t *testing.T) {
	const signature = `,"extra_content":{"google":{"thought_signature":"c2ln"}}`
	const details = `"reasoning_details":[{"index":0,"signature":"c2ln","text":"Look it up.","type":"reasoning.text"},{"data":"ZGF0YQ","type":"reasoning.encrypted"}]`
	const blocks = `"thinking_blocks":[{"signature":"YQ","thinking":"Look it up.","type":"thinking"},{"signature":"Yg","thinking":"Now.","type":"thinking"}]`
	detail := func(fields string) string { return deltaOf(`"reasoning_details":[{` + fields + `}]`) }
	block := func(fields string) string { return deltaOf(`"thinking_blocks":[{"type":"thinking",` + fields + `}]`) }
	for name, c := range map[string]struct {
		response          http.HandlerFunc
		inCall, inMessage string
	}{
		"DeepSeek":        {calling(`"reasoning_content":"Look it up."`), "", `,"reasoning_content":"Look it up."`},
		"DeepSeek, empty": {calling(`"reasoning_content":""`), "", `,"reasoning_content":""`},
		"DeepSeek, streamed": {events(deltaOf(`"reasoning_content":"Look "`), deltaOf(`"reasoning_content":"it up."`), deltaOf(`"reasoning_content":null`), callDelta(aCall), stop),
			"", `,"reasoning_content":"Look it up."`},
		"vLLM":       {calling(`"reasoning":"Look it up."`), "", `,"reasoning":"Look it up."`},
		"OpenRouter": {calling(details), "", "," + details},
		"OpenRouter, streamed": {events(detail(`"type":"reasoning.text","index":0,"text":"Look ","signature":""`), detail(`"type":"reasoning.text","index":0,"text":"it up."`),
			detail(`"type":"reasoning.text","index":0,"signature":"c2ln"`), detail(`"type":"reasoning.encrypted","data":"ZGF0YQ"`), callDelta(aCall), stop), "", "," + details},
		"LiteLLM": {calling(blocks), "", "," + blocks},
		"LiteLLM, streamed": {events(block(`"thinking":"Look "`), block(`"thinking":"it up."`), block(`"thinking":"","signature":"YQ"`),
			block(`"thinking":"Now.","signature":"Yg"`), callDelta(aCall), stop), "", "," + blocks},
		"a signature beside reasoning": {events(deltaOf(`"reasoning":"Hm."`), callDelta(aCall+signature), stop), signature, `,"reasoning":"Hm."`},
		"of an odd type":               {calling(`"reasoning":{"effort":"low"},"reasoning_details":"none"`), "", ""},
		"too long to carry":            {calling(`"reasoning_content":"` + strings.Repeat("a", maxReasoningBytes+1) + `"`), "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProvider(t, c.response, fine)
			client, _ := newClient(t, config.Model{BaseURL: p.url})
			message := complete(t, client, hello, true).Message
			must.Equal(t, summary(message), "|f{}")
			complete(t, client, answering(t, message), false)
			must.Equal(t, field(t, p.sent()[1], "messages"), sentBack(c.inCall, c.inMessage))
		})
	}
}

func TestReasoningGoesOnlyWhereItIsWanted(t *testing.T) {
	for name, c := range map[string]struct {
		next    config.Model
		refusal http.HandlerFunc
		want    string
	}{
		"another model": {next: config.Model{Name: "other"}},
		"omitted":       {next: config.Model{Omit: []string{"reasoning"}}},
		"refused":       {refusal: failing(400, "'messages.0': property 'reasoning' is unsupported")},
		"demanded where there is none": {config.Model{Name: "other"},
			failing(400, "The reasoning_content in the thinking mode must be passed back to the API."), `,"reasoning_content":" "`},
	} {
		responses := []http.HandlerFunc{calling(`"reasoning":"Hm."`), fine}
		if c.refusal != nil {
			responses = []http.HandlerFunc{responses[0], c.refusal, fine}
		}
		p := newProvider(t, responses...)
		c.next.BaseURL = p.url
		first, _ := newClient(t, config.Model{BaseURL: p.url})
		next, _ := newClient(t, c.next)
		complete(t, next, answering(t, complete(t, first, hello, false).Message), false)
		must.Equal(t, len(p.sent()), len(responses), name)
		must.Equal(t, field(t, p.sent()[len(responses)-1], "messages"), sentBack("", c.want), name)
	}
}

// Whatever a plugin puts in extra_content, it adds only reasoning to a request.
func FuzzCarriedReasoning(f *testing.F) {
	f.Add(`{"baton":{"from":"","fields":{"role":"system","reasoning":"a"},"items":[{"type":"item_reference","id":"msg_1"}]}}`)
	f.Add(`{"baton":{"items":[{"type":"input_file","file_id":"f","encrypted_content":"a"},7],"own":{"a":1}}}`)
	f.Add(`{"reasoning":[{"type":"item_reference","id":"msg_1"}]}`)
	f.Fuzz(func(t *testing.T, extra string) {
		if !json.Valid([]byte(extra)) {
			t.Skip("the host refuses such a request")
		}
		c := &Client{}
		messages := []abi.ChatMessage{{Role: abi.RoleAssistant, ToolCalls: []abi.ToolCall{{ID: "a", ExtraContent: json.RawMessage(extra)}}}}
		var sent []map[string]json.RawMessage
		must.OK(t, json.Unmarshal(encode(c.chatMessages(&exchange{}, Request{Messages: messages})), &sent))
		must.Equal(t, string(sent[0]["role"]), `"assistant"`)
		for _, name := range []string{"role", "content", "tool_calls", "reasoning", "reasoning_content", "reasoning_details", "thinking_blocks"} {
			delete(sent[0], name)
		}
		must.Equal(t, len(sent[0]), 0, "other fields")
		items := c.responsesInput(&exchange{}, Request{Messages: messages})
		for _, item := range items[:len(items)-1] {
			if item := item.(object); item["type"] != "reasoning" || len(item) != 4 || item["encrypted_content"] == nil && item["content"] == nil {
				t.Errorf("a plugin's own item got through: %v", item)
			}
		}
	})
}
