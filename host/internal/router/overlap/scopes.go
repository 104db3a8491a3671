package overlap

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/text/prose"
)

// A pair is two agents' names.
type pair struct{ agent, other string }

func ordered(a, b string) pair { return pair{min(a, b), max(a, b)} }

func sortedPairs[V any](m map[pair]V) []pair {
	return slices.SortedFunc(maps.Keys(m), func(a, b pair) int {
		return cmp.Or(cmp.Compare(a.agent, b.agent), cmp.Compare(a.other, b.other))
	})
}

// examplesOf returns the distinct examples of an agent's scope, the operator's included.
func examplesOf(p router.Profile) []string {
	all := slices.Clone(p.Examples)
	for _, t := range p.Topics {
		all = append(all, t.Examples...)
	}
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(all, func(example string) bool {
		key := router.Canonical(example)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// sharedExamples finds the examples that two agents both declare. Each later agent is paired with
// the first only, so that a thousand copies make a thousand findings and not half a million.
func sharedExamples(profiles []router.Profile) map[pair][]string {
	shared, first := map[pair][]string{}, map[string]string{}
	for _, p := range profiles {
		for _, example := range examplesOf(p) {
			key := router.Canonical(example)
			if other, ok := first[key]; ok {
				shared[ordered(p.Name, other)] = append(shared[ordered(p.Name, other)], example)
			} else {
				first[key] = p.Name
			}
		}
	}
	return shared
}

func copies(profiles []router.Profile, shared map[pair][]string) []Finding {
	sizes := map[string]int{}
	for _, p := range profiles {
		sizes[p.Name] = len(examplesOf(p))
	}
	var findings []Finding
	for _, two := range sortedPairs(shared) {
		n, smaller := len(shared[two]), min(sizes[two.agent], sizes[two.other])
		f := Finding{
			Severity: Warning, Code: CodeScopeOverlap, Agent: two.agent, Other: two.other, Examples: firstFew(shared[two]),
			Message: fmt.Sprintf("the scopes of %s and %s overlap: both declare %s", two.agent, two.other, prose.Count(n, "example")),
			Hint:    "Decide whose messages these are, and have the other vendor move them to its transfer table.",
		}
		// Two vendors may hit on the same few words, but not on five sentences, or half a scope.
		if n >= 5 || n >= 2 && 2*n >= smaller {
			f.Severity, f.Code = Error, CodeScopeCopied
			f.Message = fmt.Sprintf("one of %s and %s has copied from the other's scope: both declare %s", two.agent, two.other, prose.Count(n, "example"))
			f.Hint = "The router cannot tell them apart. Remove or disable the one that you trust less."
		}
		findings = append(findings, f)
	}
	return findings
}

// A placing is where the router sends an example: as it stands, and if it had not learnt that one.
type placing struct{ learnt, unseen string }

// placeExamples returns, for each of the profiles, the placing of each of its examples.
func placeExamples(profiles []router.Profile, r *router.Router) []map[string]placing {
	placings := make([]map[string]placing, len(profiles))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for a, p := range profiles {
		group.Go(func() error {
			placings[a] = map[string]placing{}
			for _, example := range examplesOf(p) {
				learnt, unseen := r.Examine(p.Name, example)
				placings[a][example] = placing{learnt, unseen}
			}
			return nil
		})
	}
	_ = group.Wait() // None fails.
	return placings
}

// overlaps finds topics that another agent covers in other words. A router fits the examples that
// it was trained on, so each is judged as if it had been left out.
func overlaps(profiles []router.Profile, placings []map[string]placing, shared map[pair][]string) []Finding {
	var findings []Finding
	for a, p := range profiles {
		for _, t := range p.Topics {
			taken := map[pair][]string{}
			for _, example := range t.Examples {
				if other := placings[a][example].unseen; other != "" && other != p.Name {
					taken[pair{p.Name, other}] = append(taken[pair{p.Name, other}], example)
				}
			}
			for _, two := range sortedPairs(taken) {
				n := len(taken[two])
				if n < 2 || 3*n < len(t.Examples) || len(shared[ordered(two.agent, two.other)]) >= n {
					continue
				}
				findings = append(findings, Finding{
					Severity: Warning, Code: CodeScopeOverlap, Agent: p.Name, Other: two.other, Examples: firstFew(taken[two]),
					Message: fmt.Sprintf("the topic %.60q of %s overlaps the scope of %s: left out of training, %d of its %d examples go there", t.Topic, p.Name, two.other, n, len(t.Examples)),
					Hint:    "Give both agents examples that show the difference, or keep the topic in only one.",
				})
			}
		}
	}
	return findings
}

// misplacedExamples finds the examples that the router gives to someone else, or to nobody. It also
// returns the agents that the router gives anything of their own to.
func misplacedExamples(profiles []router.Profile, placings []map[string]placing, r *router.Router) (findings []Finding, routable map[string]bool) {
	routable = map[string]bool{}
	for a, p := range profiles {
		examples, taken := examplesOf(p), map[pair][]string{}
		for _, example := range examples {
			if got := placings[a][example].learnt; got == p.Name {
				routable[p.Name] = true
			} else {
				taken[pair{p.Name, got}] = append(taken[pair{p.Name, got}], example)
			}
		}
		if len(examples) == 0 {
			routable[p.Name] = r.RouteLocally(p.Description).Agent == p.Name
			for _, t := range p.Topics {
				routable[p.Name] = routable[p.Name] || r.RouteLocally(t.Description).Agent == p.Name
			}
		}
		for _, two := range sortedPairs(taken) {
			findings = append(findings, Finding{
				Severity: Warning, Code: CodeExampleMisrouted, Agent: p.Name, Other: two.other, Examples: firstFew(taken[two]),
				Message: fmt.Sprintf("the router gives %s of %s to %s", prose.Count(len(taken[two]), "example"), p.Name, cmp.Or(two.other, "nobody")),
				Hint:    fmt.Sprintf("Add more examples like these under agents.%s.examples, or ask the vendor to reword them.", p.Name),
			})
		}
	}
	return findings, routable
}
