package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/registry"
)

// gather loads the plugins that should serve, and holds them open for next.
func (h *Host) gather(ctx context.Context, market *store.Market, next *edition) ([]roster.Entry, []registry.Refusal, error) {
	entries := slices.Clone(h.options.Entries)
	var refused []registry.Refusal
	if entries == nil {
		slots, err := h.library.refresh(ctx, h, market)
		if err != nil {
			return nil, nil, err
		}
		for _, slot := range slots {
			if slot.plugin != nil {
				next.plugins = append(next.plugins, slot.plugin.hold())
				entries = append(entries, slot.entry)
			}
			if err := slot.problem(); err != nil {
				refused = append(refused, registry.Refusal{Path: slot.label, Err: err})
			}
		}
	}
	for i := range entries {
		entry := &entries[i]
		_, entry.Disabled = market.Disabled[entry.Name]
		entry.Tenure, entry.Origin.SignerName = market.Bindings[entry.Name].Tenure, market.Keys[entry.Origin.Signer].Name
	}
	return entries, refused, nil
}

// CheckDeclaration is the name of the conformance check that a plugin with problems fails.
const CheckDeclaration = "declaration"

// InstalledEntry is the roster's entry for a version of an installed agent.
func InstalledEntry(name string, version store.Version, plugin *registry.Plugin) roster.Entry {
	entry := roster.Entry{
		Name: name, Plugin: plugin, Grants: &version.Grants,
		Origin: roster.Origin{Source: version.Source, Signer: version.Signer, Review: &version.Review},
	}
	for _, check := range version.Review.Failed {
		if check.Field == CheckDeclaration {
			continue // The plugin's own problems say more.
		}
		entry.Problems = append(entry.Problems, validate.Finding{
			Field: "conformance", Message: fmt.Sprintf("it failed the check %q at install: %s", check.Field, check.Message),
		})
	}
	return entry
}

// vetOrigin returns why a module may not run here at all, if it may not.
func (h *Host) vetOrigin(market *store.Market, digest, signer string, waived bool) error {
	switch subject := market.Revoked(digest, signer); {
	case subject == digest:
		return fmt.Errorf("its digest %s is revoked; replace it with another version", digest)
	case subject != "":
		return fmt.Errorf("the key that signed it, %s, is revoked; replace it with one signed by another", signer)
	case !h.Config.RequireSignatures || waived || market.Trusts(signer):
		return nil
	case signer == "":
		return errors.New("it is unsigned, and require_signatures is on; get its .sig file from the vendor")
	}
	return fmt.Errorf("it is signed by the untrusted key %s, and require_signatures is on; see `baton trust add`", signer)
}

// vetName returns why a file in the plugins folder may not serve under its name, if it may not.
func vetName(market *store.Market, entry roster.Entry) error {
	if installed := market.Agents[entry.Name]; installed != nil {
		return fmt.Errorf("the name %q is taken by the agent installed from %s; remove one of them, or install this one with --as",
			entry.Name, installed.Current().Source)
	}
	if bound := market.Bindings[entry.Name].Signer; bound != "" && bound != entry.Origin.Signer {
		return fmt.Errorf("the name %q is taken: it is bound to the key %s, which did not sign this file; "+
			"install it with --as, or free the name with `baton trust release %[1]s`", entry.Name, bound)
	}
	return nil
}

// bindNames binds the name of each file that a trusted key signed to that key, as an install would.
func (h *Host) bindNames(ctx context.Context, market *store.Market, agents *roster.Roster) error {
	bind := func(market *store.Market) (events []trail.Event, _ error) {
		for _, agent := range agents.Agents {
			binding, signer := market.Bindings[agent.Name], agent.Origin.Signer
			if agent.Origin.Source == roster.SourceFolder && binding.Signer == "" && market.Trusts(signer) && market.Agents[agent.Name] == nil {
				market.Bindings[agent.Name] = store.Binding{Signer: signer, Tenure: binding.Tenure}
				events = append(events, ChangeEvent(agent.Name, record.Change{Action: "bind", Digest: agent.Plugin.Digest, Reason: "signed by " + signer}))
			}
		}
		return events, nil
	}
	if due, _ := bind(market.Clone()); len(due) == 0 {
		return nil
	}
	return h.Store.UpdateMarket(ctx, nil, bind)
}
