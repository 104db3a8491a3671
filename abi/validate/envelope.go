package validate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/baton/baton/abi"
)

// Rules are what one receiver asks of an envelope. The zero value is the contract's minimum.
type Rules struct {
	// Accepts is the receiver's schema for inputs; nil accepts any object.
	Accepts *Schema
	// Require names those of decisions, claims and not_checked that must be stated.
	// Other names have no effect.
	Require []string
	// TokenBudget is defaultTokenBudget when zero.
	TokenBudget int
	// Delegation requires return_format and allows limits. Without it both are refused.
	Delegation bool
}

// Checked is an envelope that may be delivered, once the host has stamped its provenance.
type Checked struct {
	Envelope abi.Envelope
	// Tokens is the size of the envelope as compact JSON, without provenance. It is also set for
	// a refused envelope, where counting stops soon after twice the budget.
	Tokens int
	// ReturnFormat is set for a delegation.
	ReturnFormat *Schema
}

// Bounds of a delegation's limits.
const (
	maxLimitSeconds    = 86400
	maxLimitModelCalls = 1_000_000
)

var (
	optionalFields = []string{"decisions", "claims", "not_checked"}
	envelopeKeys   = []string{"version", "task", "inputs", "constraints", "done_criteria",
		"decisions", "claims", "not_checked", "return_format", "limits", "provenance"}
	decisionKeys = []string{"decision", "reason"}
	claimKeys    = []string{"claim", "basis", "confidence", "source", "checked_at", "caveats"}
	limitsKeys   = []string{"deny", "model_calls", "seconds"}
	imports      = []string{abi.ImportLog, abi.ImportEmit, abi.ImportMatch, abi.ImportModel,
		abi.ImportHTTP, abi.ImportKV, abi.ImportTool, abi.ImportDelegate, abi.ImportAttachment}
)

// Envelope checks what a sender wrote against the contract and a receiver's rules. It must not be
// delivered if there is any problem: each has the code envelope_invalid, envelope_vague or
// envelope_too_large. Provenance that the sender wrote is dropped.
//
// With rules.Accepts, a null member of inputs counts as absent and is removed, unless the schema
// speaks of null and accepts the inputs as they are.
func Envelope(data []byte, rules Rules) (Checked, []abi.Problem) {
	c := checker{code: abi.CodeEnvelopeInvalid, unknown: refuseUnknown}
	if len(data) == 0 {
		c.fail("", "is missing: send an envelope with version, task, inputs, constraints and done_criteria")
		return Checked{}, c.problems
	}
	whole, o, ok := c.document(data, envelopeKeys)
	if !ok {
		return Checked{}, c.problems
	}
	var out Checked
	out.Tokens = c.budget(whole, cmp.Or(rules.TokenBudget, defaultTokenBudget))

	e := &out.Envelope
	if version, ok := c.number(c.need(o.get("version"), "write 1")); ok && version != abi.EnvelopeVersion {
		c.fail("version", "is not a version that this host knows: write 1")
	} else if ok {
		e.Version = abi.EnvelopeVersion
	}
	const taskAdvice = "say what the receiver must do"
	e.Task, _ = c.specific(c.need(o.get("task"), taskAdvice), taskAdvice)
	if f := c.need(o.get("inputs"), "write {} if there are none"); c.is(f, f.isObject(), "an object") {
		e.Inputs = json.RawMessage(c.conform(f, rules.Accepts))
	}
	e.Constraints = list(&c, c.need(o.get("constraints"), "write [] if there are none"), noLimit, func(f field) (string, bool) {
		return c.specific(f, "say what the receiver must respect, or write [] if there is nothing")
	})
	const doneAdvice = "say how the receiver can tell that the task is done"
	criteria := c.need(o.get("done_criteria"), doneAdvice)
	e.DoneCriteria = list(&c, criteria, noLimit, func(f field) (string, bool) { return c.specific(f, doneAdvice) })
	if string(criteria.value) == "[]" {
		c.fail("done_criteria", "is empty: %s", doneAdvice)
	}

	for _, name := range optionalFields {
		if slices.Contains(rules.Require, name) {
			c.need(o.get(name), "this receiver requires it; write [] if there are none")
		}
	}
	e.Decisions = list(&c, o.get("decisions"), noLimit, c.decision)
	e.Claims = list(&c, o.get("claims"), noLimit, c.claim)
	e.NotChecked = list(&c, o.get("not_checked"), noLimit, c.text)

	if rules.Delegation {
		format := c.need(o.get("return_format"), "a delegation needs a JSON Schema for the result's value")
		if out.ReturnFormat = c.schema(format); out.ReturnFormat != nil {
			e.ReturnFormat = json.RawMessage(format.value)
		}
		e.Limits = c.limits(o.get("limits"))
		return out, c.problems
	}
	for _, name := range [...]string{"return_format", "limits"} {
		if o.get(name).value != nil {
			c.fail(name, "belongs to a delegation: remove it from a transfer")
		}
	}
	return out, c.problems
}

// budget counts an envelope as the receiver will read it, so that neither the sender's
// indentation nor its way of escaping changes the verdict.
func (c *checker) budget(envelope value, budget int) int {
	text := append(make([]byte, 0, len(envelope)), '{')
	for key, member := range envelope.members() {
		if !member.isNull() && string(key) != `"provenance"` {
			text = append(append(append(append(text, key...), ':'), member...), ',')
		}
	}
	n, exact := tokensUpTo(string(append(bytes.TrimSuffix(text, []byte(",")), '}')), budget)
	if n > budget {
		size := fmt.Sprintf("is %d tokens, over", n)
		if !exact {
			size = "is more than twice"
		}
		// Ahead of the other faults, so that no number of them can crowd it out.
		c.problems = slices.Insert(c.problems, 0, abi.Problem{Code: abi.CodeEnvelopeTooLarge, Reason: fmt.Sprintf(
			"%s the budget of %d tokens: split the task, or pass an id or URL in place of the data", size, budget)})
	}
	return n
}

// specific reads a string that must not be vague.
func (c *checker) specific(f field, advice string) (string, bool) {
	text, ok := c.text(f)
	switch {
	case ok && blank(text):
		c.add(abi.CodeEnvelopeVague, f.path(), "is blank: "+advice)
	case ok && vague(text):
		c.add(abi.CodeEnvelopeVague, f.path(), "is only the placeholder "+quote(text)+": "+advice)
	}
	return text, ok
}

func (c *checker) decision(f field) (abi.Decision, bool) {
	o, ok := c.object(f, decisionKeys)
	if !ok {
		return abi.Decision{}, false
	}
	return abi.Decision{
		Decision: c.filled(o.get("decision"), noLimit, "say what was decided"),
		Reason:   c.filled(o.get("reason"), noLimit, "say why it was decided"),
	}, true
}

func (c *checker) claim(f field) (abi.Claim, bool) {
	o, ok := c.object(f, claimKeys)
	if !ok {
		return abi.Claim{}, false
	}
	claim := abi.Claim{
		Claim: c.filled(o.get("claim"), noLimit, "state the fact"),
		Basis: c.choice(o.get("basis"), abi.BasisObserved, abi.BasisInferred),
	}
	confidence := c.need(o.get("confidence"), "write a number from 0 to 1")
	if n, ok := c.number(confidence); ok && (n < 0 || n > 1) {
		c.fail(confidence.path(), "is out of range: write a number from 0 to 1")
	} else {
		claim.Confidence = n
	}
	claim.Source = c.filled(o.get("source"), noLimit, "say where the fact came from")
	claim.CheckedAt = c.time(o.get("checked_at"))
	claim.Caveats = list(c, c.need(o.get("caveats"), "write [] if there are none"), noLimit, c.text)
	return claim, true
}

func (c *checker) time(f field) time.Time {
	const advice = "write when it was checked, in RFC 3339, such as 2026-06-02T09:00:00Z"
	text, ok := c.text(c.need(f, advice))
	if !ok {
		return time.Time{}
	}
	t, err := time.Parse(time.RFC3339, text)
	if err == nil {
		_, err = t.MarshalText() // Parse lets through some offsets that cannot be written again
	}
	// The zero time is what a Go guest writes when it forgets the field.
	if err != nil || t.IsZero() {
		c.fail(f.path(), "cannot be %s: %s", quote(text), advice)
		return time.Time{}
	}
	return t
}

func (c *checker) limits(f field) *abi.Limits {
	o, ok := c.object(f, limitsKeys)
	if !ok {
		return nil
	}
	limits := &abi.Limits{Deny: list(c, o.get("deny"), noLimit, func(f field) (string, bool) {
		name := c.choice(f, imports...)
		return name, name != ""
	})}
	if n, ok := c.number(o.get("model_calls")); ok && (n < 0 || n > maxLimitModelCalls || n != math.Trunc(n)) {
		c.fail("limits.model_calls", "must be a whole number from 0 to %d", maxLimitModelCalls)
	} else if ok {
		limits.ModelCalls = new(int(n))
	}
	if n, ok := c.number(o.get("seconds")); ok && (n <= 0 || n > maxLimitSeconds) {
		c.fail("limits.seconds", "must be more than 0 and at most %d: leave it out to set no limit", maxLimitSeconds)
	} else {
		limits.Seconds = n
	}
	return limits
}
