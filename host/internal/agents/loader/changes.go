package loader

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
)

const servedSetting = "served"

// served is what the trail last recorded of an agent.
type served struct {
	Digest  string         `json:"digest"`
	Version string         `json:"version,omitempty"`
	Mode    string         `json:"mode"`
	Grants  *config.Grants `json:"grants,omitempty"`
}

// keepRecord stores the agents' modules for replay, and puts on the system chain how the agents and
// their grants differ from those last served from this store.
func (l *Loader) keepRecord(ctx context.Context, agents *roster.Roster) error {
	if _, err := l.KeepModules(ctx, agents); err != nil {
		return err
	}
	now := map[string]served{}
	for _, agent := range agents.Plugins {
		now[agent.Name] = served{Digest: agent.Digest, Version: agent.Version, Mode: agent.Mode, Grants: agent.Grants}
	}
	encoded, err := json.Marshal(now)
	if err != nil {
		return err
	}
	_, err = l.options.Store.UpdateSetting(ctx, servedSetting, func(earlier []byte) ([]byte, []trail.Event) {
		// Both sides are read from JSON, so that an empty list equals an absent one. If nothing can
		// be read, every agent is recorded as new.
		var before, after map[string]served
		_ = json.Unmarshal(earlier, &before)
		_ = json.Unmarshal(encoded, &after)
		return encoded, changesBetween(before, after)
	})
	return err
}

// KeepModules stores a roster's modules, or marks them as still in use, and returns their digests.
func (l *Loader) KeepModules(ctx context.Context, agents *roster.Roster) (digests []string, _ error) {
	for _, agent := range agents.Plugins {
		if agent.Plugin == nil {
			continue
		}
		if err := l.options.Store.PutModule(ctx, agent.Digest, agent.Plugin.Wasm); err != nil {
			return nil, err
		}
		digests = append(digests, agent.Digest)
	}
	return digests, nil
}

// LastServed returns the digest of each agent, by name, that a host last served from this store.
func LastServed(ctx context.Context, stored *store.Store) (map[string]string, error) {
	encoded, err := stored.UpdateSetting(ctx, servedSetting, func(value []byte) ([]byte, []trail.Event) { return value, nil })
	if err != nil || encoded == nil {
		return nil, err
	}
	var agents map[string]served
	if err := json.Unmarshal(encoded, &agents); err != nil {
		return nil, err
	}
	digests := map[string]string{}
	for name, agent := range agents {
		digests[name] = agent.Digest
	}
	return digests, nil
}

func changesBetween(before, after map[string]served) []trail.Event {
	var events []trail.Event
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, stays := after[name]; !stays {
			events = append(events, ChangeEvent(name, record.Change{Action: "unload", Digest: before[name].Digest, Version: before[name].Version}))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		was, is := before[name], after[name]
		detail, _ := json.Marshal(is) // It was just read from JSON.
		change := record.Change{Digest: is.Digest, Version: is.Version, Detail: detail}
		switch {
		case was.Digest != is.Digest:
			change.Action = "load"
		case !reflect.DeepEqual(was.Grants, is.Grants):
			change.Action = "grants"
		case was.Mode != is.Mode:
			change.Action = "mode"
		default:
			continue
		}
		events = append(events, ChangeEvent(name, change))
	}
	return events
}

// ChangeEvent is a change to an agent, for the system chain.
func ChangeEvent(agent string, change record.Change) trail.Event {
	payload, _ := record.Encode(change) // Strings, and JSON that the caller marshalled.
	return trail.Event{Kind: record.KindChange, Agent: agent, At: time.Now().UTC(), Payload: payload}
}

// Restore undoes an agent's demotion, and clears its breaches. The error is store.ErrNotFound if it
// was not demoted.
func (l *Loader) Restore(ctx context.Context, name, by string) error {
	demoted := false
	err := l.options.Store.UpdateStanding(ctx, name, func(standing *store.Standing) []trail.Event {
		if demoted = standing.Demoted; !demoted {
			return nil
		}
		digest := standing.Digest
		*standing = store.Standing{Agent: name, Digest: digest}
		return []trail.Event{ChangeEvent(name, record.Change{Action: "restore", Digest: digest, By: by})}
	})
	if err != nil {
		return err
	}
	if !demoted {
		return fmt.Errorf("%w: %q is not a demoted agent; `baton agents` shows why each is routed", store.ErrNotFound, name)
	}
	return l.Reload(ctx)
}
