package openai

import (
	"context"
	"net/http"

	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
)

// protocol gives an answer the shape of a chat completion, or of a response. A client that has gone cancels the
// request, which is what ends the turn, so no write has an error.
type protocol interface {
	// piece adds to a stream. Its text is empty if there is only progress.
	piece(text string, about progress)
	finish(context.Context, ending)
	// interrupt ends a stream with an error, so that no client takes the text so far for an answer.
	interrupt(errorBody)
}

// ending is a whole answer. Its details are nil when there was no turn.
type ending struct {
	text    string
	links   []link
	details *details
}

// details is a turn's result without its text, which the message has.
type details struct {
	*record.Result
	Text *string `json:"text,omitempty"`
	// LeftOut says why the files of an earlier message, which had no answer, are not in this turn.
	LeftOut string `json:"left_out,omitempty"`
}

// progress is the extra field of a stream's pieces.
type progress struct {
	Agent    string        `json:"agent,omitempty"`
	Handoff  *handoff      `json:"handoff,omitempty"`
	Progress *mcp.Progress `json:"progress,omitempty"`
}

type handoff struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// output answers one request, whole or as a stream. A stream begins with its first piece, so an
// error before that still has its own status.
type output struct {
	protocol
	w http.ResponseWriter
	// stream is nil for a whole answer.
	stream    *wire.Stream
	downloads *wire.Downloads
	// id is set before anything is said, if the protocol's answers are named again.
	id      answerID
	usesIDs bool
	// acted is set once an agent has run.
	acted bool
}

func (h *Handler) newOutput(w http.ResponseWriter, r *http.Request, streamed bool) *output {
	out := &output{w: w, downloads: h.Downloads(r)}
	if streamed {
		out.stream = wire.NewStream(w)
	}
	return out
}

func (o *output) say(agent, text string) { o.tell(text, progress{Agent: agent}) }

func (o *output) tell(text string, about progress) {
	if o.stream != nil {
		o.piece(text, about)
	}
}

// observe follows the turn's events.
func (o *output) observe(kind, agent string, payload any) {
	o.acted = o.acted || kind == record.KindIntent || kind == record.KindHostCall || kind == record.KindCall
	if ack, ok := payload.(record.Ack); ok && !ack.Delegation {
		o.tell("", progress{Handoff: &handoff{From: ack.From, To: agent}})
	}
}

func (o *output) toolProgress(agent string, tool mcp.Progress) {
	o.tell("", progress{Agent: agent, Progress: &tool})
}

func (o *output) begun() bool { return o.stream != nil && o.stream.Started() }

func (o *output) fail(err error) {
	if !o.begun() {
		writeError(o.w, err, o.acted)
		return
	}
	_, body := describe(err)
	o.interrupt(body)
}

func (o *output) close() {
	if o.stream != nil {
		o.stream.Close()
	}
}
