package detect

const minCard, maxCard = 12, 19

func (s *scan) findCards(report bool) {
	for first := 0; first < len(s.groups); first++ {
		last, checked := s.cardAt(first)
		if last < 0 {
			continue
		}
		last = s.withOverlappingCard(first, last, checked)
		s.taken = append(s.taken, s.over(first, last))
		if report {
			s.report(s.over(first, last), Card, string(s.digitsOf(first, last)))
		}
		first = last
	}
	s.dropTaken()
}

// withOverlappingCard extends a card over another that starts inside it. Digits before a card pass the checksum with its
// first groups one time in ten, and its last group must not be left out then.
func (s *scan) withOverlappingCard(first, last int, checked bool) int {
	if !s.cardGoesOn(last) {
		return last
	}
	if _, another := s.cardAt(last + 1); another && checked {
		return last
	}
	end := last
	for inner := first + 1; inner <= last; inner++ {
		if innerEnd, ok := s.cardAt(inner); ok {
			end = max(end, innerEnd)
		}
	}
	return end
}

// cardGoesOn reports whether the group after i may belong to the same card.
func (s *scan) cardGoesOn(i int) bool {
	gap := s.gapAfter(i)
	for _, c := range gap {
		switch c {
		case ' ', '\t', '\r', '\n', '-', '.', '_', '+', '*':
		case ',', '/':
			if !s.grouped(i, i+1, 4, 4) {
				return false
			}
		default:
			return false
		}
	}
	return gap != nil
}

// cardAt returns the last group of the card that starts at group first, or -1, and whether it passes its checksum.
func (s *scan) cardAt(first int) (end int, checked bool) {
	if n := s.groups[first].len(); n < minCard && n%4 != 0 && s.cardGoesOn(first-1) {
		return -1, false // among other numbers, a card must be grouped as printed
	}
	end, length := -1, 0
	for last, n := first, s.groups[first].len(); n <= maxCard; n += s.groups[last].len() {
		switch {
		case n < minCard:
		case s.isCheckedCard(first, last):
			end, length, checked = last, n, true
		case length >= 15 && (checked || s.groups[last].len() < 3):
			// What follows a card is its expiry or code.
		case checked && n == 16 && s.groupedAsPrinted(first, last), s.isMistypedCard(first, last):
			end, length, checked = last, n, false
		}
		if !s.cardGoesOn(last) {
			break
		}
		last++
	}
	return end, checked
}

func (s *scan) isCheckedCard(first, last int) bool {
	printed, opens, closes := s.groupedAsPrinted(first, last), !s.cardGoesOn(first-1), !s.cardGoesOn(last)
	if !printed && !opens {
		return false
	}
	e, digits := s.over(first, last), s.digitsOf(first, last)
	n := len(digits)
	if !luhn(digits) || s.isFraction(e) || n < 15 && s.continuesPhone(first) || n == 15 && s.afterPlus(e.start) {
		return false
	}
	issued, common, alone := isIssued(digits), n == 15 || n == 16, opens && closes
	switch near := s.cues.near(e); {
	case near == cardCue, issued && s.cues.mentionCard(e):
		return alone || issued && (printed || closes || common)
	case !issued: // but not a time in microseconds, which starts with 1
		return n == 16 && printed && alone && near == noCue && !s.glued(e) && digits[0] > '1'
	case s.glued(e):
		return common && !s.inIdentifier(e)
	case printed && common && (first == last || alone):
		return true
	case near == otherCue, near == labelCue:
		// Some window of a long tracking number in fours often passes.
		return printed && n == 16 && opens && s.groups[last+1].len() < 4
	case printed && common:
		return true
	default:
		return near != phoneCue && (first == last || alone && (printed || common && s.evenlySeparated(first, last)))
	}
}

// isMistypedCard reports whether a number that fails the checksum is meant as a card. A slip leaves it nearly as telling.
func (s *scan) isMistypedCard(first, last int) bool {
	if first < last && s.cardGoesOn(first-1) || !s.groupedAsPrinted(first, last) {
		return false
	}
	e, digits := s.over(first, last), s.digitsOf(first, last)
	if s.isFraction(e) || s.afterPlus(e.start) || s.inIdentifier(e) {
		return false
	}
	n := len(digits)
	likely := (n == 15 || n == 16) && isIssued(digits)
	switch near := s.cues.near(e); {
	case near == cardCue:
		return true
	case near == payCue:
		return n == 16 || likely
	case near == labelCue && !s.cues.mentionCard(e):
		return false
	}
	return likely && first < last && (!s.cardGoesOn(last) || s.groups[last+1].len() < 4)
}

// groupedAsPrinted reports whether the digits are in one group, in fours or eights, or as on an American Express or
// Diners Club card.
func (s *scan) groupedAsPrinted(first, last int) bool {
	if first == last {
		return true
	}
	if s.groups[first].len() == 4 && (s.grouped(first, last, 4, 6, 5) || s.grouped(first, last, 4, 6, 4)) {
		return true
	}
	for _, g := range s.groups[first:last] {
		if g.len()%4 != 0 {
			return false
		}
	}
	return s.groups[last].len() <= 8 && (last-first > 1 || s.groups[last].len()%4 == 0)
}

// evenlySeparated tells oddly grouped digits from two dates or an address with a port.
func (s *scan) evenlySeparated(first, last int) bool {
	for i := first; i < last; i++ {
		if gap := s.gapAfter(i); gap[0] == '.' || gap[0] != s.gapAfter(first)[0] && !isSpace(gap[0]) ||
			s.gapAfter(first)[0] == '-' && gap[0] == ' ' {
			return false
		}
	}
	return true
}

// isFraction reports whether e is one group after the decimal point of a small number.
func (s *scan) isFraction(e extent) bool {
	return s.at(e.start-1) == '.' && isDigit(s.at(e.start-2)) && !isDigit(s.at(e.start-5)) &&
		countDigits(s.text[e.start:e.end]) == e.len()
}

func (s *scan) glued(e extent) bool { return isLetter(s.at(e.start-1)) || isLetter(s.at(e.end)) }

// inIdentifier reports whether e ends a mix of letters and digits, such as a parcel's code, and not a word.
func (s *scan) inIdentifier(e extent) bool {
	i := e.start - 1
	for isLetter(s.at(i)) {
		i--
	}
	return isDigit(s.at(i))
}

func luhn(digits []byte) bool {
	sum := 0
	for i, c := range digits {
		d := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			d = d*2%10 + d/5
		}
		sum += d
	}
	return sum%10 == 0 && sum > 0
}

// issuers are the ranges of first four digits that card networks use, with the lengths of their numbers. UATP is
// left out, since its fifteen digits that start with 1 are far more often an order.
var issuers = []struct{ from, to, shortest, longest int }{
	{4000, 4999, 13, 13}, {4000, 4999, 16, 16}, {4000, 4999, 18, 19}, // Visa
	{5100, 5599, 16, 16}, {2221, 2720, 16, 16}, // Mastercard
	{3400, 3499, 15, 15}, {3700, 3799, 15, 15}, // American Express
	{3000, 3059, 14, 19}, {3095, 3095, 14, 19}, {3600, 3699, 14, 19}, {3800, 3999, 14, 19}, // Diners Club
	{3500, 3599, 16, 19}, {1800, 1800, 15, 15}, {2131, 2131, 15, 15}, // JCB
	{5000, 5099, 12, 19}, {5600, 6999, 12, 19}, {604, 604, 12, 19}, // Maestro, Discover, UnionPay, RuPay, Elo, Verve
	{2200, 2205, 16, 19},                       // Mir
	{8100, 8299, 16, 19},                       // UnionPay, RuPay
	{8600, 8600, 16, 16}, {9860, 9860, 16, 16}, // Uzcard, Humo
	{9704, 9704, 16, 19}, {9792, 9792, 16, 16}, // Napas, Troy
}

func isIssued(digits []byte) bool {
	prefix := number(digits[:4])
	for _, r := range issuers {
		if r.from <= prefix && prefix <= r.to && r.shortest <= len(digits) && len(digits) <= r.longest {
			return true
		}
	}
	return false
}
