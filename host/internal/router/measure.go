package router

import (
	"math"
	"slices"
)

// What is assumed of a marketplace before its rehearsal, which in a small one says little.
const (
	leastSpan = 0.35
	mostSpan  = 0.6
	// mostCrowding is how far other agents' scopes can raise what is usual outside.
	mostCrowding = 0.12
	// mostChatter is the most that is usual for talk on no topic, and one agent adds mostChatterOfOne at most.
	mostChatter, mostChatterOfOne = 0.22, 0.05

	usualSharpness = 4.2
	mostDense      = 0.7
	// trialWeight is how far a trial counts as an observation of its own: one author wrote many of them.
	trialWeight = 0.25
	// forgetful makes up for trials being harder than the real thing, where no example is missing.
	forgetful = 1.15
)

// An outcome is the evidence of the likeliest agents in a trial, the best first.
type outcome struct {
	candidates []float64
	// right is the position of the owner among them, or nobody.
	right int
}

// outcomeOf takes the owner as one more candidate, if it is not among the likeliest.
func outcomeOf(evidence []float64, owner int) (o outcome) {
	likeliest := top(evidence, maxCandidates)
	if owner != nobody && !slices.Contains(likeliest, owner) {
		likeliest = append(likeliest, owner)
	}
	for _, a := range likeliest {
		o.candidates = append(o.candidates, evidence[a])
	}
	o.right = slices.Index(likeliest, owner)
	return o
}

// withoutOwner is the outcome in a marketplace that lacks the owner, where the text is nobody's.
func (o outcome) withoutOwner() outcome {
	return outcome{slices.Delete(slices.Clone(o.candidates), o.right, o.right+1), nobody}
}

func (o outcome) best() float64 {
	if len(o.candidates) == 0 {
		return 0
	}
	return o.candidates[0]
}

// measure returns the scale for a share of the embeddings, and the logarithm of how likely that makes the trials.
func (r *rehearsal) measure(dense float64) (scale, float64) {
	s := scale{span: 1, dense: dense}
	var examples, labels []outcome
	var background [][]float64
	inside, outside := map[int][]float64{}, map[int][]float64{}
	loudest := r.loudest()
	for _, t := range r.trials {
		evidence, owner := s.read(t.words, t.embeddings), t.agent
		if loudest != nobody && loudest != owner {
			evidence[loudest] = math.Inf(-1)
		}
		if owner == len(r.scopes)-1 {
			owner = nobody
		}
		switch o := outcomeOf(evidence, owner); {
		case t.place == nowhere:
			background = append(background, evidence)
		case r.scopes[t.agent][t.group].labelled:
			labels = append(labels, o)
		default:
			examples = append(examples, o)
			inside[owner], outside[owner] = append(inside[owner], o.best()), append(outside[owner], o.withoutOwner().best())
		}
	}
	// What is nobody's lies between talk on no topic and the topics of other agents.
	if s.outside = chatter(background); len(inside) > 1 {
		trust := float64(len(examples)) / float64(len(examples)+10)
		s.outside += min(mostCrowding, trust/2*(max(0, medianOfMedians(outside))-s.outside))
	}
	s.span = min(mostSpan, max(leastSpan, medianOfMedians(inside)-s.outside))
	s.outside += s.span * s.correction(labels)

	outcomes := slices.Concat(labels, examples)
	for _, o := range examples {
		outcomes = append(outcomes, o.withoutOwner())
	}
	var sharpnesses, likelihoods []float64
	for step := -6.0; step <= 6; step++ {
		s.sharpness = usualSharpness * math.Exp(step/6)
		sharpnesses, likelihoods = append(sharpnesses, s.sharpness), append(likelihoods, trialWeight*s.logLikelihood(outcomes)-step*step/2)
	}
	s.sharpness = forgetful * expected(sharpnesses, likelihoods)
	return s, slices.Max(likelihoods)
}

// chatter returns the most that any agent usually has for talk on no topic, given each sentence's evidence. A vendor
// can read those sentences and declare them, so one agent adds only so much, and all together too.
func chatter(sentences [][]float64) float64 {
	likeliest := make([][]int, len(sentences))
	for i, evidence := range sentences {
		likeliest[i] = top(evidence, 2)
	}
	without := func(agent int) float64 {
		best := make([]float64, len(sentences))
		for i, two := range likeliest {
			if at := slices.IndexFunc(two, func(a int) bool { return a != agent }); at >= 0 {
				best[i] = sentences[i][two[at]]
			}
		}
		return max(0, median(best))
	}
	usual := min(mostChatter, without(nobody))
	for _, two := range likeliest {
		if len(two) > 0 {
			usual = min(usual, without(two[0])+mostChatterOfOne)
		}
	}
	return usual
}

// loudest returns an agent that has the most evidence for a quarter of all examples, though they are not its own, or nobody. It has
// copied them, and would otherwise raise the floor for all.
func (r *rehearsal) loudest() int {
	taken, examples := make([]float64, len(r.scopes)-1), 0.0
	for _, t := range r.trials {
		if t.place != nowhere && t.agent < len(taken) {
			best := top(t.words[:len(taken)], 1)[0]
			if examples++; best != t.agent {
				taken[best]++
			}
		}
	}
	if most := top(taken, 1); len(most) > 0 && 4*taken[most[0]] > examples {
		return most[0]
	}
	return nobody
}

func (s scale) logLikelihood(outcomes []outcome) (sum float64) {
	var candidates []float64
	for _, o := range outcomes {
		candidates = candidates[:0]
		for _, raw := range o.candidates {
			candidates = append(candidates, s.of(raw))
		}
		chances, right := s.chances(candidates, s.floor())
		if o.right != nobody {
			right = chances[o.right]
		}
		sum += math.Log(right)
	}
	return sum
}

// correction is how far the labels move the floor. A move is likelier the smaller it is, and the more of them it gets right.
func (s scale) correction(labels []outcome) float64 {
	const usualMove, labelWeight = 0.1, 0.5
	var moves, likelihoods []float64
	for step := -20.0; step <= 20; step++ {
		move, right := step/8*usualMove, 0.0
		for _, o := range labels {
			if placed := s.of(o.best()) >= s.floor()+move; placed && o.right == 0 || !placed && o.right == nobody {
				right++
			}
		}
		moves, likelihoods = append(moves, move), append(likelihoods, labelWeight*right-move*move/(2*usualMove*usualMove))
	}
	return expected(moves, likelihoods)
}

// measureWith rehearses with the embeddings too, and so finds how much they deserve to count.
func (r *rehearsal) measureWith(vectors map[string][]float32) scale {
	s, with := newSpace(r.scopes, vectors), &rehearsal{r.scopes, slices.Clone(r.trials)}
	for i, t := range with.trials {
		with.trials[i].embeddings, _ = s.read(vectors[t.text], t.place)
	}
	var shares, likelihoods []float64
	for step := range 8 {
		share := mostDense * float64(step) / 7
		_, likelihood := with.measure(share)
		shares, likelihoods = append(shares, share), append(likelihoods, likelihood)
	}
	measured, _ := with.measure(expected(shares, likelihoods))
	return measured
}

// expected returns the mean of some values, each weighed by its likelihood, of which it takes the logarithm.
func expected(values, logLikelihoods []float64) float64 {
	var sum, weights float64
	most := slices.Max(logLikelihoods)
	for i, value := range values {
		weight := math.Exp(logLikelihoods[i] - most)
		sum, weights = sum+weight*value, weights+weight
	}
	return sum / weights
}

// medianOfMedians gives each agent one voice, however much it declares.
func medianOfMedians(byAgent map[int][]float64) float64 {
	var medians []float64
	for _, values := range byAgent {
		medians = append(medians, median(values))
	}
	return median(medians)
}
