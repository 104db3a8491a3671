package core

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/roster"
	"github.com/baton/baton/registry"
)

// edition is a roster with the plugins that it keeps open, and what it was built from.
type edition struct {
	agents  *roster.Roster
	plugins []*shared
	pins    sync.WaitGroup

	generation int64
	folder     string
	closed     bool
}

// Roster returns the agents that are serving now. To call their modules, use [Host.Pin].
func (h *Host) Roster() *roster.Roster { return h.edition().agents }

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
		if previous = serving.agents; serving.closed {
			return errors.New("the host is closed")
		}
	}

	next := &edition{folder: folderState(h.Config.Plugins)}
	var err error
	if next.generation, err = h.Store.Generation(ctx); err != nil {
		return err
	}
	entries, refused, err := h.gather(ctx, next)
	if err == nil {
		next.agents, err = h.build(ctx, entries, previous)
	}
	if err == nil {
		next.agents.Refused = append(refused, next.agents.Refused...)
		err = h.keepRecord(ctx, next.agents)
	}
	if err != nil {
		release(next.plugins)
		return err
	}
	h.warn(previous, next.agents)
	h.swap(next)
	return nil
}

// gather loads the plugins that should serve, and holds them open for next.
func (h *Host) gather(ctx context.Context, next *edition) ([]roster.Entry, []registry.Refusal, error) {
	if h.options.Entries != nil {
		return slices.Clone(h.options.Entries), nil, nil
	}
	plugins, refused, err := h.library.readFolder(ctx, h)
	var entries []roster.Entry
	for _, plugin := range plugins {
		next.plugins = append(next.plugins, plugin.hold())
		entries = append(entries, roster.Entry{Name: plugin.Name, Plugin: plugin.Plugin})
	}
	return entries, refused, err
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
	}
	h.serving = next
	h.current.Unlock()
	if old != nil {
		h.retiring.Go(func() {
			old.pins.Wait()
			release(old.plugins)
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
	for key, name := range map[string]string{"entry": h.Config.Entry, "fallback": h.Config.Fallback} {
		missing := name != "" && name != abi.TargetHuman && next.Agent(name) == nil
		if missing && (previous == nil || previous.Agent(name) != nil) {
			h.Log.Warn("the configured "+key+" is not among the agents, so turns go on without it", "agent", name)
		}
	}
}
