package router

import (
	"math"
	"slices"
)

// A scale gives evidence a meaning in one marketplace: 0 is the most that any agent usually has for a message that
// is nobody's, and 1 what the owner usually has for its own. A rehearsal measures it.
type scale struct {
	outside, span float64
	// sharpness is how fast the odds of an agent rise with its evidence.
	sharpness float64
	// dense is the share of the embeddings in the evidence.
	dense float64
}

// floor is where nobody begins. It is nearer to 0 than to 1, since users write less plainly than examples do.
// That costs words more than it costs embeddings.
func (s scale) floor() float64 { return 0.28 + 0.05*s.dense }

// of puts raw evidence on the scale, and raw takes it off.
func (s scale) of(raw float64) float64       { return (raw - s.outside) / s.span }
func (s scale) raw(evidence float64) float64 { return s.outside + evidence*s.span }

// against returns how far the evidence for what was labelled as nobody's counts against every agent. Where
// there is much of it, an agent needs about as much.
func against(nobodys float64) float64 { return max(0, nobodys/4, nobodys-0.3) }

// read returns each agent's evidence, from that of the words and, unless it is nil, that of the embeddings.
// Each of those ends with nobody's.
func (s scale) read(words, embeddings []float64) []float64 {
	blend := func(a int) float64 {
		if embeddings == nil {
			return words[a]
		}
		return words[a] + s.dense*(embeddings[a]-words[a])
	}
	evidence := make([]float64, len(words)-1)
	less := against(blend(len(evidence)))
	for a := range evidence {
		evidence[a] = s.of(blend(a) - less)
	}
	return evidence
}

// chances returns the chance of each of some candidates, the best first, and that of nobody. Ratios of evidence
// count, and not differences, so that two agents which both have much are both likely.
func (s scale) chances(candidates []float64, floor float64) (chances []float64, nobodys float64) {
	const offset, steeper = 0.8, 0.4
	sum := 0.0
	for _, evidence := range candidates {
		odds := math.Pow(max(0.01, evidence+offset)/max(0.01, floor+offset), s.sharpness)
		chances, sum = append(chances, odds), sum+odds
	}
	// Whether a message is anybody's is plainer than whose it is.
	if nobodys = 1; len(chances) > 0 {
		nobodys = math.Pow(chances[0], -steeper)
	}
	for i := range chances {
		chances[i] /= sum + nobodys
	}
	return chances, nobodys / (sum + nobodys)
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
