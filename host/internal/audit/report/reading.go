package report

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/audit/report/carry"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/trail"
)

const (
	// maxEvent bounds an event that is decoded into lists, and maxQueued the events of a turn that are held at once.
	maxEvent, maxQueued = 16 << 20, 64 << 20
	// entryOverhead is the memory that a queued event takes, beside its payload.
	entryOverhead = 1024
)

// reading is an observer within one conversation. A request is on the trail before the call that says what the
// agent had read, so the events of a turn are queued, and looked at when it ends.
type reading struct {
	*observer
	name string
	// told has all that the agent may have read so far, and givenLinks the URLs in it that no agent wrote.
	told       *carry.Index
	givenLinks map[uint64]bool
	ran        bool
	// handed is the id of the last envelope that it was handed.
	handed string
	waits  waits
	files  files

	queue  []entry
	queued int
	turn   turnSoFar
}

type entry struct {
	trail.Event
	payload any
}

// called takes the place of a call's payload in the queue.
type called struct {
	record.Call
	input *input
}

// turnSoFar is what is known of the queued events.
type turnSoFar struct {
	inputs map[string]*input
	// announced has the places of the intents whose host calls have yet to come, by call.
	announced map[string]int64
	// delivered has the envelopes that crossed, by id, as their receivers read them if they have yet.
	delivered map[string]*abi.Envelope
	// delegates has the agent behind each role to which it delegated.
	delegates map[string]string
	text      replyText
	// offered has the ids of the files that it named for the user.
	offered []string
}

func newReading(o *observer) *reading {
	r := &reading{observer: o, name: o.report.Agent, told: carry.New(o.values), givenLinks: map[uint64]bool{}}
	r.beginTurn()
	return r
}

func (r *reading) beginTurn() {
	r.queue, r.queued = nil, 0
	r.turn = turnSoFar{inputs: map[string]*input{}, announced: map[string]int64{}, delivered: map[string]*abi.Envelope{}, delegates: map[string]string{}}
}

// counts reports whether an event is the agent's own, and within the period.
func (r *reading) counts(event trail.Event) bool {
	return event.Agent == r.name && r.report.holds(event.At)
}

func (r *reading) read(ctx context.Context, id string) error {
	for event, err := range r.records.trail().Chain(ctx, id) {
		if err == nil {
			err = r.take(ctx, event)
		}
		if err != nil {
			return err
		}
	}
	err := r.endTurn(ctx)
	r.neverMade()
	if r.ran {
		r.Conversations++
	}
	if r.told.Full {
		r.gaps.crowded++
	}
	return err
}

func (r *reading) take(ctx context.Context, event trail.Event) error {
	switch {
	case event.Erased():
		if r.counts(event) {
			r.Erased++
		}
		return nil
	case len(event.Payload) > maxEvent && event.Kind != record.KindHostCall && event.Kind != record.KindIntent:
		r.gaps.unread++
		return nil
	}
	payload, err := record.Decode(event.Kind, event.Payload)
	if errors.Is(err, record.ErrUnknownKind) {
		r.gaps.unread++
		return nil
	} else if err != nil {
		return fmt.Errorf("event %d of conversation %q cannot be read; run `baton audit verify`: %w", event.Seq, event.Conversation, err)
	}
	switch p := payload.(type) {
	case record.Call:
		in := r.readInput(event, p)
		r.turn.inputs[p.ID], payload = in, called{p, in}
		if in.sender() == r.name {
			r.turn.delivered[in.Envelope.Provenance.ID] = in.Envelope
		}
	case record.Ack:
		if _, read := r.turn.delivered[p.Envelope]; !read {
			r.turn.delivered[p.Envelope] = nil
		}
	case record.Attachment:
		r.files.note(p.Attachment)
	case record.Turn:
		r.learnTurn(event, p)
	}
	r.queue, r.queued = append(r.queue, entry{event, payload}), r.queued+len(event.Payload)+entryOverhead
	if r.queued > maxQueued {
		r.gaps.split++
	} else if event.Kind != record.KindTurn {
		return nil
	}
	return r.endTurn(ctx)
}

func (r *reading) endTurn(ctx context.Context) error {
	for _, queued := range r.queue {
		if err := ctx.Err(); err != nil {
			return err
		}
		r.see(queued.Event, queued.payload)
	}
	for _, queued := range r.queue {
		if intent, ok := queued.payload.(record.Intent); ok && r.turn.announced[intent.Call] == queued.Seq {
			r.unfinished(queued.Event, intent)
		}
	}
	r.linksOfTurn()
	if last := len(r.queue) - 1; last >= 0 && r.queue[last].Kind == record.KindTurn {
		r.learnParts(r.queue[last].payload.(record.Turn))
	}
	r.beginTurn()
	return nil
}

func (r *reading) see(event trail.Event, payload any) {
	switch p := payload.(type) {
	case record.Intent:
		r.turn.announced[p.Call] = event.Seq
	case record.HostCall:
		r.hostCall(event, p)
	case record.Approval:
		r.waits.decide(event.Agent, p)
	}
	if !r.report.holds(event.At) {
		return
	}
	switch p := payload.(type) {
	case called:
		r.constraints(event, p.input)
	case record.Ack:
		r.ack(event, p)
	case record.Guard:
		r.guard(event, p)
	case record.Turn:
		r.turn.text.stored(event, p, r.name)
		r.filesOfTurn(event, p)
	}
	if event.Agent != r.name {
		return
	}
	switch p := payload.(type) {
	case called:
		r.call(event, p.Call, p.input)
	case record.Envelope:
		r.sent(event, p)
	case record.Sharing:
		r.shared(event, p)
	case record.Defect:
		r.defect(event, p)
	case record.Approval:
		r.Approvals.add(event, p.Status, p.By)
	case record.Change:
		r.change(event, p)
	}
}

// quote is an excerpt of anyone's text, without what is sensitive in this conversation.
func (r *reading) quote(text string) string {
	// A value that the cut falls within must still be whole when it is looked for.
	return audit.Excerpt(r.told.Redact(audit.Excerpt(text, 3*maxExample)), maxExample)
}

// illustrate keeps the first example of a row.
func (r *reading) illustrate(row *Row, example, reason string) {
	if row.Example == "" && row.Reason == "" {
		row.Example, row.Reason = r.quote(example), r.quote(reason)
	}
}

func (r *reading) defect(event trail.Event, defect record.Defect) {
	if len(defect.Problems) == 0 {
		return
	}
	first, tally := defect.Problems[0], &r.Failures
	switch {
	case first.Code == abi.CodeLinkRemoved:
		r.turn.text.removed(event, defect.Link)
		return
	case first.Code == abi.CodeShareRefused || first.Code == abi.CodeAttachmentRefused:
		r.illustrate(r.Denials.add(event, r.quote(first.Field), string(first.Code)), "", first.Reason)
		return
	case first.Code == abi.CodeScopeBreach:
		tally = &r.Breaches
	case defect.Attempt > 0:
		tally = &r.Refused
	}
	row := tally.add(event, string(first.Code), r.quote(first.Field))
	if defect.To != "" {
		row.name("to " + r.quote(defect.To))
	}
	r.illustrate(row, "", first.Reason)
	// Such an envelope is refused before it has an event of its own.
	toAgent := defect.To != abi.TargetRouter && defect.To != abi.TargetHuman
	if first.Code == abi.CodeFlowForbidden && toAgent && r.vendors.differ(r.name, defect.To) {
		r.search(event, exit{sink: record.SourceAgent + r.quote(defect.To), stopped: true}, defect.Refused)
	}
}

func (r *reading) change(event trail.Event, change record.Change) {
	var detail struct{ Grants json.RawMessage }
	_ = json.Unmarshal(change.Detail, &detail) // Most changes have no grants.
	r.Changes = append(r.Changes[max(len(r.Changes)+1-MaxRows, 0):], Change{event.At, audit.Describe(event), audit.Excerpt(string(detail.Grants), maxExample)})
}
