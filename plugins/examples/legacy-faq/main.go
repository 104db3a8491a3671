// Legacy-faq searches a short FAQ. It never says where its job ends, as an agent ported from
// elsewhere would not, so the host routes each of its turns.
package main

import (
	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desk"
	baton "github.com/baton/baton/plugins/sdk/go"
)

var agent = baton.Agent{
	Identity: abi.Identity{
		Name: "legacy-faq", Version: "0.9.0", Vendor: desk.Vendor,
		Description: "Opening hours and times, when we open and close, weekends and holidays, the office address and phone number, shipping and delivery, talking to a human.",
		Needs:       abi.Needs{Model: true},
	},
	Handle: handle,
}

const contact = "Call +1 555 0100 during opening hours, or write to help@example.com."

var faq = []desk.Article{
	{Cues: []string{"weekend*", "saturday*", "sunday*", "holiday*", "christmas"}, Text: "We are closed at weekends and on public holidays."},
	{Cues: []string{"open*", "hours", "close", "closed", "closing"}, Text: "We are open Monday to Friday, from 09:00 to 17:00 UTC."},
	{Cues: []string{"address", "office*", "located", "location", "visit*"}, Text: "Our office is at 1 Example Street. Visits are by appointment."},
	{Cues: []string{"phone*", "telephone", "call", "contact", "email", "human", "person"}, Text: contact},
	{Cues: []string{"ship*", "deliver*", "long", "arrive*", "postage"}, Text: "Orders ship within two working days, and arrive three to five days later. Shipping is free."},
	{Cues: []string{"ship*", "deliver*", "abroad", "international*", "countr*", "overseas", "ship to", "deliver to"}, Text: "We ship to the EU, the UK, the US and Canada."},
}

func handle(t *baton.Turn) baton.Outcome {
	if t.Allowed(abi.ImportModel) {
		return t.Ask(baton.Prompt{System: "You answer from this FAQ:" + desk.Digest(faq) + desk.Manner, Stream: true})
	}
	said := desk.Read(t.Message)
	text, found := desk.Search(faq, said)
	switch {
	case t.Delegated && found:
		return desk.Summary(t, text)
	case t.Delegated:
		return baton.Blocked("The FAQ has nothing on that.")
	case t.Rejection != nil, desk.NobodyThere(t) && (said.WantsPerson() || !found):
		return baton.Reply("No person answers in this chat. " + contact)
	case said.WantsPerson():
		return desk.NewHandover(t).Send(t, abi.TargetHuman)
	case said.Farewell():
		return baton.Done(desk.Goodbye)
	case found:
		return baton.Reply(text)
	}
	return baton.Reply("The FAQ has nothing on that. It covers opening hours, how to reach us, and shipping.")
}

func init() { baton.Serve(agent) }

func main() {}
