//go:build !wasip1

package main

import (
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/plugins/examples/internal/desktest"
	"github.com/baton/baton/plugins/sdk/go/batontest"
)

func TestHandsThePayoutOver(t *testing.T) {
	host := batontest.New(t, agent)
	desktest.Play(t, host,
		"I want to return my order", "reply: Which one",
		"the webcam", "reply: cannot take it back",
		"return the keyboard", "reply: Shall I return it",
		"yes", "reply: nobody here can pay")

	host.Turn.Targets = map[string]abi.Target{"refunds": {}}
	sent := desktest.Play(t, host, "return order 7002", "reply: Shall I return it", "yes", "transfer: refunds")
	if checked, problems := validate.Envelope(sent.Envelope, validate.Rules{TokenBudget: 2000}); len(problems) > 0 || len(checked.Envelope.Claims) != 2 {
		t.Errorf("%s: %v", sent.Envelope, problems)
	}
	desktest.Expect(t, host.Reject(abi.Problem{Code: abi.CodeApprovalDenied}), "reply: declined")

	host.Model = batontest.Script(batontest.Calls("return_order", `{"order":7001}`), batontest.Calls("return_order", `{"order":7003}`))
	desktest.Play(t, host, "yes, the webcam", "reply: cannot take it back", "the keyboard, then", "transfer: refunds")
}

func TestRepeatsTheApproversReason(t *testing.T) {
	declined := func(reason string) *batontest.Host {
		host := batontest.New(t, agent)
		host.Turn.Targets, host.Match = map[string]abi.Target{"refunds": {}}, batontest.Theirs("router")
		desktest.Play(t, host, "refund order 7003", "reply: Shall I return it", "yes", "transfer: refunds")
		desktest.Expect(t, host.Reject(abi.Problem{Code: abi.CodeApprovalDenied, Reason: "the transfer was not approved" + reason}), "reply: declined")
		return host
	}
	host := declined(": a key is missing")
	for _, message := range []string{"why was it declined?", "Why?", "what was the reason?", "how come they turned it down?", "can you explain why it was not approved"} {
		desktest.Play(t, host, message, "reply: a key is missing")
	}
	desktest.Play(t, host, "why was my card declined?", "transfer: router")
	desktest.Play(t, declined(""), "why?", "reply: no reason was given")
}
