package sandbox

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A pool keeps up to maxIdle clean instances, and closes those that a whole
// idleTime has gone by without.
type pool struct {
	idleTime time.Duration
	allBytes *atomic.Int64

	mu     sync.Mutex
	idle   []*instance // the last used last, since its pages are warmest
	bytes  int64
	unused int         // the fewest that were idle since the last sweep
	timer  *time.Timer // set while any is idle
}

func (p *pool) take() *instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	in := p.idle[last]
	p.idle = slices.Delete(p.idle, last, last+1)
	p.unused = min(p.unused, last)
	p.count(-in.kept)
	return in
}

func (p *pool) count(bytes int64) {
	p.bytes += bytes
	p.allBytes.Add(bytes)
}

// put reports false if the pool is full, or holds more than is left for the others.
func (p *pool) put(in *instance) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == maxIdle || len(p.idle) > 0 && p.bytes >= maxIdleBytes-p.allBytes.Load() {
		return false
	}
	p.count(in.kept)
	p.idle = append(p.idle, in)
	if p.timer == nil {
		p.unused = len(p.idle)
		p.timer = time.AfterFunc(p.idleTime, p.sweep)
	}
	return true
}

func (p *pool) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeOldest(p.unused)
	if len(p.idle) == 0 {
		p.timer = nil
	} else {
		p.timer.Reset(p.idleTime)
	}
}

func (p *pool) closeOldest(n int) {
	for _, in := range p.idle[:n] {
		p.count(-in.kept)
		in.close()
	}
	p.idle = slices.Delete(p.idle, 0, n)
	p.unused = len(p.idle)
}

// close may be called only once no instance is in use.
func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil {
		p.timer.Stop()
	}
	p.closeOldest(len(p.idle))
}
