package hostcall

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/model"
)

const (
	// maxTraffic bounds the requests and replies of all a turn's host calls, and so its trail.
	maxTraffic = 32 << 20
	// graceCalls is how many calls past the turn's limit get a reply before the guest is stopped.
	graceCalls = 8
)

// Budget is what one turn may spend, over all its agents. Delegates use it side by side.
type Budget struct {
	Limits config.Turn

	hostCalls atomic.Int64
	traffic   atomic.Int64

	mu       sync.Mutex
	reserved int
	total    model.Usage
	byAgent  map[string]model.Usage
}

// Spend adds the model usage of an agent, or of the router.
func (b *Budget) Spend(agent string, usage model.Usage) {
	if usage == (model.Usage{}) {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.byAgent == nil {
		b.byAgent = map[string]model.Usage{}
	}
	b.total = sum(b.total, usage)
	b.byAgent[agent] = sum(b.byAgent[agent], usage)
}

// Total is the turn's model usage so far.
func (b *Budget) Total() model.Usage {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.total
}

// SpentBy is one agent's model usage in this turn.
func (b *Budget) SpentBy(agent string) model.Usage {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.byAgent[agent]
}

func sum(a, b model.Usage) model.Usage {
	return model.Usage{Calls: a.Calls + b.Calls, In: a.In + b.In, Out: a.Out + b.Out}
}

// reserveModelCall counts a call before it is made, so that delegates cannot overdraw together.
func (b *Budget) reserveModelCall() *abi.Error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.reserved >= b.Limits.ModelCalls {
		return refuse(abi.CodeLimit, "this turn has made its %d model calls (turn.model_calls)", b.Limits.ModelCalls)
	}
	if b.total.In+b.total.Out >= b.Limits.Tokens {
		return refuse(abi.CodeLimit, "this turn has spent its %d tokens (turn.tokens)", b.Limits.Tokens)
	}
	b.reserved++
	return nil
}

func (b *Budget) modelCallsLeft() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Limits.ModelCalls - b.reserved
}

// admit counts a host call. It returns a refusal for the guest, or an error that stops it.
func (b *Budget) admit(requestSize int) (*abi.Error, error) {
	over := b.hostCalls.Add(1) - int64(b.Limits.HostCalls)
	switch {
	case b.traffic.Add(int64(requestSize)) > maxTraffic:
		return nil, fmt.Errorf("the host calls of this turn moved more than %d MiB", maxTraffic>>20)
	case over > graceCalls:
		return nil, fmt.Errorf("it went on calling the host past the turn's limit of %d calls (turn.host_calls)", b.Limits.HostCalls)
	case over > 0:
		return refuse(abi.CodeLimit, "this turn has made its %d host calls (turn.host_calls)", b.Limits.HostCalls), nil
	}
	return nil, nil
}

// Narrowing is an envelope's limits on a delegate. It binds the delegate's own delegates too. A nil
// Narrowing allows everything.
type Narrowing struct {
	outer      *Narrowing
	limits     abi.Limits
	modelCalls atomic.Int64
}

// Within adds limits to those in force.
func (n *Narrowing) Within(limits *abi.Limits) *Narrowing {
	if limits == nil {
		return n
	}
	return &Narrowing{outer: n, limits: *limits}
}

func (n *Narrowing) denies(name string) bool {
	for ; n != nil; n = n.outer {
		noModel := n.limits.ModelCalls != nil && *n.limits.ModelCalls == 0
		if slices.Contains(n.limits.Deny, name) || (name == abi.ImportModel && noModel) {
			return true
		}
	}
	return false
}

func (n *Narrowing) reserveModelCall() *abi.Error {
	for ; n != nil; n = n.outer {
		if most := n.limits.ModelCalls; most != nil && n.modelCalls.Add(1) > int64(*most) {
			return refuse(abi.CodeLimit, "the envelope allows this task %d model calls (limits.model_calls)", *most)
		}
	}
	return nil
}

func (n *Narrowing) modelCallsLeft() int {
	left := math.MaxInt
	for ; n != nil; n = n.outer {
		if most := n.limits.ModelCalls; most != nil {
			left = min(left, *most-int(n.modelCalls.Load()))
		}
	}
	return left
}

func refuse(code abi.Code, format string, args ...any) *abi.Error {
	return &abi.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}
