// Package policy says who runs, what may cross between agents, and who must agree. Its functions are
// pure: a turn acts on what they say, and a command can ask them what a turn would do.
package policy

import (
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
)

// First returns the agent that gets a user's message, and by which way, or no agent if the router
// chooses. named is the agent that the caller asked for, and active the one that holds the conversation.
func First(cfg *config.Config, agents *roster.Roster, named, active string) (_ *roster.Agent, via string) {
	switch holder, entry := agents.Agent(active), agents.Agent(cfg.Entry); {
	case agents.Agent(named) != nil:
		return agents.Agent(named), record.ViaDirect
	case holder == nil && entry != nil:
		return entry, record.ViaEntry
	case holder != nil && holder.Declared():
		return holder, record.ViaPointer
	}
	return nil, record.ViaRouter
}

// Inherit returns the constraints in force once an envelope is acknowledged.
func Inherit(inherited []abi.Constraint, from string, envelope *abi.Envelope) []abi.Constraint {
	if envelope == nil {
		return inherited
	}
	inherited = slices.Clip(inherited)
	for _, text := range envelope.Constraints {
		if constraint := (abi.Constraint{From: from, Constraint: text}); !slices.Contains(inherited, constraint) {
			inherited = append(inherited, constraint)
		}
	}
	return inherited
}
