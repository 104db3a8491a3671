// Package loader keeps the roster of a host current. It loads the installed agents and the plugins
// folder, compiles only what has changed, and swaps each new roster in while turns go on.
package loader

import (
	"context"
	"log/slog"
	"sync"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/agents/slots"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/sandbox"
)

// Options is what a Loader works with. It closes none of it.
type Options struct {
	Config  *config.Config
	Log     *slog.Logger
	Getenv  func(string) string
	Store   *store.Store
	Runtime *sandbox.Runtime

	// The rest is optional.

	// Slots has the router's training take turns with the calls, once there are agents to serve them.
	Slots *slots.Pool
	// Progress is told of each plugin as it starts to load.
	Progress func(path string)
	// Entries, unless nil, replace the plugins folder and the installed agents.
	Entries []roster.Entry
	// Labels reads the operator's labels, newest first. The store's generation rises when they change.
	Labels func(context.Context) ([]roster.Label, error)
	// Model and RouterModel replace the configured models of the agents, and of the router.
	Model, RouterModel model.Completer
}

// Loader is safe for concurrent use. Whoever opens it closes it.
type Loader struct {
	options Options

	// reloading guards the library and the model clients, and lets one reload run at a time.
	reloading sync.Mutex
	library   library
	models    map[modelKey]*model.Client

	// refreshing orders reads of the store, so that an older one never replaces a newer.
	refreshing sync.Mutex

	current   sync.RWMutex
	serving   *snapshot
	stored    storedState
	audiences audiences
	retiring  sync.WaitGroup // snapshots and loads that have yet to let go of their plugins
}

// Open loads the agents. A plugin that is refused is logged and listed in the roster; the others serve.
func Open(ctx context.Context, options Options) (*Loader, error) {
	l := &Loader{options: options}
	if err := l.Reload(ctx); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Close waits until every pinned roster has been released, and closes the modules.
func (l *Loader) Close() {
	l.reloading.Lock()
	l.swap(nil)
	l.library.close(l)
	l.reloading.Unlock()
	l.retiring.Wait()
}
