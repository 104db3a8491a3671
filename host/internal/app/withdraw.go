package app

import (
	"context"

	"github.com/baton/baton/host/internal/storage/store"
)

// Withdraw stops new calls into the agents that have been disabled, removed or revoked. Unlike
// [Host.Reload], it never waits for a plugin to compile.
func (h *Host) Withdraw(ctx context.Context) error {
	_, err := h.consult(ctx)
	return err
}

// consult returns the marketplace as it is now, and holds the serving agents to it.
func (h *Host) consult(ctx context.Context) (*store.Market, error) {
	h.consulting.Lock()
	defer h.consulting.Unlock()
	generation, err := h.Store.Generation(ctx)
	if err != nil {
		return nil, err
	}
	if h.market != nil && h.market.Generation == generation {
		return h.market, nil
	}
	market, err := h.Store.Market(ctx)
	if err != nil {
		return nil, err
	}
	h.current.Lock()
	defer h.current.Unlock()
	h.market = market
	if serving := h.serving; serving != nil && !serving.closed {
		serving.agents = serving.built.Under(market)
	}
	return market, nil
}
