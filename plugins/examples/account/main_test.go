//go:build !wasip1

package main

import (
	"testing"

	"github.com/baton/baton/plugins/examples/internal/desktest"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/batontest"
)

func TestAnswersFromTheEnvelope(t *testing.T) {
	host := batontest.New(t, agent)
	envelope := baton.NewEnvelope("Say what happens to the keys.").Input("account_id", " ").Input("plan_ends_on", "2031-06-30")
	if reject := host.Receive(envelope); reject == nil || reject.Field != "inputs.account_id" {
		t.Fatalf("a blank id got %v", reject)
	}
	if reject := host.Receive(envelope.Input("account_id", "a-17")); reject != nil {
		t.Fatal(reject)
	}
	desktest.Play(t, host, "do my API keys stop working then?", "reply: stop working after 30 June")
}

func TestChanges(t *testing.T) {
	desktest.Play(t, batontest.New(t, agent),
		"revoke a key", "reply: Which key?",
		"the second one", "reply: revoke the staging key?",
		"yes", "reply: is revoked",
		"list my keys", "reply: keys: production (ending 9f2c).",
		"invite a colleague", "reply: email address",
		"Kim@example.com", "reply: Shall I invite",
		"ok", "reply: 4 of your 5 seats",
		"remove owner@example.com", "reply: but the owner",
		"downgrade to Starter", "reply: remove some first",
		"upgrade to Business", "reply: from Team to Business?",
		"no", "reply: changed nothing",
		"what is the weather in Lisbon?", "transfer: router",
		"refund my invoice", "transfer: billing",
		"thanks!", "done: ")
}

func TestTheModelChangesThroughTheSameRules(t *testing.T) {
	host := batontest.New(t, agent)
	host.Model = batontest.Script(batontest.Calls("change_account", `{"action":"revoke_key","target":"staging"}`), batontest.Says("Revoked."))
	desktest.Play(t, host, "yes, revoke staging", "reply: Revoked.")
	host.Model = nil
	desktest.Play(t, host, "list my keys", "reply: keys: production (ending 9f2c).")
}
