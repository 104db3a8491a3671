package budget

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestDelegatesCannotOverdrawTogether(t *testing.T) {
	ledger := Ledger{Limits: config.TurnLimits{ModelCalls: 10, Tokens: 1}}
	outer := (*TaskLimits)(nil).Within(&abi.Limits{ModelCalls: new(4)}, new(0))
	var granted atomic.Int32
	var delegates sync.WaitGroup
	for range 20 {
		delegates.Go(func() {
			if ledger.ReserveModelCall(t.Context(), Account{Task: outer.Within(&abi.Limits{ModelCalls: new(9)}, new(0))}) == nil {
				granted.Add(1)
			}
		})
	}
	delegates.Wait()
	must.Equal(t, granted.Load(), 4, "calls granted")
	must.Equal(t, [2]int{ledger.ModelCallsLeft(outer), ledger.ModelCallsLeft(nil)}, [2]int{0, 6}, "left to the task, and to the turn")
}

func TestARefusalReservesNothing(t *testing.T) {
	ledger := Ledger{Limits: config.TurnLimits{DelegateWidth: 3, DelegateDepth: 1, Delegations: 4}}
	for _, c := range []struct {
		tasks, depth int
		granted      bool
	}{{4, 1, false}, {1, 2, false}, {3, 1, true}, {2, 1, false}, {1, 1, true}, {1, 1, false}} {
		must.Equal(t, ledger.ReserveTasks(c.tasks, c.depth) == nil, c.granted, fmt.Sprint(c))
	}
}
