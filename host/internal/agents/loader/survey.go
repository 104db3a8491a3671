package loader

import (
	"context"

	"github.com/baton/baton/host/internal/agents/roster"
)

// Survey lends use the agents that a host would serve. They take no turn, and nothing is put on the trail.
func Survey(ctx context.Context, options Options, use func(*roster.Roster) error) error {
	l, held := &Loader{options: options}, &snapshot{}
	defer l.Close()
	defer func() { release(held.plugins...) }()
	stored, err := l.refresh(ctx)
	if err != nil {
		return err
	}
	entries, _, err := l.gather(ctx, stored, held)
	if err != nil {
		return err
	}
	agents, err := roster.Build(ctx, entries, roster.Options{Config: options.Config, Models: roster.NoModels})
	if err != nil {
		return err
	}
	return use(agents)
}
