package market

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/agents/trust"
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
	seen := served[name] != "" || a.agents != nil && loaded(a.agents.Roster(), name) != nil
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

// Rollback returns an agent to the version that its current one replaced, with the grants of then.
func (m *Market) Rollback(ctx context.Context, name, by string) error {
	_, err := m.RollbackTo(ctx, name, "", by)
	return err
}

// RollbackTo is Rollback to the kept version that to names, by its version, digest or serial. It
// returns that version.
func (m *Market) RollbackTo(ctx context.Context, name, to, by string) (store.Version, error) {
	versions, err := m.Versions(ctx, name)
	if err != nil {
		return store.Version{}, err
	}
	target, err := pickVersion(name, versions, to)
	if err != nil {
		return target, err
	}
	permitted := func(market *store.Market) error {
		return errors.Join(unmoved(market, name, versions.Current()), m.reinstatable(market, name, target))
	}
	market, err := m.store.Market(ctx)
	if err == nil {
		err = permitted(market)
	}
	var agent *roster.Agent
	if err == nil {
		agent, err = m.stillSuits(ctx, name, target)
	}
	if err != nil {
		return target, err
	}
	already := target.Current
	target.Current = true
	return target, m.change(ctx, nil, func(market *store.Market) ([]trail.Event, error) {
		unreviewed := reviewRefusal(name+" "+label(target), agent.CheckReview(market, m.cfg.RequireReview))
		if err := cmp.Or(permitted(market), unreviewed); err != nil || already {
			return nil, err
		}
		if !slices.ContainsFunc(market.Agents[name], func(v store.Version) bool { return v.Serial == target.Serial }) {
			return nil, conflict(name)
		}
		market.Agents[name] = market.Agents[name].Serving(target.Serial)
		return versionEvent("rollback", name, by, target), nil
	})
}

func pickVersion(name string, versions store.Versions, to string) (store.Version, error) {
	current := versions.Current()
	for _, version := range slices.Backward(versions) {
		if to == "" && version.Serial == current.Replaces || to != "" && (to == version.Version || to == version.Digest || to == "#"+strconv.Itoa(version.Serial)) {
			return version, nil
		}
	}
	if to == "" {
		return current, refuse(CodeNoEarlier, "no version of %s from before %s is kept; see `baton agents %[1]s`, or use `baton upgrade --allow-downgrade`", name, label(current))
	}
	return current, unknown("no version %.80q of %s is kept; `baton agents %[2]s` lists those that are", to, name)
}

func (m *Market) reinstatable(market *store.Market, name string, version store.Version) error {
	module := trust.Module{Digest: version.Digest, Signer: version.Signer, Waived: version.Waived || !m.cfg.RequireSignatures, Name: name}
	if trust.Judge(market, module) == trust.NameBound {
		return refuse(CodeNameTaken, "the name %s is now bound to %s, which did not sign %s; upgrade to it with --new-signer and --allow-downgrade",
			name, keyLabel(market, market.Bindings[name].Signer), label(version))
	}
	return checkTrust(market, version.Source, module)
}

// stillSuits checks a kept version against today's settings, so that a rollback cannot take an
// agent out of service.
func (m *Market) stillSuits(ctx context.Context, name string, version store.Version) (*roster.Agent, error) {
	plugin, err := m.loadKept(ctx, name, version)
	if err != nil {
		return nil, err
	}
	defer plugin.Module.Close()
	agent, err := roster.Vet(loader.InstalledEntry(name, version, plugin), m.cfg)
	if err != nil {
		return nil, refuse(CodeSettings, "%s %s could not serve: %v", name, label(version), err)
	}
	return agent, nil
}
