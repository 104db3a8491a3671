package desk

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/abi"
	baton "github.com/baton/baton/plugins/sdk/go"
)

// Handover is what an agent can tell the next one.
type Handover struct {
	Envelope *baton.Envelope
	Inputs   map[string]any
}

// NewHandover asks the receiver to answer the user's message.
func NewHandover(t *baton.Turn) Handover {
	task := "Answer the user, who asks: "
	if Read(t.Message).WantsPerson() {
		// On a host without staff the router reads this, whatever words the user chose.
		task = "Talk to the user, who has asked for a human: "
	}
	return Handover{
		Envelope: baton.NewEnvelope(task + Clip(t.Message, 400)).
			DoneWhen("The user has an answer, or knows what to do next."),
		Inputs: map[string]any{"account_id": AccountID(t)},
	}
}

// NobodyThere reports whether a handover to a person has reached this agent, as it does on a host
// without staff.
func NobodyThere(t *baton.Turn) bool {
	var in struct {
		WantsPerson bool `json:"wants_person"`
	}
	return t.ReadInputs(&in) == nil && in.WantsPerson
}

// Send transfers the turn, with inputs that suit what the receiver accepts.
func (h Handover) Send(t *baton.Turn, to string) baton.Outcome {
	if to == abi.TargetHuman {
		h.Inputs["wants_person"] = true
	}
	h.suit(t, to, nil)
	return baton.Transfer(to, h.Envelope)
}

// Repair answers a rejection. It sends the handover if that could fare better than what was
// refused, which the model may have written. Failing that the model, if there is one, tries once;
// and then the user is told.
func (h Handover) Repair(t *baton.Turn, prompt baton.Prompt) baton.Outcome {
	rejection := t.Rejection
	var asked []string
	var invented bool
	for _, problem := range rejection.Problems {
		switch problem.Code {
		case abi.CodeApprovalDenied:
			return baton.Reply("That needed a person's approval, and they declined it, so nothing has been changed.")
		case abi.CodeApprovalExpired:
			return baton.Reply("That needed a person's approval, and nobody gave it in time, so nothing has been changed. Ask again to send it back to them.")
		case abi.CodeHandoffLoop:
			return baton.Reply("I could not find anyone here who can answer that. Could you put it another way, one question at a time?")
		case abi.CodeTargetNotDeclared:
			invented = true
		}
		if name, ok := strings.CutPrefix(problem.Field, "inputs."); ok {
			asked = append(asked, name)
		}
	}
	missing := h.suit(t, rejection.To, asked)
	if !invented && len(missing) == 0 {
		if envelope, differs := h.mend(rejection); differs {
			return baton.Outcome{Kind: abi.KindTransfer, To: rejection.To, Envelope: envelope}
		}
	}
	if t.Allowed(abi.ImportModel) && rejection.Attempt < 2 {
		return t.Ask(prompt)
	}
	why := "it did not accept what I sent"
	if len(missing) > 0 {
		why = "it needs details that I do not have (" + Clip(List(missing), 200) + ")"
	}
	return baton.Replyf("That is a question for another agent, but I could not pass it on: %s. Nothing has been changed.", why)
}

// suit sets the envelope's inputs, and returns those that are wanted but not known.
func (h Handover) suit(t *baton.Turn, to string, asked []string) (missing []string) {
	var accepts acceptsSchema
	if schema := t.Targets[to].Accepts; schema != nil {
		_ = json.Unmarshal(schema, &accepts) // A schema of another shape asks for nothing.
	}
	for name, value := range h.Inputs {
		if _, listed := accepts.Properties[name]; listed || string(accepts.Additional) != "false" {
			h.Envelope.Input(name, value)
		}
	}
	wanted := slices.Concat(accepts.Required, asked)
	slices.Sort(wanted)
	for _, name := range slices.Compact(wanted) {
		if value := h.lookUp(t, name); value != nil {
			h.Envelope.Input(name, value)
		} else {
			missing = append(missing, name)
		}
	}
	return missing
}

type acceptsSchema struct {
	Required   []string                   `json:"required"`
	Properties map[string]json.RawMessage `json:"properties"`
	Additional json.RawMessage            `json:"additionalProperties"`
}

// lookUp finds an input under the name that another vendor has for it.
func (h Handover) lookUp(t *baton.Turn, name string) any {
	if value, ok := h.Inputs[name]; ok {
		return value
	}
	switch strings.Join(Read(name), "") {
	case "account", "accountid", "accountref", "accountnumber", "customer", "customerid", "customerref", "customernumber":
		return h.Inputs["account_id"]
	case "message", "question", "query", "request", "reason", "summary":
		return Clip(t.Message, 400)
	}
	return nil
}

// mend returns the handover's envelope, with any constraints of the refused one that were not at
// fault and the optional fields that were missed, and whether that differs from the refused one.
func (h Handover) mend(rejection *abi.Rejection) (envelope json.RawMessage, differs bool) {
	var own, refused abi.Envelope
	data, err := h.Envelope.MarshalJSON()
	if err != nil || json.Unmarshal(data, &own) != nil {
		return nil, false
	}
	_ = json.Unmarshal(rejection.Envelope, &refused) // Keep whatever is readable.
	keep := refused.Constraints
	for _, problem := range rejection.Problems {
		switch {
		case problem.Code == abi.CodeEnvelopeTooLarge:
			own.Task, own.Claims, own.Decisions, keep = "Answer the user's latest message.", nil, nil, nil
		case strings.HasPrefix(problem.Field, "constraints"):
			keep = nil
		case problem.Field == "decisions" && own.Decisions == nil:
			own.Decisions = []abi.Decision{}
		case problem.Field == "claims" && own.Claims == nil:
			own.Claims = []abi.Claim{}
		case problem.Field == "not_checked" && own.NotChecked == nil:
			own.NotChecked = []string{}
		}
	}
	for _, constraint := range keep {
		if !slices.Contains(own.Constraints, constraint) {
			own.Constraints = append(own.Constraints, constraint)
		}
	}
	envelope, err = json.Marshal(own)
	return envelope, err == nil && !alike(own, refused)
}

// alike ignores when claims were checked, and how inputs are spaced.
func alike(a, b abi.Envelope) bool {
	var inputs [2]map[string]any
	for i, e := range []*abi.Envelope{&a, &b} {
		_ = json.Unmarshal(e.Inputs, &inputs[i])
		e.Inputs = nil
		for j := range e.Claims {
			e.Claims[j].CheckedAt = time.Time{}
		}
	}
	return reflect.DeepEqual(a, b) && maps.EqualFunc(inputs[0], inputs[1], reflect.DeepEqual)
}
