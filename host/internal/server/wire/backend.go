package wire

import (
	"context"
	"log/slog"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

// Backend is what a protocol's handler works with. It closes none of it.
type Backend struct {
	Config *config.Config
	Log    *slog.Logger
	Store  *store.Store
	Turns  *turn.Runner
	// Agents returns those that are serving the organisation of that id now, or all of them for "".
	Agents func(ctx context.Context, org string) (*roster.Roster, error)
}

// Roster returns the agents that the key owner can reach now.
func (b Backend) Roster(ctx context.Context, owner string) (*roster.Roster, error) {
	return b.Agents(ctx, store.OrgOf(owner))
}
