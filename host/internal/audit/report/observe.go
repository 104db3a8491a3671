package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/trail"
)

// Observed is what the trail shows of an agent.
type Observed struct {
	Conversations int    `json:"conversations"`
	Calls         int    `json:"calls"`
	Fuel          uint64 `json:"fuel"`
	// Erased counts the agent's events whose content is gone, and so is in none of the tallies.
	Erased int `json:"erased_events"`

	// Modules counts calls by digest, and Imports host calls by import, granted or not.
	Modules Tally `json:"modules"`
	Imports Tally `json:"imports"`
	// Hosts counts the requests that were let out, by origin. Denials counts all that was not.
	Hosts   Tally `json:"hosts"`
	Denials Tally `json:"denials"`
	Tools   Tally `json:"tools"`
	Secrets Tally `json:"secrets"`
	// Unfinished counts effects that were announced, and whose end a crash or a running turn has left open.
	Unfinished Tally `json:"unfinished"`

	// Received counts what the agent was given to read, by who it came from.
	Received Tally `json:"received"`
	Sent     Tally `json:"sent"`

	Breaches  Tally `json:"breaches"`
	Failures  Tally `json:"failures"`
	Refused   Tally `json:"refused_handoffs"`
	Approvals Tally `json:"approvals"`
	// Changes are the latest to the agent and its grants, oldest first.
	Changes []Change `json:"changes"`
}

// Change is a change to an agent or its grants.
type Change struct {
	At      time.Time `json:"at"`
	Summary string    `json:"summary"`
	Detail  string    `json:"detail,omitempty"`
}

type observer struct {
	*Observed
	conversations map[string]bool
	// outgoing and announced wait for the call, and the host call, that come after them.
	outgoing  map[callKey][]outgoing
	announced map[callKey]trail.Event
}

type callKey struct{ conversation, call string }

func newObserver(into *Observed) *observer {
	into.Changes = []Change{}
	return &observer{Observed: into, conversations: map[string]bool{}, outgoing: map[callKey][]outgoing{}, announced: map[callKey]trail.Event{}}
}

func (o *observer) see(event trail.Event) error {
	if event.Erased() {
		o.Erased++
		return nil
	}
	payload, err := record.Decode(event.Kind, event.Payload)
	if err != nil && !errors.Is(err, record.ErrUnknownKind) {
		return fmt.Errorf("event %d of conversation %q cannot be read; run `baton audit verify`: %w", event.Seq, event.Conversation, err)
	}
	switch p := payload.(type) {
	case record.Call:
		o.call(event, p)
	case record.HostCall:
		o.hostCall(event, p)
	case record.Intent:
		o.announced[callKey{event.Conversation, p.Call}] = event
	case record.Envelope:
		o.sent(event, p)
	case record.Defect:
		o.defect(event, p)
	case record.Approval:
		o.Approvals.add(event, p.Status, p.By)
	case record.Change:
		o.change(event, p)
	}
	return nil
}

func (o *observer) call(event trail.Event, call record.Call) {
	o.conversations[event.Conversation] = true
	o.Calls, o.Fuel = o.Calls+1, o.Fuel+call.Fuel
	o.Modules.add(event, call.Digest, call.Engine)

	// The host wrote the input, so it can be read.
	var given abi.Turn
	if call.Export == abi.ExportAccept {
		given.Envelope = new(abi.Envelope)
		_ = json.Unmarshal(call.Input, given.Envelope)
		o.envelope(event, "offered", given.Envelope)
	} else {
		_ = json.Unmarshal(call.Input, &given)
		o.turn(event, &given, call.History)
	}
	key := callKey{event.Conversation, call.ID}
	for _, request := range o.outgoing[key] {
		if request.holds(given.Message) {
			request.row.WithMessage++
		}
	}
	delete(o.outgoing, key)
}

func (o *observer) turn(event trail.Event, given *abi.Turn, history *record.HistoryRef) {
	if !given.Delegated {
		row := o.Received.add(event, "the user", "message")
		if history != nil {
			row.name("its own history")
		}
	}
	if history != nil && history.Others {
		o.Received.add(event, "other agents", "their part of the history")
	}
	if len(given.Context) > 0 {
		o.Received.add(event, "the calling application", slices.Sorted(maps.Keys(given.Context))...)
	}
	if given.Delegated {
		o.envelope(event, "delegated", given.Envelope)
	} else if given.Envelope != nil {
		o.envelope(event, "handed on", given.Envelope)
	}
}

func (o *observer) envelope(event trail.Event, how string, envelope *abi.Envelope) {
	if envelope != nil && envelope.Provenance != nil {
		describeEnvelope(o.Received.add(event, "agent "+envelope.Provenance.From, how), envelope)
	}
}

func (o *observer) sent(event trail.Event, sent record.Envelope) {
	to, how := sent.To, "handed on"
	if to == "" {
		to = "nobody, for the role " + sent.Role
	}
	if sent.Delegation {
		how = "delegated"
	}
	describeEnvelope(o.Sent.add(event, to, how), &sent.Envelope)
}

func describeEnvelope(row *Row, envelope *abi.Envelope) {
	var inputs map[string]json.RawMessage
	_ = json.Unmarshal(envelope.Inputs, &inputs) // The host checked the envelope.
	for _, key := range slices.Sorted(maps.Keys(inputs)) {
		row.name("inputs." + key)
	}
	if len(envelope.Constraints) > 0 {
		row.name("constraints")
	}
	if len(envelope.Claims) > 0 {
		row.name("claims")
	}
	row.illustrate(envelope.Task, "")
}

func (o *observer) defect(event trail.Event, defect record.Defect) {
	if len(defect.Problems) == 0 {
		return
	}
	first, tally := defect.Problems[0], &o.Failures
	if first.Code == abi.CodeScopeBreach {
		tally = &o.Breaches
	} else if defect.Attempt > 0 {
		tally = &o.Refused
	}
	row := tally.add(event, string(first.Code), first.Field)
	if defect.To != "" {
		row.name("to " + defect.To)
	}
	row.illustrate("", first.Reason)
}

func (o *observer) change(event trail.Event, change record.Change) {
	var detail struct{ Grants json.RawMessage }
	_ = json.Unmarshal(change.Detail, &detail) // Most changes have no grants.
	o.Changes = append(o.Changes[max(len(o.Changes)+1-MaxRows, 0):], Change{event.At, audit.Describe(event), audit.Excerpt(string(detail.Grants), maxExample)})
}

func (o *observer) finish() {
	o.Conversations = len(o.conversations)
	for _, event := range slices.SortedFunc(maps.Values(o.announced), func(a, b trail.Event) int { return a.At.Compare(b.At) }) {
		o.Unfinished.add(event, audit.Describe(event))
	}
	for _, tally := range []*Tally{
		&o.Modules, &o.Imports, &o.Hosts, &o.Denials, &o.Tools, &o.Secrets, &o.Unfinished,
		&o.Received, &o.Sent, &o.Breaches, &o.Failures, &o.Refused, &o.Approvals,
	} {
		tally.finish()
	}
}
