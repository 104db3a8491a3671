package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/registry"
)

// snapshot is a roster with the plugins that it keeps open, and what it was built from.
type snapshot struct {
	// built is the roster as it was loaded. agents is what is left of it under the store's latest
	// state, and is guarded by Loader.current.
	built, agents *roster.Roster

	plugins []*shared
	pins    sync.WaitGroup

	generation int64
	folder     string
	pending    []*load // what was still loading
	closed     bool
}

// Roster returns the agents that are serving now. To call their modules, use [Loader.Pin].
func (l *Loader) Roster() *roster.Roster {
	l.current.RLock()
	defer l.current.RUnlock()
	return l.serving.agents
}

func (l *Loader) snapshot() *snapshot {
	l.current.RLock()
	defer l.current.RUnlock()
	return l.serving
}

// Pin returns the agents that are serving now, and keeps their modules open until release is called.
func (l *Loader) Pin() (agents *roster.Roster, release func()) {
	l.current.RLock()
	defer l.current.RUnlock()
	if l.serving.closed {
		return l.serving.agents, func() {}
	}
	l.serving.pins.Add(1)
	return l.serving.agents, l.serving.pins.Done
}

// Reload takes up changes to the plugins folder and to the store, and returns when all have loaded.
// Turns in flight finish on the agents that they began with. On an error, the agents that were serving still are.
func (l *Loader) Reload(ctx context.Context) error {
	for {
		if err := l.reload(ctx); err != nil {
			return err
		}
		pending := l.snapshot().pending
		if len(pending) == 0 {
			return nil
		}
		for _, p := range pending {
			select {
			case <-p.done:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

// reload serves what is ready, and leaves a slow plugin loading for as long as ctx lasts.
func (l *Loader) reload(ctx context.Context) error {
	l.reloading.Lock()
	defer l.reloading.Unlock()
	var previous *roster.Roster
	if serving := l.snapshot(); serving != nil {
		if previous = serving.built; serving.closed {
			return errors.New("the host is closed")
		}
	}

	stored, err := l.refresh(ctx)
	if err != nil {
		return err
	}
	market := stored.market
	next := &snapshot{folder: folderState(l.options.Config.Plugins), generation: market.Generation}
	entries, refused, err := l.gather(ctx, stored, next)
	if err == nil {
		next.built, err = l.build(ctx, entries, previous)
	}
	if err == nil {
		next.built.Refused = append(refused, next.built.Refused...)
		err = l.bindNames(ctx, market, next.built)
	}
	if err == nil {
		err = l.keepRecord(ctx, next.built)
	}
	if err != nil {
		release(next.plugins...)
		return err
	}
	next.pending = l.library.pending()
	l.warn(previous, next.built)
	l.swap(next)
	return nil
}

// Poller returns a function to call at intervals. That reloads when the store has changed, when a slow
// plugin has loaded, or when the folder has changed and then kept still, since a file may be half copied.
func (l *Loader) Poller() func(context.Context) error {
	var seen string
	return func(ctx context.Context) error {
		generation, err := l.options.Store.Generation(ctx)
		if err != nil {
			return err
		}
		serving, folder := l.snapshot(), folderState(l.options.Config.Plugins)
		settled := folder != serving.folder && folder == seen
		loaded := folder == seen && slices.ContainsFunc(serving.pending, (*load).ended)
		seen = folder
		if generation == serving.generation && !settled && !loaded {
			return nil
		}
		return l.reload(ctx)
	}
}

func (l *Loader) build(ctx context.Context, entries []roster.Entry, previous *roster.Roster) (*roster.Roster, error) {
	routing, err := routerOptions(l.options.Config, l.modelClient)
	if err != nil {
		return nil, err
	}
	routing.Model = cmp.Or(l.options.RouterModel, routing.Model)
	if previous != nil && l.options.Slots != nil {
		routing.Turns = l.options.Slots.Chore(ctx)
	}
	var labels []roster.Label
	if l.options.Labels != nil {
		if labels, err = l.options.Labels(ctx); err != nil {
			return nil, fmt.Errorf("reading the router's labels: %w", err)
		}
	}
	models := roster.Models{Open: l.openModel, Always: l.options.Model != nil}
	return roster.Build(ctx, entries, roster.Options{Config: l.options.Config, Models: models, Router: routing, Labels: labels, Previous: previous})
}

// swap puts next into service, or closes the loader if it is nil. The snapshot that was serving closes
// its plugins once its last turn has ended.
func (l *Loader) swap(next *snapshot) {
	l.current.Lock()
	old := l.serving
	if next == nil {
		next = &snapshot{closed: true}
		if old != nil {
			next.agents = old.agents
		}
	} else {
		// An agent may have been disabled while next was loading.
		next.agents = next.built.Under(l.stored.market, l.stored.standings)
	}
	l.serving = next
	l.audiences.outdate()
	l.current.Unlock()
	if old != nil {
		l.retiring.Go(func() {
			old.pins.Wait()
			release(old.plugins...)
		})
	}
}

// warn tells the operator of what is newly amiss.
func (l *Loader) warn(previous, next *roster.Roster) {
	for _, refusal := range next.Refused {
		same := func(earlier registry.Refusal) bool {
			return earlier.Path == refusal.Path && earlier.Err.Error() == refusal.Err.Error()
		}
		if previous == nil || !slices.ContainsFunc(previous.Refused, same) {
			l.options.Log.Warn("plugin refused", "file", refusal.Path, "reason", refusal.Err.Error())
		}
	}
	for _, agent := range next.Plugins {
		known := previous != nil && previous.Plugin(agent.Name) != nil && previous.Plugin(agent.Name).Digest == agent.Digest
		if agent.Plugin != nil && agent.Plugin.Startup != "" && !known {
			l.options.Log.Warn("the plugin "+agent.Plugin.Startup, "agent", agent.Name)
		}
	}
	for key, name := range map[string]string{"entry": l.options.Config.Entry, "fallback": l.options.Config.Fallback} {
		missing := name != "" && name != abi.TargetHuman && next.Agent(name) == nil
		if missing && (previous == nil || previous.Agent(name) != nil) {
			l.options.Log.Warn("the configured "+key+" is not among the agents, so turns go on without it", "agent", name)
		}
	}
	for _, missing := range next.MissingGuards() {
		if previous == nil || !slices.Contains(previous.MissingGuards(), missing) {
			l.options.Log.Warn(missing)
		}
	}
	for _, rule := range l.options.Config.Approvals {
		name := cmp.Or(rule.To, rule.Agent, "*")
		if name != "*" && len(next.Agents) > 0 && !next.Knows(name) && (previous == nil || previous.Knows(name)) {
			l.options.Log.Warn("an approval rule names no agent or role, so it holds nothing", "agent", name)
		}
	}
}
