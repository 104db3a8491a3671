package detect

import "slices"

// findGroups lists the runs of digits, but for those in a UUID or a hex digest.
func (s *scan) findGroups() {
	s.groups = s.groups[:0]
	text := s.text
	for i := 0; i < len(text); {
		if !isAlnum(text[i]) {
			i++
			continue
		}
		if isUUID(text[i:]) {
			i += len(uuidShape)
			continue
		}
		word, first := i, len(s.groups)
		for i < len(text) && isAlnum(text[i]) {
			start := i
			for i < len(text) && isDigit(text[i]) {
				i++
			}
			if i > start {
				s.groups = append(s.groups, extent{start, i})
			} else {
				i++
			}
		}
		if len(s.groups) > first && isDigest(text[word:i]) {
			s.groups = s.groups[:first]
		}
	}
}

const uuidShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"

func isUUID(text []byte) bool {
	if len(text) < len(uuidShape) || text[8] != '-' {
		return false
	}
	for i, want := range []byte(uuidShape) {
		if want == '-' && text[i] != '-' || want == 'x' && !isHex(text[i]) {
			return false
		}
	}
	return len(text) == len(uuidShape) || !isDigit(text[len(uuidShape)])
}

// minDigest is longer than a card with a short word of hex letters, such as "cc", glued to it.
const minDigest = 24

func isDigest(word []byte) bool {
	if len(word) < minDigest {
		return false
	}
	if string(word[:2]) == "0x" {
		word = word[2:]
	}
	// The first two letters may be the country of an IBAN.
	return !slices.ContainsFunc(word, func(c byte) bool { return !isHex(c) }) && slices.ContainsFunc(word[2:], isLetter)
}

// dropTaken removes the groups that the last step took, so that no later step reads them.
func (s *scan) dropTaken() {
	taken := s.taken
	s.taken = s.taken[:0]
	if len(taken) == 0 {
		return
	}
	s.groups = slices.DeleteFunc(s.groups, func(g extent) bool {
		for len(taken) > 0 && taken[0].end <= g.start {
			taken = taken[1:]
		}
		return len(taken) > 0 && taken[0].start <= g.start
	})
}

// maxGap is the most bytes between two groups of one value, as in " - " or " \r\n".
const maxGap = 4

// gapAfter is what stands between group i and the next, or nil if they are too far apart to be one value.
func (s *scan) gapAfter(i int) []byte {
	s.steps++
	if i < 0 || i+1 >= len(s.groups) || s.groups[i+1].start-s.groups[i].end > maxGap {
		return nil
	}
	return s.text[s.groups[i].end:s.groups[i+1].start]
}

func (s *scan) group(i int) []byte { return s.text[s.groups[i].start:s.groups[i].end] }

// over is the extent from group first to group last.
func (s *scan) over(first, last int) extent { return extent{s.groups[first].start, s.groups[last].end} }

// digitsOf returns the digits of the groups first to last. They are good until the next call.
func (s *scan) digitsOf(first, last int) []byte {
	s.digits = s.digits[:0]
	for _, g := range s.groups[first : last+1] {
		s.digits = append(s.digits, s.text[g.start:g.end]...)
	}
	return s.digits
}

// grouped reports whether the groups first to last have exactly these lengths.
func (s *scan) grouped(first, last int, lengths ...int) bool {
	return slices.EqualFunc(s.groups[first:last+1], lengths, func(g extent, n int) bool { return g.len() == n })
}

// number is the value of a few digits.
func number(digits []byte) (n int) {
	for _, c := range digits {
		n = n*10 + int(c-'0')
	}
	return n
}
