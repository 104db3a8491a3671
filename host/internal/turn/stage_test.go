package turn

import (
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

// On one processor, a turn that does not wait in join leaves before the next one arrives.
func TestTurnsThatCanRunLeaveAStageTogether(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const rounds, size = 200, 4
	var c cohorts
	together := 0
	for range rounds {
		var arrived, leftEarly atomic.Int32
		var turns sync.WaitGroup
		for range size {
			turns.Go(func() {
				arrived.Add(1)
				c.join(stage{work: "commit"})
				if arrived.Load() < size {
					leftEarly.Add(1)
				}
			})
		}
		turns.Wait()
		if leftEarly.Load() == 0 {
			together++
		}
	}
	// Now and then Go's scheduler resumes the first turn early, to be fair to it.
	if together < rounds/2 {
		t.Errorf("the turns left together in %d of %d rounds", together, rounds)
	}
}

func TestATurnWaitsOnlyForTheCohortOfItsOwnStage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		billing, forming := stage{"billing", "handle"}, new(sync.WaitGroup)
		forming.Add(1)
		c := cohorts{forming: map[stage]*sync.WaitGroup{billing: forming}}
		var left atomic.Bool
		go func() {
			c.join(billing)
			left.Store(true)
		}()
		c.join(stage{"account", "handle"})
		synctest.Wait()
		if left.Load() {
			t.Error("a turn left before its cohort")
		}
		forming.Done()
	})
}

func TestEveryoneLeavesACohortAndNoneIsKept(t *testing.T) {
	var c cohorts
	var turns sync.WaitGroup
	for i := range 200 {
		turns.Go(func() {
			for step := range 50 {
				c.join(stage{agent: strconv.Itoa((i + step) % 3)})
			}
		})
	}
	turns.Wait()
	if len(c.forming) != 0 {
		t.Errorf("%d cohorts are still forming", len(c.forming))
	}
}
