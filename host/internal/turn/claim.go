package turn

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/baton/baton/host/internal/storage/store"
)

// glance is how often a request that waits for a conversation looks whether it is behind a background turn.
const glance = 100 * time.Millisecond

// claim is a conversation's lease, with all else that a turn holds until it ends.
type claim struct {
	*store.Lease
	held []func()
}

func (r *Runner) claim(ctx context.Context, id string, acquire func(context.Context, string) (*store.Lease, error)) (*claim, error) {
	if !r.working.TryRLock() {
		return nil, ErrClosed
	}
	lease, err := acquire(ctx, id)
	if err != nil {
		r.working.RUnlock()
		return nil, err
	}
	return &claim{Lease: lease, held: []func(){r.working.RUnlock, lease.Release}}, nil
}

// claimUnlessWorking waits for the request's conversation, but not for a background turn, which it returns
// instead. Only that turn's own retry, if it wants the result, waits for one.
func (r *Runner) claimUnlessWorking(ctx context.Context, request Request) (*claim, *unfinished, error) {
	waiting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var found atomic.Pointer[unfinished]
	defer time.AfterFunc(glance, func() {
		for ; waiting.Err() == nil; time.Sleep(glance) {
			// If the store is away, so is the lease.
			conversation, _ := r.Services.Store.Conversation(waiting, request.Conversation)
			if conversation.Unfinished != store.SavedBackground {
				continue
			}
			if running, _ := r.unfinished(waiting, conversation); running != nil {
				if request.Background || !running.isRetriedBy(request) {
					found.Store(running)
					giveUp()
				}
				return
			}
		}
	}).Stop()
	c, err := r.claim(waiting, request.Conversation, r.Services.Store.Acquire)
	if err != nil && ctx.Err() == nil {
		return nil, found.Load(), err
	}
	return c, nil, err
}

func (c *claim) also(release func()) { c.held = append(c.held, release) }

func (c *claim) release() {
	for _, release := range slices.Backward(c.held) {
		release()
	}
}

// handOver returns the function that releases the claim, which release then does not.
func (c *claim) handOver() (release func()) {
	taken := *c
	c.held = nil
	return taken.release
}
