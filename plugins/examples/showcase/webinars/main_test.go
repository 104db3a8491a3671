//go:build !wasip1

package main

import (
	"encoding/json"
	"testing"

	"github.com/baton/baton/plugins/examples/internal/desktest"
	"github.com/baton/baton/plugins/sdk/go/batontest"
)

func TestBooksAPlaceOnceIfItCanKeepIt(t *testing.T) {
	host := batontest.New(t, agent)
	desktest.Play(t, host, "is there a webinar for beginners?", "reply: Which shall I book", "the beginner one", "reply: cannot make one")
	host.KV = map[string]json.RawMessage{}
	desktest.Play(t, host,
		"book the advanced workshop", "reply: now have a place in the advanced",
		"advanced, please", "reply: already",
		"what is the weather in Lisbon?", "transfer: router")
}
