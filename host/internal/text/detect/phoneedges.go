package detect

import "bytes"

// phoneGoesOn reports whether the group after i may belong to the same number.
func (s *scan) phoneGoesOn(i int) bool {
	gap := s.gapAfter(i)
	for j, c := range gap {
		switch c {
		case ' ', '-', '/', '(', ')':
		case '.':
			if j == 0 && len(gap) > 1 && s.groups[i].len() > 3 {
				return false // a sentence ends
			}
		case '+':
			if len(gap) > 1 && gap[0] != ')' { // alone, it is a space in a query string
				return false
			}
		default:
			return false
		}
	}
	return gap != nil
}

// isBreak reports whether one value may end at group i and another start after it.
func (s *scan) isBreak(i int) bool {
	gap := s.gapAfter(i)
	return !s.phoneGoesOn(i) || bytes.IndexByte(gap, ' ') >= 0 && gap[0] != ')' || gap[0] == '/' && s.groups[i].len() >= 4
}

// standsApart is like isBreak, but a mere space is not enough.
func (s *scan) standsApart(i int) bool {
	gap := s.gapAfter(i)
	return !s.phoneGoesOn(i) || string(gap) == " / " || string(gap) == " - "
}

func (s *scan) mayStartPhone(first int) bool {
	g := s.groups[first]
	if s.afterPlus(g.start) {
		return true
	}
	if !s.isBreak(first - 1) {
		return false
	}
	switch before := s.at(g.start - 1); {
	case before == '#':
		return s.cues.near(g) == phoneCue
	case isLetter(before), (before == '-' || before == '_') && isAlnum(s.at(g.start-2)):
		return !s.inIdentifier(g) && s.cues.near(g) == phoneCue && s.cues.touches(g.start)
	}
	return true
}

func (s *scan) mayEndPhone(last int) bool {
	end := s.groups[last].end
	if s.extensionAfter(last) != nil {
		return true
	}
	return s.isBreak(last) && (!isLetter(s.at(end)) || isLetter(s.at(end+1)) && isLetter(s.at(end+2)) && isLetter(s.at(end+3)))
}

// afterPlus reports whether the digits at start follow the plus of a calling code, and not that of a sum or a time zone.
func (s *scan) afterPlus(start int) bool { return s.plusBefore(start) >= 0 }

func (s *scan) plusBefore(start int) int {
	i := start - 1
	if s.at(i) == ' ' || s.at(i) == '(' {
		i--
	}
	if s.at(i) != '+' || isDigit(s.at(i-1)) || s.at(i+1) == ' ' && s.at(i-1) == ' ' && isDigit(s.at(i-2)) {
		return -1
	}
	return i
}

var extensionMarks = bytes.Fields([]byte("x ext extn extension poste ramal int dw доб 内線 转 分机"))

// extensionAfter returns the digits of the extension that follows group last, or nil.
func (s *scan) extensionAfter(last int) []byte {
	const maxExtension, maxMark = 6, len(", extension: ")
	if last+1 == len(s.groups) {
		return nil
	}
	end, next := s.groups[last].end, s.groups[last+1]
	if next.len() > maxExtension || next.start-end > maxMark || next.start-end == 1 && s.text[end]|0x20 != 'x' {
		return nil
	}
	mark := bytes.Trim(s.text[end:next.start], " ,;.:=")
	for _, known := range extensionMarks {
		if bytes.EqualFold(mark, known) {
			return s.text[next.start:next.end]
		}
	}
	return nil
}

// withPhonePunctuation adds the plus and the bracket that open a number.
func (s *scan) withPhonePunctuation(e extent) extent {
	if plus := s.plusBefore(e.start); plus >= 0 {
		e.start = plus
	}
	inner := s.text[e.start:e.end]
	if i := bytes.IndexAny(inner, "()"); i >= 0 && inner[i] == ')' && s.at(e.start-1) == '(' {
		e.start--
	}
	return e
}
