// Intake is the support desk's front door. It greets, asks what the matter is, and passes it on.
package main

import (
	"strconv"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desk"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/declare"
)

var agent = baton.Agent{
	Identity: abi.Identity{
		Name: "intake", Version: "1.0.0", Vendor: desk.Vendor,
		Description: "Greets the user and finds out what they need.",
		Needs:       abi.Needs{Model: true, Context: []string{"account_id"}},
	},
	Job: declare.Job(
		abi.Scope{Topics: []abi.Topic{
			{Topic: "greeting", Description: "A greeting with no request yet", Examples: []string{
				"hello", "hi there", "good morning", "hey, is anyone there?", "good afternoon", "hello, how are you?",
			}},
			{Topic: "orientation", Description: "What this desk offers", Examples: []string{
				"what can you help with?", "I need some help", "who am I talking to?", "I have a question",
				"not sure where to start", "can somebody assist me?",
			}},
		}},
		abi.Transfers{
			Transfers: []abi.Transfer{desk.ToBilling, desk.ToAccount, desk.ToTechSupport},
			Otherwise: abi.TargetRouter,
			Done:      "The user leaves without a request.",
		},
	),
	Handle: handle,
}

var prompt = baton.Prompt{Stream: true, System: "You are the front door of a support desk, and solve nothing yourself. " +
	"If the user has said what they need, transfer at once, without comment. Otherwise greet them and ask, in one sentence."}

var rules = []desk.Rule{
	{To: "account", Cues: []string{"key", "keys"}},
	{To: "billing", Cues: []string{"invoice*", "receipt*"}},
	desk.GoodsElsewhere,
	{To: "billing", Firm: true, Cues: []string{"close", "delete"}, With: []string{"my account", "our account"}},
	{To: "billing", Firm: true, Cues: []string{"how much is my", "how much is our", "how much does my", "how much does our"}},
	{To: "billing", Cues: desk.BillingCues},
	{To: "account", Cues: desk.AccountCues},
	{To: "tech-support", Cues: desk.TechCues},
	{To: "tech-support", Cues: []string{"400", "401", "403", "404", "429", "500", "502", "503", "504", "nothing works", "not working", "doesnt work"}},
	{Topic: "greeting", Cues: []string{"anyone there", "anybody there"}},
	{Topic: "orientation", Cues: []string{"can you help with", "some help", "a question", "who are you", "talking to", "to start", "assist me"}},
}

func handle(t *baton.Turn) baton.Outcome {
	switch {
	case t.Delegated:
		return baton.Blocked("Intake only passes users on, and takes no tasks.")
	case t.Rejection != nil:
		return handover(t).Repair(t, withAccount(t))
	case t.Allowed(abi.ImportModel):
		return t.Ask(withAccount(t))
	}
	const offer = "I can put you through to billing, to account settings or to technical support. What do you need?"
	said := desk.Read(t.Message)
	switch {
	case said.Farewell():
		return baton.Done(desk.Goodbye)
	case said.Greeting():
		return baton.Reply("Hello! " + offer)
	case said.Has("are you a", "is this a", "talking to a") && said.Has("bot", "robot", "chatbot", "machine", "human", "person"):
		return baton.Reply("I am a program, and not a person. " + offer)
	}
	_, to := desk.Place(t, said, rules)
	for _, rule := range rules {
		// Intake solves nothing, so "I have a billing question" is not its own, however like "I have a question".
		if to == "" && rule.Fits(said) {
			to = rule.To
		}
	}
	if to != "" {
		return handover(t).Send(t, to)
	}
	return baton.Reply(offer)
}

func withAccount(t *baton.Turn) baton.Prompt {
	p := prompt
	p.System += " The user's account_id is " + strconv.Quote(desk.AccountID(t)) + "."
	return p
}

func handover(t *baton.Turn) desk.Handover {
	h := desk.NewHandover(t)
	h.Envelope.Claim().NotChecked("Anything in the account: intake has no records.")
	return h
}

func init() { baton.Serve(agent) }

func main() {}
