package router

import (
	"sync"
	"time"
)

const (
	restFactor = 20
	maxRest    = 2 * time.Minute
)

// An outage remembers that a tier failed. The tier then rests for restFactor times as long as the
// failure took, so a refused connection is tried again at once, and a time-out is seldom paid.
type outage struct {
	mu       sync.Mutex
	cause    error // nil while the tier is up
	until    time.Time
	retrying bool
}

// check returns why the tier is down, or nil. If retry is true, the caller has the one attempt that
// is due, and must report it with record or abandon.
func (o *outage) check() (retry bool, cause error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.cause != nil && !o.retrying && !time.Now().Before(o.until) {
		o.retrying = true
		return true, o.cause
	}
	return false, o.cause
}

// record notes the outcome of an attempt that began at start.
func (o *outage) record(start time.Time, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cause, o.retrying = err, false
	o.until = time.Now().Add(min(restFactor*time.Since(start), maxRest))
}

// abandon gives up a retry that showed nothing either way.
func (o *outage) abandon() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.retrying = false
}
