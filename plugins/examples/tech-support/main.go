// Tech-support explains errors, reports the service's status, and walks through a runbook. It shows
// escalation to a person, and a delegate that needs a decision.
package main

import (
	"fmt"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desk"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/declare"
)

var agent = baton.Agent{
	Identity: identity,
	Job:      declare.Job(scope, transfers),
	Handle:   handle,
	Warm:     []any{state{}},
}

// state is the user's place in the runbook.
type state struct {
	Topic string `json:"topic,omitempty"`
	Tried int    `json:"tried,omitempty"`
}

func handle(t *baton.Turn) baton.Outcome {
	s := new(state)
	if err := t.Remember(s); err != nil {
		return baton.Fail(err)
	}
	switch {
	case t.Rejection != nil:
		return s.handover(t).Repair(t, prompt(t))
	case t.Allowed(abi.ImportModel):
		return t.Ask(prompt(t))
	case t.Delegated:
		return report(t)
	}
	return s.byRules(t)
}

func prompt(t *baton.Turn) baton.Prompt {
	var facts strings.Builder
	fmt.Fprintf(&facts, "You are a support desk's technical agent, for account_id %q. %s\nStatus codes:", desk.AccountID(t), status("", desk.Today()))
	for _, c := range statusCodes {
		fmt.Fprintf(&facts, "\n- %s: %s.", c.code, c.advice)
	}
	facts.WriteString("\nRunbook. Give one step at a time, and transfer to a human when none is left:")
	for _, entry := range runbook {
		fmt.Fprintf(&facts, "\n- %s: %s", entry.topic, strings.Join(entry.steps, " "))
	}
	return baton.Prompt{System: facts.String() + desk.Manner, Stream: true}
}

// report answers a delegated task. The status depends on the region, which only the user knows.
func report(t *baton.Turn) baton.Outcome {
	var in struct {
		Answer string `json:"answer"`
	}
	_ = t.ReadInputs(&in) // An answer of another type is no answer.
	for _, text := range []string{in.Answer, t.Message} {
		if region := regionIn(desk.Read(text)); region != "" {
			return desk.Summary(t, status(region, desk.Today()))
		}
	}
	return baton.NeedsDecision("Which region do you use, EU or US?")
}

func (s *state) byRules(t *baton.Turn) baton.Outcome {
	said := desk.Read(t.Message)
	for _, c := range statusCodes {
		// A number alone may be an amount of money, and a phrase may be about anything.
		if said.Has(c.code, c.phrase) && !said.Has(desk.BillingCues...) && (s.Topic != "" || said.Has(c.code) && said.Has("error*", "code", "status", "http", "return*", "get*")) {
			return s.explain(c.code, c.advice)
		}
	}
	if s.Tried > 0 && len(said) <= 8 && !said.Has(desk.BillingCues...) && !said.Has(desk.AccountCues...) {
		switch {
		case said.Declines() && !said.Farewell() || said.Has("still", "didnt", "did not", "doesnt", "does not", "no luck", "same problem", "what else", "already"):
			return s.nextStep(t)
		case said.Confirms() || said.Has("worked", "works", "fixed", "solved", "helped") && !said.Has("not", "nothing", "never", "how", "hasnt"):
			return baton.Done("Good, I'm glad that it works.")
		}
	}
	if said.Farewell() {
		return baton.Done(desk.Goodbye)
	}

	topic, to := desk.Place(t, said, rules)
	switch {
	case to != "":
		return s.handover(t).Send(t, to)
	case topic == "":
		return baton.Reply("Tell me what goes wrong: an error code, an outage, slow requests, webhooks or the SDK.")
	case topic == "status":
		*s = state{Topic: topic}
		return baton.Reply(status(regionIn(said), desk.Today()))
	}
	for _, c := range statusCodes {
		if topic == "errors" && said.Has(c.code, c.phrase) {
			return s.explain(c.code, c.advice)
		}
	}
	*s = state{Topic: topic}
	return s.nextStep(t)
}

func (s *state) explain(code, advice string) baton.Outcome {
	*s = state{Topic: "errors", Tried: 1}
	return baton.Reply("Status " + code + " means that " + advice + ". Does that solve it?")
}

func (s *state) nextStep(t *baton.Turn) baton.Outcome {
	steps := stepsFor(s.Topic)
	if s.Tried >= len(steps) {
		return s.handover(t).Send(t, abi.TargetHuman)
	}
	s.Tried++
	return baton.Reply(steps[s.Tried-1] + " Does that solve it?")
}

func (s *state) handover(t *baton.Turn) desk.Handover {
	h := desk.NewHandover(t)
	h.Envelope.Observed("Both regions are up.", "the status page").NotChecked("The user's own logs and code.")
	if steps := stepsFor(s.Topic); s.Tried > 0 {
		h.Envelope.Inferred("For a fault with "+s.Topic+", the user has tried this: "+strings.Join(steps[:min(s.Tried, len(steps))], " "),
			"the conversation", 0.8, "The steps were suggested, not watched.")
	}
	return h
}

func init() { baton.Serve(agent) }

func main() {}
