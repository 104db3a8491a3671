package baton

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/internal/calls"
	"github.com/baton/baton/plugins/sdk/go/internal/wire"
)

// Envelope builds what one agent hands to another. Each method changes the envelope and returns
// it. The host refuses one that has no [Envelope.DoneWhen].
type Envelope struct {
	fields abi.Envelope
	inputs map[string]json.RawMessage
	err    error
}

// NewEnvelope starts an envelope for a task, which should make sense to an agent that has not
// read the conversation.
func NewEnvelope(task string) *Envelope {
	return &Envelope{
		fields: abi.Envelope{Version: abi.EnvelopeVersion, Task: task, Constraints: []string{}, DoneCriteria: []string{}},
		inputs: map[string]json.RawMessage{},
	}
}

// Input sets one of the inputs. [Turn.RequiredInputs] says which a receiver needs.
func (e *Envelope) Input(name string, value any) *Envelope {
	data, err := wire.Marshal(value)
	if err != nil && e.err == nil {
		e.err = fmt.Errorf("write the envelope's input %s: %w", name, err)
	}
	e.inputs[name] = data
	return e
}

// Constraint adds rules that bind the receiver, and every agent after it.
func (e *Envelope) Constraint(constraints ...string) *Envelope {
	e.fields.Constraints = append(e.fields.Constraints, constraints...)
	return e
}

// DoneWhen adds criteria by which the receiver knows that it has finished.
func (e *Envelope) DoneWhen(criteria ...string) *Envelope {
	e.fields.DoneCriteria = append(e.fields.DoneCriteria, criteria...)
	return e
}

// Decided records something that is settled, so that the receiver need not settle it again.
func (e *Envelope) Decided(decision, reason string) *Envelope {
	return e.Decision(abi.Decision{Decision: decision, Reason: reason})
}

// Decision adds decisions as they are. With no arguments it states that there are none.
func (e *Envelope) Decision(decisions ...abi.Decision) *Envelope {
	e.fields.Decisions = append(stated(e.fields.Decisions), decisions...)
	return e
}

// Observed adds a claim that the agent has just read from source, with full confidence.
func (e *Envelope) Observed(claim, source string, caveats ...string) *Envelope {
	return e.Claim(abi.Claim{Claim: claim, Basis: abi.BasisObserved, Confidence: 1, Source: source, CheckedAt: now(), Caveats: caveats})
}

// Inferred adds a claim that the agent has just worked out, with a confidence from 0 to 1.
func (e *Envelope) Inferred(claim, source string, confidence float64, caveats ...string) *Envelope {
	return e.Claim(abi.Claim{Claim: claim, Basis: abi.BasisInferred, Confidence: confidence, Source: source, CheckedAt: now(), Caveats: caveats})
}

// Claim adds claims as they are, such as those that the agent received and passes on. With no
// arguments it states that there are none.
func (e *Envelope) Claim(claims ...abi.Claim) *Envelope {
	e.fields.Claims = stated(e.fields.Claims)
	for _, claim := range claims {
		claim.Caveats = stated(claim.Caveats)
		e.fields.Claims = append(e.fields.Claims, claim)
	}
	return e
}

// NotChecked adds things that the agent did not look at. With no arguments it states that there
// are none.
func (e *Envelope) NotChecked(things ...string) *Envelope {
	e.fields.NotChecked = append(stated(e.fields.NotChecked), things...)
	return e
}

// Returns sets the JSON Schema of a delegate's answer. Every delegation needs one.
func (e *Envelope) Returns(schema string) *Envelope {
	e.fields.ReturnFormat = json.RawMessage(schema)
	return e
}

// Limit narrows what a delegate may do.
func (e *Envelope) Limit(limits abi.Limits) *Envelope {
	e.fields.Limits = &limits
	return e
}

// MarshalJSON writes the envelope as the host reads it.
func (e *Envelope) MarshalJSON() (data []byte, err error) {
	if e.err != nil {
		return nil, e.err
	}
	if data, err = wire.EncodeEnvelope(&e.fields, e.inputs); err != nil {
		return nil, fmt.Errorf("write the envelope: %w", err)
	}
	return data, nil
}

// RequiredInputs names the inputs that the agent behind one of this agent's roles requires at the
// top level of its schema. The whole schema is in [abi.Turn.Targets].
func (t *Turn) RequiredInputs(role string) []string {
	var schema struct {
		Required []string `json:"required"`
	}
	// A schema of another shape, such as true, requires nothing by name.
	_ = calls.Read("a schema", t.Targets[role].Accepts, &schema)
	return schema.Required
}

// stated turns "not stated" into "none".
func stated[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }
