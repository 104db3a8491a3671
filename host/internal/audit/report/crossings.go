package report

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/trail"
)

func howCrossed(delegation bool) string {
	if delegation {
		return "delegated"
	}
	return "handed on"
}

func (r *reading) received(event trail.Event, how string, in *input) {
	sender := in.sender()
	if sender == "" {
		return
	}
	from := "agent " + sender
	if sender == abi.TargetHuman {
		from = "the staff"
	}
	r.describeEnvelope(r.Received.add(event, from, how), in.Envelope)
	if id := in.Envelope.Provenance.ID; id != r.handed && len(in.sensitive) > 0 && r.vendors.differ(r.name, sender) {
		kinds := slices.Sorted(maps.Keys(in.sensitive))
		row := r.Handed.add(event, sender, kinds...)
		r.handed, row.grave = id, row.grave || slices.ContainsFunc(kinds, isGrave)
	}
}

func (r *reading) sent(event trail.Event, sent record.Envelope) {
	to, how := sent.To, howCrossed(sent.Delegation)
	if to == "" {
		to = "nobody, for the role " + sent.Role
	}
	r.describeEnvelope(r.Sent.add(event, to, how), &sent.Envelope)
	if sent.Delegation {
		r.turn.delegates[sent.Role] = sent.To
	}
	if sent.To == "" || sent.To == abi.TargetHuman || !r.vendors.differ(r.name, sent.To) {
		return
	}
	// A guard may have blocked it since, and masks may have changed it.
	read, crossed := r.turn.delivered[cmp.Or(sent.Envelope.Provenance, &abi.Provenance{}).ID]
	r.search(event, exit{sink: record.SourceAgent + sent.To, stopped: !crossed}, []byte(wordsOf(cmp.Or(read, &sent.Envelope))))
	if !crossed {
		return
	}
	row := r.Crossings.add(event, sent.To, how)
	if sent.Role == abi.TargetRouter {
		row.name("placed by the router")
	}
	r.illustrate(row, sent.Envelope.Task, "")
}

// ack counts a transfer without an envelope, which is in no event of the sender's.
func (r *reading) ack(event trail.Event, ack record.Ack) {
	if ack.From == r.name && ack.Envelope == "" && r.vendors.differ(r.name, event.Agent) {
		r.Crossings.add(event, event.Agent, "handed on with no envelope")
	}
}

func (r *reading) describeEnvelope(row *Row, envelope *abi.Envelope) {
	var inputs map[string]json.RawMessage
	_ = json.Unmarshal(envelope.Inputs, &inputs) // The host checked the envelope.
	for _, key := range slices.Sorted(maps.Keys(inputs)) {
		if len(row.Names) <= maxNames {
			row.name("inputs." + r.quote(key))
		}
	}
	if len(envelope.Constraints) > 0 {
		row.name("constraints")
	}
	if len(envelope.Claims) > 0 {
		row.name("claims")
	}
	r.illustrate(row, envelope.Task, "")
}

// constraints counts those of the agent's that bound another's call.
func (r *reading) constraints(event trail.Event, in *input) {
	if event.Agent == r.name || in.export != abi.ExportHandle {
		return
	}
	// direct is true for one that came in the agent's own envelope.
	direct := map[string]bool{}
	for _, inherited := range in.Inherited {
		if inherited.From == r.name {
			direct[inherited.Constraint] = false
		}
	}
	if in.sender() == r.name {
		for _, text := range in.Envelope.Constraints {
			direct[text] = true
		}
	}
	for _, text := range slices.Sorted(maps.Keys(direct)) {
		row := r.Constraints.add(event, r.quote(text), event.Agent)
		row.foreign = row.foreign || r.vendors.differ(event.Agent, r.name)
		row.grave = row.grave || !direct[text] && r.distrusts(event.Agent, r.name)
	}
}
