package router

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// Examine returns the agent, or "", to which the local tier gives one of an agent's own examples: as it
// stands, and about as if it had not learnt that example.
func (r *Router) Examine(agent, text string) (learnt, unseen string) {
	if labelled, ok := r.labelOf(text); ok {
		return r.name(labelled), r.name(labelled)
	}
	e := example{r.index(agent), clip(text, maxExample)}
	contenders := r.local.contenders(e)
	if contenders == nil {
		learnt = r.RouteLocally(text).Agent
		return learnt, learnt
	}
	s := r.local.scoreAmong(split(e.text), append(contenders, len(r.profiles)))
	place := func() (best string) {
		less, most := against(s.scope(len(r.profiles))), math.Inf(-1)
		for _, a := range contenders {
			if evidence := s.scope(a) - less; evidence-s.agents[a].surplus > most {
				if best, most = r.profiles[a].Name, evidence-s.agents[a].surplus; r.scale.of(evidence) < r.scale.floor() {
					best = ""
				}
			}
		}
		return best
	}
	learnt = place()
	s.forget(e, asUnseen)
	return learnt, place()
}

// contenders returns an example's agent and those that had the most to learn from it, since no other scores it
// highly. It is nil for an example that was not learnt. Scoring every agent would be most of a check's time.
func (k *classifier) contenders(e example) []int {
	const most = 4
	pulls := slices.Clone(k.pulls[e])
	if len(pulls) == 0 {
		return nil
	}
	slices.SortFunc(pulls, func(a, b entry) int { return cmp.Compare(a.value, b.value) })
	agents := []int{e.agent}
	for _, p := range pulls {
		a := sort.Search(len(k.agents), func(a int) bool { return k.agents[a].whole > int(p.at) }) - 1
		if len(agents) < most && a < len(k.agents)-1 && !slices.Contains(agents, a) {
			agents = append(agents, a)
		}
	}
	slices.Sort(agents)
	return agents
}

// scoreAmong is score for the models of some agents, in order. The others are left at zero.
func (k *classifier) scoreAmong(words []word, agents []int) scores {
	text, values := k.vector(terms(words, false)), make([]float32, k.models)
	for _, feature := range text {
		list := k.weights.of(feature.at)
		for _, a := range agents {
			end := k.models
			if a+1 < len(k.agents) {
				end = k.agents[a+1].whole
			}
			list = list[sort.Search(len(list), func(i int) bool { return int(list[i].at) >= k.agents[a].whole }):]
			for ; len(list) > 0 && int(list[0].at) < end; list = list[1:] {
				values[list[0].at] += list[0].value * feature.value
			}
		}
	}
	return scores{k, text, values}
}
