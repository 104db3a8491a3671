// Package catalog finds plugins by what they handle, among those that registries and layout folders offer. It reads
// manifests alone, so all that it shows is a stranger's claim until the plugin is installed. No query and no message
// leaves the host.
package catalog

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/oci"
)

// maxPlugins bounds a whole catalogue.
const maxPlugins = 5000

// Options says where a catalogue is.
type Options struct {
	// Shelves are the entries of the configuration's catalog.
	Shelves []string
	// CacheDir keeps what registries have answered. Refresh asks them again, however new that is.
	CacheDir string
	Refresh  bool
	Registry oci.Options
	// Patience is how long a registry has to show that it is up, when its answers are cached. Zero is half a second.
	Patience time.Duration
}

// Catalog is what was on offer when it was opened. It is safe for concurrent use.
type Catalog struct {
	plugins []offer
	// probing counts the registries that have yet to say whether they are up.
	probing sync.WaitGroup
	states  []State
}

// State is how the reading of one shelf went.
type State struct {
	Shelf   string `json:"shelf"`
	Plugins int    `json:"plugins"`
	// ReadAt is when its plugins were read. It is zero if they never were.
	ReadAt time.Time `json:"read_at,omitzero"`
	// Down says why it cannot be read now, and Problems what was left out of it, or is older than the rest.
	Down     string   `json:"down,omitempty"`
	Problems []string `json:"problems,omitempty"`
}

// offer is one plugin on a shelf.
type offer struct {
	Reference oci.Reference  `json:"reference"`
	Digest    string         `json:"digest"`
	Claim     registry.Claim `json:"claim"`
	// Undeclared is set if its manifest has no claim, or none that can be read.
	Undeclared bool `json:"undeclared,omitempty"`
}

func offerOf(listing oci.Listing) offer {
	claim, err := registry.ReadClaim(listing.Claim)
	if err != nil {
		claim.Identity.Version, claim.Identity.Description = validate.Shorten(listing.Version, 200), validate.Shorten(listing.Description, validate.MaxDescription)
	}
	place := listing.Reference
	claim.Identity.Name = cmp.Or(claim.Identity.Name, path.Base(filepath.ToSlash(cmp.Or(place.Repository, place.Layout))))
	return offer{Reference: place, Digest: listing.Digest, Claim: claim, Undeclared: err != nil}
}

// Open reads each shelf, or what is cached of it. A shelf that cannot be read is no error, and [Catalog.States] tells of it.
func Open(ctx context.Context, options Options) (*Catalog, error) {
	shelves := make([]oci.Shelf, len(options.Shelves))
	for i, text := range options.Shelves {
		var err error
		if shelves[i], err = oci.ParseShelf(text); err != nil {
			return nil, fmt.Errorf("catalog[%d]: %w", i, err)
		}
	}
	c, r := &Catalog{states: make([]State, len(shelves))}, newReader(options)
	stocks := make([]stock, len(shelves))
	var reading sync.WaitGroup
	for i, shelf := range shelves {
		reading.Go(func() {
			var fresh bool
			state := &c.states[i]
			if stocks[i], fresh = r.cached(shelf); fresh {
				c.probing.Go(func() { state.Down = words(r.ping(ctx, shelf, cmp.Or(options.Patience, 500*time.Millisecond))) })
			} else if next, err := r.read(ctx, shelf, stocks[i]); err != nil {
				state.Down = words(err)
			} else {
				stocks[i] = next
			}
		})
	}
	reading.Wait()
	seen := map[oci.Reference]bool{}
	for i, stock := range stocks {
		state := &c.states[i]
		state.Shelf, state.ReadAt, state.Problems = shelves[i].String(), stock.ReadAt, slices.Clone(stock.Problems)
		for _, plugin := range stock.Plugins {
			if len(c.plugins) == maxPlugins {
				state.Problems = append(state.Problems, fmt.Sprintf("a catalogue has %d plugins at most, and the rest are left out", maxPlugins))
				break
			}
			if state.Plugins++; !seen[plugin.Reference] {
				seen[plugin.Reference], c.plugins = true, append(c.plugins, plugin)
			}
		}
	}
	return c, ctx.Err()
}

// States returns how each shelf stands. It waits for the registries, which are asked while a search is made.
func (c *Catalog) States() []State {
	c.probing.Wait()
	return c.states
}

// Find returns the place of the plugin that has that [Found.Reference].
func (c *Catalog) Find(reference string) (oci.Reference, bool) {
	for _, plugin := range c.plugins {
		if plugin.Reference.String() == reference {
			return plugin.Reference, true
		}
	}
	return oci.Reference{}, false
}
