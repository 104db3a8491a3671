package detect

import "bytes"

const minPhone, maxPhone = 7, 15

func (s *scan) findPhones(r *regions) {
	s.dropLookalikes()
	for first := 0; first < len(s.groups); first++ {
		last := s.phoneAt(first, r)
		if last < 0 {
			continue
		}
		canonical := r.canonical(s.phoneDigits(first, last))
		if extension := s.extensionAfter(last); extension != nil {
			last++
			canonical += "x" + string(extension)
		}
		s.report(s.withPhonePunctuation(s.over(first, last)), Phone, canonical)
		first = last
	}
}

// maxPhoneEnds is how many places are tried as the end of one number. Each may cost a call of the library.
const maxPhoneEnds = 4

// phoneAt returns the last group of the likeliest number that starts at group first, or -1.
func (s *scan) phoneAt(first int, r *regions) int {
	if !s.mayStartPhone(first) {
		return -1
	}
	const mostDigits = len("011") + maxPhone
	ends := make([]int, 0, mostDigits)
	for last, n := first, s.groups[first].len(); n <= mostDigits; n += s.groups[last].len() {
		if n >= minDigits && s.mayEndPhone(last) {
			ends = append(ends, last)
		}
		if !s.phoneGoesOn(last) {
			break
		}
		last++
	}
	longest := -1
	for i := len(ends) - 1; i >= max(0, len(ends)-maxPhoneEnds); i-- {
		shaped, mayBeValid := s.phoneShape(first, ends[i], r)
		if shaped && longest < 0 {
			if longest = ends[i]; i == 0 {
				break // there is nothing to choose between
			}
		}
		if !shaped && !mayBeValid || !s.isValidPhone(first, ends[i], r) {
			continue
		}
		if longest > ends[i] && s.isTail(ends[i]+1, longest) {
			break
		}
		return ends[i]
	}
	return longest
}

// isTail reports whether the groups after a valid number are more likely its own than another number, or a count such as
// "24 hours".
func (s *scan) isTail(first, last int) bool {
	end := s.groups[last].end
	counts := first == last && s.at(end) == ' ' && isLetter(s.at(end+1))
	return !counts && !s.phoneGoesOn(last) && len(s.digitsOf(first, last)) < minPhone
}

// phoneShape reports whether the groups are written like a phone number or called one, and else whether they are one if
// a numbering plan has them.
func (s *scan) phoneShape(first, last int, r *regions) (shaped, mayBeValid bool) {
	digits, abroad := s.phoneDigits(first, last)
	e, n := s.over(first, last), len(digits)
	near, plus := s.cues.near(e), s.afterPlus(e.start)
	opens, closes := plus || s.standsApart(first-1), s.standsApart(last)
	if abroad {
		mayBeValid = minPhone <= n && n <= maxPhone+1 && (plus || opens && near != labelCue) // one more for "+44 (0)20"
		return mayBeValid && (near == phoneCue || n >= 9 && (plus || last > first && closes)), mayBeValid
	}

	alone, trunk := opens && closes, digits[0] == '0' && digits[1] != '0'
	spaced := bytes.IndexByte(s.text[e.start:e.end], ' ') >= 0
	bracketed := s.hasAreaCodeInBrackets(first, last) && 8 <= n && n <= 12 && closes
	classic := bracketed || s.grouped(first, last, 3, 3, 4) || digits[0] == '1' && s.grouped(first, last, 1, 3, 3, 4)
	switch {
	case n > maxPhone, !classic && s.isAmount(e):
		return false, false
	case !opens && !classic && spaced && (!trunk || s.grouped(first-1, first, 4, 4)):
		return false, false // among other numbers, only a sign of its own sets one apart
	case near == phoneCue:
		return classic || n >= minPhone && (opens || n >= 9) && (closes || n <= 11) || alone && last > first, n >= minPhone
	case near == labelCue:
		return s.hasAreaCodeInBrackets(first, last) && classic, false
	case classic, trunk && alone && last > first && 9 <= n && n <= 13 && s.groups[last].len() > 1:
		return true, true
	case near != noCue && near != emailCue:
		return false, false
	case trunk && (10 <= n && n <= 11 || alone && n == 12 && first == last) && s.groups[last].len() > 1:
		return true, true
	}
	return alone && s.groupedLikePhone(first, last, n), n >= 10 && (alone || !spaced) || r.named && n >= minPhone && (alone || n >= 9)
}

func (s *scan) isValidPhone(first, last int, r *regions) bool {
	digits, abroad := s.phoneDigits(first, last)
	if abroad {
		return international(digits) != nil
	}
	if r.national(digits) != nil {
		return true
	}
	// Messaging apps write a calling code without its plus. Parcels have twelve digits too, which are written in fours.
	if len(digits) < 11 || s.grouped(first, last, 4, 4, 4) {
		return false
	}
	n := international(digits)
	return n != nil && isMobile(n)
}

// groupedLikePhone judges n digits that have no other sign of being a phone number.
func (s *scan) groupedLikePhone(first, last, n int) bool {
	head := s.group(first)
	thousands, even := len(head) < 3 || string(s.group(last)) == "000", true
	for i := first; i < last; i++ {
		if s.groups[i+1].len() == 1 {
			return false
		}
		thousands = thousands && s.groups[i+1].len() == 3
		even = even && bytes.Equal(s.gapAfter(i), s.gapAfter(first))
	}
	switch {
	case first == last, n < minPhone, n > 11, thousands, isYear(head):
		return false
	case last == first+1:
		return n >= 9 && s.gapAfter(first)[0] == ' '
	}
	return even || n >= 10
}

func (s *scan) hasAreaCodeInBrackets(first, last int) bool {
	for _, g := range s.groups[first:min(first+2, last)] {
		if s.at(g.start-1) == '(' && s.at(g.end) == ')' && g.len() <= 6 && !isYear(s.text[g.start:g.end]) {
			return true
		}
	}
	return false
}

// phoneDigits returns the digits of the groups. If they are written for dialling from abroad, it starts at the calling code.
func (s *scan) phoneDigits(first, last int) (digits []byte, abroad bool) {
	switch digits = s.digitsOf(first, last); {
	case s.afterPlus(s.groups[first].start):
		return digits, true
	case len(digits) >= 11 && string(digits[:2]) == "00" && digits[2] != '0':
		return digits[2:], true
	case len(digits) >= 13 && string(digits[:3]) == "011":
		return digits[3:], true
	}
	return digits, false
}
