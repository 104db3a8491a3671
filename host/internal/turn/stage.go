package turn

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A stage is one kind of work in a turn: the host's, or a call of one guest's export.
type stage struct{ agent, work string }

// cohorts brings turns to each stage together.
//
// The code of a whole turn (the store's, the router's, the guests') does not fit a processor's
// caches, so a turn that runs from end to end finds each part cold, and costs far more than one
// that follows another through the same part.
type cohorts struct {
	mu      sync.Mutex
	forming map[stage]*sync.WaitGroup
}

// NoCohorts is set only by the benchmark that measures what cohorts save, in testkit/tricks.
var NoCohorts atomic.Bool

// join returns when the turns that can run now have had the chance to reach this stage too. It
// waits for no timer and for no turn that is blocked, so on an idle host it returns at once.
func (c *cohorts) join(s stage) {
	if NoCohorts.Load() {
		return
	}
	c.mu.Lock()
	if cohort := c.forming[s]; cohort != nil {
		c.mu.Unlock()
		cohort.Wait()
		return
	}
	if c.forming == nil {
		c.forming = map[stage]*sync.WaitGroup{}
	}
	cohort := new(sync.WaitGroup)
	cohort.Add(1)
	c.forming[s] = cohort
	c.mu.Unlock()

	runtime.Gosched()

	c.mu.Lock()
	delete(c.forming, s)
	c.mu.Unlock()
	cohort.Done()
}
