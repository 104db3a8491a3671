// Package budget is the ledger of a turn. Whatever is limited is reserved here before it is used, and
// what it cost is settled here afterwards.
package budget

import (
	"context"
	"fmt"
	"sync"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/storage/record"
)

const (
	// maxTraffic bounds the requests and replies of all a turn's host calls, and so its trail.
	maxTraffic = 32 << 20
	// graceCalls is how many calls past the turn's limit get a reply before the guest is stopped.
	graceCalls = 8
	// maxSaved bounds the savepoints of a turn, each of which replaces the last.
	maxSaved = 256 << 20
)

// Ledger is what one turn may spend and has spent, over all its agents. Delegates use it side by side.
type Ledger struct {
	Limits config.TurnLimits
	// Daily gives the tokens of an agent's stored turns today.
	Daily interface {
		TokensToday(ctx context.Context, agent string) (int64, error)
	}

	mu sync.Mutex
	// spent goes on from the turn in which a call began to wait. total and byAgent are this turn's alone.
	spent   record.Spent
	total   model.Usage
	byAgent map[string]model.Usage
}

// Account is who pays for a model call.
type Account struct {
	Agent string
	// TokensPerDay is zero for no limit.
	TokensPerDay int
	Task         *TaskLimits
}

// ReserveModelCall counts a call against every limit that binds it, or against none.
func (l *Ledger) ReserveModelCall(ctx context.Context, account Account) *abi.Error {
	if daily := account.TokensPerDay; daily > 0 {
		stored, err := l.Daily.TokensToday(ctx, account.Agent)
		if err != nil {
			return &abi.Error{Code: abi.CodeUnavailable, Message: "today's token budget cannot be read"}
		}
		if now := l.SpentBy(account.Agent); stored+int64(now.In+now.Out) >= int64(daily) {
			return abi.Errorf(abi.CodeLimit, "%s has spent its %d tokens for today, UTC (limits.tokens_per_day)", account.Agent, daily)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for task := range account.Task.countingCalls {
		if most := *task.limits.ModelCalls; *task.modelCalls >= most {
			return abi.Errorf(abi.CodeLimit, "the envelope allows this task %d model calls (limits.model_calls)", most)
		}
	}
	switch {
	case l.spent.ModelCalls >= l.Limits.ModelCalls:
		return abi.Errorf(abi.CodeLimit, "this turn has made its %d model calls (turn.model_calls)", l.Limits.ModelCalls)
	case l.spent.Tokens >= l.Limits.Tokens:
		return abi.Errorf(abi.CodeLimit, "this turn has spent its %d tokens (turn.tokens)", l.Limits.Tokens)
	}
	l.spent.ModelCalls++
	for task := range account.Task.countingCalls {
		*task.modelCalls++
	}
	return nil
}

// ModelCallsLeft is how many more calls could be reserved within a task, which may be nil.
func (l *Ledger) ModelCallsLeft(within *TaskLimits) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	left := l.Limits.ModelCalls - l.spent.ModelCalls
	for task := range within.countingCalls {
		left = min(left, *task.limits.ModelCalls-*task.modelCalls)
	}
	return left
}

// SettleModelCall adds what a call of an agent's cost. The router's calls need no reservation.
func (l *Ledger) SettleModelCall(agent string, usage model.Usage) {
	if usage == (model.Usage{}) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spent.Tokens += usage.In + usage.Out
	if l.byAgent == nil {
		l.byAgent = map[string]model.Usage{}
	}
	l.total, l.byAgent[agent] = l.total.Add(usage), l.byAgent[agent].Add(usage)
}

// ReserveHostCall counts a host call. It returns a refusal for the guest, or an error that stops it.
func (l *Ledger) ReserveHostCall(requestSize int) (*abi.Error, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spent.HostCalls, l.spent.Traffic = l.spent.HostCalls+1, l.spent.Traffic+requestSize
	switch most := l.Limits.HostCalls; {
	case l.spent.Traffic > maxTraffic:
		return nil, fmt.Errorf("the host calls of this turn moved more than %d MiB", maxTraffic>>20)
	case l.spent.HostCalls > most+graceCalls:
		return nil, fmt.Errorf("it went on calling the host past the turn's limit of %d calls (turn.host_calls)", most)
	case l.spent.HostCalls > most:
		return abi.Errorf(abi.CodeLimit, "this turn has made its %d host calls (turn.host_calls)", most), nil
	}
	return nil, nil
}

// Exhausted reports whether the turn has reached a limit that all its guests share.
func (l *Ledger) Exhausted() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.spent.HostCalls >= l.Limits.HostCalls || l.spent.Traffic > maxTraffic || l.spent.Saved > maxSaved ||
		l.spent.ModelCalls >= l.Limits.ModelCalls || l.spent.Tokens >= l.Limits.Tokens
}

// SettleHostCall adds the size of a host call's reply.
func (l *Ledger) SettleHostCall(replySize int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spent.Traffic += replySize
}

// ReserveTasks counts the tasks of one delegation. depth is 1 for an agent that is no delegate itself.
func (l *Ledger) ReserveTasks(tasks, depth int) *abi.Error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case tasks > l.Limits.DelegateWidth:
		return abi.Errorf(abi.CodeLimit, "one call may delegate %d tasks (turn.delegate_width)", l.Limits.DelegateWidth)
	case depth > l.Limits.DelegateDepth:
		return abi.Errorf(abi.CodeLimit, "delegations may be %d deep (turn.delegate_depth)", l.Limits.DelegateDepth)
	case l.spent.Tasks+tasks > l.Limits.Delegations:
		return abi.Errorf(abi.CodeLimit, "one turn may delegate %d tasks (turn.delegations)", l.Limits.Delegations)
	}
	l.spent.Tasks += tasks
	return nil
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

// Save has write make a savepoint, while nothing can be reserved, and counts its size.
func (l *Ledger) Save(write func(record.Spent, map[string]model.Usage) (size int)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spent.Saved += write(l.spent, l.byAgent)
}

// Restore goes on from a savepoint.
func (l *Ledger) Restore(spent record.Spent) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spent = spent
}

// ReserveEffect refuses an effect once the turn can write no more savepoints.
func (l *Ledger) ReserveEffect() *abi.Error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.spent.Saved > maxSaved {
		return abi.Errorf(abi.CodeLimit, "this turn has saved its progress in %d MiB; make fewer calls, or keep less state", maxSaved>>20)
	}
	return nil
}
