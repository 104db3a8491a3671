package turn

import (
	"context"
	"maps"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
)

// errWithdrawn takes the place of a call into an agent that stopped serving during the turn.
var errWithdrawn = failed(abi.CodeUnavailable, "to", "the agent has been taken out of service")

// serving returns the pinned version of an agent, unless it has since been removed, disabled or revoked.
func (t *turn) serving(name string) *roster.Agent {
	if agent := t.agents.Agent(name); agent != nil && t.Rosters.Roster().Allows(agent) {
		return agent
	}
	return nil
}

// goOnWithout has the router place a turn whose agent has stopped serving.
func (t *turn) goOnWithout(ctx context.Context, agent *roster.Agent) (*move, error) {
	t.saidNo = append(t.saidNo, agent.Name)
	delete(t.session.States, agent.Name)
	if t.session.Active == agent.Name {
		t.clearPointer()
	}
	return t.route(ctx, agent.Name)
}

// forgetPredecessors drops what the session holds for an agent whose name has passed to a stranger:
// its state, its history, the pointer, and the envelope that a refused approval would give back.
func (t *turn) forgetPredecessors() {
	for name := range t.session.Threads {
		if agent := t.agents.Agent(name); agent == nil || agent.Tenure == t.session.Tenures[name] {
			continue
		}
		delete(t.session.Threads, name)
		delete(t.session.States, name)
		if t.session.Active == name {
			t.clearPointer()
		}
		if t.held != nil && t.held.Sender == name {
			orphaned := *t.held
			orphaned.Sender, t.held = "", &orphaned
		}
	}
}

// noteTenure marks the session's state and thread of that name as this agent's.
func (t *turn) noteTenure(agent *roster.Agent) {
	if t.session.Tenures[agent.Name] != agent.Tenure {
		tenures := map[string]int{}
		maps.Copy(tenures, t.session.Tenures)
		tenures[agent.Name] = agent.Tenure
		t.session.Tenures = tenures
	}
}
