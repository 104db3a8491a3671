package market

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"strconv"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/agents/trials"
	"github.com/baton/baton/host/internal/agents/trust"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

// Rollback says where to take an agent. Each field names a kept version by its version, its digest, or # and its serial.
type Rollback struct {
	// From, unless empty, must be the version that is left: the one on trial, or else the current one.
	From string `json:"from"`
	// To is by default the one that From replaced.
	To string `json:"to"`
}

// RolledBack is what a rollback did.
type RolledBack struct {
	Name string        `json:"name"`
	From store.Version `json:"from"`
	To   store.Version `json:"to"`
	// Denied spells the grants that To had, and has lost since they were denied to a later version.
	Denied []string `json:"denied,omitempty"`
}

// Rollback ends an agent's trial, or else returns it to an earlier version.
func (m *Market) Rollback(ctx context.Context, name string, wanted Rollback, by string) (done RolledBack, err error) {
	market, err := m.store.Market(ctx)
	if err != nil {
		return done, err
	}
	versions := market.Agents[name]
	if versions == nil {
		return done, notInstalled(name)
	}
	done = RolledBack{Name: name, From: market.OnTrial(name), To: versions.Current()}
	onTrial := done.From.Serial != 0
	if !onTrial {
		done.From = versions.Current()
	}
	if err := isAsExpected(name, done.From, wanted.From); err != nil {
		return done, err
	}
	if !onTrial || wanted.To != "" {
		if done.To, err = pickVersion(name, versions, wanted.To); err != nil {
			return done, err
		}
	}
	// The newest version has the operator's last word on each need.
	g := granter{cfg: m.cfg, name: name}
	done.To, done.Denied = g.withoutDenied(done.To, versions[len(versions)-1])
	if onTrial && done.To.Current {
		// Whatever is amiss with the current version, it is no reason to go on with the trial.
		return done, m.change(ctx, nil, func(latest *store.Market) ([]trail.Event, error) {
			if err := asItWas(latest, market, name); err != nil {
				return nil, err
			}
			latest.Agents[name] = latest.Agents[name].Replacing(done.To)
			return append([]trail.Event{trials.End(latest, name, by, "")}, versionEvent("rollback", name, by, done.To)...), nil
		})
	}
	if err := m.reinstatable(market, name, done.To); err != nil {
		return done, err
	}
	done.To, err = m.serve(ctx, market, name, done.To, "rollback", by)
	return done, err
}

// serve makes a kept version the current one, unless the agent has changed since seen was read.
func (m *Market) serve(ctx context.Context, seen *store.Market, name string, target store.Version, action, by string) (store.Version, error) {
	agent, err := m.stillSuits(ctx, name, target)
	if err != nil {
		return target, err
	}
	target.Current = true
	return target, m.change(ctx, nil, func(market *store.Market) ([]trail.Event, error) {
		unreviewed := reviewRefusal(name+" "+label(target), agent.CheckReview(market, m.cfg.RequireReview))
		err := cmp.Or(errors.Join(asItWas(market, seen, name), m.reinstatable(market, name, target)), unreviewed)
		if err != nil || reflect.DeepEqual(market.Agents[name].Current(), target) {
			return nil, err
		}
		if market.Trials[name].Serial == target.Serial {
			delete(market.Trials, name)
		}
		market.Agents[name] = market.Agents[name].Replacing(target).Serving(target.Serial)
		return versionEvent(action, name, by, target), nil
	})
}

// asItWas refuses a change that was worked out for other versions of the agent, or for another trial.
func asItWas(latest, seen *store.Market, name string) error {
	if !reflect.DeepEqual(latest.Agents[name], seen.Agents[name]) || latest.Trials[name].Serial != seen.Trials[name].Serial {
		return conflict(name)
	}
	return nil
}

func isNamed(version store.Version, name string) bool {
	return name != "" && (name == version.Version || name == version.Digest || name == "#"+strconv.Itoa(version.Serial))
}

func isAsExpected(name string, version store.Version, expected string) error {
	if expected == "" || isNamed(version, expected) {
		return nil
	}
	where := "is on trial"
	if version.Current {
		where = "is the current version, and none is on trial"
	}
	return refuse(CodeConflict, "you expected %.80q, but %s %s %s; nothing was changed, so look at it with `baton agents %[2]s`", expected, name, label(version), where)
}

func pickVersion(name string, versions store.Versions, to string) (store.Version, error) {
	current := versions.Current()
	for _, version := range slices.Backward(versions) {
		if to == "" && version.Serial == current.Replaces || isNamed(version, to) {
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
