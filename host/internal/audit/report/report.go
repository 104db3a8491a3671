// Package report describes an agent to a reviewer. [Inspect] and [Diff] tell what a plugin's file can
// do, and [Records.Build] sets that beside what the trail shows it did.
//
// Most strings in the results are a vendor's or a user's text.
package report

import (
	"context"
	"time"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/storage/store"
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

// Build reports on one of a host's agents, past or present, over the trail, which it reads without
// verifying. serving is nil unless the agent is. The error is [store.ErrNotFound] for an agent with no
// module on record.
func (r Records) Build(ctx context.Context, name string, serving *roster.Agent, period Period) (*Report, error) {
	if serving == nil || serving.Plugin == nil {
		return r.fromTrail(ctx, name, period)
	}
	declared := inspect(serving.Plugin, serving.Summary(), serving.Settings)
	declared.Signature = signedBy(declared.Signer)
	return (&Report{Agent: name, Period: period, Serving: true, Declared: declared}).observe(ctx, r.Store)
}

func (r *Report) observe(ctx context.Context, stored *store.Store) (*Report, error) {
	r.At = time.Now().UTC().Truncate(time.Second)
	watcher := newObserver(&r.Observed)
	for event, err := range stored.Select(ctx, store.EventFilter{Agent: r.Agent, Since: r.Since, Until: r.Until}) {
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
