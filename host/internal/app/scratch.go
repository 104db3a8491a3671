package app

import (
	"context"
	"math"
	"os"
	"slices"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
)

// WithScratch lends use a second host, with the same agents, labels and settings over an empty store that is
// then deleted. Its turns leave no conversation, approval or demotion behind, and notify no webhook.
// What agents do through their grants of http and tools is real.
func (a *App) WithScratch(ctx context.Context, use func(*App) error) error {
	agents, release := a.Agents.Pin()
	defer release()
	entries := []roster.Entry{}
	for _, agent := range agents.Plugins {
		entry := agent.Entry
		entry.Plugin = nil // A temporary store needs no copy of the module.
		entries = append(entries, entry)
	}
	dir, err := os.MkdirTemp("", "baton-scratch-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	cfg, options := *a.Config, a.options
	cfg.Data, cfg.Database = dir, ""
	cfg.RequireReview = nil // These agents have passed it, and the empty store trusts no key.
	// One conversation must not change how the next is routed.
	cfg.Router.Demote = config.Demote{Breaches: math.MaxInt32, Window: 1}
	options.Config, options.Entries, options.Runtime = &cfg, entries, a.Runtime
	lessons := slices.Clone(agents.Labels)
	for i := range lessons {
		lessons[i].Epoch = 0 // In an empty store no name has changed hands.
	}
	options.labels = func(context.Context) ([]roster.Label, error) { return lessons, nil }
	scratch, err := Open(ctx, options)
	if err != nil {
		return err
	}
	defer scratch.Close()
	return use(scratch)
}
