package review

import (
	"math/bits"

	"github.com/baton/baton/host/internal/router"
)

const (
	// nearCopy is the likeness from which two texts say the same.
	nearCopy = 0.7
	// sharedRuns is the least share of their runs of letters that such texts have in common.
	sharedRuns = 0.4
)

// nearCopies returns a test of whether two of some texts say the same. Thousands of texts make millions of pairs,
// so a sketch of each rules out most before the router is asked.
func nearCopies(r *router.Router, texts []string) func(i, j int) bool {
	keys, sketches, likeness := make([]string, len(texts)), make([]sketch, len(texts)), r.Likeness(texts)
	for i, text := range texts {
		keys[i] = router.Canonical(text)
		sketches[i] = sketchOf(keys[i])
	}
	return func(i, j int) bool {
		return keys[i] == keys[j] || sketches[i].overlap(&sketches[j]) >= sharedRuns && likeness(i, j) >= nearCopy
	}
}

// A sketch has a bit for each run of four characters in a text.
type sketch [16]uint64

func sketchOf(text string) (s sketch) {
	var run uint64
	for _, r := range " " + text + " " {
		run = run<<16 | uint64(r&0xffff)
		bit := run * 0x9e3779b97f4a7c15 >> 54
		s[bit/64] |= 1 << (bit % 64)
	}
	return s
}

func (s *sketch) overlap(other *sketch) float64 {
	var both, either int
	for i := range s {
		both, either = both+bits.OnesCount64(s[i]&other[i]), either+bits.OnesCount64(s[i]|other[i])
	}
	return float64(both) / float64(either)
}
