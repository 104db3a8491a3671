package openai

import (
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
)

// completion is a whole response, or one chunk of a stream.
type completion struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []choice `json:"choices"`
	// Usage is null, rather than absent, in the other chunks of a stream that ends with it.
	Usage any `json:"usage,omitempty"`
	Baton any `json:"baton,omitempty"`
}

type choice struct {
	Index        int       `json:"index"`
	Message      *answer   `json:"message,omitempty"`
	Delta        *delta    `json:"delta,omitempty"`
	Logprobs     *struct{} `json:"logprobs"`
	FinishReason *string   `json:"finish_reason"`
}

type answer struct {
	Role    string  `json:"role"`
	Content string  `json:"content"`
	Refusal *string `json:"refusal"`
}

type delta struct {
	Role    string  `json:"role,omitempty"`
	Content *string `json:"content,omitempty"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
}

// details is a turn's result without its text, which the message has.
type details struct {
	*record.Result
	Text *string `json:"text,omitempty"`
}

// progress is the extra field of a chunk before the last.
type progress struct {
	Agent    string        `json:"agent,omitempty"`
	Handoff  *handoff      `json:"handoff,omitempty"`
	Progress *mcp.Progress `json:"progress,omitempty"`
}

type handoff struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// response answers one request, whole or as a stream. A stream begins with its first chunk, so an
// error before that still has its own status.
type response struct {
	w    http.ResponseWriter
	head completion
	// stream is nil for a whole response, whose text gathers instead.
	stream    *wire.Stream
	withUsage bool
	text      strings.Builder
	// acted is set once an agent has run.
	acted bool
}

func newResponse(w http.ResponseWriter, body *request) *response {
	r := &response{w: w, head: completion{ID: "chatcmpl-" + rand.Text(), Object: "chat.completion", Created: time.Now().Unix(), Model: body.Model}}
	if body.Stream {
		r.stream, r.withUsage, r.head.Object = wire.NewStream(w), body.StreamOptions.IncludeUsage, "chat.completion.chunk"
	}
	if r.withUsage {
		r.head.Usage = (*usage)(nil)
	}
	return r
}

func (r *response) say(agent, text string) {
	switch {
	case r.stream == nil:
		r.text.WriteString(text)
	case agent == "":
		r.send(choice{Delta: &delta{Content: &text}}, nil)
	default:
		r.send(choice{Delta: &delta{Content: &text}}, progress{Agent: agent})
	}
}

// observe follows the turn's events.
func (r *response) observe(kind, agent string, payload any) {
	r.acted = r.acted || kind == record.KindIntent || kind == record.KindHostCall || kind == record.KindCall
	if ack, ok := payload.(record.Ack); ok && !ack.Delegation && r.stream != nil {
		r.send(choice{Delta: &delta{}}, progress{Handoff: &handoff{From: ack.From, To: agent}})
	}
}

func (r *response) toolProgress(agent string, tool mcp.Progress) {
	if r.stream != nil {
		r.send(choice{Delta: &delta{}}, progress{Agent: agent, Progress: &tool})
	}
}

// send writes a chunk, after the one that gives the role. A client that has gone cancels the
// request, which is what ends the turn.
func (r *response) send(c choice, extra any) {
	chunk := r.head
	if !r.stream.Started() {
		chunk.Choices = []choice{{Delta: &delta{Role: roleAssistant, Content: new("")}}}
		_ = r.stream.Send("", chunk)
	}
	chunk.Choices, chunk.Baton = []choice{c}, extra
	_ = r.stream.Send("", chunk)
}

// finish ends the response. The result is nil when there was no turn.
func (r *response) finish(result *record.Result) {
	last := r.head
	var extra any
	last.Usage = usage{}
	reason := "stop"
	if result != nil {
		if result.Status == record.StatusBlocked {
			reason = "content_filter"
		} else if result.CutOff() {
			reason = "length"
		}
		in, out := result.Usage.TokensIn, result.Usage.TokensOut
		last.Usage, extra = usage{Prompt: in, Completion: out, Total: in + out}, details{Result: result}
	}
	if r.stream == nil {
		last.Choices = []choice{{Message: &answer{Role: roleAssistant, Content: r.text.String()}, FinishReason: &reason}}
		last.Baton = extra
		writeJSON(r.w, http.StatusOK, last)
		return
	}
	r.send(choice{Delta: &delta{}, FinishReason: &reason}, extra)
	if r.withUsage {
		last.Choices = []choice{}
		_ = r.stream.Send("", last)
	}
	_ = r.stream.SendText("", "[DONE]")
}

// fail ends the response with an error. A stream that has begun gets it as its last event, with no
// finish reason, so that no client takes the text so far for an answer.
func (r *response) fail(err error) {
	if r.stream == nil || !r.stream.Started() {
		writeError(r.w, err, r.acted)
		return
	}
	_, body := describe(err)
	_ = r.stream.Send("", body)
}

func (r *response) close() {
	if r.stream != nil {
		r.stream.Close()
	}
}
