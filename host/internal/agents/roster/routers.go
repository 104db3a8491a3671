package roster

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/baton/baton/host/internal/router"
)

// Routers lets derived rosters with the same declarations and labels share a router. It keeps none alive. The zero value
// is ready, and safe for concurrent use.
type Routers struct {
	// trained has a weak.Pointer[router.Router] by the digest of what it has learnt.
	trained sync.Map
	// training holds two at most, so that many organisations' first turns do not take all the memory and processors at once.
	training chan struct{}
	ready    sync.Once
}

func (rs *Routers) find(key [sha256.Size]byte) *router.Router {
	if found, ok := rs.trained.Load(key); ok {
		return found.(weak.Pointer[router.Router]).Value()
	}
	return nil
}

func (rs *Routers) of(ctx context.Context, derived *Roster) (*router.Router, error) {
	whole := derived.whole
	if slices.Equal(whole.Labels, derived.Labels) && reflect.DeepEqual(whole.Profiles, derived.Profiles) {
		return whole.Router, nil
	}
	options := whole.routing
	options.Labels, options.Previous = derived.RouterLabels(), whole.Router
	lessons, err := json.Marshal([]any{derived.Profiles, options.Labels})
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(lessons)
	if shared := rs.find(key); shared != nil {
		return shared, nil
	}
	rs.ready.Do(func() { rs.training = make(chan struct{}, 2) })
	select {
	case rs.training <- struct{}{}:
		defer func() { <-rs.training }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if shared := rs.find(key); shared != nil {
		return shared, nil
	}
	trained, err := router.Train(ctx, derived.Profiles, options)
	if err != nil {
		return nil, err
	}
	pointer := weak.Make(trained)
	rs.trained.Store(key, pointer)
	runtime.AddCleanup(trained, func(key [sha256.Size]byte) { rs.trained.CompareAndDelete(key, pointer) }, key)
	return trained, nil
}
