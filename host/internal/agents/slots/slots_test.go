package slots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/sandbox"
)

// The clock in these tests is synctest's, so their times are exact.

const mib = 1 << 20

// hostWith has two processors, and a process whose memory is as the reservations say.
func hostWith(memory int64) *Pool {
	pool := New(Options{Memory: memory, Calls: 6000})
	pool.memory.private = func() (int64, bool) { return 0, true }
	pool.processors.short.Capacity, pool.processors.long.Capacity = 2, 1
	return pool
}

type work func(context.Context, *Slot)

func play(ctx context.Context, pool *Pool, claim Claim, work work) error {
	claim.Agent, claim.Timeout = cmp.Or(claim.Agent, "a"), time.Minute
	ctx, slot, err := pool.Enter(ctx, claim)
	if err != nil {
		return err
	}
	defer slot.Release()
	work(ctx, slot)
	return slot.Leave()
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// asking is a guest of that size, which has written a part of it, and waits 25 s for a model.
func asking(size, written int64) work {
	return func(ctx context.Context, s *Slot) {
		if s.Run(ctx, size); ctx.Err() == nil {
			s.Pause(func() int64 { return written })
			s.StepAside(ctx, func() { sleep(ctx, 25*time.Second) })
			s.Run(ctx, size)
		}
	}
}

func computingFor(d time.Duration) work {
	return func(ctx context.Context, s *Slot) {
		for done := time.Duration(0); done < d && ctx.Err() == nil; done += quantum {
			s.Run(ctx, mib)
			time.Sleep(quantum)
		}
	}
}

// crowd starts that many calls together, and counts those that were served and the longest wait for a refusal.
func crowd(t *testing.T, pool *Pool, calls int, claim Claim, work work) (served int, refusedAfter time.Duration) {
	var mu sync.Mutex
	var running sync.WaitGroup
	began := time.Now()
	for range calls {
		running.Go(func() {
			err := play(t.Context(), pool, claim, work)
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
	return served, refusedAfter
}

func TestWhoIsServedAndHowSoonTheRestHear(t *testing.T) {
	slowModel := asking(6*mib, 200<<10)
	working := func(d time.Duration) work { return func(context.Context, *Slot) { time.Sleep(d) } }
	growing := func(ctx context.Context, s *Slot) {
		for size := int64(4); size <= 60 && ctx.Err() == nil; size += 4 {
			s.Run(ctx, size*mib)
			time.Sleep(quantum)
		}
	}
	for name, c := range map[string]struct {
		memory        int64
		claim         Claim
		work          work
		calls, served int
		refusedAfter  time.Duration
	}{
		"a slow model":           {2048 * mib, Claim{}, slowModel, 5000, 5000, 0},
		"guests that are full":   {512 * mib, Claim{}, asking(60*mib, 60*mib), 48, 8, maxStall},
		"guests that grow":       {512 * mib, Claim{}, growing, 48, 48, 0},
		"the operator's limit":   {512 * mib, Claim{Concurrency: 2}, slowModel, 5, 2, ledger.Glance},
		"a key within the limit": {512 * mib, Claim{Concurrency: 16, Account: ledger.Account{Key: "k"}}, slowModel, 16, 16, 0},
		"patient calls":          {512 * mib, Claim{Concurrency: 1, Patient: true}, slowModel, 4, 3, time.Minute},
		"a burst of quick calls": {512 * mib, Claim{Concurrency: 2}, working(70 * time.Millisecond), 200, 200, 0},
		"calls that spin":        {512 * mib, Claim{Concurrency: 2}, working(time.Minute), 5, 2, maxStall},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pool := hostWith(c.memory)
				if served, after := crowd(t, pool, c.calls, c.claim, c.work); served != c.served || after != c.refusedAfter {
					t.Errorf("%d were served and the rest refused after %s, want %d and %s", served, after, c.served, c.refusedAfter)
				}
				agent := pool.slotsOf(Claim{Account: ledger.Account{Agent: "a"}})
				held := []int64{agent.Held(), agent.blocked.Load(), agent.load.running.Load(), pool.memory.Held(), pool.processors.short.Held(), pool.processors.long.Held()}
				must.Equal(t, held, make([]int64, len(held)), "what was not given back")
			})
		})
	}
}

// beside returns how long a call takes while others are under way.
func beside(t *testing.T, pool *Pool, others int, claimOf func(i int) Claim, theirs work, claim Claim, own work) time.Duration {
	ctx, hangUp := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer hangUp()
	for i := range others {
		running.Go(func() { _ = play(ctx, pool, claimOf(i), theirs) })
		time.Sleep(time.Nanosecond) // Goroutines that wake at one instant run in any order.
	}
	time.Sleep(900 * time.Millisecond)
	began := time.Now()
	must.OK(t, play(t.Context(), pool, claim, own))
	return time.Since(began)
}

func eachItsOwn(i int) Claim { return Claim{Account: ledger.Account{Agent: fmt.Sprint(i % 32)}} }

func TestANewcomerIsServedAtOnce(t *testing.T) {
	stuckOnItsClient := func(ctx context.Context, s *Slot) {
		s.Run(ctx, mib)
		s.Pause(nil)
		sleep(ctx, time.Hour)
	}
	oneKey := func(int) Claim { return Claim{Concurrency: 16, Account: ledger.Account{Key: "greedy"}} }
	for name, c := range map[string]struct {
		claimOf   func(int) Claim
		theirs    work
		own, most time.Duration
	}{
		"beside a key that wants every slot": {oneKey, asking(mib, mib), quantum, quantum},
		"beside agents that fill the memory": {eachItsOwn, asking(64*mib, 64*mib), quantum, quantum},
		"beside agents that spin":            {eachItsOwn, computingFor(time.Hour), quantum, quantum},
		"with longer work beside them":       {eachItsOwn, computingFor(time.Hour), 10 * time.Millisecond, 12 * time.Millisecond},
		"beside calls that are stuck":        {eachItsOwn, stuckOnItsClient, quantum, quantum},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				// One call to each of eight agents leaves less than a newcomer needs.
				pool := hostWith(8*(64*mib+callBytes) + mib/2)
				if took := beside(t, pool, 64, c.claimOf, c.theirs, Claim{Account: ledger.Account{Key: "other"}}, computingFor(c.own)); took > c.most {
					t.Errorf("it took %s", took)
				}
			})
		})
	}
}

func TestLongCallsLeaveAProcessorOnlyWhileShortOnesCome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := hostWith(512 * mib)
		var now atomic.Int64
		beside(t, pool, 8, eachItsOwn, computingFor(time.Hour), Claim{}, func(ctx context.Context, _ *Slot) {
			synctest.Wait()
			must.Equal(t, pool.processors.long.Held(), 2, "alone")
			must.OK(t, play(ctx, pool, Claim{}, computingFor(quantum)))
			time.Sleep(4 * quantum)
			synctest.Wait()
			now.Store(pool.processors.long.Held())
		})
		must.Equal(t, now.Load(), 1, "after a short call")
	})
}

func TestAWaitingCallKeepsItsMemoryWhileTheProcessHoldsMoreThanIsReserved(t *testing.T) {
	for private, want := range map[int64]int64{hostBytes: mib + callBytes, hostBytes + 1: 6*mib + callBytes} {
		pool := hostWith(512 * mib)
		pool.memory.private = func() (int64, bool) { return private, true }
		must.OK(t, play(t.Context(), pool, Claim{}, func(ctx context.Context, s *Slot) {
			s.Run(ctx, 6*mib)
			s.Pause(func() int64 { return mib })
			s.StepAside(ctx, func() { must.Equal(t, pool.memory.Held(), want) })
		}))
	}
}

func TestACallerWhoLeftIsNotToldOfOverload(t *testing.T) {
	pool := hostWith(512 * mib)
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	must.OK(t, play(t.Context(), pool, Claim{Concurrency: 1}, func(context.Context, *Slot) {
		must.Be(t, play(gone, pool, Claim{}, nil), context.Canceled)
	}))
}

func TestMemoryIsRead(t *testing.T) {
	private, known := privateMemory()
	must.Equal(t, known && private > 0 && private < defaultMemory(), runtime.GOOS == "linux")
}

func TestWhatTheHostHoldsBeyondItsOwnIsTakenFromTheCalls(t *testing.T) {
	pool := hostWith(512 * mib)
	balance := func(private, outside int64) int64 {
		pool.memory.private = func() (int64, bool) { return hostBytes + private*mib, true }
		pool.Balance(outside * mib)
		return pool.memory.Held() / mib
	}
	must.Equal(t, []int64{balance(0, 0), balance(32, 0), balance(32, 96), balance(0, 0), balance(4096, 0)}, []int64{0, 32, 128, 124, 384})
}
