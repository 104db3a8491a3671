package turn

import (
	"context"
	"maps"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/storage/record"
)

// errWithdrawn takes the place of a call into an agent that stopped serving during the turn.
var errWithdrawn = failed(abi.CodeUnavailable, "to", "the agent has been taken out of service")

// serving returns the pinned version of an agent, unless it has since been removed, disabled or revoked.
func (t *turn) serving(name string) *roster.Agent {
	if agent := t.agents.Agent(name); agent != nil && t.Agents.Roster().Allows(agent) {
		return agent
	}
	return nil
}

// goOnWithout has the router find an agent for a turn whose agent has stopped serving.
func (t *turn) goOnWithout(ctx context.Context, agent *roster.Agent) (*move, error) {
	t.SaidNo = append(t.SaidNo, agent.Name)
	delete(t.session.States, agent.Name)
	if t.session.Active == agent.Name {
		t.clearPointer()
	}
	return t.route(ctx, agent.Name)
}

// forgetPredecessors drops what the session holds for an agent whose name has passed to a stranger:
// its state, its history, its facts, the pointer, and the envelope that a refused approval would give back.
func (t *turn) forgetPredecessors() {
	// A fork has states and a pointer, but no threads.
	names := slices.Concat(slices.Collect(maps.Keys(t.session.Threads)), slices.Collect(maps.Keys(t.session.States)), []string{t.session.Active})
	for _, fact := range t.session.Facts {
		names = append(names, fact.From)
	}
	for _, name := range names {
		if agent := t.agents.Agent(name); agent == nil || agent.Epoch == t.session.Epochs[name] {
			continue
		}
		delete(t.session.Threads, name)
		delete(t.session.States, name)
		t.dropFacts(func(_ string, fact record.Fact) bool { return fact.From == name })
		if t.session.Active == name {
			t.clearPointer()
		}
		if t.held != nil && t.held.Sender == name {
			orphaned := *t.held
			orphaned.Sender, t.held = "", &orphaned
		}
	}
}

// noteEpoch marks the session's state and thread of that name as this agent's.
func (t *turn) noteEpoch(agent *roster.Agent) {
	if t.session.Epochs[agent.Name] != agent.Epoch {
		t.session.Epochs = with(t.session.Epochs, agent.Name, agent.Epoch)
	}
}
