package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/baton/baton/host/internal/storage/atomicfile"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/oci"
)

const (
	// maxAge is how long a registry's answers are used before it is asked again.
	maxAge = time.Hour
	// A registry has pingTimeout to show that it is up, and then readTimeout for a whole shelf.
	pingTimeout, readTimeout = 5 * time.Second, 2 * time.Minute
	stallTimeout             = 10 * time.Second
	maxRequests              = 8
	maxProblems              = 5
)

// stock is what a shelf had, as the cache keeps it.
type stock struct {
	ReadAt   time.Time `json:"read_at"`
	Plugins  []offer   `json:"plugins"`
	Problems []string  `json:"problems,omitempty"`
}

type reader struct {
	Options
	requests *semaphore.Weighted
	// pings has a func() error by registry and patience, so that many shelves cost one request.
	pings sync.Map
	// room is how many more plugins all the shelves may read.
	room *semaphore.Weighted
}

func newReader(options Options) *reader {
	options.Registry.StallTimeout = cmp.Or(options.Registry.StallTimeout, stallTimeout)
	return &reader{Options: options, requests: semaphore.NewWeighted(maxRequests), room: semaphore.NewWeighted(maxPlugins)}
}

// words is an error, of which a registry may have written a part, as a short line.
func words(err error) string {
	if err == nil {
		return ""
	}
	return terminal.Clip(err.Error(), 400)
}

func (r *reader) cacheFile(shelf oci.Shelf) string {
	return filepath.Join(r.CacheDir, "catalog", fmt.Sprintf("%x.json", sha256.Sum256([]byte(shelf.String()))))
}

// cached returns nothing for a folder, which is as quick to read, or if the cache is damaged.
func (r *reader) cached(shelf oci.Shelf) (kept stock, fresh bool) {
	if shelf.Layout != "" || r.CacheDir == "" {
		return stock{}, false
	}
	if data, err := os.ReadFile(r.cacheFile(shelf)); err != nil || json.Unmarshal(data, &kept) != nil {
		return stock{}, false
	}
	return kept, !r.Refresh && time.Since(kept.ReadAt).Abs() < maxAge
}

func (r *reader) keep(shelf oci.Shelf, read stock) error {
	if shelf.Layout != "" || r.CacheDir == "" {
		return nil
	}
	file := r.cacheFile(shelf)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(file, 0o600, func(f *os.File) error { return json.NewEncoder(f).Encode(read) })
}

func (r *reader) ping(ctx context.Context, shelf oci.Shelf, patience time.Duration) error {
	if shelf.Layout != "" {
		return nil
	}
	ask, _ := r.pings.LoadOrStore(fmt.Sprint(shelf.Scheme, shelf.Registry, patience), sync.OnceValue(func() error {
		limited, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		switch err := oci.Ping(limited, shelf.Reference, r.Registry); {
		case err == nil:
			return nil
		case limited.Err() != nil:
			return fmt.Errorf("the registry is down or slow: it did not answer within %v", patience)
		default:
			return fmt.Errorf("the registry is down: %w", err)
		}
	}))
	return ask.(func() error)()
}

// read asks for all of a shelf. A repository that fails keeps what it had before.
func (r *reader) read(ctx context.Context, shelf oci.Shelf, before stock) (stock, error) {
	if err := r.ping(ctx, shelf, max(pingTimeout, r.Patience)); err != nil {
		return stock{}, err
	}
	limited, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	places, err := shelf.Places(limited, r.Registry)
	if err != nil {
		return stock{}, err
	}
	offers, failures := make([][]offer, len(places)), make([]error, len(places))
	var asking errgroup.Group
	asking.SetLimit(maxRequests)
	for i, place := range places {
		asking.Go(func() error {
			offers[i], failures[i] = r.list(limited, place)
			return nil
		})
	}
	_ = asking.Wait() // Each has kept its own error.
	next, failed := stock{ReadAt: time.Now().UTC().Truncate(time.Second)}, 0
	for i, err := range failures {
		next.Plugins = append(next.Plugins, offers[i]...)
		if err == nil || shelf.Many && errors.Is(err, oci.ErrNotFound) { // A registry goes on naming a repository that was emptied.
			continue
		}
		if failed++; failed == len(places) {
			return stock{}, failures[0]
		} else if failed <= maxProblems {
			next.Problems = append(next.Problems, words(err))
		}
		for _, old := range before.Plugins {
			if old.Reference.Repository == places[i].Repository {
				next.Plugins = append(next.Plugins, old)
			}
		}
	}
	if failed > maxProblems {
		next.Problems = append(next.Problems, fmt.Sprintf("%d more could not be read", failed-maxProblems))
	}
	if ctx.Err() != nil {
		return stock{}, ctx.Err()
	}
	if err := r.keep(shelf, next); err != nil {
		next.Problems = append(next.Problems, "it could not be cached: "+words(err))
	}
	return next, nil
}

// list returns the highest version of each plugin in one repository or layout.
func (r *reader) list(ctx context.Context, place oci.Reference) (offers []offer, _ error) {
	if err := r.requests.Acquire(ctx, 1); err != nil {
		return nil, fmt.Errorf("%s: %w", place, err)
	}
	defer r.requests.Release(1)
	listings, err := oci.List(ctx, place, r.Registry)
	for _, listing := range listings {
		next := offerOf(listing)
		at := slices.IndexFunc(offers, func(o offer) bool { return o.Claim.Identity.Name == next.Claim.Identity.Name })
		if at < 0 {
			offers = append(offers, next)
		} else if registry.IsDowngrade(next.Claim.Identity.Version, offers[at].Claim.Identity.Version) {
			offers[at] = next
		}
	}
	if !r.room.TryAcquire(int64(len(offers))) {
		return nil, fmt.Errorf("%s is left out, since a catalogue has %d plugins at most", place, maxPlugins)
	}
	return offers, err
}
