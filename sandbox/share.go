package sandbox

import (
	"context"

	"github.com/baton/baton/sandbox/internal/wasm"
)

// A Share is a call's part of the memory and the processors that all calls compete for. Its
// methods run on the goroutine of Module.Call.
type Share interface {
	// Run comes before the guest starts, grows or goes on, at least once for each slice of fuel.
	// It returns when the guest may compute and hold that many bytes, or when ctx has ended.
	Run(ctx context.Context, bytes int64)
	// Pause comes before a host call or a sleep. Until the next Run, written tells how many
	// bytes of its memory the guest has made its own.
	Pause(written func() int64)
}

// What an engine may need for a call, beside its memory.
const (
	stackBytes      = 2 * wasm.StackBudget
	tableEntryBytes = 16
)

// awaitShare may end the call's context, so a check of that must follow.
func (r *run) awaitShare() {
	if r.share != nil {
		r.share.Run(r.ctx, r.memorySize+stackBytes+r.tableEntries*tableEntryBytes)
	}
}

func (r *run) written() int64 { return int64(r.instance.region.Written()) }
