//go:build !wasip1

package batontest

import (
	"slices"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/guard"
	"github.com/baton/baton/plugins/sdk/go/internal/guest"
)

// NewGuard is [New] for a plugin that only guards. Call [Host.Check].
func NewGuard(tb testing.TB, plugin guard.Plugin) *Host {
	return &Host{tb: tb, exports: guest.Exports{Guard: guard.Func(plugin.Check)}}
}

// Check gives the guard one input, and returns its answer. An error of the guard's comes as the verdict
// [abi.VerdictError]. An input with no Config gets that of [Host.Turn].
func (h *Host) Check(input abi.GuardInput) abi.GuardAnswer {
	h.tb.Helper()
	answer := guest.Checker(h.exports.Guard)
	if answer == nil {
		h.tb.Fatal("the agent has no Guard")
	}
	h.Calls, h.Logs = nil, nil
	if input.Config == nil {
		input.Config = h.Turn.Config
	}
	input.Can = slices.Concat(input.Can, h.granted())
	return Decode[abi.GuardAnswer](h.tb, answer(h.encode(input), h.call))
}
