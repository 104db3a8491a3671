// Billing finds invoices, applies the refund policy and cancels the subscription. It shows state, a
// confirmation that spans turns, tools, and a transfer in a full envelope.
package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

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

// state is what billing keeps between turns.
type state struct {
	Records records `json:"records,omitzero"`
	// Asked is the question that the last reply ended with. Only the next message can answer it.
	Asked string `json:"asked,omitempty"`
	// Topic and Invoice are those last spoken of, and Leaving is set once cancelling has been.
	Topic   string `json:"topic,omitempty"`
	Invoice int    `json:"invoice,omitempty"`
	Leaving bool   `json:"leaving,omitempty"`
}

// billing is the agent during one turn.
type billing struct {
	turn *baton.Turn
	*state
	ledger
}

func handle(t *baton.Turn) baton.Outcome {
	s := new(state)
	if err := errors.Join(t.Remember(s), desk.Recall(t, &s.Records)); err != nil {
		return baton.Fail(err)
	}
	b := &billing{t, s, openLedger(&s.Records, desk.Today())}
	switch {
	case t.Rejection != nil:
		return b.handover().Repair(t, b.prompt())
	case t.Allowed(abi.ImportModel):
		return t.Steps(b.prompt)
	case t.Delegated:
		return desk.Summary(t, b.cycle()+" Invoices: "+b.history()+".")
	}
	return b.byRules()
}

func (b *billing) prompt() baton.Prompt {
	var facts strings.Builder
	facts.Grow(1400)
	facts.WriteString("You are a support desk's billing agent, for account_id " + strconv.Quote(desk.AccountID(b.turn)) + ". " + b.cycle() +
		" A cancelled plan runs until " + desk.Day(b.paidUntil()) + ", with no fee.\nRefund policy: " + policy + "\nInvoices, this month's first:")
	for _, v := range b.invoices {
		ok, why := b.refundable(v)
		facts.WriteString("\n- " + v.String() + ", " + b.status(v) + "; refundable: " + strconv.FormatBool(ok) + ", as " + why)
	}
	prompt := baton.Prompt{System: facts.String() + desk.Manner, Stream: true}
	if b.turn.Delegated {
		return prompt // A delegate has no user who could confirm a change.
	}
	type refundArguments struct {
		Invoice int `json:"invoice"`
	}
	prompt.Tools = []baton.Tool{
		baton.NewTool("cancel_subscription", "Cancel the subscription, once the user has confirmed.", "",
			func(struct{}) (any, error) {
				return desk.Confirmed(b.turn, b.cancel, "cancel", "end", "subscription", "plan")
			}),
		baton.NewTool("refund_invoice", "Refund an invoice, once the user has confirmed.",
			`{"type":"object","properties":{"invoice":{"type":"integer"}},"required":["invoice"]}`,
			func(a refundArguments) (any, error) {
				return desk.Confirmed(b.turn, func() (string, error) { return b.refund(a.Invoice) }, "refund", "invoice", strconv.Itoa(a.Invoice))
			}),
	}
	return prompt
}

func (b *billing) cancel() (string, error) {
	b.Cancelled = true
	return "Done. " + b.cycle(), desk.Store(b.turn, b.records)
}

// refund applies the policy itself, whatever a model or a user has said.
func (b *billing) refund(number int) (string, error) {
	v, found := b.byNumber(number)
	if !found {
		return fmt.Sprintf("There is no invoice %d.", number), nil
	}
	if ok, why := b.refundable(v); !ok {
		return "Invoice " + v.String() + " cannot be refunded: " + why + ".", nil
	}
	b.Refunded = append(b.Refunded, number)
	return fmt.Sprintf("Done. %s for invoice %d goes back to your %s within five working days.", desk.Dollars(price), number, card),
		desk.Store(b.turn, b.records)
}

// handover tells the next agent what billing knows, how it knows it, and what it did not look at.
func (b *billing) handover() desk.Handover {
	h := desk.NewHandover(b.turn)
	source := "invoice " + strconv.Itoa(b.invoices[0].number)
	h.Envelope.Observed("The "+planName+" plan is paid up to "+desk.Day(b.paidUntil())+".", source).
		Constraint("Do not cancel or revoke anything unless the user confirms it.").
		NotChecked("API keys, members and service status.")
	switch {
	case b.Cancelled:
		h.Envelope.Decided("The subscription is cancelled.", "The user confirmed it.")
	case b.Leaving:
		h.Envelope.Inferred("The user means to cancel the subscription.", "the conversation", 0.7, "They have not confirmed it.")
	}
	if b.Cancelled || b.Leaving {
		h.Inputs["plan_ends_on"] = b.paidUntil().Format(time.DateOnly)
	}
	return h
}

func init() { baton.Serve(agent) }

func main() {}
