//go:build !wasip1

package main

import (
	"slices"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desktest"
	"github.com/baton/baton/plugins/sdk/go/batontest"
)

func TestStepsByRules(t *testing.T) {
	desktest.Play(t, batontest.New(t, agent),
		"what do you sell?", "reply: Which would you like?",
		"9 headsets", "reply: from 1 to 4",
		"two headsets", "reply: $258.00",
		"yes", "reply: delivery address?",
		"please send it to 12 High Street, Leeds", "reply: to 12 High Street, Leeds?",
		"yes", "done: is placed: 2 × headset",
		"buy a webcam", "reply: delivery address?",
		"never mind", "done: ordered nothing")
}

func TestToolsFollowTheSteps(t *testing.T) {
	host := batontest.New(t, agent)
	script := batontest.Script(
		batontest.Calls("choose_item", `{"item":"webcam","quantity":1}`),
		batontest.Calls("set_address", `{"address":"12 High Street, Leeds"}`),
		batontest.Calls("place_order", `{}`), // Too early: the user has not seen the total.
		batontest.Says("Shall I order it?"),
		batontest.Calls("place_order", `{}`))
	var offered []int
	host.Model = func(request abi.ModelRequest) (abi.ModelReply, error) {
		offered = append(offered, len(request.Tools))
		return script(request)
	}
	desktest.Play(t, host, "a webcam to 12 High Street, Leeds", "reply: Shall I order it?", "yes", "done: is placed")
	if want := []int{1, 2, 0, 0, 2}; !slices.Equal(offered, want) {
		t.Errorf("tools offered: %v, want %v", offered, want)
	}
}
