package server

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/host/internal/storage/store"
)

// arrivalInterval is how soon a turn that another process stored is noticed.
const arrivalInterval = 250 * time.Millisecond

// arrivals wakes the requests that wait for a conversation's next turn. One poll of the store serves
// them all, and none of them holds a connection to it.
type arrivals struct {
	store *store.Store

	mu sync.Mutex
	// waiting has, by conversation, each waiter and the last turn that it knows of.
	waiting map[string]map[chan struct{}]int
}

func newArrivals(stored *store.Store) *arrivals {
	return &arrivals{store: stored, waiting: map[string]map[chan struct{}]int{}}
}

// after returns a channel that gets a value when the conversation's last turn may no longer be last.
// The caller must call done.
func (a *arrivals) after(id string, last int) (changed <-chan struct{}, done func()) {
	waiter := make(chan struct{}, 1)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.waiting[id] == nil {
		a.waiting[id] = map[chan struct{}]int{}
	}
	a.waiting[id][waiter] = last
	return waiter, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if delete(a.waiting[id], waiter); len(a.waiting[id]) == 0 {
			delete(a.waiting, id)
		}
	}
}

// announce wakes all who wait on a conversation.
func (a *arrivals) announce(id string) { a.wake(id, -1) }

// wake wakes those who know of another last turn than this.
func (a *arrivals) wake(id string, last int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for waiter, known := range a.waiting[id] {
		if known != last {
			select {
			case waiter <- struct{}{}:
			default:
			}
		}
	}
}

func (a *arrivals) watch(ctx context.Context) {
	ticker := time.NewTicker(arrivalInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		a.mu.Lock()
		ids := slices.Collect(maps.Keys(a.waiting))
		a.mu.Unlock()
		if len(ids) == 0 {
			continue
		}
		// If the store is away, those who wait lose nothing by waiting on.
		if last, err := a.store.LastTurns(ctx, ids); err == nil {
			for _, id := range ids {
				a.wake(id, last[id])
			}
		}
	}
}
