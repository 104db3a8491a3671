// Package ledger shares out what agents and keys compete for: slots, memory, processors, connections and the
// database's time. Each such thing is a [Pool]. Work reserves its part before it uses it, and settles afterwards.
//
// An account may take more only while it holds less than a multiple of what is free. One that is alone can use
// most of a pool, several hungry ones get equal parts, and some is left for a newcomer.
package ledger

import (
	"container/list"
	"context"
	"errors"
	"sync"
	"time"
)

// ErrFull means that a claim gave up its wait.
var ErrFull = errors.New("there is no room")

// Account is whom a reservation counts against. Any name may be empty, and with none it has no share to keep to.
type Account struct {
	Agent, Key string
	// For is the agent within whose call this one works, so that it cannot use up the share of this one's other callers.
	For string
}

type accountInContext struct{}

// WithAccount names whom the work under ctx is done for.
func WithAccount(ctx context.Context, account Account) context.Context {
	return context.WithValue(ctx, accountInContext{}, account)
}

// AccountOf returns what [WithAccount] set, if anything.
func AccountOf(ctx context.Context) Account {
	account, _ := ctx.Value(accountInContext{}).(Account)
	return account
}

// Pool is an amount of one thing. It is safe for concurrent use, and must not be copied.
type Pool struct {
	Capacity int64
	// Greed is the multiple of what is free that an account may hold: 1 lets it take half of an idle pool, and 4
	// four fifths. An agent over all keys, and a key over all agents, may hold twice that multiple. Zero sets no bound.
	Greed int64
	// Brief says that all its work ends soon. The others can then wait while room gathers for a large claim.
	Brief bool

	mu   sync.Mutex
	held int64
	// lines are by account, and totals by accounts with one name.
	lines  map[Account]*line
	totals map[Account]int64
	// waiting has the lines with a queue.
	waiting []*line
	// opened and served count reservations, and the claims that were granted from a queue.
	opened, served int64
	evictions      evictions
}

// line is one account's part of a pool.
type line struct {
	account      Account
	held, queued int64
	// evicted is the part of held that is on its way out.
	evicted int64
	// reservations has the oldest first.
	reservations list.List
	queue        queue
	moved        time.Time
	// favourite may grow beyond the account's share. Otherwise all its reservations could be half grown, and wait for each other.
	favourite *Reservation
}

// Reservation is one piece of work's part of a pool. Only Settle and Release may be called from several goroutines.
type Reservation struct {
	pool *Pool
	line *line
	// element is nil once it is released.
	element *list.Element
	number  int64
	amount  int64

	evict            func()
	spared, departed bool
}

// Open returns a reservation of nothing, which the caller must Release.
func (p *Pool) Open(account Account) *Reservation {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.lines[account]
	if l == nil {
		if p.lines == nil {
			p.lines, p.totals = map[Account]*line{}, map[Account]int64{}
		}
		l = &line{account: account}
		p.lines[account] = l
	}
	p.opened++
	r := &Reservation{pool: p, line: l, number: p.opened}
	r.element = l.reservations.PushBack(r)
	return r
}

// Reserve opens a reservation, and waits until it holds the claim. The error is [ErrFull], or ctx's.
func (p *Pool) Reserve(ctx context.Context, account Account, claim Claim) (*Reservation, error) {
	r := p.Open(account)
	if err := r.Reserve(ctx, claim); err != nil {
		r.Release()
		return nil, err
	}
	return r, nil
}

// Held returns how much is reserved.
func (p *Pool) Held() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.held
}

// TryReserve raises the reservation to amount if that needs no wait.
func (r *Reservation) TryReserve(amount int64) bool {
	p := r.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.grantAtOnce(r, Claim{Amount: amount})
}

// Settle lowers the reservation to what the work still uses.
func (r *Reservation) Settle(amount int64) {
	p := r.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lower(r, amount)
	p.dispatch()
}

// Release ends the reservation. It does nothing to one that is nil or has ended.
func (r *Reservation) Release() {
	if r == nil {
		return
	}
	p, l := r.pool, r.line
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.element == nil {
		return
	}
	p.lower(r, 0)
	if l.reservations.Remove(r.element); l.reservations.Len() == 0 {
		delete(p.lines, l.account)
	}
	r.element = nil
	p.dispatch()
}

func (p *Pool) lower(r *Reservation, amount int64) {
	if r.line.favourite == r {
		r.line.favourite = nil
	}
	if amount < r.amount {
		p.book(r, amount)
	}
}

func (p *Pool) book(r *Reservation, amount int64) {
	l, change := r.line, amount-r.amount
	r.amount, l.held, p.held = amount, l.held+change, p.held+change
	if r.departed {
		l.evicted += change
	}
	if p.Greed == 0 {
		return
	}
	for _, name := range l.account.names() {
		if p.totals[name] += change; p.totals[name] == 0 {
			delete(p.totals, name)
		}
	}
}

func (a Account) names() [2]Account { return [2]Account{{Agent: a.Agent}, {Key: a.Key}} }

// amountOf keeps a claim that is larger than the pool from waiting for ever. It then has the pool to itself.
func (p *Pool) amountOf(claim Claim) int64 { return min(claim.Amount, p.Capacity) }

func (p *Pool) admits(r *Reservation, claim Claim) bool {
	l := r.line
	switch {
	case p.amountOf(claim)-r.amount > p.Capacity+claim.Overdraft-p.held:
		return false
	case l.held == 0 || claim.Overdraft > 0 || p.withinShare(l):
		return true
	}
	return r.amount > 0 && (l.favourite == nil || l.favourite == r)
}

func (p *Pool) withinShare(l *line) bool {
	if p.Greed == 0 || l.account == (Account{}) {
		return true
	}
	most := p.Greed * (p.Capacity - p.held)
	for _, name := range l.account.names() {
		if name != (Account{}) && p.totals[name] >= 2*most {
			return false
		}
	}
	return l.held < most
}

func (p *Pool) grant(r *Reservation, claim Claim) {
	if r.amount > 0 && r.line.favourite == nil && !p.withinShare(r.line) {
		r.line.favourite = r
	}
	p.book(r, p.amountOf(claim))
}

// grantAtOnce need not look at other accounts' queues, unless room may be gathering: whatever could be granted there has been.
func (p *Pool) grantAtOnce(r *Reservation, claim Claim) bool {
	if p.amountOf(claim) <= r.amount {
		return true
	}
	if q := r.line.queue; len(q) > 0 && q[0].before(r, claim) || p.Brief && len(p.waiting) > 0 || !p.admits(r, claim) {
		return false
	}
	p.grant(r, claim)
	return true
}
