//go:build !wasip1

package main

import (
	"testing"

	"github.com/baton/baton/plugins/examples/internal/desktest"
	"github.com/baton/baton/plugins/sdk/go/batontest"
)

func TestSearchesTheFAQ(t *testing.T) {
	desktest.Play(t, batontest.New(t, agent),
		"when do you open?", "reply: 09:00",
		"are you open on Sunday?", "reply: closed at weekends",
		"do you ship abroad?", "reply: Canada",
		"refund me", "reply: nothing on that",
		"thanks", "done: ")
}
