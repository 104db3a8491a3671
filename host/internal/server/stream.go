package server

import (
	"net/http"

	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn"
)

// delivery is how a caller wants a turn's result.
type delivery struct {
	Stream     bool `json:"stream"`
	Background bool `json:"background"`
}

// answer replies with the result of a turn, with where to read it later, or streams the turn as it runs.
func (c *call) answer(how delivery, run func(turn.Observer) (record.Result, error)) error {
	if how.Stream && how.Background {
		return wire.Invalid("a background turn has no stream; leave one of the two out")
	}
	if !how.Stream {
		result, err := run(turn.Observer{})
		if err == nil && how.Background && result.Status != record.StatusWorking {
			return c.replyWith(http.StatusAccepted, object{"conversation": result.Conversation, "turn": result.Turn})
		}
		return c.replyOrFail(result, err)
	}
	n := &narrator{stream: wire.NewStream(&c.response), oversees: c.oversees(), sent: map[string]record.Envelope{}}
	defer n.stream.Close()
	result, err := run(turn.Observer{Text: n.text, Event: n.event, Progress: n.progress})
	if err == nil {
		n.send("result", result)
	} else if n.stream.Started() {
		n.send("error", errorBody(err))
	}
	return err
}

// narrator turns a turn's events into a stream's. Envelopes pass between vendors, and the router's
// reasons name the operator's services, so only a caller who oversees is shown them.
type narrator struct {
	stream   *wire.Stream
	oversees bool
	// sent holds each envelope until it is acknowledged: before that, there is no handoff to tell of.
	sent map[string]record.Envelope
}

// send ignores a failed write, which also cancels the request and so ends the turn.
func (n *narrator) send(event string, value any) { _ = n.stream.Send(event, value) }

func (n *narrator) text(agent, text string) { n.send("text", object{"agent": agent, "text": text}) }

func (n *narrator) progress(agent string, progress mcp.Progress) {
	n.send("progress", struct {
		Agent string `json:"agent"`
		mcp.Progress
	}{agent, progress})
}

func (n *narrator) event(_, agent string, payload any) {
	switch event := payload.(type) {
	case record.Route:
		if !n.oversees {
			event.Decision, event.Watch = nil, nil
		}
		n.send("route", struct {
			Agent string `json:"agent"`
			record.Route
		}{agent, event})
	case record.Envelope:
		if n.oversees && event.Envelope.Provenance != nil {
			n.sent[event.Envelope.Provenance.ID] = event
		}
	case record.Ack:
		handoff := object{"from": event.From, "to": agent, "ack_by": event.By, "delegation": event.Delegation}
		if sent, ok := n.sent[event.Envelope]; ok {
			handoff["role"], handoff["tokens"], handoff["envelope"] = sent.Role, sent.Tokens, sent.Envelope
		}
		n.send("handoff", handoff)
	case record.Defect:
		for _, problem := range event.Problems {
			n.send("defect", record.Fault{Agent: agent, Code: problem.Code, Field: problem.Field, Message: problem.Reason})
		}
	}
}
