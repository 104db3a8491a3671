package main

import (
	"cmp"

	"github.com/baton/baton/plugins/examples/internal/desk"
	baton "github.com/baton/baton/plugins/sdk/go"
)

// The values of state.Asked.
const (
	askedCancel = "cancel"
	askedRefund = "refund"
)

// byRules answers without a model.
func (b *billing) byRules() baton.Outcome {
	said := desk.Read(b.turn.Message)
	asked := b.Asked
	b.Asked = ""
	switch {
	case asked == askedCancel && said.Confirms("cancel", "end", "subscription", "plan"):
		return desk.Answer(b.cancel())
	case asked == askedRefund && said.Confirms("refund", "invoice"):
		return desk.Answer(b.refund(b.Invoice))
	case asked != "" && said.Declines(asked):
		b.Leaving = b.Leaving && asked != askedCancel
		return baton.Reply("All right, I have changed nothing.")
	case said.Farewell():
		return baton.Done(desk.Goodbye)
	}

	topic, to := b.Topic, ""
	if !b.continues(said) {
		topic, to = desk.Place(b.turn, said, rules)
	}
	if to != "" {
		return b.handover().Send(b.turn, to)
	}
	b.Topic = cmp.Or(topic, b.Topic)
	switch topic {
	case "cancellation":
		return desk.Answer(b.aboutCancelling(said))
	case "refunds":
		return baton.Reply(b.aboutRefunds(said))
	case "invoices":
		return baton.Reply(b.aboutInvoices(said))
	case "billing_cycle":
		if said.Has("annual*", "yearly") {
			return baton.Reply("There is no yearly billing. " + b.cycle())
		}
		return baton.Reply(b.cycle())
	case "payment_method":
		return baton.Reply("We charge your " + card + ", and none of its payments has failed. We take cards only. " +
			"To change it, open Settings > Billing: please do not type a card number here.")
	}
	return baton.Reply("I can find an invoice, check a refund, say when you are next billed, or cancel your plan. Which do you need?")
}

// continues reports whether a message such as "and October?" only names another invoice.
func (b *billing) continues(said desk.Words) bool {
	if b.Topic != "refunds" && b.Topic != "invoices" || len(said) > 5 {
		return false
	}
	_, _, named := b.find(said)
	return named && !desk.GoodsElsewhere.Fits(said) && !said.Has("refund*", "pay*", "paid", "charge*", "cancel*", "receipt*", "bill*", "show", "key*")
}

func (b *billing) aboutCancelling(said desk.Words) (string, error) {
	switch {
	case said.Has("uncancel", "undo", "resume", "reactivate", "changed my mind", "dont cancel", "not cancel", "dont want to cancel", "not want to cancel"):
		b.Cancelled, b.Leaving = false, false
		return "Your plan carries on. " + b.cycle(), desk.Store(b.turn, b.records)
	case b.Cancelled:
		return b.cycle(), nil
	}
	b.Asked, b.Leaving = askedCancel, true
	return "Your " + planName + " plan is paid up to " + desk.Day(b.paidUntil()) +
		". If you cancel, it ends on that day, with no fee and no further charge. Shall I cancel it?", nil
}

func (b *billing) aboutRefunds(said desk.Words) string {
	v, found, named := b.find(said)
	if !named && said.Has("it", "that") {
		v, found = b.byNumber(b.Invoice)
	}
	switch {
	case named && !found:
		return b.noSuchInvoice()
	case !found:
		return policy + " Which invoice do you mean? You have " + b.history() + "."
	}
	b.Invoice = v.number
	ok, why := b.refundable(v)
	if !ok {
		return "Invoice " + v.String() + " cannot be refunded: " + why + "."
	}
	b.Asked = askedRefund
	return "Invoice " + v.String() + " can be refunded, because " + why + ". Shall I refund it?"
}

func (b *billing) aboutInvoices(said desk.Words) string {
	v, found, named := b.find(said)
	switch {
	case !named && said.Has("owe", "unpaid", "overdue", "outstanding", "balance"):
		return "You owe nothing. Your invoices, tax included: " + b.history() + "."
	case !named:
		return "Your invoices for the " + planName + " plan, tax included: " + b.history() + "."
	case !found:
		return b.noSuchInvoice()
	}
	b.Invoice = v.number
	return "Invoice " + v.String() + " for the " + planName + " plan is dated " + desk.Day(v.date) + ", and was " + b.status(v) +
		". Its PDF is under Settings > Billing."
}

func (b *billing) noSuchInvoice() string {
	return "I cannot find that invoice. You have " + b.history() + "."
}
