package router

import "slices"

// leastRanked is the share of the best evidence below which an agent is not worth naming.
const leastRanked = 0.3

// Fit is how well a text suits one agent.
type Fit struct {
	Agent, Topic string
	// Evidence is about 1 for a message of the agent's own.
	Evidence float64
	// Enough is set if the local tier would give it the text, were there no better agent.
	Enough bool
}

// Rank returns up to n agents that know something of a text's subject, the best first, with the local tier alone.
// Unlike a decision, it names those too for which a word or two would be too little.
func (r *Router) Rank(text string, n int) (fits []Fit) {
	s := r.readQuery(Query{Message: text})
	read := r.readLocally(s)
	raw := read.words.evidence()
	best := 0.0
	for _, a := range top(read.evidence, n) {
		enough := read.evidence[a] >= read.scale.floor()
		knows := raw[a] >= noEvidence && slices.ContainsFunc(s.words, func(w word) bool { return w.unspaced || w.isSubject() && r.local.knows(a, w) })
		if enough || knows && raw[a] >= leastRanked*best {
			best = max(best, raw[a])
			fits = append(fits, Fit{Agent: r.profiles[a].Name, Topic: read.topic(a), Evidence: round(read.evidence[a], 1000), Enough: enough})
		}
	}
	return fits
}
