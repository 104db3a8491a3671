package store

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// maxWaiting is how many callers in one process may wait for one conversation.
const maxWaiting = 64

const (
	longestPoll = 16 * time.Millisecond
	// After holding a conversation for longestRun on end, a process leaves it free for
	// longer than a poll, so that its queue cannot starve another process.
	longestRun = 500 * time.Millisecond
)

// queues puts the callers of one process in line, so that only the first of each
// conversation competes with other processes.
type queues struct {
	mu    sync.Mutex
	lines map[string]*line
}

type line struct {
	waiting []chan struct{}
	since   time.Time
}

// enter waits for the front of the line. If it returns nil, the caller must leave.
func (qs *queues) enter(ctx context.Context, id string, wait bool) error {
	qs.mu.Lock()
	l := qs.lines[id]
	if l == nil {
		if qs.lines == nil {
			qs.lines = map[string]*line{}
		}
		qs.lines[id] = &line{since: time.Now()}
		qs.mu.Unlock()
		return nil
	}
	if !wait {
		qs.mu.Unlock()
		return ErrBusy
	}
	if len(l.waiting) >= maxWaiting {
		qs.mu.Unlock()
		return fmt.Errorf("%w: %d turns are waiting for conversation %q; send the next when they are answered", ErrBusy, maxWaiting, id)
	}
	front := make(chan struct{})
	l.waiting = append(l.waiting, front)
	qs.mu.Unlock()

	select {
	case <-front:
		// Only the caller at the front touches since.
		if time.Since(l.since) > longestRun {
			time.Sleep(longestPoll * 3 / 2)
			l.since = time.Now()
		}
		return nil
	case <-ctx.Done():
	}
	qs.mu.Lock()
	i := slices.Index(l.waiting, front)
	if i >= 0 {
		l.waiting = slices.Delete(l.waiting, i, i+1)
	}
	qs.mu.Unlock()
	if i < 0 {
		qs.leave(id)
	}
	return ctx.Err()
}

func (qs *queues) leave(id string) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	l := qs.lines[id]
	if len(l.waiting) == 0 {
		delete(qs.lines, id)
		return
	}
	close(l.waiting[0])
	l.waiting = slices.Delete(l.waiting, 0, 1)
}

// poll calls try, ever more slowly, until it succeeds or fails.
func poll(ctx context.Context, try func() (bool, error)) error {
	for wait := time.Millisecond; ; wait = min(2*wait, longestPoll) {
		if ok, err := try(); ok || err != nil {
			return err
		}
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
