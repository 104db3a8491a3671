package roster

import (
	"context"
	"slices"

	"github.com/baton/baton/host/internal/router/overlap"
)

// Loaded returns the agent or guard of that name, serving or disabled, or nil.
func (r *Roster) Loaded(name string) *Agent {
	if i := slices.IndexFunc(r.Disabled, func(agent *Agent) bool { return agent.Name == name }); i >= 0 {
		return r.Disabled[i]
	}
	return r.Plugin(name)
}

// idleState says why an agent that the operator has put here gets no calls. It is empty for one that serves, and for any other name.
func (r *Roster) idleState(name string) string {
	switch {
	case r.Plugin(name) != nil:
		return ""
	case r.Loaded(name) != nil:
		return overlap.KindDisabled
	case r.market == nil || r.market.Agents[name] == nil || !r.Offers(r.Org, name):
		return ""
	}
	// Why the host does not serve an agent is not an organisation's to know.
	if version := r.market.Agents[name].Current(); r.Org == "" && r.market.Revoked(version.Digest, version.Signer) != "" {
		return overlap.KindRevoked
	}
	return overlap.KindRefused
}

// IdleBehind returns the agent that would fill a role of sender if it were serving, where no other does.
func (r *Roster) IdleBehind(sender *Agent, role string) string {
	if r.Resolve(sender, role) != overlap.NodeRouter {
		return ""
	}
	for _, name := range [...]string{sender.Settings.Roles[role], r.cfg.Roles[role], role} {
		if name == overlap.NodeRouter {
			break
		}
		if name != sender.Name && r.idleState(name) != "" {
			return name
		}
	}
	return ""
}

func (r *Roster) idleAgents() map[string]overlap.Idle {
	idle := map[string]overlap.Idle{}
	if r.market != nil {
		for name := range r.market.Agents {
			if state := r.idleState(name); state != "" {
				idle[name] = overlap.Idle{State: state}
			}
		}
	}
	for _, agent := range r.Disabled {
		if delete(idle, agent.Name); !agent.OnlyGuards() {
			idle[agent.Name] = overlap.Idle{State: overlap.KindDisabled, Profile: r.profileOf(agent), Delegates: r.delegatesOf(agent)}
		}
	}
	return idle
}

// CheckDisabled lists what [Roster.Check] would find about the disabled agents if they were all enabled. It trains a router.
func (r *Roster) CheckDisabled(ctx context.Context) ([]overlap.Finding, error) {
	if len(r.Disabled) == 0 {
		return []overlap.Finding{}, nil
	}
	var entries []Entry
	for _, agent := range slices.Concat(r.Plugins, r.Disabled) {
		entry := agent.Entry
		entry.Disabled = false
		entries = append(entries, entry)
	}
	enabled, err := Build(ctx, entries, Options{Config: r.cfg, Models: NoModels, Labels: r.Labels, Previous: r})
	if err != nil {
		return nil, err
	}
	enabled.market, enabled.Org = r.market, r.Org
	return slices.DeleteFunc(enabled.Check(), func(finding overlap.Finding) bool {
		return r.idleState(finding.Agent) != overlap.KindDisabled && r.idleState(finding.Other) != overlap.KindDisabled
	}), nil
}
