package loader

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/agents/trust"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/registry"
)

// gather loads the plugins that should serve, and holds them open for next.
func (l *Loader) gather(ctx context.Context, stored storedState, next *snapshot) ([]roster.Entry, []registry.Refusal, error) {
	market := stored.market
	entries := slices.Clone(l.options.Entries)
	var refused []registry.Refusal
	if entries == nil {
		sources, err := l.library.refresh(ctx, l, market)
		if err != nil {
			return nil, nil, err
		}
		for _, source := range sources {
			if source.plugin != nil {
				next.plugins = append(next.plugins, source.plugin.hold())
				entries = append(entries, source.entry)
			}
			if err := source.problem(); err != nil {
				refused = append(refused, registry.Refusal{Path: source.label, Err: err})
			}
		}
	}
	for i := range entries {
		entry := &entries[i]
		if standing, ok := stored.standings[entry.Name]; ok { // A supplied entry may bring its own.
			entry.Standing = standing
		}
		_, entry.Disabled = market.Disabled[entry.Name]
		entry.Epoch, entry.Origin.SignerName = market.Bindings[entry.Name].Epoch, market.Keys[entry.Origin.Signer].Name
		entry.Origin.ReviewedBy = nil
		for _, review := range trust.Reviews(market, entry.Digest, entry.Origin.Reviews) {
			entry.Origin.ReviewedBy = append(entry.Origin.ReviewedBy, market.Keys[review.KeyID()].Name)
		}
	}
	return entries, refused, nil
}

// CheckDeclaration is the name of the conformance check that a plugin with problems fails.
const CheckDeclaration = "declaration"

// InstalledEntry is the roster's entry for a version of an installed agent.
func InstalledEntry(name string, version store.Version, plugin *registry.Plugin) roster.Entry {
	entry := roster.FromPlugin(plugin)
	entry.Name, entry.Grants = name, &version.Grants
	entry.Origin = roster.Origin{Source: version.Source, Signer: version.Signer, Review: &version.Review}
	for _, check := range version.Review.Failed {
		if check.Field == CheckDeclaration {
			continue // The plugin's own problems say more.
		}
		entry.Imposed = append(entry.Imposed, validate.Finding{
			Field: "conformance", Message: fmt.Sprintf("it failed the check %q at install: %s", check.Field, check.Message),
		})
	}
	return entry
}

// checkTrust returns why a module may not run here, if it may not. Only a file in the plugins folder
// has a name to claim.
func (l *Loader) checkTrust(market *store.Market, m trust.Module) error {
	if installed := market.Agents[m.Name]; installed != nil {
		return fmt.Errorf("the name %q is taken by the agent installed from %s; remove one of them, or install this one with --as",
			m.Name, installed.Current().Source)
	}
	m.Waived = m.Waived || !l.options.Config.RequireSignatures
	switch trust.Judge(market, m) {
	case trust.ModuleRevoked:
		return fmt.Errorf("its digest %s is revoked; replace it with another version", m.Digest)
	case trust.KeyRevoked:
		return fmt.Errorf("the key that signed it, %s, is revoked; replace it with one signed by another", m.Signer)
	case trust.Unsigned:
		return errors.New("it is unsigned, and require_signatures is on; get its .sig file from the vendor")
	case trust.Untrusted:
		return fmt.Errorf("it is signed by the untrusted key %s, and require_signatures is on; see `baton trust add`", m.Signer)
	case trust.NameBound:
		return fmt.Errorf("the name %q is taken: it is bound to the key %s, which did not sign this file; "+
			"install it with --as, or free the name with `baton trust release %[1]s`", m.Name, market.Bindings[m.Name].Signer)
	}
	return nil
}

// bindNames binds the name of each file that a trusted key signed to that key, as an install would.
func (l *Loader) bindNames(ctx context.Context, market *store.Market, agents *roster.Roster) error {
	bind := func(market *store.Market) (events []trail.Event, _ error) {
		for _, agent := range agents.Plugins {
			binding, signer := market.Bindings[agent.Name], agent.Origin.Signer
			if agent.Origin.Source == roster.SourceFolder && binding.Signer == "" && market.Trusts(signer) && market.Agents[agent.Name] == nil {
				market.Bindings[agent.Name] = store.Binding{Signer: signer, Epoch: binding.Epoch}
				events = append(events, ChangeEvent(agent.Name, record.Change{Action: "bind", Digest: agent.Digest, Reason: "signed by " + signer}))
			}
		}
		return events, nil
	}
	if due, _ := bind(market.Clone()); len(due) == 0 {
		return nil
	}
	return l.options.Store.UpdateMarket(ctx, nil, bind)
}
