//go:build !wasip1

package main

import (
	"testing"

	"github.com/baton/baton/plugins/examples/internal/desktest"
	"github.com/baton/baton/plugins/sdk/go/batontest"
)

func TestGreetsOrPassesOn(t *testing.T) {
	host := batontest.New(t, agent)
	desktest.Play(t, host,
		"Good morning!", "reply: Hello!",
		"I have a question", "reply: What do you need?",
		"hi, I was charged twice", "transfer: billing",
		"when do you open?", "transfer: router",
		"let me talk to a human", "transfer: human",
		"no thanks, bye", "done: ")
	host.Match = batontest.Theirs("tech-support")
	desktest.Play(t, host, "nothing loads", "transfer: tech-support")
	host.Model = batontest.Script()
	desktest.Play(t, host, "hello", "error: unavailable")
}
