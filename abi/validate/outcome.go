package validate

import (
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/abi"
)

const (
	maxTarget      = 200
	maxReject      = 2000
	maxAttachments = 64
)

var (
	outcomeKeys    = []string{"kind", "text", "data", "to", "envelope", "result", "message", "state", "share", "attachments"}
	acceptanceKeys = []string{"ack", "reject"}
	rejectKeys     = []string{"field", "reason"}
	resultKeys     = []string{"status", "value", "changed", "unverified"}
	kinds          = []string{string(abi.KindReply), string(abi.KindDone), string(abi.KindTransfer),
		string(abi.KindResult), string(abi.KindError)}
)

// Outcome reads the answer of baton_handle. Every problem has the code outcome_invalid. Unknown
// fields, and those of another kind, are dropped. Text may be empty, since only the caller knows
// what was streamed. State is nil when absent, and "null" when the agent clears it.
//
// Envelope and Result are left for [Envelope] and [Result], as their faults have other codes and
// can be repaired. So is a transfer without an envelope, which some targets allow.
func Outcome(data []byte) (abi.Outcome, []abi.Problem) {
	c := checker{code: abi.CodeOutcomeInvalid}
	whole, err := parse(data)
	if err != nil {
		whole, err = parseAroundPayloads(data)
	}
	if err != nil {
		c.add(c.code, err.Field, err.Reason)
		return abi.Outcome{}, c.problems
	}
	o, ok := c.object(field{value: whole}, outcomeKeys)
	if !ok {
		return abi.Outcome{}, c.problems
	}
	out := abi.Outcome{Kind: abi.Kind(c.choice(o.get("kind"), kinds...)), State: json.RawMessage(o.get("state").value)}
	if out.State == nil {
		for key, member := range whole.members() {
			if string(key) == `"state"` {
				out.State = json.RawMessage(member)
			}
		}
	}
	switch out.Kind {
	case abi.KindTransfer:
		out.To = c.filled(o.get("to"), maxTarget, "name the role that takes over")
		out.Envelope = json.RawMessage(o.get("envelope").value)
		fallthrough
	case abi.KindReply, abi.KindDone:
		out.Text, _ = c.text(o.get("text"))
		out.Data = json.RawMessage(o.get("data").value)
		out.Share = c.facts(o.get("share"))
		out.Attachments = list(&c, o.get("attachments"), maxAttachments, c.text)
	case abi.KindResult:
		out.Result = json.RawMessage(c.need(o.get("result"), "write status, value, changed and unverified").value)
	case abi.KindError:
		out.Message, _ = c.text(o.get("message"))
	}
	return out, c.problems
}

// facts reads an object whose nulls count, since each withdraws a fact.
func (c *checker) facts(f field) (facts map[string]json.RawMessage) {
	if f.value != nil && json.Unmarshal(f.value, &facts) != nil {
		c.fail(f.path(), "must be an object, with a key for each fact")
	}
	return facts
}

// parseAroundPayloads is parse for an outcome whose envelope or result may repeat a key.
func parseAroundPayloads(data []byte) (value, *Error) {
	whole, err := parse(data, jsontext.AllowDuplicateNames(true))
	if err != nil || !whole.isObject() {
		return whole, err
	}
	rest := []byte{'{'}
	for key, member := range whole.members() {
		if string(key) == `"envelope"` || string(key) == `"result"` {
			member = value("0")
		}
		if len(rest) > 1 {
			rest = append(rest, ',')
		}
		rest = append(append(append(rest, key...), ':'), member...)
	}
	_, err = parse(append(rest, '}'))
	return whole, err
}

// Acceptance reads the answer of baton_accept. With no problem, exactly one of Ack and Reject is
// set. An answer that is neither counts as a refusal: its problems have the code handoff_rejected.
func Acceptance(data []byte) (abi.Acceptance, []abi.Problem) {
	c := checker{code: abi.CodeHandoffRejected}
	_, o, ok := c.document(data, acceptanceKeys)
	if !ok {
		return abi.Acceptance{}, c.problems
	}
	out := abi.Acceptance{Ack: c.boolean(o.get("ack"))}
	if reject, ok := c.object(o.get("reject"), rejectKeys); ok {
		out.Reject = &abi.Reject{}
		out.Reject.Field, _ = c.short(reject.get("field"), maxReject)
		out.Reject.Reason = c.filled(reject.get("reason"), maxReject, "say what the sender should change")
	}
	if len(c.problems) == 0 && out.Ack == (out.Reject != nil) {
		c.fail("", `must be either {"ack":true} or {"reject":{"field":...,"reason":...}}`)
	}
	out.Ack = out.Ack && len(c.problems) == 0
	return out, c.problems
}

// Result checks a delegate's result as strictly as an envelope. Every problem has the code
// result_invalid. With status done, the value must be there and suit format (nil allows any), its
// null members being treated as in an envelope's inputs. With another status the value is free.
func Result(data []byte, format *Schema) (abi.Result, []abi.Problem) {
	c := checker{code: abi.CodeResultInvalid, unknown: refuseUnknown}
	_, o, ok := c.document(data, resultKeys)
	if !ok {
		return abi.Result{}, c.problems
	}
	f := o.get("value")
	out := abi.Result{
		Status: c.choice(o.get("status"), abi.StatusDone, abi.StatusBlocked, abi.StatusNeedsDecision),
		Value:  json.RawMessage(f.value),
	}
	switch {
	case out.Status != abi.StatusDone:
	case f.value != nil:
		out.Value = json.RawMessage(c.conform(f, format))
	case format == nil || !format.admitsAsIs(value("null")):
		c.need(f, "write the answer, in the envelope's return_format")
	}
	out.Changed = list(&c, c.need(o.get("changed"), "list what the task changed, or write []"), noLimit, c.text)
	out.Unverified = list(&c, c.need(o.get("unverified"), "list what was not verified, or write []"), noLimit, c.text)
	return out, c.problems
}
