package router

import (
	"math"
	"slices"
)

// postings is a sparse matrix, stored by feature.
type postings struct {
	starts  []int32
	entries []entry
}

func (p postings) of(feature int32) []entry { return p.entries[p.starts[feature]:p.starts[feature+1]] }

// invert turns vectors over features into lists, one for each feature, of the vectors that have it.
func invert(vectors [][]entry, features int) postings {
	starts := make([]int32, features+2)
	for _, v := range vectors {
		for _, e := range v {
			starts[e.at+2]++
		}
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	entries := make([]entry, starts[features+1])
	for i, v := range vectors {
		for _, e := range v {
			entries[starts[e.at+1]] = entry{int32(i), e.value}
			starts[e.at+1]++
		}
	}
	return postings{starts[:features+1], entries}
}

// A classifier is the local tier: many small linear models, scored in one pass.
type classifier struct {
	vocabulary
	weights postings
	models  int
	// agents ends with one more, which has what was labelled as nobody's.
	agents []agentModels
	// pulls has, for each example, how far it moved each model's score for itself.
	pulls map[example][]entry
}

type example struct {
	agent int
	text  string
}

// agentModels locates an agent's models: first its whole scope, then its topics, its rows, and its labels.
type agentModels struct {
	whole    int
	topics   []string
	rows     []int
	labelled bool
	// handicap takes back what an agent gains by chance from having more texts to resemble.
	handicap float64
	// surplus is a further handicap, against other agents only, for having more texts than they do.
	surplus float64
	// alone is a model of the scope that no other agent's examples count against, sorted by feature.
	alone []entry
}

// scores holds what every model makes of one text: about 1 for a declared example, and about 0 for
// an unrelated text.
type scores struct {
	*classifier
	text   []entry
	values []float32
}

func (k *classifier) score(words []word, inConversation bool) scores {
	text, values := k.vector(terms(words, inConversation)), make([]float32, k.models)
	for _, feature := range text {
		for _, e := range k.weights.of(feature.at) {
			values[e.at] += e.value * feature.value
		}
	}
	return scores{k, text, values}
}

// Had an example not been learnt, the others would have made up for a part of its pull. Taking back asUnseen of it
// leaves the scores of one more example by the same author, and asStrangers those of a user's own wording.
const asUnseen, asStrangers = 0.6, 0.75

// forget takes a share of its pull out of the scores for an example.
func (s scores) forget(e example, share float32) {
	for _, p := range s.pulls[e] {
		s.values[p.at] -= share * p.value
	}
}

// evidence returns that for each agent's scope, and last for nobody's.
func (s scores) evidence() []float64 {
	evidence := make([]float64, len(s.agents))
	for a := range evidence {
		evidence[a] = s.scope(a)
	}
	return evidence
}

const (
	wholeShare     = 0.6 // of the model of the whole scope; the nearest topic's has the rest
	noEvidence     = 0.02
	phraseEvidence = 0.16 // as much as a common turn of phrase can give
)

// scope returns the evidence that the text is in an agent's scope.
func (s scores) scope(agent int) float64 {
	m := &s.agents[agent]
	var best float32
	for _, value := range s.values[m.whole+1:][:len(m.topics)] {
		if value > best { // which is quicker than max, with its care for NaN
			best = value
		}
	}
	if m.labelled {
		best = max(best, s.values[m.whole+1+len(m.topics)+len(m.rows)])
	}
	return wholeShare*float64(s.values[m.whole]) + (1-wholeShare)*float64(best) - m.handicap
}

// topic names an agent's nearest, or is "" if none is near at all.
func (s scores) topic(agent int) (nearest string) {
	m, most := &s.agents[agent], float32(0)
	for i, name := range m.topics {
		if value := s.values[m.whole+1+i]; name != "" && value > most {
			nearest, most = name, value
		}
	}
	return nearest
}

// alone returns the evidence for an agent's scope as if it had no rivals.
func (s scores) alone(agent int) float64 {
	m := &s.agents[agent]
	evidence := -m.handicap
	for _, feature := range s.text {
		if i, found := slices.BinarySearchFunc(m.alone, feature, byPosition); found {
			evidence += float64(m.alone[i].value * feature.value)
		}
	}
	return evidence
}

// nearestTopics names up to n of an agent's topics, nearest first.
func (s scores) nearestTopics(agent, n int) []string {
	m := &s.agents[agent]
	ranks := make([]float64, len(m.topics))
	for i, name := range m.topics {
		if ranks[i] = float64(s.values[m.whole+1+i]); name == "" {
			ranks[i] = math.Inf(-1)
		}
	}
	var names []string
	for _, i := range top(ranks, n) {
		names = append(names, m.topics[i])
	}
	return names
}

// isStranger reports whether a message opens a subject of which an agent, with the given evidence, knows nothing.
// A little evidence counts for nothing if it comes only from the message's turn of phrase.
func (k *classifier) isStranger(agent int, m message, evidence float64) bool {
	// In another language a follow-up cannot be told by its form, but its small words are in the declarations.
	if m.form() == dependent || !m.isEnglish() && k.newShare(m) < 1 {
		return false
	}
	return evidence < noEvidence || evidence < phraseEvidence && !slices.ContainsFunc(m.words, func(w word) bool {
		return w.unspaced || w.isSubject() && k.knows(agent, w)
	})
}

func (k *classifier) knowsAny(agent int, words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.kind == content && k.knows(agent, w) })
}

// senses returns the features of a word and of the groups of related words that it is in.
func (w word) senses() []uint64 {
	return append([]uint64{mix(seedWord, w.stem)}, english().related[w.stem]...)
}

// knows reports whether a word, or one related to it, speaks for an agent's scope.
func (k *classifier) knows(agent int, w word) bool {
	return slices.ContainsFunc(w.senses(), func(hash uint64) bool {
		feature, ok := k.features.find(hash)
		if !ok {
			return false
		}
		list := k.weights.of(feature)
		i, found := slices.BinarySearchFunc(list, k.agents[agent].whole, func(e entry, model int) int { return int(e.at) - model })
		return found && list[i].value > 0
	})
}

// table returns the row of an agent's transfer table that fits the text best, or -1.
func (s scores) table(agent int) (evidence float64, row int) {
	m := &s.agents[agent]
	row = -1
	for i, r := range m.rows {
		if value := float64(s.values[m.whole+1+len(m.topics)+i]); value > evidence {
			evidence, row = value, r
		}
	}
	return evidence, row
}
