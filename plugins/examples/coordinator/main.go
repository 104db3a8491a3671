// Coordinator reviews a whole account by asking three specialists side by side. It shows
// delegation, limits on a delegate, and putting a delegate's question to the user.
package main

import (
	"encoding/json"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desk"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/declare"
)

var agent = baton.Agent{
	Identity: abi.Identity{
		Name: "coordinator", Version: "1.0.0", Vendor: desk.Vendor,
		Description: "An overall review of the whole account, gathered from the specialists.",
		Needs:       abi.Needs{Model: true, Context: []string{"account_id"}, Delegate: []string{"billing", "account", "tech-support"}},
	},
	Job: declare.Job(
		abi.Scope{Topics: []abi.Topic{{Topic: "review", Description: "An overview or health check of everything at once", Examples: []string{
			"give me an overview of everything", "run a full health check", "review my whole account", "summarise where we stand overall",
			"I want a complete report on our account", "do a general check-up", "a summary of the whole account, please",
		}}}},
		abi.Transfers{
			Transfers: []abi.Transfer{desk.ToBilling, desk.ToAccount, desk.ToTechSupport},
			Otherwise: abi.TargetRouter,
			Done:      "The user has the review, and has thanked us or said goodbye.",
		},
	),
	Handle: handle,
	Warm:   []any{state{}, summary{}},
}

var rules = []desk.Rule{
	{Topic: "review", Cues: []string{"overview", "review", "health check", "check up", "summar*", "report", "everything"}},
	desk.GoodsElsewhere,
	{To: "billing", Cues: desk.BillingCues},
	{To: "account", Cues: desk.AccountCues},
	{To: "tech-support", Cues: desk.TechCues},
}

var specialists = []struct{ role, heading, task string }{
	{"billing", "Billing", "Summarise the account's billing cycle and invoices."},
	{"account", "Account", "Summarise the account's tier, API keys and members."},
	{"tech-support", "Service", "Report the service's status in the region that the user uses."},
}

const summarySchema = `{"type":"object","required":["summary"],"properties":{"summary":{"type":"string","maxLength":800}}}`

type summary struct {
	Summary string `json:"summary"`
}

// state holds the questions that wait for the user, by the role that asked.
type state struct {
	Waiting map[string]string `json:"waiting,omitempty"`
}

func handle(t *baton.Turn) baton.Outcome {
	s := new(state)
	if err := t.Remember(s); err != nil {
		return baton.Fail(err)
	}
	switch {
	case t.Delegated:
		return baton.Blocked("Ask billing, account and tech-support themselves.")
	case t.Rejection != nil:
		return desk.NewHandover(t).Repair(t, s.prompt(t))
	case t.Allowed(abi.ImportModel):
		return t.Ask(s.prompt(t))
	}
	said := desk.Read(t.Message)
	if said.Farewell() {
		return baton.Done(desk.Goodbye)
	}
	// A short message that names no other subject answers the open question.
	if len(s.Waiting) > 0 && len(said) <= 8 && !hasCue(said) && !said.WantsPerson() {
		if said.Declines() {
			s.Waiting = nil
			return baton.Reply("All right, I will leave that out.")
		}
		return desk.Answer(s.consult(t, t.Message))
	}
	topic, to := desk.Place(t, said, rules)
	switch {
	case to != "":
		s.Waiting = nil
		return desk.NewHandover(t).Send(t, to)
	case topic == "":
		return baton.Reply("I can review your billing, your settings and our service in one go. Ask me for an overview.")
	}
	return desk.Answer(s.consult(t, ""))
}

func hasCue(said desk.Words) bool {
	for _, rule := range rules {
		if rule.Fits(said) {
			return true
		}
	}
	return false
}

func (s *state) prompt(t *baton.Turn) baton.Prompt {
	type arguments struct {
		Answer string `json:"answer"`
	}
	return baton.Prompt{
		Stream: true,
		System: "You give a review of the user's whole account. Call consult_specialists, and report briefly what they say, " +
			"with whatever they could not find out. If they have a question, put it to the user, and call again with the answer.",
		Tools: []baton.Tool{baton.NewTool("consult_specialists", "Ask billing, account and tech-support at once.",
			`{"type":"object","properties":{"answer":{"type":"string","description":"the user's answer to their question, if they asked one"}}}`,
			func(a arguments) (any, error) { return s.consult(t, a.Answer) })},
	}
}

// consult asks every specialist or, given an answer, only those who wait for one.
func (s *state) consult(t *baton.Turn, answer string) (string, error) {
	if !t.Allowed(abi.ImportDelegate) {
		return "I cannot gather a review: the operator has not let me ask the specialists. You can still ask about billing, your account or our service, one at a time.", nil
	}
	var tasks []baton.Task
	var headings []string
	for _, specialist := range specialists {
		question, waits := s.Waiting[specialist.role]
		if answer != "" && len(s.Waiting) > 0 && !waits {
			continue
		}
		envelope := baton.NewEnvelope(specialist.task).
			Input("account_id", desk.AccountID(t)).
			Constraint("Change nothing.").
			DoneWhen("The summary gives the facts in at most three sentences.").
			Returns(summarySchema).
			Limit(abi.Limits{Deny: []string{abi.ImportHTTP, abi.ImportDelegate}, ModelCalls: new(2), Seconds: 30})
		if answer != "" {
			envelope.Input("question", question).Input("answer", desk.Clip(answer, 200))
		}
		tasks, headings = append(tasks, baton.Task{To: specialist.role, Envelope: envelope}), append(headings, specialist.heading)
	}
	results, err := t.Delegate(tasks...)
	if err != nil {
		return "", err
	}
	s.Waiting = map[string]string{}
	lines := make([]string, len(results))
	for i, result := range results {
		lines[i] = headings[i] + ": " + s.describe(t, tasks[i].To, result)
	}
	return strings.Join(lines, "\n"), nil
}

// describe puts one result into words. A task that failed is reported as that, never guessed at.
func (s *state) describe(t *baton.Turn, role string, result abi.TaskResult) string {
	if result.Error != nil {
		t.Log("warn", role+": "+result.Error.Message)
		return "no answer (" + string(result.Error.Code) + ")."
	}
	var done summary
	if result.Status == abi.StatusDone && json.Unmarshal(result.Value, &done) == nil {
		if len(result.Unverified) > 0 {
			return done.Summary + " Not verified: " + desk.Clip(desk.List(result.Unverified), 300)
		}
		return done.Summary
	}
	var text string
	if json.Unmarshal(result.Value, &text) != nil {
		text = string(result.Value)
	}
	text = desk.Clip(text, 300)
	if result.Status == abi.StatusNeedsDecision {
		s.Waiting[role] = text
		return text
	}
	return "could not be checked. " + text
}

func init() { baton.Serve(agent) }

func main() {}
