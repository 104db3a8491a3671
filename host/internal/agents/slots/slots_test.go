package slots

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/baton/baton/sandbox"
)

// The clock in these tests is synctest's, so their times are exact.

func hostWith(memory bool) *Pool {
	pool := New()
	pool.hasMemory = func() bool { return memory }
	return pool
}

// crowd starts that many calls together, and counts those that were served and the longest wait for a refusal.
func crowd(t *testing.T, pool *Pool, calls int, claim Claim, work func(*Slot)) (served int, refusedAfter time.Duration) {
	claim.Agent, claim.Timeout = "a", time.Minute
	var mu sync.Mutex
	var running sync.WaitGroup
	began := time.Now()
	for range calls {
		running.Go(func() {
			slot, err := pool.Enter(t.Context(), claim)
			if err == nil {
				work(slot)
				slot.Leave()
			}
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				served++
			} else if refusedAfter = time.Since(began); !errors.Is(err, sandbox.ErrBusy) {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if all := pool.slotsOf(claim); len(all.working)+len(all.returning) != 0 || all.blocked.Load() != 0 || pool.aside.Load() != 0 {
		t.Error("a slot was not given back")
	}
	return served, refusedAfter
}

func TestWhoIsServedAndHowSoonTheRestHear(t *testing.T) {
	slowModel := func(p *Slot) { p.StepAside(context.Background(), func() { time.Sleep(25 * time.Second) }) }
	working := func(d time.Duration) func(*Slot) { return func(*Slot) { time.Sleep(d) } }
	for name, c := range map[string]struct {
		memory        bool
		claim         Claim
		work          func(*Slot)
		calls, served int
		refusedAfter  time.Duration
	}{
		"a slow model":           {true, Claim{}, slowModel, 5300, maxAside + sandbox.DefaultConcurrency, glance},
		"no memory to spare":     {false, Claim{}, slowModel, 300, sandbox.DefaultConcurrency, glance},
		"the operator's limit":   {true, Claim{Concurrency: 2}, slowModel, 5, 2, glance},
		"patient calls":          {true, Claim{Concurrency: 1, Patient: true}, slowModel, 4, 3, time.Minute},
		"a burst of quick calls": {true, Claim{Concurrency: 2}, working(70 * time.Millisecond), 200, 200, 0},
		"calls that spin":        {true, Claim{Concurrency: 2}, working(time.Minute), 5, 2, maxStalls * glance},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				if served, after := crowd(t, hostWith(c.memory), c.calls, c.claim, c.work); served != c.served || after != c.refusedAfter {
					t.Errorf("%d were served and the rest refused after %s, want %d and %s", served, after, c.served, c.refusedAfter)
				}
			})
		})
	}
}

func TestOneAgentsCrowdLeavesAnotherItsPlaces(t *testing.T) {
	pool := New()
	for _, agent := range []string{"a", "b"} {
		if _, err := pool.Enter(t.Context(), Claim{Agent: agent, Concurrency: 1}); err != nil {
			t.Fatal(err)
		}
	}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := pool.Enter(gone, Claim{Agent: "a", Timeout: time.Minute}); !errors.Is(err, context.Canceled) {
		t.Errorf("a caller who left got %v", err)
	}
}

func TestMemoryIsReadOnLinux(t *testing.T) {
	if got := hasMemoryToSpare(); got != (runtime.GOOS == "linux") {
		t.Errorf("hasMemoryToSpare is %t, under a ceiling of %d", got, memoryCeiling())
	}
}
