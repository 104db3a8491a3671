package showcase_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

// The wordings here are model-written. A bar stands between the messages of one conversation.

var askingForAPerson = []string{
	"let me talk to a human", "I want a real person", "can I speak to someone?", "is there a human I can chat with?",
	"I'd rather speak with a live person", "I don't want a bot, I want a human", "I was charged twice | let me talk to a human",
}

func converse(t *testing.T, host *app.App, messages string) record.Result {
	t.Helper()
	return say(t, host, rand.Text(), strings.Split(messages, " | ")...)
}

func answersOrdinaryWordings(t *testing.T, host *app.App) {
	for _, c := range []struct {
		agent, want string
		wordings    []string
	}{
		{"billing", "billed monthly, on the 1st", []string{
			"When are my billing dates?", "when is my bill due?", "when will I be charged next?", "how often do you invoice us?", "when do I have to pay?",
			"what date does the bill come out?", "on what day of the month am I invoiced?", "tell me my payment schedule", "how much is my plan?",
		}},
		{"billing", "Your invoices", []string{"when did I last pay?", "why was I charged $49?", "do I owe anything?"}},
		{"billing", "can be refunded", []string{"refund last month", "I was charged twice"}},
		{"returns", "order 7003 (keyboard, $89.00) came 6 days ago", []string{
			"I want a refund for order 7003", "refund order 7003", "can I get my money back for order 7003?", "please refund my keyboard",
			"I need to be reimbursed for 7003", "Can you refund order #7003?", "7003 refund", "order 7003 arrived faulty and I want to be refunded",
			"I was charged twice | I want a refund for order 7003", "show my invoices | refund the keyboard", "list my keys | refund my order 7003 please",
			"the API is slow | I need a refund for order 7003", "where is my parcel? | I want a refund for order 7003",
		}},
		{"deliveries", "on its way", []string{"where is my order?", "has the monitor shipped yet?", "I want to cancel my order"}},
		{"", "passed this to a person", append([]string{
			"take the survey | let me talk to a human", "what are your opening hours? | let me talk to a human", "what's on the roadmap? | get me a human",
			"give me an overview of everything | let me talk to a human", "I want to buy a webcam | I need a human",
		}, askingForAPerson...)},
	} {
		for _, wording := range c.wordings {
			if got := converse(t, host, wording); c.agent != "" && got.Agent != c.agent || !strings.Contains(got.Text, c.want) || len(got.Defects) > 0 {
				t.Errorf("%q went by %v, with the defects %v, and got: %s", wording, got.Path, got.Defects, got.Text)
			}
		}
	}
	unrouted := converse(t, host, "who invented jazz?")
	must.Contain(t, unrouted.Text, "\n- Release notes, the roadmap and feature requests.\n")
	for _, name := range host.Agents.Roster().Names() {
		if strings.Contains(unrouted.Text, "- "+name) {
			t.Errorf("the user is told of %s: %s", name, unrouted.Text)
		}
	}
}

func givesTheApproversReason(t *testing.T, host *app.App) {
	const reason = "The photo shows another make."
	for _, request := range []string{"refund order 7003 | yes", "I want compensation for the late parcel"} {
		for _, question := range []string{"why was it declined?", "why?", "what was the reason for that?", "why did they reject it"} {
			held := converse(t, host, request)
			denied := must.Get(host.Turns.Decide(t.Context(), turn.Decision{ID: held.Approval.ID, By: "ann", Reason: reason}))
			must.Equal(t, strings.Count(denied.Text, reason), 1, denied.Text)
			if got := say(t, host, held.Conversation, question); !strings.Contains(got.Text, reason) || len(got.Defects) > 0 {
				t.Errorf("after %q, %q went by %v, with the defects %v, and got: %s", request, question, got.Path, got.Defects, got.Text)
			}
		}
	}
}

func saysThatNobodyIsThere(t *testing.T, host *app.App) {
	for _, wording := range askingForAPerson {
		if got := converse(t, host, wording); !strings.Contains(got.Text, "No person answers in this chat. Call") || len(got.Path) != 2 {
			t.Errorf("%q went by %v, and got: %s", wording, got.Path, got.Text)
		}
	}
}
