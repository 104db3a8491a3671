package router

import (
	"math"
	"slices"
)

// leastRanked is the share of the best evidence below which an agent is not worth naming.
const leastRanked = 0.3

// Fit is how well a text suits one agent.
type Fit struct {
	Agent, Topic string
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
		knows := raw[a] >= noEvidence && slices.ContainsFunc(s.words, func(w word) bool { return w.unspaced || w.kind == content && r.local.knows(a, w) })
		if enough || knows && raw[a] >= leastRanked*best {
			best = max(best, raw[a])
			fits = append(fits, Fit{Agent: r.profiles[a].Name, Topic: read.topic(a), Enough: enough})
		}
	}
	return fits
}

// Concerned returns up to n of some profiles that have a word of a text's subject, or a related one. To rank many
// for one text, it is enough to train on these.
func Concerned(text string, profiles []Profile, n int) (some []Profile) {
	subjects := slices.DeleteFunc(split(clip(text, maxText/2)), func(w word) bool { return !w.unspaced && w.kind != content })
	wanted := map[uint64]int{}
	for i, w := range subjects {
		for _, hash := range w.senses() {
			wanted[hash] = i
		}
	}
	counts, holders := make([]map[int]int, len(profiles)), make([]int, len(subjects))
	for a, p := range profiles {
		counts[a] = map[int]int{}
		texts := []string{p.Description}
		for _, topic := range p.Topics {
			texts = append(append(texts, spaced.Replace(topic.Topic), topic.Description), topic.Examples...)
		}
		for _, declared := range texts {
			for _, w := range split(declared) {
				for _, hash := range w.senses() {
					if i, ok := wanted[hash]; ok {
						if counts[a][i]++; counts[a][i] == 1 {
							holders[i]++
						}
					}
				}
			}
		}
	}
	// A word counts for more the fewer have it, and little more for being repeated.
	scores := make([]float64, len(profiles))
	for a := range scores {
		for i := range subjects {
			if times := float64(counts[a][i]); times > 0 {
				scores[a] += times / (times + 1) / math.Sqrt(float64(holders[i]))
			}
		}
	}
	for _, a := range top(scores, n) {
		if scores[a] > 0 {
			some = append(some, profiles[a])
		}
	}
	return some
}
