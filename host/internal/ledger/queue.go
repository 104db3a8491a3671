package ledger

import (
	"cmp"
	"container/heap"
	"context"
	"slices"
	"time"
)

const (
	// Glance is how often a claim that waits is asked whether to give up.
	Glance = time.Second
	// One grant in this many goes to the longest wait, so that a stream of favoured claims cannot starve another.
	oldestEvery = 8
)

// Claim asks that a reservation hold Amount in all.
type Claim struct {
	Amount int64
	// Overdraft lets it take the pool this far beyond its capacity, whatever its account holds.
	Overdraft int64
	// Rank orders claims, the lowest first. Among equals, the older reservation goes first.
	Rank int64
	// GiveUp ends the wait by returning true. Nil waits for as long as the context lasts.
	GiveUp func(Prospects) bool
}

// Prospects is how a wait is going.
type Prospects struct {
	// Waited is the whole wait, and Stalled the part since the account's queue last moved.
	Waited, Stalled time.Duration
	// Surplus is set if the account had already asked for the whole pool.
	Surplus bool
}

type waiter struct {
	*Reservation
	claim Claim
	// more is what it adds to its reservation.
	more    int64
	since   time.Time
	surplus bool
	granted chan struct{}
	// index is its place in the heap, or -1.
	index int
}

func (w *waiter) before(r *Reservation, claim Claim) bool {
	favourite := w.line.favourite
	if w.Reservation == favourite || r == favourite {
		return r != favourite
	}
	return cmp.Or(cmp.Compare(w.claim.Rank, claim.Rank), cmp.Compare(w.number, r.number)) < 0
}

// queue is a heap.
type queue []*waiter

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].before(q[j].Reservation, q[j].claim) }

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *queue) Push(item any) {
	w := item.(*waiter)
	w.index, *q = len(*q), append(*q, w)
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	w := (*q)[last]
	w.index, *q = -1, slices.Delete(*q, last, last+1)
	return w
}

// Reserve waits until the reservation holds the claim. After an error, which is [ErrFull] or ctx's, it holds what it did.
func (r *Reservation) Reserve(ctx context.Context, claim Claim) error {
	p := r.pool
	p.mu.Lock()
	if p.grantAtOnce(r, claim) {
		p.mu.Unlock()
		return nil
	}
	w := p.enqueue(r, claim)
	p.mu.Unlock()
	return w.wait(ctx)
}

// Yield gives up what the reservation holds and claims anew, in one step, so that it competes for what it has just freed.
func (r *Reservation) Yield(ctx context.Context, claim Claim) error {
	p := r.pool
	p.mu.Lock()
	if p.lower(r, 0); len(p.waiting) == 0 && p.grantAtOnce(r, claim) {
		p.mu.Unlock()
		return nil
	}
	w := p.enqueue(r, claim)
	p.mu.Unlock()
	return w.wait(ctx)
}

func (p *Pool) enqueue(r *Reservation, claim Claim) *waiter {
	l := r.line
	w := &waiter{Reservation: r, claim: claim, more: p.amountOf(claim) - r.amount, since: time.Now(), granted: make(chan struct{})}
	l.queued += w.more
	w.surplus = l.held+l.queued > p.Capacity
	if heap.Push(&l.queue, w); len(l.queue) == 1 {
		p.waiting = append(p.waiting, l)
	}
	p.dispatch()
	return w
}

func (p *Pool) dequeue(w *waiter) {
	l := w.line
	l.queued -= w.more
	if heap.Remove(&l.queue, w.index); len(l.queue) == 0 {
		p.waiting = slices.DeleteFunc(p.waiting, func(other *line) bool { return other == l })
	}
}

func (w *waiter) wait(ctx context.Context) error {
	var glances <-chan time.Time
	if w.claim.GiveUp != nil {
		ticker := time.NewTicker(Glance)
		defer ticker.Stop()
		glances = ticker.C
	}
	for {
		select {
		case <-w.granted:
			return nil
		case <-ctx.Done():
			return w.leave(ctx.Err())
		case <-glances:
			if w.claim.GiveUp(w.prospects()) {
				return w.leave(ErrFull)
			}
		}
	}
}

func (w *waiter) prospects() Prospects {
	p := w.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dispatch() // An eviction may be overdue.
	waited := time.Since(w.since)
	return Prospects{Waited: waited, Stalled: min(waited, time.Since(w.line.moved)), Surplus: w.surplus}
}

// leave returns why, unless the claim was granted meanwhile.
func (w *waiter) leave(why error) error {
	p := w.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.index < 0 {
		return nil
	}
	p.dequeue(w)
	p.dispatch()
	return why
}

// dispatch grants what it can, first to the account that would then hold least.
func (p *Pool) dispatch() {
	for len(p.waiting) > 0 {
		var next *waiter
		gathers := p.Brief && p.oldestIsDue()
		for _, l := range p.waiting {
			if head := l.queue[0]; (gathers && l.held == 0 || p.admits(head.Reservation, head.claim)) && (next == nil || p.prefers(head, next)) {
				next = head
			}
		}
		if next == nil || gathers && !p.admits(next.Reservation, next.claim) {
			p.makeRoom()
			return
		}
		p.dequeue(next)
		p.grant(next.Reservation, next.claim)
		p.served, next.line.moved = p.served+1, time.Now()
		close(next.granted)
	}
}

func (p *Pool) oldestIsDue() bool { return p.served%oldestEvery == oldestEvery-1 }

func (p *Pool) prefers(a, b *waiter) bool {
	if p.oldestIsDue() {
		return a.since.Before(b.since)
	}
	return cmp.Or(cmp.Compare(a.wouldHold(), b.wouldHold()), cmp.Compare(a.claim.Rank, b.claim.Rank), cmp.Compare(a.number, b.number)) < 0
}

func (w *waiter) wouldHold() int64 { return w.line.held + w.more }
