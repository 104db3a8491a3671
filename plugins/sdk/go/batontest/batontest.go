//go:build !wasip1

// Package batontest runs an agent natively, under plain "go test", against a scripted host:
//
//	host := batontest.New(t, agent)
//	host.Match = batontest.Mine("refunds")
//	outcome := host.Say("I was charged twice")
//
// Everything crosses as JSON, as it does in WebAssembly. The real host's classifier, envelope
// checks and limits are not here: "baton test" applies those to the built plugin.
package batontest

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/baton/baton/abi"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/internal/guest"
)

// Host holds one conversation with one agent. Set its fields at any time between turns. Separate
// Hosts may run in parallel.
type Host struct {
	// Turn is what the next turn starts from. Set its Envelope, Config, Context and Targets as the
	// test needs; Say keeps its History and State, and the facts that the agent shares.
	Turn abi.Turn

	// Match is "unsure" while nil.
	Match func(text string) abi.MatchReply
	// These script the imports that need a grant. One that is nil is denied, and left out of the
	// turn's Can. An error that is no [*abi.Error] reaches the agent as "unavailable".
	Model    func(abi.ModelRequest) (abi.ModelReply, error)
	HTTP     func(abi.HTTPRequest) (abi.HTTPReply, error)
	Tool     func(abi.ToolRequest) (abi.ToolReply, error)
	Delegate func(abi.Task) abi.TaskResult
	// KV is the agent's storage, denied while nil.
	KV map[string]json.RawMessage
	// Files are those that the agent may read, and those that it has created. They are denied while nil.
	Files Files

	// Calls names the imports that the last turn called, in order. Emitted and Logs hold what it
	// streamed and logged.
	Calls   []string
	Emitted string
	Logs    []abi.LogRequest

	tb       testing.TB
	exports  guest.Exports
	identity abi.Identity
	turns    int
	last     abi.Outcome
	attempt  int
}

// New starts a conversation with an agent that has been granted nothing.
func New(tb testing.TB, agent baton.Agent) *Host {
	return &Host{
		Turn: abi.Turn{Conversation: "conversation", User: "user"},
		tb:   tb, exports: guest.ExportsOf(agent), identity: agent.Identity,
	}
}

// Say runs one turn, and returns the agent's outcome.
func (h *Host) Say(message string) abi.Outcome {
	h.tb.Helper()
	return h.Send(message, nil)
}

// Send is Say for a message that comes with data, unless that is nil, and with files.
func (h *Host) Send(message string, data any, files ...abi.Attachment) abi.Outcome {
	h.tb.Helper()
	if h.exports.Handle == nil {
		h.tb.Fatal("the plugin only guards, and takes no turns; call Check")
	}
	h.turns++
	h.attempt = 0
	h.Turn.ID, h.Turn.Message = fmt.Sprintf("turn-%d", h.turns), message
	h.Turn.Data, h.Turn.Attached, h.Turn.Attachments = h.encode(data), len(files), files
	return h.run(nil)
}

// Reject refuses the transfer that the agent just made, and returns its second thoughts.
func (h *Host) Reject(problems ...abi.Problem) abi.Outcome {
	h.tb.Helper()
	if h.last.Kind != abi.KindTransfer {
		h.tb.Fatalf("there is no transfer to reject: the last outcome was %q", h.last.Kind)
	}
	h.attempt++
	h.Turn.History = h.Turn.History[:max(0, len(h.Turn.History)-2)]
	h.Turn.HistoryAttachments = slices.DeleteFunc(h.Turn.HistoryAttachments, func(file abi.HistoryAttachment) bool {
		return file.Message >= len(h.Turn.History)
	})
	return h.run(&abi.Rejection{To: h.last.To, Attempt: h.attempt, Envelope: h.last.Envelope, Problems: problems})
}

// Receive offers the agent an envelope. It returns the agent's refusal, or nil, in which case the
// envelope comes with the turns that follow.
func (h *Host) Receive(envelope *baton.Envelope) *abi.Reject {
	h.tb.Helper()
	if accept := guest.Acceptor(h.exports.Accept); accept != nil {
		if answer := Decode[abi.Acceptance](h.tb, accept(h.encode(envelope))); !answer.Ack {
			return answer.Reject
		}
	}
	h.Turn.Envelope = Decode[*abi.Envelope](h.tb, h.encode(envelope))
	return nil
}

// Declaration returns the agent's scope and transfer table, which are empty if it has no Job.
func (h *Host) Declaration() (abi.Scope, abi.Transfers) {
	h.tb.Helper()
	scope, transfers := guest.Declared(h.exports.Job)
	if scope == nil {
		return abi.Scope{}, abi.Transfers{}
	}
	return Decode[abi.Scope](h.tb, scope), Decode[abi.Transfers](h.tb, transfers)
}

// Decode reads JSON, such as an outcome's Envelope or Result, and stops the test if it cannot.
func Decode[T any](tb testing.TB, data []byte) (value T) {
	tb.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		tb.Fatalf("decode %q as %T: %v", data, value, err)
	}
	return value
}

func (h *Host) run(rejection *abi.Rejection) abi.Outcome {
	h.tb.Helper()
	h.Calls, h.Emitted, h.Logs = nil, "", nil
	turn := h.Turn
	turn.Can = slices.Concat(turn.Can, h.granted())
	if rejection != nil {
		turn.Rejection = rejection
	}
	h.last = Decode[abi.Outcome](h.tb, h.exports.Handle(h.encode(turn), h.call))
	h.advance(h.last)
	return h.last
}

// advance does to the next turn what the real host does after an outcome.
func (h *Host) advance(o abi.Outcome) {
	next := &h.Turn
	h.keepFacts(o.Share)
	for _, file := range next.Attachments {
		next.HistoryAttachments = append(next.HistoryAttachments, abi.HistoryAttachment{Message: len(next.History), Attachment: file})
	}
	next.History = append(next.History,
		abi.Message{Role: abi.RoleUser, Text: next.Message, Attached: next.Attached},
		abi.Message{Role: abi.RoleAssistant, Text: h.Emitted + o.Text, TransferredTo: o.To})
	ended := o.Kind == abi.KindDone || o.Kind == abi.KindError
	switch {
	case ended || string(o.State) == "null":
		next.State, next.StateVersion = nil, ""
	case o.State != nil:
		next.State, next.StateVersion = o.State, h.identity.Version
	}
	if ended {
		next.Envelope, next.Inherited = nil, nil
	}
}

func (h *Host) encode(v any) []byte {
	h.tb.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		h.tb.Fatalf("encode %T: %v", v, err)
	}
	return data
}
