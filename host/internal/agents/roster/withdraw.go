package roster

import (
	"maps"
	"slices"

	"github.com/baton/baton/host/internal/agents/trust"
	"github.com/baton/baton/host/internal/storage/store"
)

// Under returns the roster without the agents that market has disabled, removed, revoked or left without a
// required review, and with those routed that have been demoted. It loads and trains nothing, so it can take
// effect long before the next roster is built.
func (r *Roster) Under(market *store.Market, standings map[string]store.Standing) *Roster {
	left := *r
	left.market, left.Plugins = market, nil
	left.byName, left.Disabled, left.Withdrawn = maps.Clone(r.byName), slices.Clip(r.Disabled), slices.Clip(r.Withdrawn)
	for _, agent := range r.Plugins {
		_, disabled := market.Disabled[agent.Name]
		removed := agent.Origin.Review != nil && market.Agents[agent.Name] == nil
		if !disabled && !removed && !left.revokes(agent) && agent.Epoch == market.Bindings[agent.Name].Epoch {
			if standing := standings[agent.Name]; standing.Demoted && !agent.Standing.Demoted {
				agent = new(*agent)
				agent.Standing, left.byName[agent.Name] = standing, agent
				agent.setMode()
			}
			left.Plugins = append(left.Plugins, agent)
			continue
		}
		delete(left.byName, agent.Name)
		left.Withdrawn = append(left.Withdrawn, agent.Name)
		if disabled {
			idle := *agent
			idle.Disabled = true
			left.Disabled = append(left.Disabled, &idle)
		}
	}
	left.Agents, left.trials = withoutGuards(left.Plugins), map[string]*Agent{}
	for name, agent := range r.trials {
		// One that has been promoted keeps its conversations until the next roster has it as the current version.
		if current := left.byName[name]; current != nil && current.Epoch == agent.Epoch && left.expects(name, agent.Digest) && !left.revokes(agent) {
			left.trials[name] = agent
		}
	}
	return &left
}

// Allows reports whether a turn that began with an earlier roster may still call its agent. It may
// finish on a version that has only been replaced.
func (r *Roster) Allows(pinned *Agent) bool {
	successor := r.byName[pinned.Name]
	if successor == nil || !pinned.OnlyGuards() && !r.Offers(pinned.org, pinned.Name) {
		return false
	}
	return successor == pinned || pinned.original != nil && (successor == pinned.original || r.trials[pinned.Name] == pinned.original) ||
		successor.Epoch == pinned.Epoch && !r.revokes(pinned)
}

func (r *Roster) revokes(agent *Agent) bool {
	module := trust.Module{Digest: agent.Digest, Signer: agent.Origin.Signer, Waived: true}
	return r.market != nil && (trust.Judge(r.market, module) != trust.Allowed || agent.CheckReview(r.market, r.cfg.RequireReview) != nil)
}
