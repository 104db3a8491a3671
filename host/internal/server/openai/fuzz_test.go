package openai

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/storage/record"
)

func FuzzRequest(f *testing.F) {
	f.Add([]byte(`{"model":"baton","stop":"a","tool_choice":{},"messages":[{"role":"user","content":[{"type":"text","text":"hi"}]}]}`))
	f.Add([]byte(`{"stop":["a"],"messages":[{"role":"user","content":"a"},{"role":"assistant"},{"role":"user","content":"### Task:\nuser: é"}]}`))
	f.Add([]byte(`null`))
	f.Add([]byte(`[{`))
	f.Fuzz(func(t *testing.T, data []byte) {
		body, err := decode(bytes.NewReader(data))
		if err == nil {
			answerChore(http.Header{}, body)
			var c *chat
			if c, err = readChat(http.Header{}, body, 100); err == nil {
				c.marks()
				return
			}
		}
		if status, _ := describe(err); status != http.StatusBadRequest {
			t.Fatalf("status %d for %v", status, err)
		}
	})
}

// FuzzStop checks that where the text is split changes nothing.
func FuzzStop(f *testing.F) {
	f.Add("one, tw", "o, three", "two")
	f.Add("aa", "ab", "aab")
	f.Add("a", "", "ab")
	f.Fuzz(func(t *testing.T, first, second, stop string) {
		if stop == "" {
			t.Skip()
		}
		sent := ""
		s := speech{stops: []string{stop}, out: func(_, text string) { sent += text }}
		s.say("", first)
		s.say("", second)
		want, _, _ := strings.Cut(first+second, stop)
		if got := s.end(record.Result{}); got != want || sent != want {
			t.Fatalf("kept %q and sent %q, want %q", got, sent, want)
		}
	})
}
