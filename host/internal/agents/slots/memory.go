package slots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/sandbox"
)

const (
	// memoryGreed lets one agent take eight ninths of the memory.
	memoryGreed = 8
	// callBytes is about what a call costs beside its guest's memory: a goroutine, an instance and two connections.
	callBytes = 128 << 10
	// hostCopies is how often the host may have what a guest reads or sends, with what the garbage collector has yet to free.
	hostCopies = 4
	// hostBytes is what the process may hold beyond what calls have reserved.
	hostBytes = 160 << 20
)

// defaultMemory is three quarters of the machine's memory, or of its cgroup's.
func defaultMemory() int64 {
	size, err := memlimit.FromSystem()
	if err != nil {
		size = 4 << 30
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		size = min(size, limit)
	}
	return int64(size / 4 * 3)
}

type memory struct {
	ledger.Pool
	// least is what any call counts for, so that the pool also bounds their number.
	least int64
	// private reads what the process really holds. It reports false where that cannot be known.
	private func() (int64, bool)
	// host is what Balance has set aside.
	host     *ledger.Reservation
	hostHeld int64
}

func newMemory(options Options) *memory {
	m := &memory{private: privateMemory}
	if m.Capacity, m.Greed = options.Memory, memoryGreed; m.Capacity == 0 {
		m.Capacity = defaultMemory()
	}
	m.least = m.Capacity / int64(options.Calls)
	m.host = m.Open(ledger.Account{})
	return m
}

// Balance takes from the calls' memory whatever the host holds beyond its own allowance: plugins' code, a router in
// training, garbage, and outside, which is in other processes. It leaves them a quarter. Call it often, from one goroutine.
func (pool *Pool) Balance(outside int64) {
	m := pool.memory
	private, _ := m.private()
	excess := private + outside - hostBytes - (m.Held() - m.hostHeld)
	// It falls slowly, since calls may have reserved what they have yet to touch.
	m.hostHeld = min(max(excess, m.hostHeld*31/32, 0), m.Capacity*3/4)
	m.host.Settle(m.hostHeld)
	_ = m.host.Reserve(context.Background(), ledger.Claim{Amount: m.hostHeld, Overdraft: m.Capacity})
	m.Shed()
}

// privateMemory works on Linux alone. It leaves out shared pages, since a snapshot's are counted once for each instance.
func privateMemory() (int64, bool) {
	var size, resident, shared int64
	text, _ := os.ReadFile("/proc/self/statm")
	_, err := fmt.Sscanf(string(text), "%d %d %d", &size, &resident, &shared)
	return (resident - shared) * int64(os.Getpagesize()), err == nil
}

// footprint is a call's memory.
type footprint struct {
	memory   *ledger.Reservation
	reserved int64
	// kept is what the host holds of the call's input and requests.
	kept    int64
	written func() int64
	// borrowed is the part of kept that Repay gives back.
	borrowed int64
}

// Keep counts bytes that the host holds until the turn is stored.
func (s *Slot) Keep(bytes int) { s.kept += hostCopies * int64(bytes) }

// Borrow waits for room for bytes that the host holds until Repay. It returns false once the call has been stopped.
func (s *Slot) Borrow(ctx context.Context, bytes int) bool {
	guest, more := max(s.reserved-callBytes-s.kept, 0), hostCopies*int64(bytes)
	s.kept, s.borrowed = s.kept+more, s.borrowed+more
	return s.reserveMemory(ctx, guest)
}

// Repay gives back all that was borrowed.
func (s *Slot) Repay() {
	if s.borrowed > 0 {
		s.kept, s.reserved, s.borrowed = s.kept-s.borrowed, max(s.reserved-s.borrowed, 0), 0
		s.memory.Settle(s.reserved)
	}
}

func (s *Slot) memoryFor(guest int64) int64 { return max(callBytes+s.kept+guest, s.pool.memory.least) }

// reserveMemory returns false once the call's context has ended.
func (s *Slot) reserveMemory(ctx context.Context, guest int64) bool {
	amount, pool := s.memoryFor(guest), s.pool.memory
	if amount <= s.reserved {
		return true
	}
	if s.memory == nil {
		s.memory = pool.Open(s.claim.Account)
		s.memory.OnEvict(func() { s.stop(s.noMemory()) }, s.claim.Patient)
	}
	if !s.memory.TryReserve(amount) {
		s.rest()
		switch err := s.memory.Reserve(ctx, ledger.Claim{Amount: amount, GiveUp: func(p ledger.Prospects) bool {
			// Calls that are half grown may be waiting for each other.
			return p.Stalled >= maxStall && !s.claim.Patient
		}}); {
		case errors.Is(err, ledger.ErrFull):
			s.stop(s.noMemory())
			return false
		case err != nil:
			s.starved = cmp.Or(s.starved, s.noMemory())
			return false
		}
	}
	s.reserved = amount
	return true
}

func (s *Slot) noMemory() error {
	return fmt.Errorf("%w: it has its share of the %d MiB for all plugins (memory); try again shortly", sandbox.ErrBusy, s.pool.memory.Capacity>>20)
}

// settleMemory gives back what the guest has not written. Some costs cannot be read for one call, such as an
// engine's stack, so nothing is given back while the process holds more than the reservations account for.
func (s *Slot) settleMemory() {
	if s.memory == nil || s.written == nil { // An agent in Go may have borrowed, and has no guest's memory.
		return
	}
	pool := s.pool.memory
	if private, known := pool.private(); known && private <= pool.Held()-s.reserved+hostBytes {
		s.reserved = min(s.reserved, s.memoryFor(s.written()))
		s.memory.Settle(s.reserved)
	}
}

func (s *Slot) leaveMemory() {
	if s.memory != nil && s.Keeps() {
		s.memory.OnEvict(nil, false)
		s.memory.Settle(s.kept)
	} else {
		s.Release()
	}
}

// Keeps reports whether the slot still holds memory after Leave.
func (s *Slot) Keeps() bool { return s.kept > callBytes }

// OnEvict lets the pool take that memory back, by having stop end the turn.
func (s *Slot) OnEvict(stop context.CancelCauseFunc) {
	if s.memory != nil {
		s.memory.OnEvict(func() { stop(fmt.Errorf("calling %s: %w", s.claim.Agent, s.noMemory())) }, s.claim.Patient)
	}
}

// Release gives up the rest, once the turn is stored.
func (s *Slot) Release() { s.memory.Release() }
