package model

import (
	"net/http"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
)

func callDelta(fields string) string { return deltaOf(`"tool_calls":[{` + fields + `}]`) }

// The responses are written after each provider's reported habits; they are not recordings.
func TestProvidersAnswers(t *testing.T) {
	usage := func(in, out string) string {
		return `"usage":{"prompt_tokens":` + in + `,"completion_tokens":` + out + `}`
	}
	for name, c := range map[string]struct {
		response http.HandlerFunc
		want     string
		usage    Usage
	}{
		"OpenAI: usage in a last chunk without choices": {
			events(deltaOf(`"content":"Hi"`), stop, `{"choices":[],`+usage("9", "2")+`}`, "[DONE]"), "Hi", Usage{1, 9, 2}},
		"OpenAI: a forced call finishes with stop": {
			events(callDelta(`"index":0,"id":"a","function":{"name":"f","arguments":""}`), callDelta(`"index":0,"function":{"arguments":"{}"}`), stop), "|f{}", Usage{}},
		"OpenAI: fragments of two calls interleave": {
			events(callDelta(`"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\""}`), callDelta(`"index":1,"id":"b","function":{"name":"g"}`),
				callDelta(`"index":0,"function":{"arguments":":1}"}`), stop), `|f{"x":1}|g{}`, Usage{}},
		"OpenAI: a refusal is the answer": {events(deltaOf(`"content":null,"refusal":"No."`), stop), "No.", Usage{}},
		"Azure: chunks without choices or a delta": {
			events(`{"choices":[],"prompt_filter_results":[]}`, deltaOf(`"content":"Hi"`), stop, `{"choices":[{"finish_reason":null,"content_filter_results":{}}]}`, "[DONE]"), "Hi", Usage{}},
		"Ollama: every call has index 0": {
			events(callDelta(`"index":0,"id":"a","function":{"name":"f","arguments":"{}"}`), callDelta(`"index":0,"id":"b","function":{"name":"f","arguments":"{}"}`), stop), "|f{}|f{}", Usage{}},
		"Ollama: thoughts in the content": {
			events(deltaOf(`"content":"\n<th"`), deltaOf(`"content":"ink>The prompt says</thi"`), deltaOf(`"content":"nk>\n\nHi <think>"`), stop), "Hi <think>", Usage{}},
		"llama.cpp: arguments as an object, and no id": {
			whole(200, `{"choices":[{"message":{"content":null,"tool_calls":[{"function":{"name":"f","arguments":{"x":1}}},{"function":{"name":"f"}}]}}]}`), `|f{"x":1}|f{}`, Usage{}},
		"vLLM: malformed arguments are passed on": {
			events(callDelta(`"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\":"}`), stop), `|f{"x":`, Usage{}},
		"vLLM: each fragment repeats the id and name": {
			events(callDelta(`"index":0,"id":"a","function":{"name":"f","arguments":"{"}`), callDelta(`"index":0,"id":"a","function":{"name":"f","arguments":"}"}`), stop), `|f{}`, Usage{}},
		"Gemini: no index, no id, and stop": {
			events(callDelta(`"id":"","function":{"name":"f","arguments":"{\"x\""}`), callDelta(`"function":{"arguments":":1}"}`),
				callDelta(`"id":"","function":{"name":"f","arguments":"{}"}`), stop), `|f{"x":1}|f{}`, Usage{}},
		"Gemini: usage in each chunk": {
			events(`{"choices":[{"delta":{"content":"H"}}],`+usage("9", "1")+`}`, `{"choices":[{"delta":{"content":"i"},"finish_reason":"stop"}],`+usage("9", "2")+`}`), "Hi", Usage{1, 9, 2}},
		"Anthropic: text before the call, which has index 1": {
			events(deltaOf(`"content":"Let me see."`), callDelta(`"index":1,"id":"a","function":{"name":"f"}`), stop), "Let me see.|f{}", Usage{}},
		"content in parts": {
			whole(200, `{"choices":[{"message":{"content":[{"type":"thinking","text":"Hm"},{"type":"text","text":"Hi"}]}}]}`), "Hi", Usage{}},
		"two calls with one id": {
			whole(200, `{"choices":[{"message":{"tool_calls":[{"id":"a","function":{"name":"f"}},{"id":"a","function":{"name":"g"}}]}}]}`), "|f{}|g{}", Usage{}},
		"a stream asked for and not given, without usage": {fine, "fine", Usage{1, 6, 1}},
		"negative usage":                  {whole(200, `{"choices":[{"message":{"content":"fine"}}],`+usage("-5", "3")+`}`), "fine", Usage{1, 6, 3}},
		"a long wait full of keep-alives": {rawStream(strings.Repeat(": waiting\n\n", 1000) + "data:" + deltaOf(`"content":"Hi"`) + "\r\n\r\ndata: " + stop), "Hi", Usage{}},
		"an error field that is null":     {events(`{"x":{"error":null},"choices":[{"delta":{"content":"Hi"}}]}`, stop), "Hi", Usage{}},
	} {
		t.Run(name, func(t *testing.T) {
			client, _ := newClient(t, config.Model{BaseURL: newProvider(t, c.response).url, Retries: new(0)})
			var streamed strings.Builder
			reply, err := client.Complete(t.Context(), hello, func(s string) { streamed.WriteString(s) })
			if err != nil {
				t.Fatal(err)
			}
			if got := summary(reply.Message); got != c.want || streamed.String() != reply.Message.Content {
				t.Errorf("got %q, want %q; streamed %q", got, c.want, &streamed)
			}
			if c.usage.Calls > 0 && reply.Usage != c.usage {
				t.Errorf("usage %+v, want %+v", reply.Usage, c.usage)
			}
			ids := map[string]bool{"": true}
			for _, call := range reply.Message.ToolCalls {
				if ids[call.ID] {
					t.Errorf("the id %q is empty or repeated", call.ID)
				}
				ids[call.ID] = true
			}
		})
	}
}

func TestRequestKeepsWhatTheLibraryDrops(t *testing.T) {
	const signature = `{"google":{"thought_signature":"c2ln"}}`
	call := `"id":"a","function":{"name":"f"},"extra_content":` + signature
	for _, response := range []http.HandlerFunc{events(callDelta(call), stop), whole(200, `{"choices":[{"message":{"tool_calls":[{`+call+`}]}}]}`)} {
		p := newProvider(t, response)
		c, _ := newClient(t, config.Model{BaseURL: p.url, Temperature: new(0.0)})
		reply, err := c.Complete(t.Context(), hello, ignore)
		if err != nil {
			t.Fatal(err)
		}
		reply.Message.ToolCalls[0].Function.Arguments = ""
		reply.Message.ToolCalls = append(reply.Message.ToolCalls, abi.ToolCall{ID: "b", Function: abi.FunctionCall{Name: "f", Arguments: `{"x":`}})
		request := Request{Tools: []abi.Tool{{Function: abi.Function{Name: "f"}}}, Messages: []abi.ChatMessage{reply.Message, {Role: abi.RoleTool, ToolCallID: "a"}}}
		if reply, err = c.Complete(t.Context(), request, ignore); err != nil || reply.Message.ToolCalls[0].ID == "a" {
			t.Fatalf("an id was used twice, or %v", err)
		}
		for name, want := range map[string]string{
			"temperature": `0`,
			"tools":       `[{"function":{"name":"f","parameters":{"type":"object","properties":{}}},"type":"function"}]`,
			"messages": `[{"role":"assistant","content":"","tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"},"extra_content":` + signature +
				`},{"id":"b","type":"function","function":{"name":"f","arguments":"{}"}}]},{"role":"tool","content":"","tool_call_id":"a"}]`,
		} {
			if got := field(t, p.sent()[1], name); got != want {
				t.Errorf("%s is %s, want %s", name, got, want)
			}
		}
	}
}

func TestTokenCapAndTemperatureSuitTheModel(t *testing.T) {
	const reasoning = "|4196|"
	for name, want := range map[string]string{"qwen3": "100||0.2", "gpt-4o": "100||0.2", "o1": reasoning, "o3-mini": reasoning, "o4-mini": reasoning, "gpt-5.1": reasoning} {
		p := newProvider(t, fine)
		c, _ := newClient(t, config.Model{BaseURL: p.url, Name: name, Temperature: new(0.2), MaxTokens: 5000})
		if _, err := c.Complete(t.Context(), Request{Messages: hello.Messages, MaxTokens: 100}, nil); err != nil {
			t.Fatal(err)
		}
		body := p.sent()[0]
		if got := field(t, body, "max_tokens") + "|" + field(t, body, "max_completion_tokens") + "|" + field(t, body, "temperature"); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	c, _ := newClient(t, config.Model{BaseURL: "http://localhost/v1", MaxTokens: 50})
	if a, b := c.maxTokens(Request{MaxTokens: 100}, true), c.maxTokens(Request{}, false); a != 50 || b != 50 {
		t.Errorf("the operator's cap of 50 became %d and %d", a, b)
	}
}

func TestAzure(t *testing.T) {
	p := newProvider(t, fine)
	c, _ := newClient(t, config.Model{BaseURL: strings.TrimSuffix(p.url, "/v1"), Name: "my-gpt-3.5", APIVersion: "2025-04-01-preview"})
	if _, err := c.Complete(t.Context(), hello, nil); err != nil {
		t.Fatal(err)
	}
	r := p.requests[0]
	if r.URL.String() != "/openai/deployments/my-gpt-3.5/chat/completions?api-version=2025-04-01-preview" || r.Header.Get("Api-Key") != testKey {
		t.Errorf("sent %s with %v", r.URL, r.Header)
	}
}

func TestGPT6GoesThroughResponses(t *testing.T) {
	const response = `{"status":"completed","error":null,"usage":{"input_tokens":9,"output_tokens":4},"output":[` +
		`{"type":"reasoning","id":"rs_1","encrypted_content":"c2ln"},{"type":"message","content":[{"type":"output_text","text":"Hi"}]},` +
		`{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}]}`
	stream := rawStream("event: response.output_text.delta\ndata: {\"type\":\"response.output_text.delta\",\"delta\":\"Hi\"}\n\n" +
		"event: response.completed\ndata: {\"type\":\"response.completed\",\"response\":" + response + "}\n\n")
	p := newProvider(t, stream, whole(200, response))
	c, _ := newClient(t, config.Model{BaseURL: p.url, Name: "gpt-6-sol", Temperature: new(0.2)})
	request := Request{Messages: hello.Messages, Tools: []abi.Tool{{Function: abi.Function{Name: "f"}}}}
	for _, onText := range []func(string){ignore, nil} {
		reply, err := c.Complete(t.Context(), request, onText)
		if err != nil || summary(reply.Message) != "Hi|f{}" || reply.Usage != (Usage{1, 9, 4}) {
			t.Fatalf("got %+v and %v", reply, err)
		}
		request.Messages = []abi.ChatMessage{hello.Messages[0], reply.Message, {Role: abi.RoleTool, ToolCallID: "a", Content: "ok"}}
	}
	for name, want := range map[string]string{
		"store": "false", "temperature": "",
		"tools": `[{"name":"f","parameters":{"type":"object","properties":{}},"strict":false,"type":"function"}]`,
		"input": `[{"role":"user","content":"hello"},{"encrypted_content":"c2ln","id":"rs_1","summary":[],"type":"reasoning"},{"role":"assistant","content":"Hi"},` +
			`{"type":"function_call","call_id":"a","name":"f","arguments":"{}"},{"type":"function_call_output","call_id":"a","output":"ok"}]`,
	} {
		if got := field(t, p.sent()[1], name); got != want || p.requests[1].URL.Path != "/v1/responses" {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}
