package roster

import "github.com/baton/baton/host/internal/router"

// Label is a router's label that holds only while its agent's name is in that epoch.
type Label struct {
	router.Label
	Epoch int
	// Org is the id of the organisation whose conversation it is from. Only that one's router learns it.
	Org string
}

// Holder returns the agent that serves under a name in an epoch, or nil.
func (r *Roster) Holder(name string, epoch int) *Agent {
	if agent := r.Agent(name); agent != nil && agent.Epoch == epoch {
		return agent
	}
	return nil
}

// inForce keeps the organisation's labels for nobody and for the agents that serve, and of copies only the first.
func (r *Roster) inForce(labels []Label) (kept []Label) {
	seen := map[string]bool{"": true}
	for _, label := range labels {
		if label.Org != r.Org {
			continue
		}
		if key := router.Canonical(label.Text); !seen[key] && (label.Agent == "" || r.Holder(label.Agent, label.Epoch) != nil) {
			seen[key], kept = true, append(kept, label)
		}
	}
	return kept
}

// RouterLabels returns what another router must be given to learn as this roster's has.
func (r *Roster) RouterLabels() (labels []router.Label) {
	for _, label := range r.Labels {
		labels = append(labels, label.Label)
	}
	return labels
}
