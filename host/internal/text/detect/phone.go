package detect

import "bytes"

const minPhone, maxPhone = 7, 15

// evidence is how much speaks for some digits being a phone number.
type evidence uint8

const (
	none   evidence = iota
	shaped          // written like one, or called one
	valid           // also in a numbering plan
)

func (s *scan) findPhones(r *regions) {
	s.dropLookalikes()
	for first := 0; first < len(s.groups); first++ {
		last := s.phoneAt(first, r)
		if last < 0 {
			continue
		}
		e := s.over(first, last)
		canonical := s.canonicalPhone(first, last, r)
		if extension := s.extensionAfter(last); extension != nil {
			last++
			e.end, canonical = s.groups[last].end, canonical+"x"+string(extension)
		}
		s.report(s.withPhonePunctuation(e), Phone, canonical)
		first = last
	}
}

// phoneAt returns the last group of the likeliest number that starts at group first, or -1.
func (s *scan) phoneAt(first int, r *regions) int {
	if !s.mayStartPhone(first) {
		return -1
	}
	var ends [maxPhone + len("011")]int
	count := 0
	for last, n := first, s.groups[first].len(); n <= len(ends); n += s.groups[last].len() {
		if n >= minDigits && s.mayEndPhone(last) {
			ends[count] = last
			count++
		}
		if !s.phoneGoesOn(last) {
			break
		}
		last++
	}
	best, surest := -1, none
	for i := count - 1; i >= 0; i-- {
		switch s.phoneEvidence(first, ends[i], r) {
		case valid:
			// A valid number ends a longer one only before a space, and never leaves more than it could be a part of.
			if best >= 0 && !s.phoneGoesOn(best) && s.groups[best].len() > 1 && s.digitsBetween(ends[i]+1, best) < minPhone &&
				best-ends[i] > 1 {
				return best
			}
			return ends[i]
		case shaped:
			if surest == none {
				best, surest = ends[i], shaped
			}
		}
	}
	return best
}

func (s *scan) digitsBetween(first, last int) (n int) {
	for _, g := range s.groups[first : last+1] {
		n += g.len()
	}
	return n
}

// phoneGoesOn reports whether the group after i may belong to the same number.
func (s *scan) phoneGoesOn(i int) bool {
	gap := s.gapAfter(i)
	for j, c := range gap {
		switch c {
		case ' ', '-', '/', '(', ')', '\r', '\n':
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
	return !s.phoneGoesOn(i) || bytes.ContainsAny(gap, " \n") && gap[0] != ')' || gap[0] == '/' && s.groups[i].len() >= 4
}

// standsApart is like isBreak, but a mere space is not enough.
func (s *scan) standsApart(i int) bool {
	if !s.phoneGoesOn(i) {
		return true
	}
	gap := s.gapAfter(i)
	return bytes.IndexByte(gap, '\n') >= 0 || string(gap) == " / " || string(gap) == " - "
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

// afterExitCode returns the digits from the calling code on, if the number is written for dialling from abroad.
func (s *scan) afterExitCode(first int, digits []byte) ([]byte, bool) {
	switch {
	case s.afterPlus(s.groups[first].start):
		return digits, true
	case len(digits) >= 11 && string(digits[:2]) == "00" && digits[2] != '0':
		return digits[2:], true
	case len(digits) >= 13 && string(digits[:3]) == "011":
		return digits[3:], true
	}
	return digits, false
}

func (s *scan) phoneEvidence(first, last int, r *regions) evidence {
	e, digits := s.over(first, last), s.digitsOf(first, last)
	digits, abroad := s.afterExitCode(first, digits)
	if len(digits) > maxPhone+1 { // one more for the zero of "+44 (0)20"
		return none
	}
	plus := s.afterPlus(e.start)
	near := s.cues.near(e)
	opens, closes := plus || s.standsApart(first-1), s.standsApart(last)
	if !abroad {
		return s.nationalEvidence(first, last, r, near, opens, closes)
	}
	if len(digits) < minPhone || !plus && (!opens || near == otherCue) {
		return none
	}
	if p, _ := international(digits); p != nil {
		return valid
	}
	if near == phoneCue || (plus || last > first && closes) && near != otherCue && len(digits) >= 9 {
		return shaped
	}
	return none
}

func (s *scan) nationalEvidence(first, last int, r *regions, near cue, opens, closes bool) evidence {
	digits := s.digits
	n, alone := len(digits), opens && closes
	classic := s.isClassicPhone(first, last)
	if n > maxPhone || s.isAmount(s.over(first, last)) && !classic {
		return none
	}
	// Among other numbers, only a sign of its own sets a phone number apart.
	inOnePiece := !bytes.ContainsAny(s.text[s.groups[first].start:s.groups[last].end], " \n")
	trunk := digits[0] == '0' && digits[1] != '0'
	if !opens && !classic && !inOnePiece && (!trunk || s.groups[first-1].len() == s.groups[first].len() && s.groups[first].len() == 4) {
		return none
	}
	var shape, mayBeValid bool
	switch near {
	case phoneCue:
		shape = classic || n >= minPhone && (opens || inOnePiece && n >= 9) && (closes || n <= 11) || alone && last > first
		mayBeValid = n >= minPhone
	case otherCue, cardCue, ibanCue:
		shape = classic && (near != otherCue || s.hasAreaCodeInBrackets(first, last))
		mayBeValid = shape || near != otherCue && trunk && last > first && alone && n >= 10
	default:
		shape = classic || alone && last > first && trunk && 9 <= n && n <= 13
		mayBeValid = shape || r.named && n >= minPhone && (alone || n >= 9) ||
			n >= 10 && (alone || inOnePiece || trunk) || n == 9 && alone && last-first >= 2
	}
	if mayBeValid {
		if p, _ := r.national(digits); p != nil {
			return valid
		}
	}
	if shape {
		return shaped
	}
	// A calling code without its plus, as messaging apps write it.
	if alone && n >= 11 && (near == noCue || near == emailCue) {
		if p, _ := international(digits); p != nil && (last > first || n <= 12) {
			return valid
		}
	}
	return none
}

// isClassicPhone reports whether the groups are written as little else is: 555-123-4567, or with an area code in brackets.
func (s *scan) isClassicPhone(first, last int) bool {
	if s.grouped(first, last, 3, 3, 4) || s.grouped(first, last, 1, 3, 3, 4) && s.text[s.groups[first].start] == '1' {
		return true
	}
	n := s.digitsBetween(first, last)
	return s.hasAreaCodeInBrackets(first, last) && 8 <= n && n <= 12 && s.standsApart(last)
}

func (s *scan) hasAreaCodeInBrackets(first, last int) bool {
	for _, g := range s.groups[first:min(first+2, last)] {
		if s.at(g.start-1) == '(' && s.at(g.end) == ')' && g.len() <= 6 && !isYear(s.text[g.start:g.end]) {
			return true
		}
	}
	return false
}

var extensionMarks = [][]byte{
	[]byte("x"), []byte("ext"), []byte("extn"), []byte("extension"), []byte("poste"), []byte("ramal"), []byte("int"),
	[]byte("dw"), []byte("доб"), []byte("内線"), []byte("转"), []byte("分机"),
}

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

// canonicalPhone is the E.164 form if the country is known, and else the digits. Guessing it from the default regions
// could give two people's numbers one placeholder.
func (s *scan) canonicalPhone(first, last int, r *regions) string {
	digits, abroad := s.afterExitCode(first, s.digitsOf(first, last))
	if abroad {
		if p, rest := international(digits); p != nil {
			return "+" + p.callingCode + string(rest)
		}
		return "+" + string(digits)
	}
	if r.named {
		if p, rest := r.national(digits); p != nil {
			return "+" + p.callingCode + string(rest)
		}
	}
	return string(digits)
}
