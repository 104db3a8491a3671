package budget

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/must"
)

var sender, helper, receiver = record.Spender{Agent: "sender"}, record.Spender{Agent: "helper", For: "sender"}, record.Spender{Agent: "receiver"}

func TestDelegatesCannotOverdrawTogether(t *testing.T) {
	ledger := Ledger{Limits: config.TurnLimits{ModelCalls: 10, Tokens: 1}}
	outer := (*TaskLimits)(nil).Within(&abi.Limits{ModelCalls: new(4)}, new(0))
	var granted atomic.Int32
	var delegates sync.WaitGroup
	for range 20 {
		delegates.Go(func() {
			if ledger.ReserveModelCall(helper, outer.Within(&abi.Limits{ModelCalls: new(9)}, new(0))) == nil {
				granted.Add(1)
			}
		})
	}
	delegates.Wait()
	must.Equal(t, granted.Load(), 4, "calls granted")
	must.Equal(t, [2]int{ledger.ModelCallsLeft(helper, outer), ledger.ModelCallsLeft(helper, nil)}, [2]int{0, 6}, "left to the task, and to the turn")
}

func TestARefusalReservesNothing(t *testing.T) {
	ledger := Ledger{Limits: config.TurnLimits{DelegateWidth: 3, DelegateDepth: 1, Delegations: 4}}
	for _, c := range []struct {
		tasks, depth int
		granted      bool
	}{{4, 1, false}, {1, 2, false}, {3, 1, true}, {2, 1, false}, {1, 1, true}, {1, 1, false}} {
		must.Equal(t, ledger.ReserveTasks(sender, c.tasks, c.depth) == nil, c.granted, fmt.Sprint(c))
	}
}

func TestWhoeverComesLaterHasAnAllowanceOfEveryLimit(t *testing.T) {
	for name, c := range map[string]struct {
		limit int
		take  func(*Ledger, record.Spender) bool
	}{
		"model calls": {20, func(l *Ledger, who record.Spender) bool { return l.ReserveModelCall(who, nil) == nil }},
		"tokens": {8, func(l *Ledger, who record.Spender) bool {
			granted := l.ReserveModelCall(who, nil) == nil
			if granted {
				l.SettleModelCall(who, model.Usage{In: 100})
			}
			return granted
		}},
		"host calls":  {100, hostCall(0)},
		"traffic":     {32, hostCall(1 << 20)},
		"text":        {256, func(l *Ledger, who record.Spender) bool { return l.ReserveText(who, 1<<10) }},
		"delegations": {12, func(l *Ledger, who record.Spender) bool { return l.ReserveTasks(who, 1, 1) == nil }},
	} {
		limits := config.TurnLimits{ModelCalls: 20, Tokens: 800, HostCalls: 100, Delegations: 12, DelegateWidth: 1, DelegateDepth: 1}
		exhaust := func(l *Ledger, who record.Spender) (taken int) {
			for c.take(l, who) {
				taken++
			}
			return taken
		}
		first := &Ledger{Limits: limits}
		must.Equal(t, exhaust(first, sender), c.limit, name)
		must.Equal(t, len(first.Overruns()), 0, name)

		// The rest happens after a wait, in another turn.
		progress, l := &record.Progress{Frame: &record.Frame{Agent: "sender"}}, &Ledger{Limits: limits}
		first.Save(progress, func(map[string]model.Usage) int { return 0 })
		l.Restore(progress)
		sibling := record.Spender{Agent: "sibling", For: "sender"}
		delegates := c.limit / 4
		if name == "delegations" {
			delegates = 0
		}
		must.Equal(t, []int{exhaust(l, sender), exhaust(l, helper), exhaust(l, sibling), exhaust(l, receiver)}, []int{0, delegates, 0, c.limit / 4}, name)
		must.Equal(t, []bool{l.Starved(sender), l.Starved(helper), l.Starved(sibling), l.Starved(receiver)}, []bool{false, delegates == 0, true, false}, name)
		overruns := l.Overruns()
		must.Equal(t, []any{len(overruns), overruns[0].Agent, len(l.Overruns())}, []any{1, "sender", 0}, name)
	}
}

func hostCall(size int) func(*Ledger, record.Spender) bool {
	return func(l *Ledger, who record.Spender) bool {
		refusal, err := l.ReserveHostCall(who, size)
		return refusal == nil && err == nil
	}
}
