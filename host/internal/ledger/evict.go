package ledger

import "time"

// evictions is what a pool has asked to have back.
type evictions struct {
	// possible is set once any reservation can be evicted.
	possible bool
	// at is when it last asked. Work that has not ended a glance later is stuck, and is no longer counted on.
	at time.Time
}

// OnEvict lets the pool take the reservation back, for an account that would still hold less than half as much.
// It calls evict once, under its lock, so that must only signal the work to end. A spared reservation goes last.
func (r *Reservation) OnEvict(evict func(), spared bool) {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	r.evict, r.spared, r.pool.evictions.possible = evict, spared, true
}

// makeRoom evicts from the heaviest account, for the lightest one that waits.
func (p *Pool) makeRoom() {
	if !p.evictions.possible {
		return
	}
	lightest := p.waiting[0].queue[0]
	for _, l := range p.waiting {
		if l.queue[0].wouldHold() < lightest.wouldHold() {
			lightest = l.queue[0]
		}
	}
	p.evict(lightest.more, 2*lightest.wouldHold())
}

// Shed evicts from the heaviest accounts as much as an overdraft has taken the pool beyond its capacity.
func (p *Pool) Shed() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held > p.Capacity {
		p.evict(p.held-p.Capacity, 0)
	}
}

// evict sees to it that amount is on its way back, from accounts that hold more than least.
func (p *Pool) evict(amount, least int64) {
	var coming int64
	if time.Since(p.evictions.at) < Glance {
		for _, l := range p.lines {
			coming += l.evicted
		}
	}
	for coming < amount {
		victim := p.victim(least)
		if victim == nil {
			return
		}
		victim.departed, p.evictions.at = true, time.Now()
		victim.line.evicted += victim.amount
		coming += victim.amount
		victim.evict()
	}
}

// victim is of the heaviest account that holds more than least.
func (p *Pool) victim(least int64) (victim *Reservation) {
	for _, l := range p.lines {
		if staying := l.held - l.evicted; staying > least {
			if r := l.youngest(); r != nil {
				victim, least = r, staying
			}
		}
	}
	return victim
}

// youngest is the reservation that has the least work to lose, of those that can be evicted.
func (l *line) youngest() (spared *Reservation) {
	for e := l.reservations.Back(); e != nil; e = e.Prev() {
		switch r := e.Value.(*Reservation); {
		case r.evict == nil || r.departed || r.amount == 0:
		case !r.spared:
			return r
		case spared == nil:
			spared = r
		}
	}
	return spared
}
