package detect

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// dropLookalikes removes the groups of dates, times, network addresses and decimals, which are no part of a phone number
// even next to a word like "call".
func (s *scan) dropLookalikes() {
	for first := 0; first < len(s.groups); {
		last, separator := first, s.tightGapAfter(first)
		for separator != 0 && s.tightGapAfter(last) == separator {
			last++
		}
		if last > first && !s.afterPlus(s.groups[first].start) && s.isLookalike(first, last, separator) {
			s.taken = append(s.taken, s.over(first, last))
			last++
		}
		first = max(last, first+1)
	}
	s.dropTaken()
}

// tightGapAfter is the one mark between group i and the next, or zero.
func (s *scan) tightGapAfter(i int) byte {
	if gap := s.gapAfter(i); len(gap) == 1 && bytes.IndexByte([]byte("-./:,"), gap[0]) >= 0 {
		return gap[0]
	}
	return 0
}

func (s *scan) isLookalike(first, last int, separator byte) bool {
	part := func(i int) []byte { return s.text[s.groups[first+i].start:s.groups[first+i].end] }
	parts := last - first + 1
	// The tail of "+7 912 345-67-89" or "0 800 12-10-20" is not a date.
	if s.phoneGoesOn(first-1) && s.startsLikePhone(first-1) && separator != ':' && s.digitsBetween(first, last) != 8 {
		return false
	}
	switch {
	case separator == ':':
		return len(part(0)) <= 2 && len(part(1)) == 2
	case separator == ',':
		return len(part(0)) <= 3 && len(part(1)) == 3 && !s.phoneGoesOn(first-1) && !s.phoneGoesOn(last)
	case parts == 3:
		return isDate(part(0), part(1), part(2)) || separator == '-' && s.grouped(first, last, 3, 2, 4) && s.cues.near(s.over(first, last)) != phoneCue && part(0)[0] != '0'
	case parts == 4 && separator == '.':
		return isOctet(part(0)) && isOctet(part(1)) && isOctet(part(2)) && isOctet(part(3))
	case parts == 2 && separator == '.':
		return (part(0)[0] != '0' || len(part(0)) == 1) && !s.phoneGoesOn(first-1) && (len(part(1)) <= 2 || s.cues.near(s.over(first, last)) != phoneCue) &&
			!s.grouped(first, min(last+1, len(s.groups)-1), 3, 3, 4)
	case parts == 2:
		return isYear(part(0)) && isYear(part(1)) && !s.phoneGoesOn(first-1) ||
			separator == '-' && s.grouped(first, last, 5, 4) && !s.phoneGoesOn(first-1) && s.cues.near(s.over(first, last)) != phoneCue
	}
	return false
}

// startsLikePhone reports whether group i or the one before it has a plus, a bracket or a leading zero.
func (s *scan) startsLikePhone(i int) bool {
	opens := func(g extent) bool { return s.afterPlus(g.start) || s.text[g.start] == '0' || s.at(g.end) == ')' }
	return opens(s.groups[i]) || s.phoneGoesOn(i-1) && opens(s.groups[i-1])
}

func isDate(a, b, c []byte) bool {
	within := func(digits []byte, most int) bool {
		return len(digits) <= 2 && 1 <= number(digits) && number(digits) <= most
	}
	if isYear(a) {
		return within(b, 12) && within(c, 31)
	}
	return (isYear(c) || len(c) == 2) && (within(a, 31) && within(b, 12) || within(a, 12) && within(b, 31))
}

func isYear(digits []byte) bool {
	return len(digits) == 4 && 1900 <= number(digits) && number(digits) < 2100
}

func isOctet(digits []byte) bool {
	return len(digits) <= 3 && number(digits) <= 255 && (digits[0] != '0' || len(digits) == 1)
}

var currencies = bytes.Fields([]byte("eur euro euros usd dollars gbp pounds chf inr rs jpy yen cny pln zł kr sek czk kč руб 元 円 원"))

// isAmount reports whether e has a currency or cents beside it.
func (s *scan) isAmount(e extent) bool {
	before, after := s.text[max(0, e.start-8):e.start], s.text[e.end:min(len(s.text), e.end+12)]
	if len(after) >= 3 && after[0] == ',' && isDigit(after[1]) && isDigit(after[2]) && (len(after) == 3 || after[3] == ' ') {
		return s.text[e.start] != '0'
	}
	before, after = bytes.TrimSuffix(before, []byte(" ")), bytes.TrimPrefix(after, []byte(" "))
	last, _ := utf8.DecodeLastRune(before)
	next, size := utf8.DecodeRune(after)
	if isCurrencySign(last) || isCurrencySign(next) && (len(after) == size || !isDigit(after[size])) {
		return true
	}
	if len(after) == 0 || after[0] < 'A' {
		return false
	}
	for _, name := range currencies {
		if n := len(name); len(after) >= n && bytes.EqualFold(after[:n], name) && (len(after) == n || !isLetter(after[n])) {
			return true
		}
	}
	return false
}

func isCurrencySign(r rune) bool { return r == '$' || r >= utf8.RuneSelf && unicode.Is(unicode.Sc, r) }
