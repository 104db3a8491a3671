// Package budget counts what turns spend: each against its own limits in a [Ledger], and all against their
// agents' and organisations' daily ones in the [Meter]. Whatever is limited is reserved before it is used, and settled afterwards.
package budget

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/storage/record"
)

// graceCalls is how many calls past the turn's limit get a reply before the guest is stopped.
const graceCalls = 8

// Ledger is what one turn may spend and has spent, over all its agents. Delegates use it side by side.
type Ledger struct {
	Limits config.TurnLimits

	mu sync.Mutex
	// spent and shares go on from the turn in which a call began to wait. The rest is this turn's alone.
	spent   record.Spent
	shares  []record.Share
	total   model.Usage
	byAgent map[string]model.Usage
	time    map[string]time.Duration
	// overruns are told of once, and starved has who was refused for want of what another had spent or withheld.
	overruns []Overrun
	told     int
	starved  map[record.Spender]bool
	// idle has, by agent, the bytes of requests that took nothing out of the host and were kept whole.
	idle map[string]int
	// toolCalls is by agent.
	toolCalls map[string]int
	orgSpent  bool
}

// ReserveModelCall counts a call against every limit that binds it, or against none.
func (l *Ledger) ReserveModelCall(who record.Spender, within *TaskLimits) *abi.Error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for task := range within.countingCalls {
		if most := *task.limits.ModelCalls; *task.modelCalls >= most {
			l.starve(who)
			return abi.Errorf(abi.CodeLimit, "the envelope allows this task %d model calls (limits.model_calls)", most)
		}
	}
	switch {
	case !l.affords(who, modelCalls, 1):
		return abi.Errorf(abi.CodeLimit, "this turn has made its %d model calls (turn.model_calls)", l.Limits.ModelCalls)
	case !l.affords(who, tokens, 1):
		return abi.Errorf(abi.CodeLimit, "this turn has spent its %d tokens (turn.tokens)", l.Limits.Tokens)
	}
	l.spend(who, modelCalls, 1)
	for task := range within.countingCalls {
		*task.modelCalls++
	}
	return nil
}

// ModelCallsLeft is how many more calls could be reserved within a task, which may be nil.
func (l *Ledger) ModelCallsLeft(who record.Spender, within *TaskLimits) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	left := max(l.left(modelCalls), l.allowanceLeft(who, modelCalls))
	for task := range within.countingCalls {
		left = min(left, *task.limits.ModelCalls-*task.modelCalls)
	}
	return left
}

// SettleModelCall adds what a call cost. The router's calls need no reservation.
func (l *Ledger) SettleModelCall(who record.Spender, usage model.Usage) {
	if usage == (model.Usage{}) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spend(who, tokens, usage.In+usage.Out)
	if l.byAgent == nil {
		l.byAgent = map[string]model.Usage{}
	}
	l.total, l.byAgent[who.Agent] = l.total.Add(usage), l.byAgent[who.Agent].Add(usage)
}

// SettleToolCall counts a call that has reached a tool.
func (l *Ledger) SettleToolCall(agent string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.toolCalls == nil {
		l.toolCalls = map[string]int{}
	}
	l.toolCalls[agent]++
}

// ToolCallsBy is how many of those an agent has made in this turn.
func (l *Ledger) ToolCallsBy(agent string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.toolCalls[agent]
}

// NoteOrgSpent records that a plugin has been given [ErrOrgSpent].
func (l *Ledger) NoteOrgSpent() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.orgSpent = true
}

// OrgSpent reports whether one has. Whoever relied on that plugin may fail with it.
func (l *Ledger) OrgSpent() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.orgSpent
}

// ReserveHostCall counts a host call. It returns a refusal for the guest, or an error that stops it.
func (l *Ledger) ReserveHostCall(who record.Spender, requestSize int) (*abi.Error, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	mayMove, mayCall := l.affords(who, traffic, requestSize), l.affords(who, hostCalls, 1)
	l.spend(who, traffic, requestSize)
	l.spend(who, hostCalls, 1)
	switch most := l.Limits.HostCalls; {
	case !mayMove:
		return nil, fmt.Errorf("the host calls of this turn moved more than %d MiB", maxTraffic>>20)
	case mayCall:
		return nil, nil
	case max(l.left(hostCalls), l.allowanceLeft(who, hostCalls)) < -graceCalls:
		return nil, fmt.Errorf("it went on calling the host past the turn's limit of %d calls (turn.host_calls)", most)
	default:
		return abi.Errorf(abi.CodeLimit, "this turn has made its %d host calls (turn.host_calls)", most), nil
	}
}

// SettleHostCall adds the size of a host call's reply.
func (l *Ledger) SettleHostCall(who record.Spender, replySize int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spend(who, traffic, replySize)
}

// ReserveText counts bytes for the user, if there is room for them.
func (l *Ledger) ReserveText(who record.Spender, size int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if size > 0 && !l.affords(who, text, size) {
		return false
	}
	l.spend(who, text, size)
	return true
}

// ReserveIdle reports whether the trail has room for the whole of a request that took nothing out of the host.
func (l *Ledger) ReserveIdle(agent string, size int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.idle[agent]+size > maxIdle {
		return false
	}
	if l.idle == nil {
		l.idle = map[string]int{}
	}
	l.idle[agent] += size
	return true
}

// ReserveTasks counts the tasks of one delegation. depth is 1 for an agent that is no delegate itself.
func (l *Ledger) ReserveTasks(who record.Spender, n, depth int) *abi.Error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case n > l.Limits.DelegateWidth:
		return abi.Errorf(abi.CodeLimit, "one call may delegate %d tasks (turn.delegate_width)", l.Limits.DelegateWidth)
	case depth > l.Limits.DelegateDepth:
		return abi.Errorf(abi.CodeLimit, "delegations may be %d deep (turn.delegate_depth)", l.Limits.DelegateDepth)
	case !l.affords(who, tasks, n):
		return abi.Errorf(abi.CodeLimit, "one turn may delegate %d tasks (turn.delegations)", l.Limits.Delegations)
	}
	l.spend(who, tasks, n)
	return nil
}

// ReserveEffect refuses an effect once the turn can write no more savepoints.
func (l *Ledger) ReserveEffect(who record.Spender) *abi.Error {
	l.mu.Lock()
	defer l.mu.Unlock()
	// Whoever holds the turn pays for its savepoints.
	if !l.affords(record.Spender{Agent: holderOf(who)}, saved, 1) {
		return abi.Errorf(abi.CodeLimit, "this turn has saved its progress in %d MiB; make fewer calls, or keep less state", maxSaved>>20)
	}
	return nil
}

// Exhausted reports whether a guard has reached a limit. An agent can bring that about, by having it judge too much.
func (l *Ledger) Exhausted(who record.Spender) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.orgSpent || slices.ContainsFunc([]*resource{hostCalls, traffic, saved, modelCalls, tokens}, func(r *resource) bool {
		return max(l.left(r), l.allowanceLeft(who, r)) <= 0
	})
}

// Total is the turn's model usage so far.
func (l *Ledger) Total() model.Usage {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.total
}

// SpentBy is one agent's model usage in this turn.
func (l *Ledger) SpentBy(agent string) model.Usage {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byAgent[agent]
}

// Save puts what has been spent in progress, which may be nil, and has write make a savepoint while nothing
// can be reserved. Its size counts against the agent that holds the turn.
func (l *Ledger) Save(progress *record.Progress, write func(byAgent map[string]model.Usage) (size int)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var holder record.Spender
	if progress != nil {
		progress.Spent, progress.Shares, holder.Agent = l.spent, l.shares, progress.Frame.Agent
	}
	l.spend(holder, saved, write(l.byAgent))
}

// Restore goes on from a savepoint.
func (l *Ledger) Restore(progress *record.Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spent, l.shares = progress.Spent, slices.Clone(progress.Shares)
}
