package roster

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/baton/baton/host/internal/router/overlap"
)

// Entrances tells package overlap how agents are reached other than by the router and by transfers.
func (r *Roster) Entrances() overlap.Entry {
	entrances := overlap.Entry{Entry: r.cfg.Entry, Fallback: r.cfg.Fallback, Delegates: map[string][]string{}, Routed: map[string]bool{}}
	entrances.Idle, entrances.IdleRoles = r.idleAgents(), map[overlap.Role]string{}
	for _, agent := range r.Agents {
		entrances.Routed[agent.Name], entrances.Delegates[agent.Name] = !agent.Declared(), r.delegatesOf(agent)
	}
	for _, agent := range slices.Concat(r.Agents, r.Disabled) {
		for _, role := range agent.Roles() {
			if name := r.IdleBehind(agent, role); entrances.Idle[name].State != "" {
				entrances.IdleRoles[overlap.Role{Of: agent.Name, Name: role}] = name
			}
		}
	}
	return entrances
}

// delegatesOf lists whom an agent may delegate to, serving or not. A role that leads to nobody stands for itself.
func (r *Roster) delegatesOf(agent *Agent) (names []string) {
	for _, role := range agent.Identity.Needs.Delegate {
		name := cmp.Or(r.IdleBehind(agent, role), role)
		if receiver := r.Agent(r.Resolve(agent, role)); receiver != nil {
			name = receiver.Name
		}
		names = append(names, name)
	}
	return names
}

// Check lists what is wrong with the marketplace: refused plugins, what is wrong between the agents,
// and the problems of each.
func (r *Roster) Check() []overlap.Finding {
	findings := []overlap.Finding{}
	for _, refusal := range r.Refused {
		findings = append(findings, overlap.Finding{
			Severity: overlap.Error, Code: "plugin_refused",
			Message: fmt.Sprintf("%s: %v", refusal.Path, refusal.Err), Hint: "Mend the file, or remove it.",
		})
	}
	for _, name := range r.UnknownReviewers() {
		if r.Org != "" {
			break // The operator's keys are not an organisation's to know.
		}
		findings = append(findings, overlap.Finding{
			Severity: overlap.Warning, Code: "reviewer_unknown", Message: fmt.Sprintf("require_review names %q, and no trusted key has that name", name),
			Hint: "Trust the reviewer's key with `baton trust add FILE --name NAME`, or correct the name.",
		})
	}
	findings = append(findings, overlap.Check(r.Profiles, r.Router, r.Entrances())...)
	for _, agent := range r.Agents {
		if agent.Declared() || len(agent.Problems) == 0 {
			continue
		}
		first := agent.Problems[0]
		findings = append(findings, overlap.Finding{
			Severity: overlap.Warning, Code: "agent_routed", Agent: agent.Name,
			Message: fmt.Sprintf("every turn of %s goes through the router: %s: %s", agent.Name, first.Field, first.Message),
			Hint:    "`baton agents` lists all its problems.",
		})
	}
	return append(append(findings, r.checkGuards()...), r.checkGrants()...)
}
