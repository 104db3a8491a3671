package app

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/registry"
)

// edition is a roster with the plugins that it keeps open, and what it was built from.
type edition struct {
	// built is the roster as it was loaded. agents is what is left of it under the latest word of the
	// operators, and is guarded by Host.current.
	built, agents *roster.Roster

	plugins []*shared
	pins    sync.WaitGroup

	generation int64
	folder     string
	closed     bool
}

// Roster returns the agents that are serving now. To call their modules, use [Host.Pin].
func (h *Host) Roster() *roster.Roster {
	h.current.RLock()
	defer h.current.RUnlock()
	return h.serving.agents
}

func (h *Host) edition() *edition {
	h.current.RLock()
	defer h.current.RUnlock()
	return h.serving
}

// Pin returns the agents that are serving now, and keeps their modules open until release is called.
func (h *Host) Pin() (agents *roster.Roster, release func()) {
	h.current.RLock()
	defer h.current.RUnlock()
	if h.serving.closed {
		return h.serving.agents, func() {}
	}
	h.serving.pins.Add(1)
	return h.serving.agents, h.serving.pins.Done
}

// Reload takes up changes to the plugins folder and to the store. Turns in flight finish on the
// agents that they began with. On an error, the agents that were serving still are.
func (h *Host) Reload(ctx context.Context) error {
	h.reloading.Lock()
	defer h.reloading.Unlock()
	var previous *roster.Roster
	if serving := h.edition(); serving != nil {
		if previous = serving.built; serving.closed {
			return errors.New("the host is closed")
		}
	}

	market, err := h.consult(ctx)
	if err != nil {
		return err
	}
	next := &edition{folder: folderState(h.Config.Plugins), generation: market.Generation}
	entries, refused, err := h.gather(ctx, market, next)
	if err == nil {
		next.built, err = h.build(ctx, entries, previous)
	}
	if err == nil {
		next.built.Refused = append(refused, next.built.Refused...)
		err = h.bindNames(ctx, market, next.built)
	}
	if err == nil {
		err = h.keepRecord(ctx, next.built)
	}
	if err != nil {
		release(next.plugins...)
		return err
	}
	h.warn(previous, next.built)
	h.swap(next)
	return nil
}

// reloader reloads when the store has changed, or when the folder has and then kept still, since a
// file may be half copied.
func (h *Host) reloader() func(context.Context) error {
	var seen string
	return func(ctx context.Context) error {
		generation, err := h.Store.Generation(ctx)
		if err != nil {
			return err
		}
		serving, folder := h.edition(), folderState(h.Config.Plugins)
		settled := folder != serving.folder && folder == seen
		seen = folder
		if generation == serving.generation && !settled {
			return nil
		}
		return h.Reload(ctx)
	}
}

func (h *Host) build(ctx context.Context, entries []roster.Entry, previous *roster.Roster) (*roster.Roster, error) {
	standings, err := h.Store.Standings(ctx)
	if err != nil {
		return nil, err
	}
	for _, standing := range standings {
		for i := range entries {
			if entries[i].Name == standing.Agent {
				entries[i].Standing = standing
			}
		}
	}
	routing, err := h.routerOptions()
	if err != nil {
		return nil, err
	}
	models := roster.Models{Open: h.openModel, Always: h.options.Model != nil}
	return roster.Build(ctx, entries, roster.Options{Config: h.Config, Models: models, Router: routing, Previous: previous})
}

// swap puts next into service, or closes the host if it is nil. The edition that was serving closes
// its plugins once its last turn has ended.
func (h *Host) swap(next *edition) {
	h.current.Lock()
	old := h.serving
	if next == nil {
		next = &edition{closed: true}
		if old != nil {
			next.agents = old.agents
		}
		h.library.close()
	} else {
		// An agent may have been disabled while next was loading.
		next.agents = next.built.Under(h.market)
	}
	h.serving = next
	h.current.Unlock()
	if old != nil {
		h.retiring.Go(func() {
			old.pins.Wait()
			release(old.plugins...)
		})
	}
}

// warn tells the operator of what is newly amiss.
func (h *Host) warn(previous, next *roster.Roster) {
	for _, refusal := range next.Refused {
		same := func(earlier registry.Refusal) bool {
			return earlier.Path == refusal.Path && earlier.Err.Error() == refusal.Err.Error()
		}
		if previous == nil || !slices.ContainsFunc(previous.Refused, same) {
			h.Log.Warn("plugin refused", "file", refusal.Path, "reason", refusal.Err.Error())
		}
	}
	for _, agent := range next.Agents {
		known := previous != nil && previous.Agent(agent.Name) != nil && previous.Agent(agent.Name).Plugin.Digest == agent.Plugin.Digest
		if agent.Plugin.Startup != "" && !known {
			h.Log.Warn("the plugin "+agent.Plugin.Startup, "agent", agent.Name)
		}
	}
	for key, name := range map[string]string{"entry": h.Config.Entry, "fallback": h.Config.Fallback} {
		missing := name != "" && name != abi.TargetHuman && next.Agent(name) == nil
		if missing && (previous == nil || previous.Agent(name) != nil) {
			h.Log.Warn("the configured "+key+" is not among the agents, so turns go on without it", "agent", name)
		}
	}
	for _, rule := range h.Config.Approvals {
		if len(next.Agents) > 0 && !next.Knows(rule.To) && (previous == nil || previous.Knows(rule.To)) {
			h.Log.Warn("an approval rule names no agent or role, so it holds nothing", "agent", rule.To)
		}
	}
}
