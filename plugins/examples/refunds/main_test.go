//go:build !wasip1

package main

import (
	"encoding/json"
	"testing"

	"github.com/baton/baton/plugins/examples/internal/desktest"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/batontest"
)

func TestWeighsClaimsAndPaysOnce(t *testing.T) {
	host := batontest.New(t, agent)
	host.KV = map[string]json.RawMessage{}
	guessed := baton.NewEnvelope("Refund it.").Input("order", 7003).Inferred("It is complete.", "the user", 0.6)
	if reject := host.Receive(guessed); reject == nil || reject.Field != "claims" {
		t.Fatalf("a guess alone got %v", reject)
	}
	host.Receive(guessed.Observed("It came on Monday.", "the order"))
	desktest.Play(t, host, "yes", "done: once the parcel has come back")
	host.Receive(guessed)
	desktest.Play(t, host, "yes", "done: refunded already")
	host.Receive(baton.NewEnvelope("Refund it.").Input("order", 7002).Observed("It is back.", "the warehouse"))
	desktest.Play(t, host, "yes", "done: within five working days",
		"pay out order 7001", "done: cannot refund it",
		"what is the weather in Lisbon?", "transfer: router")

	retry := batontest.New(t, agent) // Its first turn has the same id as the one that paid.
	retry.KV = host.KV
	desktest.Play(t, retry, "pay out order 7003", "done: is booked")
}
