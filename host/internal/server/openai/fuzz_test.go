package openai

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
)

func FuzzRequest(f *testing.F) {
	f.Add([]byte(`{"model":"baton","stop":"a","tool_choice":{},"messages":[{"role":"user","content":[{"type":"text","text":"hi"}]}]}`))
	f.Add([]byte(`{"stop":["a"],"messages":[{"role":"user","content":"a"},{"role":"assistant"},{"role":"user","content":"### Task:\nuser: é"}]}`))
	f.Add([]byte(`{"previous_response_id":"a","input":[{"id":"msg_1"},{"type":"function_call"},{"role":"user","content":[{"type":"input_image","image_url":"AA"}]}]}`))
	f.Add([]byte(`null`))
	f.Add([]byte(`[{`))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, decode := range []func(io.Reader) (*request, error){decodeChat, decodeResponse} {
			body, err := decode(bytes.NewReader(data))
			var c *chat
			if err == nil {
				answerChore(http.Header{}, body)
				c, err = readChat(http.Header{}, body, 100)
			}
			if err == nil {
				c.marks()
				err = c.openFiles(wire.NewUploads(1<<30, nil), 2)
			}
			if status, _ := wire.Status(aboutInput(err)); err != nil && status != http.StatusBadRequest {
				t.Fatalf("status %d for %v", status, err)
			}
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
