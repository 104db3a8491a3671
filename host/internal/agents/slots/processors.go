package slots

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/sandbox"
)

const (
	// quantum is how long a call computes before it competes for its processor again.
	quantum = 500 * time.Microsecond
	// A call is long once it has computed for longCall, and from the start if its agent's usually do.
	longCall = 2 * time.Millisecond
	// Long calls leave a processor alone for this long after a short one.
	spareFor = time.Second
	// maxLoan is how long a call keeps its processor in a host call that should be quick, and may be stuck on a slow client.
	maxLoan = 10 * time.Millisecond
)

// processors go first to the calls, and the agents, that have used little. Go's scheduler cannot do that, and
// does not look at the network while every processor has a guest to run.
type processors struct {
	short, long ledger.Pool
	// lastShort is when a short call last ended, in Unix nanoseconds.
	lastShort atomic.Int64
}

func newProcessors() *processors {
	p := &processors{}
	p.short.Capacity = int64(runtime.GOMAXPROCS(0))
	p.long.Capacity = max(p.short.Capacity-1, 1)
	return p
}

// spare is how many more processors long calls may have, since nothing short wants them.
func (p *processors) spare() int64 {
	if time.Since(time.Unix(0, p.lastShort.Load())) > spareFor {
		return p.short.Capacity - p.long.Capacity
	}
	return 0
}

// load is an agent's use of the processors, in nanoseconds.
type load struct {
	// running is by its calls in progress, and usual a moving average over those that have ended.
	running, usual atomic.Int64
}

// computing is a call's use of them.
type computing struct {
	processor *ledger.Reservation
	isLong    bool
	used      time.Duration
	// since is zero while the call holds no processor.
	since time.Time
	loan  *time.Timer
	lent  bool
}

func (s *Slot) compute(ctx context.Context) {
	s.endLoan()
	if !s.since.IsZero() {
		if time.Since(s.since) < quantum {
			return
		}
		s.charge()
		runtime.Gosched() // The host's own work goes first.
	}
	all, agent := s.pool.processors, &s.agent.load
	if long := max(s.used, time.Duration(agent.usual.Load())) >= longCall; long && !s.isLong {
		s.processor.Release()
		s.processor, s.isLong, s.loan = all.long.Open(ledger.Account{Agent: s.claim.Agent}), true, nil
	} else if s.processor == nil {
		s.processor = all.short.Open(ledger.Account{Agent: s.claim.Agent})
	}
	claim := ledger.Claim{Amount: 1, Rank: agent.running.Load() + int64(s.used)}
	if s.isLong {
		claim.Overdraft = all.spare()
	}
	asked := time.Now()
	if err := s.processor.Yield(ctx, claim); err == nil {
		s.since = time.Now()
	} else if s.used < longCall && time.Since(asked) >= ledger.Glance {
		s.starved = fmt.Errorf("%w: no processor came free in time; try again shortly", sandbox.ErrBusy)
	}
}

// charge counts the time since the call got its processor.
func (s *Slot) charge() {
	if !s.since.IsZero() {
		spent := time.Since(s.since)
		s.used, s.since = s.used+spent, time.Time{}
		s.agent.load.running.Add(int64(spent))
	}
}

// lendProcessor has the host's work for a guest take its turn like the guest's own.
func (s *Slot) lendProcessor() {
	if s.since.IsZero() {
		return
	}
	if s.lent = true; s.loan == nil {
		processor := s.processor
		s.loan = time.AfterFunc(maxLoan, func() { processor.Settle(0) })
	} else {
		s.loan.Reset(maxLoan)
	}
}

func (s *Slot) endLoan() {
	if s.lent && !s.loan.Stop() { // It was stuck, which is no use of a processor.
		s.since = time.Now().Add(-maxLoan)
		s.charge()
	}
	s.lent = false
}

// rest gives the processor up until the next Run.
func (s *Slot) rest() {
	if s.endLoan(); !s.since.IsZero() {
		s.charge()
		s.processor.Settle(0)
	}
}

func (s *Slot) leaveProcessors() {
	if s.processor == nil {
		return
	}
	s.endLoan()
	s.charge()
	s.processor.Release()
	agent := &s.agent.load
	agent.running.Add(-int64(s.used))
	// One call that was held up must not make the next ones long.
	usual := agent.usual.Load()
	agent.usual.Store(usual + (int64(min(s.used, 4*longCall))-usual)/8)
	if !s.isLong {
		s.pool.processors.lastShort.Store(time.Now().UnixNano())
	}
}
