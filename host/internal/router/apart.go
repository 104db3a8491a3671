package router

import (
	"context"
	"slices"
)

// maxContrasts is how many counter-examples an agent's topics and rows may have between them before
// they are learnt apart. The number grows with the square of a declaration.
const maxContrasts = 50_000

// apart holds the models of a large agent's topics and rows, learnt as if it were the only agent.
// They depend on no other, so they are learnt once. Its whole scope is still learnt against its rivals.
type apart struct {
	texts   [2][][]string // what they were learnt from: the scope and the table, by group
	hashes  []uint64      // by feature of weights
	weights [][]entry
}

// learnApart returns nil for an agent that is cheap to learn with the others.
func learnApart(ctx context.Context, p Profile, scope, table []group, previous *Router, turns Turns) *apart {
	scope = declared(scope)
	if len(scope)*len(samplesIn(table))+len(table)*len(samplesIn(scope)) <= maxContrasts {
		return nil
	}
	texts := [2][][]string{textsIn(scope), textsIn(table)}
	if previous != nil && previous.index(p.Name) != nobody {
		same := func(a, b [][]string) bool { return slices.EqualFunc(a, b, slices.Equal) }
		if kept := previous.apart[previous.index(p.Name)]; kept != nil && slices.EqualFunc(kept.texts[:], texts[:], same) {
			return kept
		}
	}
	c := newCorpus([]Profile{p}, nil, turns)
	return &apart{texts: texts, hashes: c.hashes, weights: weightsOf(fitAll(ctx, c, c.lessons(0)[1:]))}
}

// answer gives the lessons of the topics and rows their models, in the features of c.
func (k *apart) answer(lessons []lesson, c *corpus) {
	features := make([]int32, len(k.hashes))
	for i, hash := range k.hashes {
		features[i] = c.ids[hash]
	}
	for i, weights := range k.weights {
		lessons[i].learnt = func() []entry {
			renumbered := make([]entry, len(weights))
			for j, e := range weights {
				renumbered[j] = entry{features[e.at], e.value}
			}
			return renumbered
		}
	}
}
