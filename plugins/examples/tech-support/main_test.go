//go:build !wasip1

package main

import (
	"strings"
	"testing"

	"github.com/baton/baton/plugins/examples/internal/desktest"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/batontest"
)

func TestRunbookEndsWithAPerson(t *testing.T) {
	last := desktest.Play(t, batontest.New(t, agent),
		"our webhooks never arrive", "reply: answers 2xx",
		"no", "reply: raw body",
		"still nothing", "reply: Resend one event",
		"that didn't help", "transfer: human")
	if !strings.Contains(string(last.Envelope), "raw body") {
		t.Errorf("the person is not told what was tried: %s", last.Envelope)
	}
}

func TestCodesAndStatus(t *testing.T) {
	desktest.Play(t, batontest.New(t, agent),
		"is the EU region down?", "reply: EU region is up",
		"why was I charged 500 dollars?", "transfer: billing",
		"I get an error", "reply: status code",
		"429", "reply: Retry-After",
		"that worked", "done: ")
}

func TestAsADelegate(t *testing.T) {
	host := batontest.New(t, agent)
	host.Turn.Delegated = true
	task := baton.NewEnvelope("Report the status.").Returns(`{"type":"object"}`)
	host.Receive(task)
	desktest.Play(t, host, "", "result: needs_decision")
	host.Receive(task.Input("answer", "US"))
	desktest.Play(t, host, "", `result: {"summary":"The US region`)
	host.Receive(task.Returns(`{"type":"integer"}`))
	desktest.Play(t, host, "", "result: blocked")
}
