// Package overlap looks at a marketplace as a whole. [Check] finds what is wrong between its agents'
// declarations, and [Graph] draws where a conversation can go.
package overlap

import (
	"cmp"
	"slices"
	"sync"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/router"
)

// Entry holds the ways to an agent that no transfer table shows.
type Entry struct {
	Entry, Fallback string
	// Delegates lists, for each agent, the agents that it may delegate to.
	Delegates map[string][]string
	// Routed marks agents that are routed whatever they declare, as demoted ones are.
	Routed map[string]bool
	// Idle has the agents that are here and get no calls, by name. IdleRoles has the unresolved roles that one of them would fill.
	Idle      map[string]Idle
	IdleRoles map[Role]string
}

// Idle is an agent that is not serving. Its declaration is known only if it is disabled.
type Idle struct {
	// State is [KindDisabled], [KindRevoked] or [KindRefused].
	State     string
	Profile   router.Profile
	Delegates []string
}

// Role is a target in one agent's transfer table.
type Role struct{ Of, Name string }

// Severity says how much a finding matters.
type Severity string

// An Error should fail a check. A Warning deserves a look, and the marketplace works in spite of it.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// The values of [Finding.Code].
const (
	CodeScopeCopied      = "scope_copied"
	CodeScopeOverlap     = "scope_overlap"
	CodeExampleMisrouted = "example_misrouted"
	CodeRoleUnresolved   = "role_unresolved"
	CodeTargetDisagrees  = "target_disagrees"
	CodeUnreachable      = "agent_unreachable"
	CodeAgentMissing     = "agent_missing"
)

// Finding is one thing that is wrong. Examples are vendors' text, raw: clean them for a terminal.
// Message has such text only in Go's quoted form.
type Finding struct {
	Severity Severity `json:"severity"`
	Code     string   `json:"code"`
	Agent    string   `json:"agent"`
	// Other is the second agent, in a finding about two.
	Other   string `json:"other,omitempty"`
	Message string `json:"message"`
	// Hint is the next step.
	Hint string `json:"hint"`
	// Examples are the first few texts at fault.
	Examples []string `json:"examples,omitempty"`
}

// Check returns the findings, errors first. r must have been trained on profiles. Only its local tier is used.
func Check(profiles []router.Profile, r *router.Router, entry Entry) []Finding {
	profiles = sorted(profiles)
	var shared map[pair][]string
	var disagreeing []Finding
	var beside sync.WaitGroup
	beside.Go(func() { shared, disagreeing = sharedExamples(profiles), disagreements(profiles, r) })
	placings := placeExamples(profiles, r)
	beside.Wait()
	misplaced, routable := misplacedExamples(profiles, placings, r)
	findings := slices.Concat(
		copies(profiles, shared), overlaps(profiles, placings, shared), misplaced,
		missingAgents(profiles, entry), unresolvedRoles(profiles, entry), disagreeing,
		unreachable(profiles, entry, routable),
	)
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Other, b.Other))
	})
	return append([]Finding{}, findings...)
}

func sorted(profiles []router.Profile) []router.Profile {
	return slices.SortedFunc(slices.Values(profiles), func(a, b router.Profile) int { return cmp.Compare(a.Name, b.Name) })
}

func namesOf(profiles []router.Profile) map[string]bool {
	names := map[string]bool{}
	for _, p := range profiles {
		names[p.Name] = true
	}
	return names
}

func firstFew(texts []string) []string {
	var few []string
	for _, text := range texts[:min(3, len(texts))] {
		few = append(few, validate.Shorten(text, 200))
	}
	return few
}
