// Package report describes an agent to a reviewer. [Inspect] and [Diff] tell what a plugin's file can
// do, and [Records.Build] sets that beside what the trail shows it did.
//
// Most strings in the results are a vendor's or a user's text.
package report

import (
	"context"
	"time"

	"github.com/baton/baton/host/internal/agents/roster"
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
	// Flows are those that the configuration allows through the agent. They are nil if those are not known.
	Flows []Flow `json:"flows,omitzero"`
	// Unseen says what the report could not see, and is never empty.
	Unseen []string `json:"unseen"`
}

// Period bounds the events that a report covers. Since is included and Until is not; either may be zero.
type Period struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

func (p Period) holds(at time.Time) bool {
	return !at.Before(p.Since) && (p.Until.IsZero() || at.Before(p.Until))
}

// Build reports on one of a host's agents, past or present, over the trail, which it reads without
// verifying. serving is nil unless the agent is, or is only disabled. The error is [store.ErrNotFound] for an agent with no
// module on record.
func (r Records) Build(ctx context.Context, name string, serving *roster.Agent, period Period) (*Report, error) {
	past, err := r.readChanges(ctx, name)
	if err != nil {
		return nil, err
	}
	built := &Report{Agent: name, At: time.Now().UTC().Truncate(time.Second), Period: period, Serving: serving != nil && !serving.Disabled || past.serving}
	if built.Declared, err = r.declaration(ctx, name, serving, past); err != nil {
		return nil, err
	}
	watcher, err := newObserver(built, r, past)
	if err == nil {
		err = watcher.read(ctx)
	}
	if err != nil {
		return nil, err
	}
	built.Findings, built.Unseen = watcher.find(), watcher.unseen()
	return built, nil
}
