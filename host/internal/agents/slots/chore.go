package slots

import (
	"context"
	"runtime"
	"time"

	"github.com/baton/baton/host/internal/ledger"
)

// choreRank puts a chore after the calls that have used less than this, and before those that spin.
const choreRank = 20 * time.Millisecond

// Chore is long work of the host's, which takes turns with the long calls. It is for one goroutine at a time.
type Chore struct {
	ctx       context.Context
	all       *processors
	processor *ledger.Reservation
	since     time.Time
}

// Chore returns one that holds no processor yet.
func (pool *Pool) Chore(ctx context.Context) *Chore { return &Chore{ctx: ctx, all: pool.processors} }

// Yield returns when the chore may compute for a little longer, or its context has ended.
func (c *Chore) Yield() {
	if time.Since(c.since) < quantum {
		return
	}
	if c.processor == nil {
		c.processor = c.all.long.Open(ledger.Account{})
	}
	runtime.Gosched()
	_ = c.processor.Yield(c.ctx, ledger.Claim{Amount: 1, Rank: int64(choreRank), Overdraft: c.all.spare()})
	c.since = time.Now()
}

// Rest gives the processor up.
func (c *Chore) Rest() {
	c.processor.Release()
	c.processor = nil
}
