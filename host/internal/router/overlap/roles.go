package overlap

import (
	"fmt"
	"maps"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/text/prose"
)

// IdleHint is the next step for an agent that is here and not serving, which installing would not mend.
func IdleHint(name, state string) string {
	if state == KindDisabled {
		return fmt.Sprintf("`baton enable %s` lets it serve again.", name)
	}
	return fmt.Sprintf("`baton agents %s` says why. Mend that, or upgrade it to a version that may serve.", name)
}

// blaming gives a finding its true cause, if the agent that it misses is idle.
func (e Entry) blaming(name string, f Finding, consequence string) Finding {
	if idle, ok := e.Idle[name]; ok {
		f.Message, f.Hint = fmt.Sprintf("%s is %s, so %s", name, idle.State, consequence), IdleHint(name, idle.State)
		if f.Agent != name {
			f.Other = name
		}
	}
	return f
}

func missingAgents(profiles []router.Profile, entry Entry) []Finding {
	installed := namesOf(profiles)
	var findings []Finding
	for _, setting := range [][2]string{{"entry", entry.Entry}, {"fallback", entry.Fallback}} {
		key, name := setting[0], setting[1]
		if name != "" && !installed[name] && (key != "fallback" || name != NodeHuman) {
			findings = append(findings, entry.blaming(name, Finding{
				Severity: Error, Code: CodeAgentMissing, Agent: name,
				Message: fmt.Sprintf("the %s is %.60q, and no such agent is installed", key, name),
				Hint:    fmt.Sprintf("Install it, or correct %s in baton.yaml.", key),
			}, "turns go on without their "+key))
		}
	}
	for _, from := range slices.Sorted(maps.Keys(entry.Delegates)) {
		for _, to := range entry.Delegates[from] {
			if !installed[to] {
				findings = append(findings, entry.blaming(to, Finding{
					Severity: Error, Code: CodeRoleUnresolved, Agent: from,
					Message: fmt.Sprintf("%s may delegate to %.60q, which resolves to no agent, so each such delegation fails", from, to),
					Hint:    "Install an agent of that name, or name one for it under roles in baton.yaml.",
				}, from+" fails each time that it delegates to it"))
			}
		}
	}
	return findings
}

func unresolvedRoles(profiles []router.Profile, entry Entry) []Finding {
	installed := namesOf(profiles)
	var findings []Finding
	for _, p := range profiles {
		reported := map[string]bool{}
		for _, row := range append(slices.Clone(p.Transfers), p.Otherwise) {
			if _, unresolved := destination(row, installed); unresolved && !reported[row.Role] {
				reported[row.Role] = true
				findings = append(findings, entry.blaming(entry.IdleRoles[Role{p.Name, row.Role}], Finding{
					Severity: Warning, Code: CodeRoleUnresolved, Agent: p.Name,
					Message: fmt.Sprintf("%s transfers to the role %.60q, which resolves to no agent, so the router chooses for those messages", p.Name, row.Role),
					Hint:    "Install an agent of that name, or name one for it under roles in baton.yaml.",
				}, fmt.Sprintf("the router chooses for what %s transfers to the role %.60q", p.Name, row.Role)))
			}
		}
	}
	return findings
}

// disagreements finds rows whose target would hand the row's own examples straight on.
func disagreements(profiles []router.Profile, r *router.Router) []Finding {
	declared := map[string]bool{}
	for _, p := range profiles {
		declared[p.Name] = p.Declared
	}
	var findings []Finding
	for _, p := range profiles {
		for _, row := range p.Transfers {
			refused := slices.DeleteFunc(slices.Clone(row.Examples), func(example string) bool {
				return !declared[row.Agent] || r.Match(row.Agent, example).Verdict != abi.VerdictTransfer
			})
			if 2*len(refused) > len(row.Examples) {
				findings = append(findings, Finding{
					Severity: Warning, Code: CodeTargetDisagrees, Agent: p.Name, Other: row.Agent, Examples: firstFew(refused),
					Message: fmt.Sprintf("%s sends %.60q to %s, whose scope leaves out %s of that row", p.Name, row.When, row.Agent, prose.Count(len(refused), "example")),
					Hint:    fmt.Sprintf("Name another agent for the role %.60q under agents.%s.roles.", row.Role, p.Name),
				})
			}
		}
	}
	return findings
}

// unreachable finds the agents that no path from the user leads to.
func unreachable(profiles []router.Profile, entry Entry, routable map[string]bool) []Finding {
	next := map[string][]string{}
	for _, e := range Graph(profiles, entry).Edges {
		if _, idle := entry.Idle[e.From]; !idle && (e.Kind != EdgeRoute || routable[e.To]) {
			next[e.From] = append(next[e.From], e.To)
		}
	}
	reached := map[string]bool{}
	for queue := []string{NodeUser}; len(queue) > 0; queue = queue[1:] {
		if node := queue[0]; !reached[node] {
			reached[node] = true
			queue = append(queue, next[node]...)
		}
	}
	var findings []Finding
	for _, p := range profiles {
		if reached[p.Name] {
			continue
		}
		f := Finding{
			Severity: Warning, Code: CodeUnreachable, Agent: p.Name,
			Message: fmt.Sprintf("nothing reaches %s: no transfer leads there, and the router has no example or description that it would give to it", p.Name),
			Hint:    fmt.Sprintf("Describe it under agents.%s with description and examples, or name it for a role.", p.Name),
		}
		if !reached[NodeRouter] {
			f.Message = fmt.Sprintf("nothing reaches %s: no transfer from the entry leads there, or to the router", p.Name)
			f.Hint = "Name it for a role under roles in baton.yaml, or remove entry."
		}
		findings = append(findings, f)
	}
	return findings
}
