package report

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/signing"
	"github.com/baton/baton/sandbox"
)

// Records is what a report is made from. It needs no open host. Opening one would put the reviewer's own plugins and grants on the trail.
type Records struct {
	Config  *config.Config
	Store   *store.Store
	Runtime *sandbox.Runtime
}

// fromTrail reports on the module, mode and grants that the trail last recorded.
func (r Records) fromTrail(ctx context.Context, name string, period Period) (*Report, error) {
	last, serving, err := r.lastServed(ctx, name)
	if err != nil {
		return nil, err
	}
	wasm, err := r.Store.Module(ctx, last.Digest)
	if err != nil {
		return nil, fmt.Errorf("the last module of %s is no longer kept: %w", name, err)
	}
	plugin, err := registry.Load(ctx, r.Runtime, name+".wasm", wasm, loader.LoadOptions(r.Config, nil))
	if err != nil {
		return nil, fmt.Errorf("the last module of %s: %w", name, err)
	}
	defer plugin.Module.Close()
	summary := roster.Summarize(plugin)
	summary.Name, summary.Mode, summary.Grants = name, last.Mode, last.Grants
	declared := inspect(plugin, summary, r.Config.For(name))
	if declared.Signature, err = r.signature(ctx, name, plugin); err != nil {
		return nil, err
	}
	return (&Report{Agent: name, Period: period, Serving: serving, Declared: declared}).observe(ctx, r.Store)
}

// served is the detail of a change to what a host serves.
type served struct {
	Digest, Mode string
	Grants       *config.Grants
}

func (r Records) lastServed(ctx context.Context, name string) (last served, serving bool, _ error) {
	filter := store.EventFilter{Conversation: trail.System, Agent: name, Kinds: []string{record.KindChange}}
	for event, err := range r.Store.Select(ctx, filter) {
		if err != nil {
			return last, false, err
		}
		var change struct {
			Action string
			Detail served
		}
		_ = json.Unmarshal(event.Payload, &change) // Other actions have details of other shapes.
		switch change.Action {
		case "load", "grants", "mode":
			last, serving = change.Detail, true
		case "unload":
			serving = false
		}
	}
	if name == "" || last.Digest == "" {
		return last, false, fmt.Errorf("agent %.60q: %w on the trail; `baton audit log --kind change` lists those that have served", name, store.ErrNotFound)
	}
	return last, serving, nil
}

// signature looks for the module among the installed versions, and then in the plugins folder.
func (r Records) signature(ctx context.Context, name string, plugin *registry.Plugin) (Signature, error) {
	market, err := r.Store.Market(ctx)
	if err != nil {
		return Signature{}, err
	}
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
