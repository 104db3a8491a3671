package model

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/must"
)

// saying answers with text, whole, or to a request for a stream one character at a time.
func saying(text, finish string) http.HandlerFunc {
	end := `"finish_reason":"` + finish + `"}]}`
	var chunks []string
	for _, r := range text {
		chunks = append(chunks, deltaOf(`"content":`+string(encode(string(r)))))
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept") == "text/event-stream" {
			events(append(chunks, `{"choices":[{`+end)...)(w, r)
		} else {
			whole(200, `{"choices":[{"message":{"content":`+string(encode(text))+`},`+end)(w, r)
		}
	}
}

// complete requires an answer, and that a stream showed just its text.
func complete(t *testing.T, c *Client, request Request, stream bool) Reply {
	t.Helper()
	var shown strings.Builder
	var onText func(string)
	if stream {
		onText = func(text string) { shown.WriteString(text) }
	}
	reply, err := c.Complete(t.Context(), request, onText)
	must.OK(t, err)
	if stream {
		must.Equal(t, shown.String(), reply.Message.Content, "the stream")
	}
	return reply
}

func TestPassingFaultIsRetried(t *testing.T) {
	const gemini = `{"choices":[{"finish_reason":"function_call_filter: MALFORMED_FUNCTION_CALL"}]}`
	for name, c := range map[string]struct {
		fault http.HandlerFunc
		// lasting is the error if it does not pass.
		lasting error
	}{
		"no text":                       {saying("", "stop"), nil},
		"blank text":                    {saying(" \n", "stop"), nil},
		"null":                          {whole(200, `{"choices":[{"message":{"content":null,"tool_calls":[]},"finish_reason":"tool_calls"}]}`), nil},
		"only a thought":                {saying("<think>Hm.</think>", "stop"), nil},
		"only reasoning":                {whole(200, `{"choices":[{"message":{"reasoning_content":"Hm."}}]}`), nil},
		"a broken call in the text":     {saying(`<tool_call>{"name":</tool_call>`, "stop"), nil},
		"Gemini: a call it cannot read": {whole(200, gemini), nil},
		"Groq: a call it cannot read":   {whole(400, `{"error":{"code":"tool_use_failed","failed_generation":"<function=f"}}`), ErrRejected},
		"no choices":                    {whole(200, `{"choices":null}`), ErrMalformed},
		"no body":                       {whole(200, ""), ErrMalformed},
		"not JSON":                      {whole(200, "upstream connect error"), ErrMalformed},
		"a field of the wrong type":     {whole(200, `{"choices":{}}`), ErrMalformed},
		"ended by an error":             {saying("", "error"), ErrCutShort},
	} {
		t.Run(name, func(t *testing.T) {
			for _, stream := range []bool{false, true} {
				client, _ := newClient(t, config.Model{BaseURL: newProvider(t, c.fault, c.fault, fine).url})
				must.Equal(t, summary(complete(t, client, hello, stream).Message), "fine")
			}
			p := newProvider(t, c.fault)
			client, _ := newClient(t, config.Model{BaseURL: p.url})
			reply, err := client.Complete(t.Context(), hello, nil)
			must.Be(t, err, c.lasting)
			must.Equal(t, summary(reply.Message), "")
			must.Equal(t, len(p.sent()), 3, "attempts")
		})
	}
}

func TestCutOffIsMarked(t *testing.T) {
	for reason, want := range map[string]bool{
		"length": true, "LENGTH": true, "max_tokens": true, "MAX_TOKENS": true, "max_output_tokens": true, "max-tokens": true, "model_length": true,
		"token_limit": true, "model_context_window_exceeded": true, "incomplete": true, "truncated": true,
		`stop","native_finish_reason":"MAX_TOKENS`: true,
		"stop": false, "end_turn": false, "eos_token": false, "stop_sequence": false, "tool_calls": false, "COMPLETE": false,
	} {
		c, _ := newClient(t, config.Model{BaseURL: newProvider(t, saying("Unless the", reason)).url})
		for _, stream := range []bool{false, true} {
			reply := complete(t, c, hello, stream)
			must.Equal(t, reply.Truncated, want, reason)
			must.Equal(t, reply.Message.Content, "Unless the", reason)
		}
	}
}

// The same cap would cut the next attempt off too.
func TestCutOffBeforeAnyWordsIsNotRetried(t *testing.T) {
	for text, name := range map[string]string{"": "m", "<think>The code is": "m", "The code is": "qwq", `<tool_call>{"name":"f","argu`: "m"} {
		p := newProvider(t, saying(text, "length"))
		c, _ := newClient(t, config.Model{BaseURL: p.url, Name: name})
		if reply := complete(t, c, hello, true); !reply.Truncated || summary(reply.Message) != "" || len(p.sent()) != 1 {
			t.Errorf("%q: got %+v after %d attempts", text, reply, len(p.sent()))
		}
	}
}

// However a text is split into chunks, the user must see the same of it, and the same calls are made.
func FuzzAnswerText(f *testing.F) {
	for _, c := range thoughtCases {
		f.Add(c.text, uint8(1), c.unopened)
	}
	for _, c := range textCallCases {
		f.Add(c.text, uint8(2), false)
	}
	f.Fuzz(func(t *testing.T, text string, size uint8, unopened bool) {
		c := &Client{}
		if unopened {
			c.sawUnopened.Store("", true)
		}
		read := func(size int) (string, bool) {
			a := c.newAnswer(withTools, nil)
			_ = a.addText(" ") // the first piece is read on its own
			for piece := range slices.Chunk([]byte(text), size) {
				if a.addText(string(piece)) != nil {
					t.Skip("too long")
				}
			}
			err := a.close()
			return summary(a.message(withTools)), err == nil
		}
		want, wantOK := read(len(text) + 1)
		if got, ok := read(int(size) + 1); got != want || ok != wantOK || strings.HasPrefix(got, "<think>") && !strings.Contains(text, callOpen) {
			t.Errorf("in pieces %q, at once %q", got, want)
		}
	})
}

func FuzzReadAnswer(f *testing.F) {
	f.Add(callDelta(`"index":0,"id":"a","function":{"name":"f","arguments":{"x":1}}`) + "\n" + callDelta(`"function":{"name":"g"}`) + "\n" + stop)
	f.Add(`{"type":"response.completed","response":{"status":"completed","output":[{"type":"reasoning"},{"type":"function_call"}]}}`)
	f.Add(deltaOf(`"reasoning":"a","reasoning_details":[{"type":"t","text":"a"},{"type":"t","signature":"s"}]`) + "\n" + callDelta(`"function":{"name":"f"}`))
	f.Add(`[{"error":{"message":"no"}}]`)
	f.Fuzz(func(t *testing.T, stream string) {
		var streamed strings.Builder
		a := new(Client).newAnswer(hello, func(s string) { streamed.WriteString(s) })
		for event := range strings.SplitSeq(stream, "\n") {
			_, _ = readChunk([]byte(event), a)
			_ = readResponseEvent([]byte(event), a)
		}
		_ = a.close()
		message := a.message(hello)
		ids := map[string]bool{"": true}
		for _, call := range message.ToolCalls {
			ids[call.ID] = true
		}
		if usage, _ := a.usage(hello, true); message.Content != streamed.String() || len(ids) != len(message.ToolCalls)+1 || usage.In <= 0 || usage.Out < 0 {
			t.Errorf("got %+v with %+v; streamed %q", message, usage, &streamed)
		}
	})
}
