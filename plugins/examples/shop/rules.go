package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/plugins/examples/internal/desk"
	baton "github.com/baton/baton/plugins/sdk/go"
)

var rules = []desk.Rule{{Topic: "purchase", Cues: []string{"buy*", "purchase", "sell", "catalog*", "basket", "in stock"}}}

// byRules takes the same steps without a model.
func (b *basket) byRules(t *baton.Turn) baton.Outcome {
	said := desk.Read(t.Message)
	item := itemIn(said)
	switch {
	case b.Address != "" && said.Confirms("order", "place", "buy"):
		return b.place(t)
	case b.Item != "" && (said.Declines("order", "cancel") || len(said) <= 3 && said.Has("cancel") && !said.Has(desk.BillingCues...)):
		return baton.Done("All right, I have ordered nothing.")
	case said.Farewell():
		return baton.Done(desk.Goodbye)
	case b.Item != "" && item == "" && !said.Has(desk.BillingCues...) && !said.Has(desk.TechCues...) && b.deliverTo(addressIn(t.Message)) == nil:
		return baton.Reply(b.question())
	}
	if item == "" || len(said) > 3 { // "Two webcams" only answers "which would you like?".
		if _, to := desk.Place(t, said, rules); to != "" {
			return baton.Transfer(to, nil)
		}
	}
	if item != "" {
		if err := b.choose(item, quantityIn(said)); err != nil {
			return baton.Reply("Sorry, " + err.Error() + ".")
		}
	}
	if b.Item == "" {
		return baton.Reply(offer() + " " + b.question())
	}
	return baton.Reply(b.question())
}

func itemIn(said desk.Words) string {
	for _, p := range catalogue {
		if said.Has(p.name + "*") {
			return p.name
		}
	}
	return ""
}

func quantityIn(said desk.Words) int {
	numbers := []string{"zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"}
	for _, word := range said {
		if n, err := strconv.Atoi(word); err == nil {
			return n
		}
		if n := slices.Index(numbers, word); n >= 0 {
			return n
		}
	}
	return 1
}

// addressIn drops a lead-in such as "please send it to".
func addressIn(message string) string {
	for _, leadIn := range []string{" to ", " is "} {
		if before, after, found := strings.Cut(" "+message, leadIn); found && !strings.ContainsAny(before, "0123456789") {
			return after
		}
	}
	return message
}
