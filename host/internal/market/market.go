// Package market changes a marketplace: it installs, upgrades and withdraws agents, keeps the trusted
// keys, and mirrors all of that in the lock file.
//
// A [Market] first makes a [Plan], which changes nothing and is for the operator to read, and then
// applies it. What needs no plugin to run is on [Admin], which works with a store alone. Each change
// is one transaction, with its event on the system chain; running hosts take it up by themselves.
package market

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/labels"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/registry/oci"
	"github.com/baton/baton/sandbox"
)

// Admin is safe for concurrent use, also with those of other processes. Its methods and Market's
// return a [*Refusal] for a change that the rules forbid, [store.ErrNotFound] for an unknown agent
// or key, and [store.ErrInvalid] for a malformed argument. With any error, nothing has changed.
// Their argument by names the operator, for the trail.
type Admin struct {
	cfg   *config.Config
	store *store.Store
	log   *slog.Logger
	// agents is nil on a store alone.
	agents *loader.Loader
}

// NewAdmin returns an Admin on a store, which it does not close.
func NewAdmin(cfg *config.Config, stored *store.Store, log *slog.Logger) *Admin {
	return &Admin{cfg: cfg, store: stored, log: log}
}

// Market is an Admin that can also load and check plugins. Set its fields before using it.
type Market struct {
	*Admin
	runtime *sandbox.Runtime
	labels  *labels.Book

	Registry oci.Options
	// Getenv gives the model's key to the conformance check.
	Getenv func(string) string
	// Progress, if set, is told of each slow step as it starts.
	Progress func(step string)
}

// New returns the market of a host, which serves each change by the time that its method returns.
func New(host *app.App) *Market {
	return &Market{Admin: &Admin{cfg: host.Config, store: host.Store, log: host.Log, agents: host.Agents}, runtime: host.Runtime, labels: host.Labels, Getenv: host.Getenv}
}

func (m *Market) progress(format string, args ...any) {
	if m.Progress != nil {
		m.Progress(fmt.Sprintf(format, args...))
	}
}

// change is the only way in which this package writes to the store. edit returns no event when
// there is nothing to do.
func (a *Admin) change(ctx context.Context, modules map[string][]byte, edit func(*store.Market) ([]trail.Event, error)) error {
	var before, after *store.Market
	err := a.store.UpdateMarket(ctx, modules, func(market *store.Market) ([]trail.Event, error) {
		before, after = market.Clone(), market
		events, err := edit(market)
		if err != nil || len(events) == 0 {
			return nil, err
		}
		return append(events, endOvertakenTrials(before, after)...), nil
	})
	if err != nil {
		return err
	}
	// The change stands, so what follows neither stops with the caller nor fails it.
	ctx = context.WithoutCancel(ctx)
	if a.agents != nil {
		err = a.agents.Refresh(ctx)
	}
	if err := a.mirror(ctx, before, after); err != nil {
		a.log.Warn("the change is stored, but the lock file does not show it; mend that, then run `baton sync --write`", "error", err)
	}
	if a.agents != nil {
		if err := errors.Join(err, a.agents.Reload(ctx)); err != nil {
			a.log.Warn("the change is stored, but this host has not taken it up yet", "error", err)
		}
	}
	return nil
}

// event is one change for the system chain. detail is whatever it holds beyond a digest.
func event(agent string, change record.Change, detail any) []trail.Event {
	if detail != nil {
		change.Detail, _ = json.Marshal(detail) // Only strings, numbers and times.
	}
	return []trail.Event{loader.ChangeEvent(agent, change)}
}

func versionEvent(action, name, by string, version store.Version) []trail.Event {
	return event(name, record.Change{Action: action, Digest: version.Digest, Version: version.Version, By: by}, version)
}

// ModeRefused is the mode, in [Market.List], of an installed agent that may not serve.
const ModeRefused = "refused"

// List describes every agent by name: those serving, the disabled, and the installed ones that are
// refused, whose problems say why.
func (m *Market) List(ctx context.Context) ([]roster.Summary, error) {
	market, err := m.store.Market(ctx)
	if err != nil {
		return nil, err
	}
	agents := m.agents.Roster()
	all := agents.Summaries()
	for _, agent := range agents.Disabled {
		all = append(all, agent.Summary())
	}
	for name, versions := range market.Agents {
		if agents.Loaded(name) != nil {
			continue
		}
		version := versions.Current()
		_, disabled := market.Disabled[name]
		all = append(all, roster.Summary{
			Name: name, Version: version.Version, Digest: version.Digest, Mode: ModeRefused, Disabled: disabled,
			Problems: []validate.Finding{{Message: whyAbsent(agents, name)}}, Imports: []string{}, Scope: abi.Scope{Topics: []abi.Topic{}},
			Grants: &version.Grants, Source: version.Source, Signer: version.Signer, SignerName: market.Keys[version.Signer].Name,
			Checks: roster.Verdict(version.Review), Skipped: version.Review.Skipped, Revoked: roster.RevocationOf(market, version.Digest, version.Signer),
		})
	}
	for i := range all {
		all[i].TrialShare = market.Trials[all[i].Name].Share
	}
	slices.SortFunc(all, func(a, b roster.Summary) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

func whyAbsent(agents *roster.Roster, name string) string {
	for _, refusal := range agents.Refused {
		if refusal.Path == loader.InstalledLabel(name) {
			return refusal.Err.Error()
		}
	}
	return "this host has not loaded it yet"
}
