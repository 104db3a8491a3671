package budget

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
)

const (
	// MaxText is the most that agents may say to the user in one turn, in bytes.
	MaxText = 256 << 10
	// SmallTurn is what an agent may add to the trail in a turn, however much it has stored that day.
	SmallTurn = 128 << 10
	// maxTraffic bounds the requests and replies of all a turn's host calls.
	maxTraffic = 32 << 20
	// maxSaved bounds the savepoints of a turn, each of which replaces the last.
	maxSaved = 256 << 20
	// maxIdle is how much the trail keeps of one agent's requests that took nothing out of the host.
	maxIdle = 128 << 10

	// allowanceParts divides a limit into allowances. Whatever others have spent, each agent or guard may spend one,
	// and all the delegates under one agent another.
	allowanceParts = 4
)

// resource is something that all of a turn's agents draw on.
type resource struct {
	name  string
	limit func(config.TurnLimits) int
	in    func(*record.Spent) *int
}

var (
	hostCalls  = &resource{"host calls", func(l config.TurnLimits) int { return l.HostCalls }, func(s *record.Spent) *int { return &s.HostCalls }}
	modelCalls = &resource{"model calls", func(l config.TurnLimits) int { return l.ModelCalls }, func(s *record.Spent) *int { return &s.ModelCalls }}
	tokens     = &resource{"tokens", func(l config.TurnLimits) int { return l.Tokens }, func(s *record.Spent) *int { return &s.Tokens }}
	tasks      = &resource{"delegations", func(l config.TurnLimits) int { return l.Delegations }, func(s *record.Spent) *int { return &s.Tasks }}
	traffic    = &resource{"bytes of host calls", func(config.TurnLimits) int { return maxTraffic }, func(s *record.Spent) *int { return &s.Traffic }}
	saved      = &resource{"bytes of savepoints", func(config.TurnLimits) int { return maxSaved }, func(s *record.Spent) *int { return &s.Saved }}
	text       = &resource{"bytes of text", func(config.TurnLimits) int { return MaxText }, func(s *record.Spent) *int { return &s.Text }}
)

// Overrun is the defect of an agent that left another too little of a turn's limit.
type Overrun struct {
	Agent, Reason string
	of            *resource
}

func holderOf(who record.Spender) string { return cmp.Or(who.For, who.Agent) }

func (l *Ledger) shareOf(who record.Spender) *record.Share {
	at := slices.IndexFunc(l.shares, func(s record.Share) bool { return s.Spender == who })
	if at < 0 {
		at, l.shares = len(l.shares), append(l.shares, record.Share{Spender: who})
	}
	return &l.shares[at]
}

func (l *Ledger) spend(who record.Spender, r *resource, amount int) {
	*r.in(&l.spent) += amount
	*r.in(&l.shareOf(who).Spent) += amount
}

// Ask counts a task for a delegate, or a passage for a guard.
func (l *Ledger) Ask(who record.Spender) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.shareOf(who).Asked++
}

func (l *Ledger) left(r *resource) int { return r.limit(l.Limits) - *r.in(&l.spent) }

func (l *Ledger) allowance(r *resource) int { return max(r.limit(l.Limits)/allowanceParts, 1) }

func (l *Ledger) allowanceLeft(who record.Spender, r *resource) int {
	if r == tasks && who.For != "" {
		return 0 // That limit is there to end the fanning out.
	}
	return l.allowance(r) - l.sum(r, func(s record.Spender) bool { return s == who || s.For != "" && s.For == who.For })
}

func (l *Ledger) sum(r *resource, counts func(record.Spender) bool) (sum int) {
	for i := range l.shares {
		if counts(l.shares[i].Spender) {
			sum += *r.in(&l.shares[i].Spent)
		}
	}
	return sum
}

// spentBy is what an agent answers for. A delegate or a guard does not choose how often it is asked, so that is its mean.
func (l *Ledger) spentBy(agent string, r *resource) (spent int) {
	for i := range l.shares {
		if share := &l.shares[i]; share.Agent == agent {
			spent += *r.in(&share.Spent) / max(share.Asked, 1)
		}
	}
	return spent
}

// affords notes whose doing it is, when the turn's limit has no room for an agent that has spent little.
func (l *Ledger) affords(who record.Spender, r *resource, amount int) bool {
	if amount <= l.left(r) {
		return true
	}
	allowed := amount <= l.allowanceLeft(who, r)
	if l.spentBy(who.Agent, r)+amount > l.allowance(r) {
		return allowed
	}
	if !allowed {
		l.starve(who)
	}
	most := r.limit(l.Limits)
	for _, share := range l.shares {
		spent := l.spentBy(share.Agent, r)
		noted := slices.ContainsFunc(l.overruns, func(o Overrun) bool { return o.Agent == share.Agent && o.of == r })
		if 2*spent > most && !noted && share.Agent != who.Agent && share.Agent != abi.TargetRouter && share.Agent != "" {
			reason := fmt.Sprintf("it used %d of the turn's %d %s, and left too few for %s", min(spent, most), most, r.name, who.Agent)
			l.overruns = append(l.overruns, Overrun{Agent: share.Agent, Reason: reason, of: r})
		}
	}
	return allowed
}

// Overruns returns those that have come to light since it was last called.
func (l *Ledger) Overruns() []Overrun {
	l.mu.Lock()
	defer l.mu.Unlock()
	fresh := l.overruns[l.told:]
	l.told = len(l.overruns)
	return fresh
}

// Starve notes that an envelope's limits have refused a delegate something.
func (l *Ledger) Starve(who record.Spender) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.starve(who)
}

func (l *Ledger) starve(who record.Spender) {
	if l.starved == nil {
		l.starved = map[record.Spender]bool{}
	}
	l.starved[who] = true
}

// Starved reports whether a delegate or a guard was refused by an envelope's limits, or for what other tasks had spent.
// A failure after that is not its own.
func (l *Ledger) Starved(who record.Spender) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.starved[who]
}

// SettleTime adds the time for which an agent held the turn, or a guard held it up.
func (l *Ledger) SettleTime(agent string, took time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.time == nil {
		l.time = map[string]time.Duration{}
	}
	l.time[agent] += took
}

// TimeAllowance is how much of a time limit an agent must have had, to be blamed when that runs out.
func TimeAllowance(limit time.Duration) time.Duration { return limit / allowanceParts }

// Slowest returns who is to blame when the turn's time runs out in that agent's call. That is the agent itself
// if it has had its allowance, and otherwise whoever took longest.
func (l *Ledger) Slowest(agent string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.time[agent] >= TimeAllowance(l.Limits.Timeout) {
		return agent
	}
	for other, took := range l.time {
		if took > l.time[agent] {
			agent = other
		}
	}
	return agent
}
