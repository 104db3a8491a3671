package report

import (
	"context"
	"fmt"
	"iter"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/signing"
	"github.com/baton/baton/sandbox"
)

// Records is what a report is made from. It needs no open host. Opening one would put the reviewer's own plugins and grants on the trail.
type Records struct {
	Config  *config.Config
	Runtime *sandbox.Runtime
	// Store is read unless there is a Bundle, of whose host Config says nothing.
	Store  *store.Store
	Bundle *audit.Bundle
	// Agents, unless nil, are those that Config would serve. If they are an organisation's, only its conversations are read.
	Agents *roster.Roster
}

func (r Records) trail() audit.Source {
	if r.Bundle != nil {
		return r.Bundle
	}
	if r.Agents != nil && r.Agents.Org != "" {
		return orgTrail{r.Store, r.Agents.Org}
	}
	return r.Store
}

// orgTrail is a store's trail without the system chain, and without the conversations of other organisations.
type orgTrail struct {
	*store.Store
	org string
}

func (t orgTrail) Select(ctx context.Context, by store.EventFilter) iter.Seq2[trail.Event, error] {
	by.Org = t.org
	return t.Store.Select(ctx, by)
}

func (t orgTrail) Chain(ctx context.Context, id string) iter.Seq2[trail.Event, error] {
	return t.Select(ctx, store.EventFilter{Conversation: id})
}

// declaration is the serving agent's, or else that of the module, mode and grants that the trail last recorded.
func (r Records) declaration(ctx context.Context, name string, serving *roster.Agent, past *changes) (Inspection, error) {
	if serving != nil {
		declared := Inspection{Summary: serving.Summary(), Rights: []Right{}}
		if serving.Plugin != nil {
			declared = inspect(serving.Plugin, serving.Summary(), serving.Settings)
		}
		declared.Signature = signedBy(declared.Signer)
		return declared, nil
	}
	if len(past.served) == 0 {
		return Inspection{}, fmt.Errorf("agent %.60q: %w on the trail; `baton audit log --kind change` lists those that have served", name, store.ErrNotFound)
	}
	last := past.served[len(past.served)-1]
	wasm, err := r.trail().Module(ctx, last.Digest)
	if err != nil && r.Bundle != nil {
		return Inspection{}, fmt.Errorf("the last module of %s: %w in the bundle, which has only those that ran; export a conversation that it took part in", name, store.ErrNotFound)
	} else if err != nil {
		return Inspection{}, fmt.Errorf("the last module of %s is no longer kept: %w", name, err)
	}
	plugin, err := loader.Load(ctx, r.Runtime, name+".wasm", wasm, loader.LoadOptions(r.Config, nil))
	if err != nil {
		return Inspection{}, fmt.Errorf("the last module of %s: %w", name, err)
	}
	defer plugin.Module.Close()
	if plugin.Digest != last.Digest {
		return Inspection{}, fmt.Errorf("the last module of %s is not the one that the trail names; run `baton audit verify`", name)
	}
	summary := roster.Summarize(plugin)
	summary.Name, summary.Mode, summary.Grants = name, last.Mode, last.Grants
	declared := inspect(plugin, summary, r.Config.For(name))
	if declared.Signature = (Signature{Status: Unknown}); r.Bundle != nil {
		return declared, nil
	}
	market, err := r.Store.Market(ctx)
	if err != nil {
		return declared, err
	}
	declared.Signature, err = r.signature(market, name, plugin)
	declared.Revoked = roster.RevocationOf(market, plugin.Digest, declared.Signature.Signer)
	return declared, err
}

// signature looks for the module among the installed versions, and then in the plugins folder.
func (r Records) signature(market *store.Market, name string, plugin *registry.Plugin) (Signature, error) {
	for _, version := range market.Agents[name] {
		if version.Digest == plugin.Digest {
			return signedBy(version.Signer), nil
		}
	}
	paths, _ := registry.Files(r.Config.Plugins) // A reviewer may have only the database.
	for _, path := range paths {
		if wasm, err := registry.ReadFile(path); err == nil && registry.Digest(wasm) == plugin.Digest {
			found, err := signing.Beside(path, wasm)
			return Subject{plugin, found}.vendor(market, market.Bindings[name].Signer), err
		}
	}
	return Signature{Status: Unknown}, nil
}

// signedBy is the signature of a module that the host has checked.
func signedBy(signer string) Signature {
	if signer == "" {
		return Signature{Status: Unsigned}
	}
	return Signature{Status: Signed, Signer: signer}
}
