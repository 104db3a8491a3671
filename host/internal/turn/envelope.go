package turn

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn/hostcall"
	"github.com/baton/baton/host/internal/turn/mask"
)

// maxInherited bounds the text of the constraints in force, in bytes. None is ever dropped, so an
// envelope that would pass it is refused.
const maxInherited = 32 << 10

// crossing is an envelope on its way to a known receiver.
type crossing struct {
	role       string
	to         *roster.Agent
	raw        json.RawMessage
	delegation bool
}

// acknowledged is an envelope that may be delivered.
type acknowledged struct {
	*abi.Envelope
	returnFormat *validate.Schema
}

// rejection is why an envelope does not cross, in words that carry those sources to its sender.
type rejection struct {
	problems []abi.Problem
	sources  record.Sources
}

// cross checks an envelope, stamps it, and has the guards pass it and the receiver acknowledge it. Delegates
// call it side by side.
func (t *turn) cross(ctx context.Context, sender *visit, c crossing) (acknowledged, *rejection, error) {
	checked, problems := t.checkCrossing(sender, c)
	if problems != nil {
		return acknowledged{}, &rejection{problems: problems}, nil
	}
	envelope := t.stamp(sender, c.role, c.to.Name, &checked, c.delegation)
	rejected, err := t.screenEnvelope(ctx, sender, c.to.Name, envelope)
	ack := record.Ack{From: sender.agent.Name, Envelope: envelope.Provenance.ID, By: record.AckByHost, Delegation: c.delegation}
	if rejected == nil && err == nil && c.to.Accept != nil {
		ack.By = record.AckByReceiver
		rejected, err = t.accept(ctx, sender, c.to, envelope)
	}
	if rejected != nil || err != nil {
		return acknowledged{}, rejected, err
	}
	t.journal.Record(record.KindAck, c.to.Name, ack)
	return acknowledged{Envelope: envelope, returnFormat: checked.ReturnFormat}, nil, nil
}

func (t *turn) checkCrossing(sender *visit, c crossing) (validate.Checked, []abi.Problem) {
	if problems := checkFlow(sender, c.to); problems != nil {
		return validate.Checked{}, problems
	}
	rules := t.rulesFor(sender, c.to)
	rules.Delegation = c.delegation
	checked, problems := checkEnvelope(c.raw, rules)
	if problems != nil {
		return checked, problems
	}
	size := 0
	for _, constraint := range policy.Inherit(sender.inherited, sender.agent.Name, &checked.Envelope) {
		size += len(constraint.From) + len(constraint.Constraint)
	}
	if size > maxInherited {
		return checked, problem(abi.CodeEnvelopeTooLarge, "constraints",
			"with these, the constraints in force would pass %d KiB; state only new ones", maxInherited>>10)
	}
	return checked, t.recheck(sender.agent, c.to, checked.Envelope.Inputs)
}

// checkFlow refuses any words of the sender's to a receiver from which one of its sources is kept.
func checkFlow(sender *visit, receiver *roster.Agent) []abi.Problem {
	if len(receiver.Bars) == 0 {
		return nil
	}
	if why := policy.Barred(receiver, sender.carried()); why != "" {
		return problem(abi.CodeFlowForbidden, "to", "nothing of %s's may go to %s now, since %s", sender.agent.Name, receiver.Name, why)
	}
	return nil
}

// rulesFor is what a receiver asks of one sender, whose placeholders stand for their values.
func (t *turn) rulesFor(sender *visit, receiver *roster.Agent) validate.Rules {
	rules := receiver.Receiving()
	rules.Accepts = rules.Accepts.Excusing(t.vault.Holds(hostcall.Party(sender.agent)))
	return rules
}

func checkEnvelope(raw json.RawMessage, rules validate.Rules) (validate.Checked, []abi.Problem) {
	if len(raw) == 0 {
		return validate.Checked{}, problem(abi.CodeEnvelopeInvalid, "envelope", "is missing; only a transfer to router or human may go without one")
	}
	checked, problems := validate.Envelope(raw, rules)
	if len(problems) == 0 {
		return checked, nil
	}
	return checked, problems
}

// stamp gives a checked envelope, if there is one, its provenance, and puts it on the trail.
func (t *turn) stamp(sender *visit, role, to string, checked *validate.Checked, delegation bool) *abi.Envelope {
	if checked == nil {
		return nil
	}
	from, envelope := sender.agent, checked.Envelope
	envelope.Provenance = &abi.Provenance{
		ID:        newID("env"),
		From:      from.Name,
		Version:   from.Version,
		Digest:    from.Digest,
		Turn:      t.result.Turn,
		InputHash: opaque(t.conversation.Salt, "input", string(sender.input)),
		At:        t.journal.now(),
	}
	if sender.envelope != nil {
		envelope.Provenance.Parent = sender.envelope.Provenance.ID
	}
	t.journal.Record(record.KindEnvelope, from.Name, record.Envelope{Role: role, To: to, Delegation: delegation, Tokens: checked.Tokens, Envelope: envelope})
	return &envelope
}

// accept has the receiver acknowledge an envelope, or returns its no as the sender may read it.
func (t *turn) accept(ctx context.Context, sender *visit, receiver *roster.Agent, envelope *abi.Envelope) (*rejection, error) {
	problems, err := t.askReceiver(ctx, receiver, t.crossing(sender.agent.Name, receiver).Envelope(envelope), t.crossing(receiver.Name, sender.agent))
	if problems == nil {
		return nil, err
	}
	carried := record.Sources{policy.Author(receiver)}
	if why := policy.Barred(sender.agent, carried); why != "" {
		return &rejection{problems: problem(abi.CodeHandoffRejected, "", "%s did not acknowledge; its reason is withheld, since %s", receiver.Name, why)}, nil
	}
	return &rejection{problems, carried}, nil
}

// askReceiver calls baton_accept. Anything but a clear yes is a no, whose words go back masked. A value that is cut
// short is not found, so they are masked first, and those that come already cut are left out if they may hold one.
func (t *turn) askReceiver(ctx context.Context, receiver *roster.Agent, envelope *abi.Envelope, back mask.Crossing) ([]abi.Problem, error) {
	input, err := record.Encode(envelope)
	if err != nil {
		return nil, err
	}
	answer, err := t.call(ctx, t.caller(receiver), guestInput{handler: receiver.Accept, export: abi.ExportAccept, recorded: input, whole: input})
	hasValues := t.Masks.ReadsAny(receiver.Name)
	if failed, ok := errors.AsType[*failure](err); ok && hasValues {
		return problem(abi.CodeHandoffRejected, "", "%s did not acknowledge: %s", receiver.Name, failed.problems[0].Code), nil
	} else if ok {
		return back.Problems(problem(abi.CodeHandoffRejected, "", "%s did not acknowledge: %v", receiver.Name, failed)), nil
	} else if err != nil {
		return nil, err
	}
	switch acceptance, problems := validate.Acceptance(answer); {
	case len(problems) > 0 && hasValues:
		return problem(abi.CodeHandoffRejected, "", "%s did not acknowledge: its answer is malformed", receiver.Name), nil
	case len(problems) > 0:
		return back.Problems(problem(abi.CodeHandoffRejected, "", "%s did not acknowledge: its answer is malformed: %s %s",
			receiver.Name, problems[0].Field, problems[0].Reason)), nil
	case acceptance.Reject != nil:
		field, reason := back.Text(acceptance.Reject.Field), back.Text(acceptance.Reject.Reason)
		return problem(abi.CodeHandoffRejected, validate.Shorten(field, maxQuoted), "%s", validate.Shorten(reason, maxQuoted)), nil
	case !acceptance.Ack:
		return problem(abi.CodeHandoffRejected, "", "%s did not acknowledge", receiver.Name), nil
	}
	return nil, nil
}
