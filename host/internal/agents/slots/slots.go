// Package slots admits guests' calls. A call reserves one of its agent's slots, its memory as it grows, and
// a processor while it computes, each from a [ledger.Pool].
package slots

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/sandbox"
)

const (
	// returnSlots are kept for calls whose model has answered, so that newcomers cannot hold them up.
	returnSlots = 32
	// keyGreed lets one key take four fifths of an agent's slots.
	keyGreed = 4
	// maxStall is how long a call queues while none ahead of it moves.
	maxStall = 3 * ledger.Glance
)

// Options is what all calls share.
type Options struct {
	// Memory is in bytes, or zero for a part of the machine's.
	Memory int64
	// Calls is how many the engine can bear to have in progress.
	Calls int
}

// Pool holds what the calls of all agents share. It is safe for concurrent use.
type Pool struct {
	agents     sync.Map
	memory     *memory
	processors *processors
}

// New returns a Pool with everything free.
func New(options Options) *Pool {
	return &Pool{memory: newMemory(options), processors: newProcessors()}
}

// agentSlots are one agent's.
type agentSlots struct {
	ledger.Pool
	// strict is set under the operator's limit, which counts the calls that wait on a model too.
	strict bool
	// blocked counts the calls that wait on something outside with their slot in hand.
	blocked atomic.Int64
	load    load
}

// Claim asks for a slot for one call.
type Claim struct {
	ledger.Account
	// Concurrency is the operator's limit, or zero. The agent's first claim fixes it.
	Concurrency int
	// Timeout is the longest wait.
	Timeout time.Duration
	// Patient waits for all that time, however poor the prospects, and is the last to be evicted.
	Patient bool
}

// Slot is one call's right to run, and its sandbox.Share. Its methods run on that call's goroutine.
type Slot struct {
	pool  *Pool
	agent *agentSlots
	claim Claim
	// ctx is the call's, which stop ends. caller is the one that it was made from.
	ctx, caller context.Context
	stop        context.CancelCauseFunc
	// starved is why a wait took the last of the call's time.
	starved error

	held *ledger.Reservation
	footprint
	computing
}

// Enter returns a slot, which the caller must Leave and then Release, and the context for the call. The error
// matches sandbox.ErrBusy, or is ctx's.
func (pool *Pool) Enter(ctx context.Context, claim Claim) (context.Context, *Slot, error) {
	agent := pool.slotsOf(claim)
	held := agent.Open(ledger.Account{Key: claim.Key, For: claim.For})
	if !held.TryReserve(1) {
		if err := agent.queue(ctx, held, claim); err != nil {
			held.Release()
			return nil, nil, err
		}
	}
	s := &Slot{pool: pool, agent: agent, claim: claim, caller: ctx, held: held}
	s.ctx, s.stop = context.WithCancelCause(ledger.WithAccount(ctx, claim.Account))
	return s.ctx, s, nil
}

func (pool *Pool) slotsOf(claim Claim) *agentSlots {
	found, ok := pool.agents.Load(claim.Agent)
	if !ok {
		agent := &agentSlots{strict: claim.Concurrency > 0}
		agent.Capacity, agent.Greed = int64(cmp.Or(claim.Concurrency, sandbox.DefaultConcurrency)), keyGreed
		found, _ = pool.agents.LoadOrStore(claim.Agent, agent)
	}
	return found.(*agentSlots)
}

// queue waits out a burst that the processors are working through, but not a slow service. A key that has
// not itself asked for every slot is owed one, and waits for it.
func (agent *agentSlots) queue(ctx context.Context, held *ledger.Reservation, claim Claim) error {
	waiting, giveUp := context.WithTimeout(ctx, claim.Timeout)
	defer giveUp()
	err := held.Reserve(waiting, ledger.Claim{Amount: 1, GiveUp: func(p ledger.Prospects) bool {
		return !claim.Patient && p.Surplus && (p.Stalled >= maxStall || 2*agent.blocked.Load() > agent.Capacity)
	}})
	if err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("%w: its %d slots are taken (limits.concurrency); try again shortly", sandbox.ErrBusy, agent.Capacity))
	}
	return nil
}

// Run implements sandbox.Share.
func (s *Slot) Run(ctx context.Context, bytes int64) {
	if s.reserveMemory(ctx, bytes) {
		s.compute(ctx)
	}
}

// Pause implements sandbox.Share.
func (s *Slot) Pause(written func() int64) {
	s.written = written
	s.lendProcessor()
}

// Block runs wait with the slot in hand, and no processor.
func (s *Slot) Block(wait func()) {
	s.rest()
	s.agent.blocked.Add(1)
	defer s.agent.blocked.Add(-1)
	wait()
}

// StepAside is Block for a long wait. The guest cannot grow meanwhile, so it holds only the memory that it has
// written, and no slot unless the operator limits those. It returns without one only when ctx has ended, after
// which the sandbox runs no more of the guest.
func (s *Slot) StepAside(ctx context.Context, wait func()) {
	s.settleMemory()
	if s.agent.strict {
		s.Block(wait)
		return
	}
	s.rest()
	s.held.Settle(0)
	wait()
	_ = s.held.Reserve(ctx, ledger.Claim{Amount: 1, Overdraft: returnSlots, Rank: -1})
}

// Stop ends the call for a cause that is not the guest's.
func (s *Slot) Stop(cause error) { s.stop(cause) }

// Leave gives up all but the memory that the host keeps of the call. It returns why the host cut the call short, if it did.
func (s *Slot) Leave() error {
	cause := s.starved
	if s.caller.Err() == nil {
		cause = cmp.Or(context.Cause(s.ctx), cause)
	}
	s.stop(nil)
	s.leaveProcessors()
	s.leaveMemory()
	s.held.Release()
	return cause
}
