package server

import (
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn"
)

// answer replies with the result of a turn, or streams the turn as it runs.
func (c *call) answer(streamed bool, run func(turn.Observer) (record.Result, error)) error {
	if !streamed {
		result, err := run(turn.Observer{})
		if err != nil {
			return err
		}
		return c.reply(result)
	}
	n := &narrator{stream: wire.NewStream(&c.response), oversees: c.oversees(), sent: map[string]record.Envelope{}}
	defer n.stream.Close()
	result, err := run(turn.Observer{Text: n.text, Event: n.event})
	if err == nil {
		n.send("result", result)
	} else if n.stream.Started() {
		_, code := wire.Status(err)
		n.send("error", errorBody(code, wire.Message(err)))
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
