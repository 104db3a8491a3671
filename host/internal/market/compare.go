package market

import (
	"cmp"
	"context"
	"slices"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/devkit/promptagent"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
)

// Difference is two kept versions of an agent, side by side. Much of its text is the vendor's.
type Difference struct {
	From Release `json:"from"`
	To   Release `json:"to"`
	// Changes and PromptDiff are as in the [Plan] of an upgrade from one to the other.
	Changes    registry.Changes `json:"changes"`
	PromptDiff []string         `json:"prompt_diff,omitempty"`
}

// Release is one side of a [Difference].
type Release struct {
	store.Version
	Rights []Right `json:"rights"`
}

// Compare sets two kept versions side by side, named as in a [Rollback]. By default to is the one on trial or else the
// current one, and from the one that to replaces. It runs no module that is revoked.
func (m *Market) Compare(ctx context.Context, name, from, to string) (*Difference, error) {
	market, err := m.store.Market(ctx)
	if err != nil {
		return nil, err
	}
	versions := market.Agents[name]
	if versions == nil {
		return nil, notInstalled(name)
	}
	p := &Plan{Name: name, To: versions.Numbered(cmp.Or(market.Trials[name].Serial, versions.Current().Serial))}
	if to != "" {
		if p.To, err = pickVersion(name, versions, to); err != nil {
			return nil, err
		}
	}
	if p.From, err = pickVersion(name, versions.Serving(p.To.Serial), from); err != nil {
		return nil, err
	}
	p.From, p.Checks = versions.Numbered(p.From.Serial), roster.Verdict(p.To.Review)

	agents, release := m.agents.Pin()
	defer release()
	serving := agents.Versions()
	var plugins [2]*registry.Plugin
	var sides [2]Release
	for i, version := range [...]store.Version{p.From, p.To} {
		if market.Revoked(version.Digest, version.Signer) != "" {
			return nil, refuse(CodeRevoked, "%s %s is revoked, so it is not run, even to read its declaration", name, label(version))
		}
		if at := slices.IndexFunc(serving, func(agent *roster.Agent) bool { return agent.Digest == version.Digest }); at >= 0 {
			plugins[i] = serving[at].Plugin
		} else if plugins[i], err = m.loadKept(ctx, name, version); err != nil {
			return nil, err
		} else {
			defer plugins[i].Module.Close()
		}
		sides[i] = Release{version, granter{cfg: m.cfg, name: name}.rights(plugins[i].Identity.Needs, version.Grants, nil)}
	}
	p.Remote = plugins[1].Remote
	p.compare(market, plugins[0], plugins[1])
	return &Difference{From: sides[0], To: sides[1], Changes: p.Changes, PromptDiff: p.PromptDiff}, nil
}

// compare fills in how the plugin of To differs from that of From.
func (p *Plan) compare(market *store.Market, from, to *registry.Plugin) {
	prompts, source := promptagent.Compare(from.Wasm, to.Wasm), registry.DiffSource(from, to)
	p.Changes = append(registry.Diff(from, to), slices.Concat(source.Changes, prompts.Changes, p.cardChanges(), p.newTerms(market))...)
	p.PromptDiff = prompts.Lines
}
