package router

import (
	"cmp"
	"context"
	"slices"

	"github.com/baton/baton/abi"
)

// How much of a marketplace is rehearsed, so that measuring costs about the same for any.
const (
	rehearsedTexts    = 2000
	rehearsedTopics   = 16
	rehearsedExamples = 10  // of a topic
	rehearsedLabels   = 300 // of an agent
	maxTrials         = 600
)

// A rehearsal is how a marketplace routes texts whose owner is known, as if it had never seen them. It is learnt
// without transfer tables, so that a table cannot change how any other agent's messages are judged.
type rehearsal struct {
	scopes [][]group
	trials []trial
}

// A trial is an example, a label, or a sentence of the background.
type trial struct {
	text string
	// place is in scopes, or nowhere for the background.
	place
	// Each has a tier's evidence for every agent, and then nobody's. embeddings may be nil.
	words, embeddings []float64
}

func rehearse(ctx context.Context, profiles []Profile, labels map[string][]string, turns Turns) *rehearsal {
	someLabels := map[string][]string{}
	for agent, texts := range labels {
		someLabels[agent] = spread(texts, rehearsedLabels)
	}
	c := newCorpus(abridge(profiles), someLabels, turns)
	k, r := learn(ctx, c, nil), &rehearsal{scopes: c.scopes}
	var examples []trial
	for a, groups := range c.scopes {
		for g, group := range groups {
			for m, s := range group.samples {
				if t := (trial{text: s.text, place: place{a, g, m}}); group.labelled {
					r.trials = append(r.trials, t)
				} else if s.isExample {
					examples = append(examples, t)
				}
			}
		}
	}
	r.trials = append(spread(r.trials, maxTrials), spread(examples, maxTrials)...)
	for _, s := range c.background {
		r.trials = append(r.trials, trial{text: s.text, place: nowhere})
	}
	for i, t := range r.trials {
		c.yield()
		s := k.score(split(t.text), false)
		s.forget(example{t.agent, t.text}, asStrangers)
		r.trials[i].words = s.evidence()
	}
	return r
}

// abridge returns some agents' scopes, each cut short. A hash of the name chooses them, so one more agent changes few.
func abridge(profiles []Profile) (some []Profile) {
	texts := 0
	for _, p := range slices.SortedFunc(slices.Values(profiles), func(a, b Profile) int { return cmp.Compare(mix(seedWord, a.Name), mix(seedWord, b.Name)) }) {
		short := Profile{Name: p.Name, Description: p.Description, Examples: firstDistinct(p.Examples)}
		for _, t := range spread(p.Topics[:min(len(p.Topics), maxTopics)], rehearsedTopics) {
			short.Topics = append(short.Topics, abi.Topic{Topic: t.Topic, Description: t.Description, Examples: firstDistinct(t.Examples)})
			texts += 1 + len(short.Topics[len(short.Topics)-1].Examples)
		}
		if some, texts = append(some, short), texts+1+len(short.Examples); texts >= rehearsedTexts {
			break
		}
	}
	return some
}

func firstDistinct(examples []string) []string {
	return textsIn([]group{{samples: samplesOf(nobody, nil, examples, rehearsedExamples, map[string]bool{})}})[0]
}

// spread returns at most n items, taken evenly.
func spread[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	taken := make([]T, n)
	for i := range taken {
		taken[i] = items[i*len(items)/n]
	}
	return taken
}
