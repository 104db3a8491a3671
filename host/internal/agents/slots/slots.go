// Package slots bounds how many calls each agent has in progress, and refuses the rest quickly.
//
// A call may grow to its whole memory limit, so only a few may work at once. One that waits on the
// model cannot grow, and is usually small. It therefore gives up its slot for that time, as long as
// the process has memory to spare. A limit that the operator set is strict: it counts those too.
package slots

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/baton/baton/sandbox"
)

const (
	// maxAside bounds the calls of all agents that wait without a slot. Each holds a thread on wasmtime.
	maxAside = 5000
	// returnSlots are kept for calls whose model has answered, so that newcomers cannot hold them up.
	returnSlots = 32

	// A queued call looks at its prospects after each glance, and gives up after maxStalls in a row
	// in which nobody got a slot.
	glance    = time.Second
	maxStalls = 3
)

// MostCalls is how many calls an agent can have in progress under limits.concurrency.
func MostCalls(concurrency int) int {
	return cmp.Or(concurrency, sandbox.DefaultConcurrency+returnSlots+maxAside)
}

// Pool holds the slots of all agents. It is safe for concurrent use.
type Pool struct {
	agents    sync.Map
	aside     atomic.Int64
	hasMemory func() bool
}

// New returns a Pool with every slot free.
func New() *Pool { return &Pool{hasMemory: hasMemoryToSpare} }

// agentSlots are one agent's.
type agentSlots struct {
	working chan struct{}
	// returning is nil under a strict limit.
	returning chan struct{}
	// blocked counts the calls that wait on something outside with their slot in hand.
	blocked atomic.Int64
	// handedOut counts the slots that went to a call which had queued.
	handedOut atomic.Int64
}

// Claim asks for a slot for one call.
type Claim struct {
	Agent string
	// Concurrency is the operator's limit, or zero. The agent's first claim fixes it.
	Concurrency int
	// Timeout is the longest wait.
	Timeout time.Duration
	// Patient waits for all that time, however poor the prospects.
	Patient bool
}

// Enter returns a slot, which the caller must Leave. The error matches sandbox.ErrBusy, or is ctx's.
func (pool *Pool) Enter(ctx context.Context, claim Claim) (*Slot, error) {
	all := pool.slotsOf(claim)
	select {
	case all.working <- struct{}{}:
	default:
		if err := all.queue(ctx, claim); err != nil {
			return nil, err
		}
	}
	return &Slot{pool: pool, all: all, held: all.working}, nil
}

func (pool *Pool) slotsOf(claim Claim) *agentSlots {
	found, ok := pool.agents.Load(claim.Agent)
	if !ok {
		all := &agentSlots{working: make(chan struct{}, cmp.Or(claim.Concurrency, sandbox.DefaultConcurrency))}
		if claim.Concurrency == 0 {
			all.returning = make(chan struct{}, returnSlots)
		}
		found, _ = pool.agents.LoadOrStore(claim.Agent, all)
	}
	return found.(*agentSlots)
}

// queue waits out a burst that the processors are working through, but not a slow service.
func (all *agentSlots) queue(ctx context.Context, claim Claim) error {
	busy := fmt.Errorf("%w: its %d slots are taken (limits.concurrency); try again shortly", sandbox.ErrBusy, cap(all.working))
	// The senders of a channel are served in order, so the wait must not be broken to take a look.
	waiting, giveUp := context.WithTimeout(ctx, claim.Timeout)
	defer giveUp()
	if !claim.Patient {
		go all.watch(waiting, giveUp)
	}
	select {
	case all.working <- struct{}{}:
		all.handedOut.Add(1)
		return nil
	case <-waiting.Done():
		return cmp.Or(ctx.Err(), busy)
	}
}

// watch gives up a wait once most slots are blocked, or none changes hands.
func (all *agentSlots) watch(waiting context.Context, giveUp func()) {
	defer giveUp()
	ticker := time.NewTicker(glance)
	defer ticker.Stop()
	for stalls, before := 0, all.handedOut.Load(); stalls < maxStalls; {
		select {
		case <-waiting.Done():
			return
		case <-ticker.C:
		}
		if 2*all.blocked.Load() > int64(cap(all.working)) {
			return
		}
		if now := all.handedOut.Load(); now == before {
			stalls++
		} else {
			stalls, before = 0, now
		}
	}
}

// Slot is one call's right to run. Its methods run on that call's goroutine. A nil Slot bounds nothing.
type Slot struct {
	pool *Pool
	all  *agentSlots
	// held is nil while the call has stepped aside.
	held chan struct{}
}

// Leave gives the slot up.
func (p *Slot) Leave() {
	if p != nil && p.held != nil {
		<-p.held
		p.held = nil
	}
}

// Block runs wait with the slot in hand.
func (p *Slot) Block(wait func()) {
	if p != nil {
		p.all.blocked.Add(1)
		defer p.all.blocked.Add(-1)
	}
	wait()
}

// StepAside runs wait without the slot if it may, and then takes one again. It returns without one
// only when ctx has ended, after which the sandbox runs no more of the guest.
func (p *Slot) StepAside(ctx context.Context, wait func()) {
	if p == nil || p.all.returning == nil || !p.pool.makeRoomAside() {
		p.Block(wait)
		return
	}
	defer p.pool.aside.Add(-1)
	p.Leave()
	wait()
	select {
	case p.all.working <- struct{}{}:
		p.held = p.all.working
	case p.all.returning <- struct{}{}:
		p.held = p.all.returning
	case <-ctx.Done():
	}
}

func (pool *Pool) makeRoomAside() bool {
	if pool.aside.Add(1) <= maxAside && pool.hasMemory() {
		return true
	}
	pool.aside.Add(-1)
	return false
}
