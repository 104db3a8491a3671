package model

import (
	"strings"
	"testing"
)

// However a text is split into chunks, the user must see the same of it.
func FuzzThoughtFilter(f *testing.F) {
	for _, seed := range []string{"<think>a</think>\n\nb", " <think></think><think>a</think>b", "<thin", "<think>open", "a<think>b</think>"} {
		f.Add(seed, uint8(1))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		var once, split thoughtFilter
		want := once.pass(text) + once.flush()
		got := ""
		for rest := text; rest != ""; {
			n := min(len(rest), int(size)+1)
			got, rest = got+split.pass(rest[:n]), rest[n:]
		}
		if got += split.flush(); got != want || !strings.HasSuffix(text, got) || strings.HasPrefix(got, thinkOpen) {
			t.Errorf("in pieces %q, at once %q", got, want)
		}
	})
}

func FuzzReadAnswer(f *testing.F) {
	f.Add(callDelta(`"index":0,"id":"a","function":{"name":"f","arguments":{"x":1}}`) + "\n" + callDelta(`"function":{"name":"g"}`) + "\n" + stop)
	f.Add(`{"type":"response.completed","response":{"status":"completed","output":[{"type":"reasoning"},{"type":"function_call"}]}}`)
	f.Add(`[{"error":{"message":"no"}}]`)
	f.Fuzz(func(t *testing.T, stream string) {
		var streamed strings.Builder
		a := newAnswer(func(s string) { streamed.WriteString(s) })
		for event := range strings.SplitSeq(stream, "\n") {
			_, _ = readChunk([]byte(event), a)
			_ = readResponseEvent([]byte(event), a)
		}
		message := a.message(hello)
		ids := map[string]bool{"": true}
		for _, call := range message.ToolCalls {
			ids[call.ID] = true
		}
		if usage := a.usage(hello, true); message.Content != streamed.String() || len(ids) != len(message.ToolCalls)+1 || usage.In <= 0 || usage.Out < 0 {
			t.Errorf("got %+v with %+v; streamed %q", message, usage, &streamed)
		}
	})
}
