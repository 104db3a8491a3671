// Shop sells accessories in three steps: choose, deliver, confirm. It shows one agent whose prompt
// and tools follow its state, so that the model cannot place an order before there is one.
package main

import (
	"errors"
	"fmt"
	"hash/adler32"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desk"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/declare"
)

var agent = baton.Agent{
	Identity: abi.Identity{
		Name: "shop", Version: "1.0.0", Vendor: desk.Vendor,
		Description: "Buying a keyboard, headset or webcam.",
		Needs:       abi.Needs{Model: true},
	},
	Job: declare.Job(
		abi.Scope{Topics: []abi.Topic{{Topic: "purchase", Description: "Choosing and buying accessories", Examples: []string{
			"I want to buy a keyboard", "order two headsets", "what do you sell?", "I would like to purchase a webcam",
			"show me the catalogue", "add a headset to my basket", "is the webcam in stock to buy?",
			"do you have keyboards for sale?", "what is the price of your webcams?",
		}}}},
		abi.Transfers{Otherwise: abi.TargetRouter, Done: "The order is placed, or the user gives it up."},
	),
	Handle: handle,
	Warm:   []any{basket{}},
}

type product struct {
	name         string
	cents, stock int
}

var catalogue = []product{{"keyboard", 8900, 12}, {"headset", 12900, 4}, {"webcam", 5900, 30}}

func offer() string {
	items := make([]string, len(catalogue))
	for i, p := range catalogue {
		items[i] = "a " + p.name + " for " + desk.Dollars(p.cents)
	}
	return "We sell " + desk.List(items) + "."
}

// basket is the agent's state. The step is whatever it still lacks.
type basket struct {
	Item     string `json:"item,omitempty"`
	Quantity int    `json:"quantity,omitempty"`
	Address  string `json:"address,omitempty"`
}

func handle(t *baton.Turn) baton.Outcome {
	b := new(basket)
	if err := t.Remember(b); err != nil {
		return baton.Fail(err)
	}
	switch {
	case t.Delegated:
		return desk.Summary(t, offer())
	case t.Rejection != nil:
		return baton.Reply("I could not find anyone here who answers that. " + b.question())
	case t.Allowed(abi.ImportModel):
		seen := b.Address != ""
		return t.Steps(func() baton.Prompt { return b.step(t, seen) })
	}
	return b.byRules(t)
}

// step gives the model only what the basket is ready for. The order can be placed only in a turn
// after the one that completed it, when the user has seen the total.
func (b *basket) step(t *baton.Turn, seen bool) baton.Prompt {
	choose := baton.NewTool("choose_item", "Put an item in the basket, in place of what is there.",
		`{"type":"object","required":["item","quantity"],"properties":{"item":{"enum":["keyboard","headset","webcam"]},"quantity":{"type":"integer"}}}`,
		func(a basket) (any, error) { return "chosen", b.choose(a.Item, a.Quantity) })
	deliver := baton.NewTool("set_address", "Set the delivery address that the user gave.",
		`{"type":"object","required":["address"],"properties":{"address":{"type":"string"}}}`,
		func(a basket) (any, error) { return "set", b.deliverTo(a.Address) })
	place := baton.NewTool("place_order", "Place the order, once the user has said yes.", "",
		func(struct{}) (any, error) { return b.place(t), nil })

	prompt := baton.Prompt{Stream: true, System: "You are a shop assistant. Be brief. " + offer() + " The open question is: " + b.question()}
	switch {
	case b.Item == "":
		prompt.Tools = []baton.Tool{choose}
	case b.Address == "":
		prompt.Tools = []baton.Tool{deliver, choose}
	case seen:
		prompt.Tools = []baton.Tool{place, choose}
	}
	return prompt
}

func (b *basket) question() string {
	switch {
	case b.Item == "":
		return "Which would you like?"
	case b.Address == "":
		return "That is " + b.String() + ". What is the delivery address?"
	}
	return "Shall I order " + b.String() + ", to " + b.Address + "?"
}

func (b *basket) String() string {
	p, _ := find(b.Item)
	return fmt.Sprintf("%d × %s for %s", b.Quantity, b.Item, desk.Dollars(b.Quantity*p.cents))
}

func find(name string) (product, bool) {
	i := slices.IndexFunc(catalogue, func(p product) bool { return p.name == name })
	return catalogue[max(i, 0)], i >= 0
}

func (b *basket) choose(item string, quantity int) error {
	p, found := find(item)
	switch {
	case !found:
		return errors.New("we do not sell that")
	case quantity < 1 || quantity > p.stock:
		return fmt.Errorf("you can order from 1 to %d of those", p.stock)
	}
	*b = basket{Item: item, Quantity: quantity}
	return nil
}

func (b *basket) deliverTo(address string) error {
	words := strings.Fields(address)
	if len(words) < 3 || len(address) > 200 || !strings.ContainsAny(address, "0123456789") || strings.Contains(address, "?") {
		return errors.New("an address needs a number, a street and a town")
	}
	b.Address = strings.TrimRight(strings.Join(words, " "), ".")
	return nil
}

// place numbers the order by the turn's id, so a turn that is run again places the same order.
func (b *basket) place(t *baton.Turn) baton.Outcome {
	if b.Address == "" {
		return baton.Reply(b.question())
	}
	number := 10000 + adler32.Checksum([]byte(t.ID))%90000
	return baton.WithData(baton.Done(fmt.Sprintf("Order %d is placed: %s, to %s.", number, b, b.Address)),
		map[string]any{"order": number, "basket": b})
}

func init() { baton.Serve(agent) }

func main() {}
