package carry

import "slices"

const (
	// minOpaque is the fewest bytes that count as opaque.
	minOpaque = 12
	// LargestDigest is the most opaque bytes that an ordinary request has, in an id or a signature.
	LargestDigest = 32
)

// unexplained returns how many bytes a run stands for, if it looks random, without those that the agent was given.
func (s *search) unexplained(run []byte) int {
	bits := bitsPerCharacter(run)
	if len(run)*bits < 8*minOpaque {
		return 0
	}
	s.folded = fold(s.folded[:0], run)
	left, covered := len(s.folded), 0
	s.scan(s.folded, func(start, end int, as *label) {
		// What it stored, it may have encrypted first.
		if as.Class != Stored && end > covered {
			left, covered = left-(end-max(start, covered)), end
		}
	})
	if left == len(s.folded) {
		left = len(run)
	}
	if size := left * bits / 8; size >= minOpaque {
		return size
	}
	return 0
}

// bitsPerCharacter is 0 for a run that reads as words, a name or a path. Those seldom change between letters and
// digits, or rise to a capital.
func bitsPerCharacter(run []byte) int {
	symbols, changes := 0, 0
	for i, c := range run {
		switch last := run[max(i-1, 0)]; {
		case !isAlnum(c):
			symbols++
		case isAlnum(last) && isDigit(last) != isDigit(c), isLower(last) && isUpper(c):
			changes++
		}
	}
	switch {
	case 7*symbols > len(run):
		return 0
	case !slices.ContainsFunc(run, func(c byte) bool { return !isHex(c) && c != '-' }):
		return 4
	case 5*changes < len(run):
		return 0
	case !slices.ContainsFunc(run, isLower) || !slices.ContainsFunc(run, isUpper):
		return 5
	}
	return 6
}
