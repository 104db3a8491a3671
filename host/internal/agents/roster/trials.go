package roster

import (
	"maps"

	"github.com/baton/baton/host/internal/storage/store"
)

// Market is the store's state as the roster has last heard of it. It is nil in one that no loader serves.
func (r *Roster) Market() *store.Market { return r.market }

// Versions lists the plugins, and after each any version of it that is on trial.
func (r *Roster) Versions() []*Agent {
	versions := make([]*Agent, 0, len(r.Plugins))
	for _, agent := range r.Plugins {
		versions = append(versions, agent)
		if trial := r.Whole().trials[agent.Name]; trial != nil && trial.Digest != agent.Digest {
			versions = append(versions, trial)
		}
	}
	return versions
}

// Draw returns the versions on trial that a new conversation of an organisation gets, as digests by name. lot gives the
// conversation a number from 0 to 99 for each.
func (r *Roster) Draw(org string, lot func(*Agent) int) (drawn map[string]string) {
	for name, agent := range r.trials {
		if !r.Offers(org, name) && !r.guardsFor(org, name) {
			continue // Its name would be on the conversation's trail.
		}
		if r.market.OnTrial(name).Digest != agent.Digest || lot(agent) >= r.market.Trials[name].Share {
			continue
		}
		if drawn == nil {
			drawn = map[string]string{}
		}
		drawn[name] = agent.Digest
	}
	return drawn
}

// expects reports whether the store has that version of an agent as the current one, or on trial.
func (r *Roster) expects(name, digest string) bool {
	return r.market != nil && (r.market.OnTrial(name).Digest == digest || r.market.Agents[name].Current().Digest == digest)
}

// StillOnTrial returns those of the versions that a conversation drew which it must still ask for: their trial has not ended
// in a rollback, nor in a promotion that this roster has taken up.
func (r *Roster) StillOnTrial(drawn map[string]string) map[string]string {
	if len(drawn) == 0 {
		return nil
	}
	left := maps.Clone(drawn)
	maps.DeleteFunc(left, func(name, digest string) bool {
		current := r.Whole().byName[name]
		return !r.Whole().expects(name, digest) || current != nil && current.Digest == digest
	})
	return left
}

// DigestsOf lists the versions under which an agent may take turns. It has none if the agent is not serving.
func (r *Roster) DigestsOf(name string) []string {
	agent := r.Agent(name)
	if agent == nil {
		return nil
	}
	if trial := r.trials[name]; trial != nil {
		return []string{agent.Digest, trial.Digest}
	}
	return []string{agent.Digest}
}

// BuildOf is the version to which an agent's usage is billed.
func (r *Roster) BuildOf(agent *Agent) store.Build {
	build := store.Build{Signer: agent.Vendor(), Version: agent.Version, Digest: agent.Digest}
	if r.market != nil {
		build.Trial = r.market.Trials[agent.Name].At
	}
	return build
}
