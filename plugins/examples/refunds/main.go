// Refunds pays money back for a returned order. It is the agent that an operator gates:
//
//	approvals:
//	  - {from: "*", to: refunds}
//
// It shows a receiver that weighs the sender's claims, and an effect that happens at most once.
package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desk"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/accept"
	"github.com/baton/baton/plugins/sdk/go/declare"
)

const (
	minConfidence = 0.8
	maxClaimAge   = 24 * time.Hour
)

var agent = baton.Agent{
	Identity: abi.Identity{
		Name: "refunds", Version: "1.0.0", Vendor: desk.Vendor,
		Description: "Pays out for a returned order.",
		Needs:       abi.Needs{KV: true},
	},
	Job: declare.Job(
		abi.Scope{
			Topics: []abi.Topic{{Topic: "payout", Description: "Paying out for an order that was returned", Examples: []string{
				"pay out the returned order", "release the payout for the goods I returned", "issue the agreed payout", "I am waiting for a payout",
			}}},
			Accepts: json.RawMessage(`{"type":"object","required":["order"],"properties":{"order":{"type":"integer"}}}`),
		},
		abi.Transfers{Otherwise: abi.TargetRouter, Done: "The refund is paid, or refused."},
	),
	Accept: accept.Func(check),
	Handle: handle,
	Warm:   []any{inputs{}},
}

type inputs struct {
	Order int `json:"order"`
}

func check(envelope *abi.Envelope) *abi.Reject {
	if !slices.ContainsFunc(envelope.Claims, func(c abi.Claim) bool { return c.Basis == abi.BasisObserved }) {
		return &abi.Reject{Field: "claims", Reason: "money moves only on something observed: add a claim about the order, with its source"}
	}
	return nil
}

// handle needs no model: whether money moves is not a matter of wording. A payout ends in done, so
// that the next one is a new move into this agent, and needs its own approval.
func handle(t *baton.Turn) baton.Outcome {
	switch {
	case t.Delegated:
		return baton.Blocked("A refund is made only in a conversation with the user.")
	case t.Rejection != nil:
		return baton.Done("I only pay out for returned orders, and could not find anyone who answers that.")
	}
	var in inputs
	if err := t.ReadInputs(&in); err != nil {
		return baton.Fail(err)
	}
	said := desk.Read(t.Message)
	if t.Envelope != nil {
		said = desk.Words{strconv.Itoa(in.Order)}
	} else if said.Farewell() {
		return baton.Done(desk.Goodbye)
	} else if _, to := desk.Place(t, said, []desk.Rule{{Topic: "payout", Cues: []string{"pay out", "payout", "refund order"}}}); to != "" {
		return baton.Transfer(to, nil)
	}
	order, found := desk.FindOrder(said)
	switch {
	case !found:
		return baton.Done("I could not tell which order to pay out. Ask again with its number: you have " + desk.OrderList() + ".")
	case order.Age > desk.ReturnDays:
		return baton.Done(fmt.Sprintf("Your %s is past the %d days for a return, so I cannot refund it.", order, desk.ReturnDays))
	}
	switch first, err := record(t, order); {
	case err != nil:
		return baton.Fail(err)
	case !first:
		return baton.Done(fmt.Sprintf("Your %s has been refunded already.", order))
	}
	when := "within five working days"
	if t.Envelope == nil || len(t.Doubtful(minConfidence, maxClaimAge)) > 0 {
		when = "once the parcel has come back and been checked"
	}
	return baton.WithData(baton.Done(fmt.Sprintf("The refund for %s is booked. It goes to your card %s.", order, when)),
		map[string]int{"order": order.Number, "cents": order.Cents})
}

// record books the refund, and reports whether this turn was the first to. The entry holds the
// turn's id, so a turn that is run again finds its own. Without storage there is no book to check.
func record(t *baton.Turn, order desk.Order) (first bool, err error) {
	if !t.Allowed(abi.ImportKV) {
		t.Log("warn", "kv is not granted, so a second refund of this order would go unnoticed")
		return true, nil
	}
	key := "refund/" + strconv.Itoa(order.Number)
	if err := t.Swap(key, nil, t.ID); !baton.Is(err, abi.CodeConflict) {
		return err == nil, err
	}
	var bookedBy string
	_, err = t.Get(key, &bookedBy)
	return bookedBy == t.ID, err
}

func init() { baton.Serve(agent) }

func main() {}
