// Package report describes an agent to a reviewer. [Inspect] and [Diff] tell what a plugin's file can
// do, and [Build] sets that beside what the trail shows it did.
//
// Most strings in the results are a vendor's or a user's text.
package report

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/core"
	"github.com/baton/baton/host/internal/record"
	"github.com/baton/baton/host/internal/roster"
	"github.com/baton/baton/host/internal/store"
	"github.com/baton/baton/host/internal/trail"
	"github.com/baton/baton/registry"
)

// Report is one agent's declared, granted and observed behaviour.
type Report struct {
	Agent string    `json:"agent"`
	At    time.Time `json:"at"`
	Period
	// Serving is false for an agent that only the trail knows. Declared is then its last version.
	Serving  bool       `json:"serving"`
	Findings []Finding  `json:"findings"`
	Declared Inspection `json:"declared"`
	Observed Observed   `json:"observed"`
}

// Period bounds the events that a report covers. Since is included and Until is not; either may be zero.
type Period struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// Build reports on an agent over the whole trail, which it reads without verifying. The error is
// [store.ErrNotFound] for an agent that neither serves nor has a module on record.
func Build(ctx context.Context, host *core.Host, agent string) (*Report, error) {
	return BuildFor(ctx, host, agent, Period{})
}

// BuildFor is [Build] for a period.
func BuildFor(ctx context.Context, host *core.Host, agent string, period Period) (_ *Report, err error) {
	r := &Report{Agent: agent, At: time.Now().UTC().Truncate(time.Second), Period: period}
	if r.Declared, r.Serving = serving(host, agent); !r.Serving {
		if r.Declared, err = lastServed(ctx, host, agent); err != nil {
			return nil, err
		}
	}
	watcher := newObserver(&r.Observed)
	for event, err := range (audit.Stored{Store: host.Store}).Select(ctx, store.EventFilter{Agent: agent, Since: period.Since, Until: period.Until}) {
		if err == nil {
			err = watcher.see(event)
		}
		if err != nil {
			return nil, err
		}
	}
	watcher.finish()
	r.Findings = r.find()
	return r, nil
}

func serving(host *core.Host, name string) (Inspection, bool) {
	agents, release := host.Pin()
	defer release()
	agent := agents.Agent(name)
	if agent == nil {
		return Inspection{}, false
	}
	// The host checked the signature as it loaded or installed the module.
	inspection := inspect(agent.Plugin, agent.Summary(), agent.Settings)
	if inspection.Signature = (Signature{Status: Unsigned}); inspection.Signer != "" {
		inspection.Signature = Signature{Status: Signed, Signer: inspection.Signer}
	}
	return inspection, true
}

// lastServed inspects the module that last served under a name, with the grants that it had.
func lastServed(ctx context.Context, host *core.Host, name string) (Inspection, error) {
	var digest string
	settings := host.Config.For(name)
	filter := store.EventFilter{Conversation: trail.System, Agent: name, Kinds: []string{record.KindChange}}
	for event, err := range (audit.Stored{Store: host.Store}).Select(ctx, filter) {
		if err != nil {
			return Inspection{}, err
		}
		var change struct {
			Action, Digest string
			Detail         struct{ Grants *config.Grants }
		}
		if json.Unmarshal(event.Payload, &change) == nil && (change.Action == "load" || change.Action == "grants") {
			digest, settings.Grants = change.Digest, change.Detail.Grants
		}
	}
	if name == "" || digest == "" {
		return Inspection{}, fmt.Errorf("agent %.60q: %w; `baton agents` lists them", name, store.ErrNotFound)
	}
	wasm, err := host.Store.Module(ctx, digest)
	if err != nil {
		return Inspection{}, fmt.Errorf("%s is no longer serving: %w", name, err)
	}
	plugin, err := registry.Load(ctx, host.Runtime, name+".wasm", wasm, core.LoadOptions(host.Config, nil))
	if err != nil {
		return Inspection{}, fmt.Errorf("the last module of %s: %w", name, err)
	}
	defer plugin.Module.Close()
	summary := roster.Summarize(plugin)
	summary.Grants = settings.Grants
	inspection := inspect(plugin, summary, settings)
	inspection.Signature = Signature{Status: Unknown}
	return inspection, nil
}
