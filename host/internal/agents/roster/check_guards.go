package roster

import (
	"fmt"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/router/overlap"
)

// checkGuards finds guards that stand nowhere, and places whose guard cannot judge.
func (r *Roster) checkGuards() (findings []overlap.Finding) {
	add := func(severity overlap.Severity, code, name, hint, format string, args ...any) {
		findings = append(findings, overlap.Finding{Severity: severity, Code: code, Agent: name, Message: fmt.Sprintf(format, args...), Hint: hint})
	}
	for i, place := range r.cfg.Guards {
		effect := "all that it stands before is blocked"
		if place.OnFailure == config.OnFailureAllow {
			effect = "all that it stands before passes unjudged"
		}
		switch name, guard := place.Plugin, r.Plugin(place.Plugin); {
		case r.idleState(name) != "":
			state := r.idleState(name)
			add(overlap.Error, "guard_missing", name, overlap.IdleHint(name, state), "guards[%d]: %s is %s, so %s", i, name, state, effect)
		case guard == nil:
			add(overlap.Error, "guard_missing", name, "Install it, or take it out of guards.", "guards[%d]: %s is not serving, so %s", i, name, effect)
		case guard.Guard == nil:
			add(overlap.Error, "guard_missing", name, "Take it out of guards.", "guards[%d]: %s does not export %s, so %s", i, name, abi.ExportGuard, effect)
		case guard.Identity.Needs.Model && (!guard.Rights.Model || guard.Settings.Model.Name == ""):
			add(overlap.Warning, "guard_without_model", name, fmt.Sprintf("Set `model`, and agents.%s.grants.model.", name),
				"guards[%d]: %s needs a model and has none; if it fails for that, %s", i, name, effect)
		}
		for _, agent := range place.Agents {
			if r.Agent(agent) == nil {
				add(overlap.Warning, "guard_agent_unknown", place.Plugin, "Give the agent's name as `baton agents` lists it, and not a role.",
					"guards[%d].agents names %s, which is not serving", i, agent)
			}
		}
	}
	for _, plugin := range r.Plugins {
		if plugin.OnlyGuards() && !slices.ContainsFunc(r.cfg.Guards, func(place config.Guard) bool { return place.Plugin == plugin.Name }) {
			add(overlap.Warning, "guard_unplaced", plugin.Name, fmt.Sprintf("Place it in baton.yaml, as `guards: [{plugin: %s, at: [message]}]`.", plugin.Name),
				"%s only guards, and stands nowhere", plugin.Name)
		}
	}
	return findings
}

// MissingGuards says of each place under guards whose guard is not there to ask what follows from that.
func (r *Roster) MissingGuards() (messages []string) {
	for _, finding := range r.checkGuards() {
		if finding.Code == "guard_missing" {
			messages = append(messages, finding.Message)
		}
	}
	return messages
}
