package market

import (
	"context"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

// Disable stops new calls into an agent, installed or from the plugins folder, until it is enabled.
// A ledger on a store alone knows the folder's agents as a host last served them.
func (a *Admin) Disable(ctx context.Context, name, by string) error {
	return a.setDisabled(ctx, name, true, by)
}

// Enable undoes [Admin.Disable]. Both do nothing to an agent that is so already.
func (a *Admin) Enable(ctx context.Context, name, by string) error {
	return a.setDisabled(ctx, name, false, by)
}

func (a *Admin) setDisabled(ctx context.Context, name string, disabled bool, by string) error {
	served, err := loader.LastServed(ctx, a.store)
	if err != nil {
		return err
	}
	seen := served[name] != "" || a.agents != nil && a.agents.Roster().Loaded(name) != nil
	return a.change(ctx, nil, func(market *store.Market) ([]trail.Event, error) {
		if _, was := market.Disabled[name]; !was && !seen && market.Agents[name] == nil {
			return nil, unknown("there is no agent %.60q; `baton agents` lists them", name)
		}
		return switchAgent(market, name, disabled, by), nil
	})
}

func switchAgent(market *store.Market, name string, disabled bool, by string) []trail.Event {
	switch _, was := market.Disabled[name]; {
	case was == disabled:
		return nil
	case disabled:
		market.Disabled[name] = store.ActBy(by)
		return event(name, record.Change{Action: "disable", By: by}, nil)
	}
	delete(market.Disabled, name)
	return event(name, record.Change{Action: "enable", By: by}, nil)
}

// Remove uninstalls an agent. Its name stays bound to its key, and its modules stay for replay.
func (a *Admin) Remove(ctx context.Context, name, by string) error {
	return a.change(ctx, nil, func(market *store.Market) ([]trail.Event, error) {
		if market.Agents[name] == nil {
			return nil, notInstalled(name)
		}
		delete(market.Disabled, name)
		return uninstall(market, name, by), nil
	})
}

func uninstall(market *store.Market, name, by string) []trail.Event {
	version := market.Agents[name].Current()
	delete(market.Agents, name)
	return event(name, record.Change{Action: "remove", Digest: version.Digest, Version: version.Version, By: by}, nil)
}

func notInstalled(name string) error {
	return unknown("no agent %.60q is installed; `baton agents` lists them, and one from the plugins folder changes with its file", name)
}

// Versions lists the versions that are kept of an installed agent, oldest first.
func (a *Admin) Versions(ctx context.Context, name string) (store.Versions, error) {
	market, err := a.store.Market(ctx)
	if err != nil {
		return nil, err
	}
	if market.Agents[name] == nil {
		return nil, notInstalled(name)
	}
	return market.Agents[name], nil
}
