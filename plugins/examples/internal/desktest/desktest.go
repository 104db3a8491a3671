//go:build !wasip1

// Package desktest plays conversations with the example agents, natively.
package desktest

import (
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/batontest"
)

// Play takes pairs of a message and what must come of it, as for [Expect]. It returns the last
// outcome.
func Play(t *testing.T, host *batontest.Host, script ...string) (last abi.Outcome) {
	t.Helper()
	for i := 0; i < len(script); i += 2 {
		t.Log(">", script[i])
		last = host.Say(script[i])
		Expect(t, last, script[i+1])
	}
	return last
}

// Expect takes a kind, a colon, and part of the outcome's text, target, result or message.
func Expect(t *testing.T, got abi.Outcome, want string) {
	t.Helper()
	kind, part, _ := strings.Cut(want, ": ")
	if said := got.Text + got.To + string(got.Result) + got.Message; string(got.Kind) != kind || !strings.Contains(said, part) {
		t.Fatalf("got %s: %s\nwant %s", got.Kind, said, want)
	}
}
