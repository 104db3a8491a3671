package detect

const minCard, maxCard = 12, 19

func (s *scan) findCards(report bool) {
	for first := 0; first < len(s.groups); first++ {
		last := s.checkedCardAt(first)
		if last < 0 {
			last = s.mistypedCardAt(first)
		}
		if last < 0 {
			continue
		}
		last = s.withOverlappingCard(first, last)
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
func (s *scan) withOverlappingCard(first, last int) int {
	if !s.cardGoesOn(last) || s.checkedCardAt(last+1) >= 0 {
		return last
	}
	end := last
	for inner := first + 1; inner <= last; inner++ {
		end = max(end, s.checkedCardAt(inner))
	}
	return end
}

// cardGoesOn reports whether the group after i may belong to the same card.
func (s *scan) cardGoesOn(i int) bool {
	gap := s.gapAfter(i)
	for _, c := range gap {
		switch c {
		case ' ', '\t', '\r', '\n', '-', '.', '_', '+', '*':
		case ',', '/', '|':
			if !s.grouped(i, i+1, 4, 4) {
				return false
			}
		default:
			return false
		}
	}
	return gap != nil
}

// checkedCardAt returns the last group of the longest card that starts at group first and passes its checksum, or -1.
func (s *scan) checkedCardAt(first int) int {
	best := -1
	for last, n := first, s.groups[first].len(); n <= maxCard; n += s.groups[last].len() {
		if n >= minCard && s.isCheckedCard(first, last) {
			best = last
		}
		if !s.cardGoesOn(last) {
			break
		}
		last++
	}
	return best
}

func (s *scan) isCheckedCard(first, last int) bool {
	printed := s.groupedAsPrinted(first, last)
	opens, closes := !s.cardGoesOn(first-1), !s.cardGoesOn(last)
	if !printed && !opens {
		return false
	}
	digits := s.digitsOf(first, last)
	if !luhn(digits) {
		return false
	}
	e, n := s.over(first, last), len(digits)
	issued, common := isIssued(digits), n == 15 || n == 16
	if s.isFraction(e) || n <= maxPhone && s.afterPlus(e.start) {
		return false
	}
	near := s.cues.near(e)
	switch {
	case near == cardCue:
		return issued && (printed || closes || common) || opens && closes
	case !issued:
		return n == 16 && printed && opens && closes && near == noCue && !s.glued(e) && digits[0] != '0'
	case s.glued(e):
		return common && !s.inIdentifier(e)
	case printed && common && (first == last || opens && closes):
		return true
	case near == otherCue:
		// Some window of a long tracking number in fours often passes.
		return printed && n == 16 && s.groups[last+min(1, len(s.groups)-1-last)].len() < 4 && opens
	case printed && (common || first == last):
		return common || near != phoneCue
	}
	return opens && closes && near != phoneCue && (printed || common && s.evenlySeparated(first, last))
}

// mistypedCardAt is like checkedCardAt, for a number that only looks like a card and is called one.
func (s *scan) mistypedCardAt(first int) int {
	if s.groups[first].len() < minCard && s.cardGoesOn(first-1) {
		return -1
	}
	best := -1
	for last, n := first, s.groups[first].len(); n <= maxCard; n += s.groups[last].len() {
		goesOn := s.cardGoesOn(last)
		if n >= minCard && s.groupedAsPrinted(first, last) && (first == last || n == 15 || n == 16 || !goesOn && best < 0) {
			best = last
		}
		if !goesOn {
			break
		}
		last++
	}
	if best < 0 {
		return -1
	}
	if e := s.over(first, best); s.isFraction(e) || s.afterPlus(e.start) || s.inIdentifier(e) || s.cues.near(e) != cardCue {
		return -1
	}
	return best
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

// isFraction reports whether e follows a decimal point. No amount has more whole digits than a card's expiry or code, and
// such a fraction too.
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

// issuers are the ranges of first four digits that card networks use, with the lengths of their numbers.
var issuers = []struct{ from, to, shortest, longest int }{
	{4000, 4999, 13, 13}, {4000, 4999, 16, 16}, {4000, 4999, 18, 19}, // Visa
	{5100, 5599, 16, 16}, {2221, 2720, 16, 16}, // Mastercard
	{3400, 3499, 15, 15}, {3700, 3799, 15, 15}, // American Express
	{3000, 3059, 14, 19}, {3095, 3095, 14, 19}, {3600, 3699, 14, 19}, {3800, 3999, 14, 19}, // Diners Club
	{3500, 3599, 16, 19}, {1800, 1800, 15, 15}, {2131, 2131, 15, 15}, // JCB
	{5000, 5099, 12, 19}, {5600, 6999, 12, 19}, {604, 604, 12, 19}, // Maestro, Discover, UnionPay, RuPay, Elo, Verve
	{2200, 2205, 16, 19},                       // Mir
	{8100, 8299, 16, 19},                       // UnionPay, RuPay
	{1000, 1299, 15, 15},                       // UATP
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
