// Returns checks that an order can be sent back, and hands the payout to the refunds agent. It shows
// claims of differing strength, and what a sender does when a person declines its handoff.
package main

import (
	"fmt"
	"strconv"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desk"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/declare"
)

var agent = baton.Agent{
	Identity: abi.Identity{
		Name: "returns", Version: "1.0.0", Vendor: desk.Vendor,
		Description: "Sending back a keyboard, headset or webcam that was ordered, for a refund.",
		Needs:       abi.Needs{Model: true, Context: []string{"account_id"}},
	},
	Job: declare.Job(
		abi.Scope{Topics: []abi.Topic{{Topic: "returns", Description: "Returning goods that were delivered, and a refund for an order", Examples: []string{
			"I want to return my order", "can I send the keyboard back?", "the headset arrived damaged", "return order 7002",
			"the webcam you delivered is faulty", "how long do I have to return an item?", "the parcel had the wrong item in it",
			"refund order 7003", "a refund for 7002", "I want a refund for the headset that I bought", "can I have my money back for order 7001?",
			"reimburse me for order 7003", "the keyboard is broken and does not work", "why was my return declined?",
		}}}},
		abi.Transfers{
			Transfers: []abi.Transfer{{To: "refunds", When: "Paying out for a return that is agreed", Examples: []string{
				"pay out the agreed return", "pay out order 7002", "the return was agreed, so pay it out", "make the payout now", "pay out what was agreed",
			}}},
			Otherwise: abi.TargetRouter,
			Done:      "The return is settled, and the user has thanked us or said goodbye.",
		},
	),
	Handle: handle,
	Warm:   []any{state{Refusal: new(desk.Refusal)}},
}

var rules = []desk.Rule{
	{To: "refunds", Cues: []string{"pay out", "payout"}},
	{Topic: "returns", Firm: true, Cues: desk.RefundCues, With: desk.GoodsElsewhere.Cues},
	{To: abi.TargetRouter, Firm: true, Cues: []string{"where is", "wheres", "track*", "to buy"}},
	{Topic: "returns", Cues: []string{"return", "returning", "send back", "it back", "damaged", "faulty", "wrong item"}},
	{Topic: "returns", Cues: []string{"broken", "broke", "defective", "working", "work"}, With: desk.GoodsElsewhere.Cues},
}

// state is the order under discussion, whether the last reply asked to return it, and any refusal of its refund.
type state struct {
	Order   int           `json:"order,omitempty"`
	Asked   bool          `json:"asked,omitempty"`
	Refusal *desk.Refusal `json:"refusal,omitempty"`
}

func handle(t *baton.Turn) baton.Outcome {
	s := new(state)
	if err := t.Remember(s); err != nil {
		return baton.Fail(err)
	}
	switch {
	case t.Delegated:
		return baton.Blocked("A return needs the user's own confirmation.")
	case t.Rejection != nil:
		s.Refusal = desk.RefusalIn(t.Rejection)
		return s.handover(t, t.Rejection.To).Repair(t, s.prompt(t))
	case t.Allowed(abi.ImportModel):
		return t.Ask(s.prompt(t))
	}
	said := desk.Read(t.Message)
	asked := s.Asked
	s.Asked = false
	order, named := desk.FindOrder(said)
	switch {
	case asked && said.Confirms("return", "refund", "send", "back"):
		return s.payOut(t, s.Order)
	case asked && said.Declines("return"):
		return baton.Reply("All right, the order stays as it is.")
	case s.Refusal != nil && said.AsksWhy():
		return baton.Reply(s.Refusal.Explain())
	case said.Farewell():
		return baton.Done(desk.Goodbye)
	}
	if !named || len(said) > 3 { // "The headset" only answers "which order?".
		if _, to := desk.Place(t, said, rules); to != "" {
			*s = state{}
			return s.handover(t, to).Send(t, to)
		}
	}
	switch {
	case !named:
		return baton.Replyf("An order can be returned within %d days of delivery. Which one is it? You have %s.", desk.ReturnDays, desk.OrderList())
	case order.Age > desk.ReturnDays:
		return tooLate(order)
	}
	*s = state{Order: order.Number, Asked: true}
	return baton.Replyf("Your %s came %d days ago, so it can go back if it is complete. Shall I return it and ask for the refund?", order, order.Age)
}

func tooLate(order desk.Order) baton.Outcome {
	return baton.Replyf("Your %s came %d days ago, and returns close after %d, so I cannot take it back.", order, order.Age, desk.ReturnDays)
}

func (s *state) prompt(t *baton.Turn) baton.Prompt {
	system := fmt.Sprintf("You handle returns. An order can be returned within %d days of delivery. To return one, call return_order. Orders:", desk.ReturnDays)
	for _, order := range desk.Orders {
		system += fmt.Sprintf("\n- %s, delivered %d days ago", order, order.Age)
	}
	if s.Refusal != nil {
		system += fmt.Sprintf("\nThe refund of order %d was declined. If asked why, say: %q", s.Order, s.Refusal.Explain())
	}
	type arguments struct {
		Order int `json:"order"`
	}
	return baton.Prompt{System: system + desk.Manner, Stream: true, Tools: []baton.Tool{
		// The tool's outcome ends the turn, so the claims are the agent's own and not the model's.
		baton.NewTool("return_order", "Return an order and ask for its refund, once the user has confirmed.",
			`{"type":"object","required":["order"],"properties":{"order":{"type":"integer"}}}`,
			func(a arguments) (any, error) { return s.payOut(t, a.Order), nil }),
	}}
}

func (s *state) payOut(t *baton.Turn, number int) baton.Outcome {
	order, found := desk.FindOrder(desk.Words{strconv.Itoa(number)})
	switch _, installed := t.Targets["refunds"]; {
	case !found:
		return baton.Replyf("I cannot find order %d. You have %s.", number, desk.OrderList())
	case order.Age > desk.ReturnDays:
		return tooLate(order)
	case !installed:
		return baton.Replyf("Your %s qualifies, but nobody here can pay a refund out, so I have not started the return.", order)
	}
	s.Order = number
	return s.handover(t, "refunds").Send(t, "refunds")
}

func (s *state) handover(t *baton.Turn, to string) desk.Handover {
	h := desk.NewHandover(t)
	order, found := desk.FindOrder(desk.Words{strconv.Itoa(s.Order)})
	if to != "refunds" || !found {
		return h
	}
	h.Inputs["order"] = order.Number
	h.Envelope = baton.NewEnvelope(fmt.Sprintf("Refund %s, which the user is returning.", order)).
		Constraint("Refund no more than was paid, and only to the card that paid.").
		DoneWhen("The refund is paid once, and the user knows when it will arrive.").
		Decided("The return is accepted.", fmt.Sprintf("It is within %d days of delivery.", desk.ReturnDays)).
		Observed(fmt.Sprintf("The order was delivered %d days ago.", order.Age), "order "+strconv.Itoa(order.Number)).
		Inferred("The item is complete.", "the user's word", 0.6, "The parcel has not come back yet.").
		NotChecked("Whether the order has been refunded before.")
	return h
}

func init() { baton.Serve(agent) }

func main() {}
