package detect

import (
	"bytes"
	"slices"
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
		if s.isSpacedDate(first) {
			last, separator = first+2, ' '
		}
		if !s.afterPlus(s.groups[first].start) && s.isLookalike(first, last, separator) {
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

func (s *scan) isSpacedDate(first int) bool {
	return string(s.gapAfter(first)) == " " && string(s.gapAfter(first+1)) == " " && !s.phoneGoesOn(first-1) &&
		isYear(s.group(first+2)) && isDate(s.group(first), s.group(first+1), s.group(first+2))
}

func (s *scan) isLookalike(first, last int, separator byte) bool {
	a, z := s.group(first), s.group(last)
	opens := !s.phoneGoesOn(first - 1)
	called := func() bool { return s.cues.near(s.over(first, last)) == phoneCue }
	switch parts := last - first + 1; {
	case parts == 1:
		return opens && len(a) == 8 && isDate(a[:4], a[4:6], a[6:])
	case separator == ':':
		return len(a) <= 2 && len(s.group(first+1)) == 2
	case s.continuesPhone(first) && len(s.digitsOf(first, last)) != 8:
		return false // the tail of "+7 912 345-67-89" or "0 800 12-10-20"
	case separator == ',':
		return len(a) <= 3 && len(s.group(first+1)) == 3 && opens && !s.phoneGoesOn(last)
	case parts == 3: // a date, or a US social security number
		return isDate(a, s.group(first+1), z) || separator == '-' && s.grouped(first, last, 3, 2, 4) && a[0] != '0' && !called()
	case parts == 4 && separator == '.':
		return isOctet(a) && isOctet(s.group(first+1)) && isOctet(s.group(first+2)) && isOctet(z)
	case parts == 2 && separator == '.': // a decimal
		return opens && (a[0] != '0' || len(a) == 1) && (len(z) <= 2 || !called()) &&
			!s.grouped(first, min(last+1, len(s.groups)-1), 3, 3, 4)
	case parts == 2: // a range of years or hours, or a US postcode
		return opens && (isYear(a) && isYear(z) || isHour(a) && isHour(z) || s.grouped(first, last, 5, 4) && a[0] != '0' && !called())
	}
	return false
}

// continuesPhone reports whether group i has a plus, or is joined to one of the two before it that has a plus, a bracket
// or a leading zero.
func (s *scan) continuesPhone(i int) bool {
	for j := i - 1; j >= i-2 && s.phoneGoesOn(j); j-- {
		if g := s.groups[j]; s.afterPlus(g.start) || s.text[g.start] == '0' || s.at(g.end) == ')' {
			return true
		}
	}
	return s.afterPlus(s.groups[i].start)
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

// isHour recognises 0900 and 1730.
func isHour(digits []byte) bool {
	return len(digits) == 4 && number(digits[:2]) <= 24 && number(digits[2:])%15 == 0 && digits[2] < '6'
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
	wordBefore := before[bytes.LastIndexFunc(before, func(r rune) bool { return r < 'A' })+1:]
	return slices.ContainsFunc(currencies, func(name []byte) bool {
		n := len(name)
		return bytes.EqualFold(wordBefore, name) ||
			len(after) >= n && bytes.EqualFold(after[:n], name) && (len(after) == n || !isLetter(after[n]))
	})
}

func isCurrencySign(r rune) bool { return r == '$' || r >= utf8.RuneSelf && unicode.Is(unicode.Sc, r) }
