package market

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/baton/baton/host/internal/market/catalog"
	"github.com/baton/baton/registry"
)

// Held lists the installed agents, their versions on trial, and the files in the plugins folder, for a search to mark.
func (a *Admin) Held(ctx context.Context) (held []catalog.Held, _ error) {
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
