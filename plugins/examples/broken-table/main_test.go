//go:build !wasip1

package main

import (
	"testing"

	"github.com/baton/baton/plugins/examples/internal/desktest"
	"github.com/baton/baton/plugins/sdk/go/batontest"
)

func TestSearchesTheNotes(t *testing.T) {
	desktest.Play(t, batontest.New(t, agent),
		"what changed in version 2.3?", "reply: CSV export",
		"is dark mode coming?", "reply: being built",
		"refund me", "reply: nothing on that",
		"thanks", "done: ")
}
