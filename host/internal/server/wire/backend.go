package wire

import (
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
	// Roster returns the agents that are serving now.
	Roster func() *roster.Roster
}
