package turn

import (
	"context"
	"fmt"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/record"
	"github.com/baton/baton/host/internal/roster"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/store"
	"github.com/baton/baton/host/internal/trail"
)

// The marks in a standing's window, one for each foreign message that the agent was given.
const (
	markLetGo  = "0"
	markBreach = "1"
)

// sighting is a message that the watch took for another agent's.
type sighting struct {
	agent    *roster.Agent
	decision router.Decision
	// mark is empty until the agent has answered.
	mark string
}

// watched moves to an agent that the router did not choose, while the local tier looks on.
func (t *turn) watched(ctx context.Context, agent *roster.Agent, via string) (*move, error) {
	route := record.Route{Via: via}
	if t.Config.Router.Watch == config.WatchOff || !agent.Declared() {
		return t.moveTo(agent, route), nil
	}
	query, err := t.query(ctx, agent.Name)
	if err != nil {
		return nil, err
	}
	decision, foreign := t.agents.Router.Watch(query)
	owner := t.agents.Agent(decision.Agent)
	switch {
	case !foreign || owner == nil:
	case via == record.ViaPointer && t.Config.Router.Watch == config.WatchDivert:
		return t.moveTo(owner, record.Route{Via: record.ViaDivert, Decision: &decision}), nil
	default:
		route.Watch = &decision
		t.sighting = &sighting{agent: agent, decision: decision}
	}
	return t.moveTo(agent, route), nil
}

// judge marks an agent's first outcome for a message that the watch took for another's.
func (t *turn) judge(agent *roster.Agent, outcome abi.Outcome) {
	seen := t.sighting
	if seen == nil || seen.agent != agent || seen.mark != "" {
		return
	}
	seen.mark = markLetGo
	if outcome.Kind == abi.KindTransfer {
		return
	}
	seen.mark = markBreach
	t.journal.count(agent.Name, func(u *store.Usage) { u.Breaches++ })
	t.journal.defect(agent.Name, record.Defect{Problems: problem(abi.CodeScopeBreach, "",
		"it answered a message that belongs to %s (confidence %.2f)", seen.decision.Agent, seen.decision.Confidence)})
}

// keepStanding adds the turn's mark to its agent's window, and demotes an agent with too many
// breaches in it. An agent with a clean window costs no write.
func (t *turn) keepStanding(ctx context.Context) error {
	seen := t.sighting
	if seen == nil || seen.mark == "" {
		return nil
	}
	agent, threshold := seen.agent, t.Config.Router.Demote
	suspect, known := t.suspects.Load(agent.Name)
	if !known {
		suspect = strings.Contains(agent.Standing.Recent, markBreach)
	}
	if seen.mark == markLetGo && suspect == false {
		return nil
	}

	demoted := false
	err := t.Services.Store.UpdateStanding(ctx, agent.Name, func(standing *store.Standing) []trail.Event {
		recent := standing.Recent + seen.mark
		standing.Recent, standing.Digest = recent[max(len(recent)-threshold.Window, 0):], agent.Plugin.Digest
		breaches := strings.Count(standing.Recent, markBreach)
		t.suspects.Store(agent.Name, breaches > 0)
		if demoted = !standing.Demoted && breaches >= threshold.Breaches; !demoted {
			return nil
		}
		standing.Demoted, standing.Since = true, t.at
		standing.Reason = fmt.Sprintf("it answered %d of the last %d messages that belonged to other agents", breaches, len(standing.Recent))
		change := record.Change{Action: "demote", Digest: agent.Plugin.Digest, Version: agent.Plugin.Version, Reason: standing.Reason}
		return []trail.Event{{Kind: record.KindChange, Agent: agent.Name, At: t.at, Payload: t.journal.encode(change)}}
	})
	if err != nil || !demoted {
		return err
	}
	t.Services.Log.WarnContext(ctx, "agent demoted to routed for answering outside its scope; `baton restore` undoes this", "agent", agent.Name)
	return t.Rosters.Reload(ctx)
}
