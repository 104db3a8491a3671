package loader

import (
	"context"

	"github.com/baton/baton/host/internal/storage/store"
)

// storedState is what the store says of the agents. The market's generation rises when either changes.
type storedState struct {
	market    *store.Market
	standings map[string]store.Standing
}

// Refresh stops new calls into the agents that have been disabled, removed or revoked, and routes those
// that have been demoted. Unlike [Loader.Reload], it never waits for a plugin to compile.
func (l *Loader) Refresh(ctx context.Context) error {
	_, err := l.refresh(ctx)
	return err
}

func (l *Loader) refresh(ctx context.Context) (storedState, error) {
	l.refreshing.Lock()
	defer l.refreshing.Unlock()
	generation, err := l.options.Store.Generation(ctx)
	if err != nil || l.stored.market != nil && l.stored.market.Generation == generation {
		return l.stored, err
	}
	next := storedState{standings: map[string]store.Standing{}}
	if next.market, err = l.options.Store.Market(ctx); err != nil {
		return next, err
	}
	standings, err := l.options.Store.Standings(ctx)
	if err != nil {
		return next, err
	}
	for _, standing := range standings {
		next.standings[standing.Agent] = standing
	}
	l.current.Lock()
	defer l.current.Unlock()
	l.stored = next
	if serving := l.serving; serving != nil && !serving.closed {
		serving.agents = serving.built.Under(next.market, next.standings)
		l.audiences.outdate()
	}
	return next, nil
}
