package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

// A trace has this many envelopes at most, from a conversation of at most maxEnvelopes.
const (
	maxTraceHops = 1000
	maxEnvelopes = 1 << 20
)

// Trace is the ancestry of an envelope.
type Trace struct {
	Conversation string `json:"conversation"`
	// Hops go from the oldest envelope to the one that was asked for.
	Hops []Hop `json:"hops"`
	// Earlier names the parent of the first hop, if the walk stopped at its limit.
	Earlier string `json:"earlier,omitempty"`
	// Threads follow each constraint, claim, decision and unchecked point through the hops.
	Threads []Thread `json:"threads"`
}

// Hop is one envelope of a trace.
type Hop struct {
	ID         string `json:"id"`
	Turn       int    `json:"turn"`
	Seq        int64  `json:"seq"`
	From       string `json:"from"`
	To         string `json:"to"`
	Delegation bool   `json:"delegation,omitempty"`
	// AckBy is empty if the envelope was not acknowledged.
	AckBy    string       `json:"ack_by,omitempty"`
	Envelope abi.Envelope `json:"envelope"`

	// inherited is what the receiver was in fact given with it.
	inherited []abi.Constraint
}

// TraceEnvelope walks back from an envelope through its parents. Naming its conversation spares a
// search of the whole trail. The error is [store.ErrNotFound] if it is unknown or was erased.
func TraceEnvelope(ctx context.Context, source Source, conversation, id string) (trace *Trace, err error) {
	notFound := fmt.Errorf("envelope %.60q: %w; `baton audit log --kind envelope` lists them", id, store.ErrNotFound)
	if conversation == "" {
		if conversation, err = conversationOf(ctx, source, id); errors.Is(err, store.ErrNotFound) {
			return nil, notFound
		} else if err != nil {
			return nil, err
		}
	}
	links, err := readLinks(ctx, source, conversation)
	if err != nil {
		return nil, err
	}
	trace = &Trace{Conversation: conversation}
	size := 0
	// Taking each link out keeps a forged circle of parents from going round.
	for link, ok := links[id]; ok; link, ok = links[id] {
		if size += link.size; len(trace.Hops) == maxTraceHops || size > maxDecoded {
			break
		}
		trace.Hops = append(trace.Hops, Hop{ID: id, Seq: link.seq})
		delete(links, id)
		id = link.parent
	}
	if trace.Hops == nil {
		return nil, notFound
	}
	trace.Earlier = id
	slices.Reverse(trace.Hops)
	if err := trace.fill(ctx, source); err != nil {
		return nil, err
	}
	trace.Threads = follow(trace.Hops)
	return trace, nil
}

func conversationOf(ctx context.Context, source Source, id string) (string, error) {
	// The database searches faster, but also finds envelopes that only mention the id.
	if stored, ok := source.(*store.Store); ok {
		for from := int64(0); ; from++ {
			event, position, err := stored.FindEvent(ctx, record.KindEnvelope, id, from)
			if from = position; err != nil || provenanceOf(event).ID == id {
				return event.Conversation, err
			}
		}
	}
	for event, err := range source.Select(ctx, store.EventFilter{Kinds: []string{record.KindEnvelope}}) {
		if err != nil || provenanceOf(event).ID == id {
			return event.Conversation, err
		}
	}
	return "", store.ErrNotFound
}

// stamped reads only the provenance of a payload's or an input's envelope.
type stamped struct {
	Envelope struct{ Provenance abi.Provenance }
}

func provenanceOf(event trail.Event) abi.Provenance {
	var sent stamped
	_ = json.Unmarshal(event.Payload, &sent) // An erased envelope has no id.
	return sent.Envelope.Provenance
}

type link struct {
	parent string
	seq    int64
	size   int
}

func readLinks(ctx context.Context, source Source, conversation string) (map[string]link, error) {
	links := map[string]link{}
	for event, err := range source.Select(ctx, store.EventFilter{Conversation: conversation, Kinds: []string{record.KindEnvelope}}) {
		if err != nil {
			return nil, err
		}
		if len(links) == maxEnvelopes {
			return nil, fmt.Errorf("%w: the conversation has over %d envelopes", store.ErrInvalid, maxEnvelopes)
		}
		if p := provenanceOf(event); p.ID != "" && len(p.ID)+len(p.Parent) <= 128 && len(event.Payload) <= maxDecoded {
			links[p.ID] = link{p.Parent, event.Seq, len(event.Payload)}
		}
	}
	return links, nil
}

// fill reads each hop's envelope and acknowledgement, and what the last receiver was told.
func (t *Trace) fill(ctx context.Context, source Source) error {
	byID, bySeq := map[string]*Hop{}, map[int64]*Hop{}
	for i := range t.Hops {
		byID[t.Hops[i].ID], bySeq[t.Hops[i].Seq] = &t.Hops[i], &t.Hops[i]
	}
	last := &t.Hops[len(t.Hops)-1]
	kinds := []string{record.KindEnvelope, record.KindAck, record.KindCall}
	for event, err := range source.Select(ctx, store.EventFilter{Conversation: t.Conversation, Kinds: kinds}) {
		if err != nil {
			return err
		}
		var ack record.Ack
		switch hop := bySeq[event.Seq]; {
		case hop != nil:
			var sent record.Envelope
			if err := json.Unmarshal(event.Payload, &sent); err != nil {
				return &trail.Fault{Conversation: t.Conversation, Seq: event.Seq, Reason: fmt.Sprintf("its envelope cannot be read: %.200s", err)}
			}
			hop.Turn, hop.From, hop.To, hop.Delegation, hop.Envelope = event.Turn, event.Agent, sent.To, sent.Delegation, sent.Envelope
		case event.Kind == record.KindAck && json.Unmarshal(event.Payload, &ack) == nil && byID[ack.Envelope] != nil:
			byID[ack.Envelope].AckBy = ack.By
		case event.Kind == record.KindCall && event.Seq > last.Seq && last.inherited == nil:
			last.inherited = inheritedWith(event, last.ID)
		}
	}
	return nil
}

// inheritedWith returns the constraints that a call was given, if it worked under that envelope.
func inheritedWith(event trail.Event, envelope string) []abi.Constraint {
	var call struct {
		Input struct {
			stamped
			Inherited []abi.Constraint
		}
	}
	if len(event.Payload) > maxDecoded || json.Unmarshal(event.Payload, &call) != nil || call.Input.Envelope.Provenance.ID != envelope {
		return nil
	}
	return call.Input.Inherited
}
