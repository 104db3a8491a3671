package market

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/market/catalog"
	"github.com/baton/baton/registry"
)

// held lists the installed agents, their versions on trial, and the files in the plugins folder, for a search to mark.
func (a *Admin) held(ctx context.Context) (held []catalog.Held, _ error) {
	market, err := a.store.Market(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(market.Agents)) {
		version := market.Agents[name].Current()
		from, _ := a.recordedSource(version.Source) // Without its source it is still known by its digest.
		held = append(held, catalog.Held{Agent: name, Version: version.Version, Digest: version.Digest, Source: from.ref})
		if tried := market.OnTrial(name); tried.Serial != 0 {
			held = append(held, catalog.Held{Agent: name, Version: tried.Version, Digest: tried.Digest})
		}
	}
	files, _ := registry.Files(a.cfg.Plugins) // `baton agents` tells what is wrong with the folder.
	for _, file := range files {
		if wasm, err := registry.ReadFile(file); err == nil {
			held = append(held, catalog.Held{Agent: filepath.Base(file), Digest: registry.Digest(wasm)})
		}
	}
	return held, nil
}

// Catalog opens the configured catalogue.
func (m *Market) Catalog(ctx context.Context, refresh bool) (*catalog.Catalog, error) {
	return catalog.Open(ctx, catalog.Options{Shelves: m.cfg.Catalog, CacheDir: app.CacheDir(m.cfg, m.Getenv), Refresh: refresh})
}

// Search finds the plugins that suit the words.
func (a *Admin) Search(ctx context.Context, offered *catalog.Catalog, words string, limit int) (result catalog.Result, _ error) {
	held, err := a.held(ctx)
	if err == nil {
		result.Plugins, err = offered.Search(ctx, words, held, limit)
	}
	result.Shelves = offered.States()
	return result, err
}

// Suggest finds plugins for the messages that no agent takes.
func (m *Market) Suggest(ctx context.Context, offered *catalog.Catalog, since time.Time, limit int) (result catalog.Result, _ error) {
	messages, partial, err := m.labels.Unclaimed(ctx, since)
	if err != nil {
		return result, err
	}
	held, err := m.held(ctx)
	if err == nil {
		result.Plugins, err = offered.Suggest(ctx, messages, m.agents.Roster().Profiles, held, limit)
	}
	result.Shelves, result.Unrouted, result.Partial = offered.States(), new(len(messages)), partial
	return result, err
}

// PlanOffer is PlanInstall or PlanUpgrade for a caller who is not at the machine. The request's Source is never parsed,
// only looked up among the catalogue's references, so it can name no other file or registry.
func (m *Market) PlanOffer(ctx context.Context, upgrade bool, request Request) (*Plan, error) {
	// Another replica may have changed the marketplace a moment ago, and the plan must tell of it as it is.
	if err := m.agents.Reload(ctx); err != nil {
		return nil, err
	}
	market, err := m.store.Market(ctx)
	if err == nil {
		err = request.Consent.checkMarket(market)
	}
	if err != nil {
		return nil, err
	}
	if request.upgrade = upgrade; upgrade && request.Name != "" && market.Agents[request.Name] == nil {
		return nil, notInstalled(request.Name)
	}
	// The reference may have come from a replica whose copy of the catalogue is newer.
	for _, refresh := range []bool{false, true} {
		offered, err := m.Catalog(ctx, refresh)
		if err != nil {
			return nil, err
		}
		if ref, found := offered.Find(request.Source); found {
			return m.plan(ctx, market, source{ref: ref}, request)
		}
	}
	return nil, refuse(CodeNotOffered, "the catalogue does not offer that; search it again, or use `baton install` for a plugin from elsewhere")
}
