package detect

import "strings"

const minIBAN, maxIBAN = 15, 34

// ibanLengths is indexed by a country's two letters, and is zero for one that has no IBANs.
var ibanLengths = func() (lengths [26][26]uint8) {
	for _, entry := range strings.Fields(`
		AD24 AE23 AL28 AO25 AT20 AZ28 BA20 BE16 BF28 BG22 BH22 BI27 BJ28 BR29 BY28 CF27 CG27 CH21 CI28 CM27 CR22 CV25
		CY28 CZ24 DE22 DJ27 DK18 DO28 DZ26 EE20 EG29 ES24 FI18 FK18 FO18 FR27 GA27 GB22 GE22 GI23 GL18 GQ27 GR27 GT28
		GW25 HN28 HR21 HU28 IE22 IL23 IQ23 IR26 IS26 IT27 JO30 KM27 KW30 KZ20 LB28 LC32 LI21 LT20 LU20 LV21 LY25 MA28
		MC27 MD24 ME22 MG27 MK19 ML28 MN20 MR27 MT31 MU30 MZ25 NE28 NI28 NL18 NO15 OM23 PK24 PL28 PS29 PT25 QA29 RO24
		RS22 RU33 SA24 SC31 SD18 SE24 SI19 SK24 SM27 SN28 SO23 ST25 SV28 TD27 TG28 TL23 TN24 TR26 UA29 VA22 VG24 XK20
		YE30`) {
		lengths[entry[0]-'A'][entry[1]-'A'] = uint8(number([]byte(entry[2:])))
	}
	return lengths
}()

func (s *scan) findIBANs(report bool) {
	end := 0
	for _, g := range s.groups {
		start := g.start - 2
		if c := s.at(g.start - 1); (c == ' ' || c == '-') && !isLetter(s.at(start-2)) {
			start--
		}
		if start < end || !isLetter(s.at(start)) || !isLetter(s.at(start+1)) {
			continue
		}
		if iban, ok := s.ibanAt(start); ok {
			end = iban.end
			s.taken = append(s.taken, iban.extent)
			if report {
				s.report(iban.extent, IBAN, string(s.digits[:iban.length]))
			}
		}
	}
	s.dropTaken()
}

// ibanCandidate describes the letters and digits from a country code up to some point.
type ibanCandidate struct {
	extent
	length  int  // of letters and digits
	letters int  // after the country code
	lower   bool // some letter is in lower case
	ragged  bool // it is neither in one piece nor in fours
	words   int  // groups without a digit
}

// ibanAt reads an IBAN that starts at start, and leaves its characters in s.digits.
func (s *scan) ibanAt(start int) (ibanCandidate, bool) {
	want := int(ibanLengths[s.text[start]&^0x20-'A'][s.text[start+1]&^0x20-'A'])
	glued := isAlnum(s.at(start - 1))
	c := ibanCandidate{extent: extent{start, start}, letters: -2}
	var exact, loose ibanCandidate // of the country's length, and of any
	s.digits = s.digits[:0]
	for i, hasDigit := start, false; c.length < maxIBAN && isAlnum(s.at(i)); {
		char := s.text[i]
		if isLetter(char) {
			if c.length == 2 || c.length == 3 {
				return c, false
			}
			c.letters++
			c.lower = c.lower || isLower(char)
			char &^= 0x20
		}
		hasDigit = hasDigit || isDigit(char)
		s.digits = append(s.digits, char)
		i++
		c.length, c.end = c.length+1, i
		endsGroup := !isAlnum(s.at(i))
		if c.length == want && (endsGroup || isDigit(char) && isLetter(s.at(i))) && !c.isProse() {
			if mod97(s.digits) {
				return c, true
			}
			if endsGroup {
				exact = c
			}
		}
		if !endsGroup {
			continue
		}
		if !hasDigit {
			c.words++
		}
		if hasDigit && c.length >= minIBAN-3 && c.words <= 2 && c.letters <= 8 {
			loose = c
		}
		i, hasDigit = s.afterIBANGap(i), false
		c.ragged = c.ragged || c.length%4 != 0
	}
	if exact.length == 0 && loose.length == 0 {
		return c, false
	}
	return s.doubtfulIBAN(exact, loose, glued)
}

// doubtfulIBAN judges what has the wrong checksum or the wrong length for its country.
func (s *scan) doubtfulIBAN(exact, loose ibanCandidate, glued bool) (ibanCandidate, bool) {
	c := exact
	if c.length == 0 || loose.length == c.length+1 {
		c = loose
	}
	// Without this, "at 10" and "no 12" would start one.
	written := isDigit(s.at(c.start+2)) || !c.lower
	if glued || !written {
		return c, false
	}
	near := s.cues.near(c.extent)
	tidy := !c.ragged && near != otherCue && near != labelCue
	return c, near == ibanCue || tidy && (c.length == exact.length || c.length >= minIBAN && mod97(s.digits[:c.length]))
}

// isProse reports whether c is more likely words after "at 10" or "is 25". One in 97 of those passes the checksum.
func (c ibanCandidate) isProse() bool {
	return c.ragged && c.lower && (c.letters > 8 || c.words > 2)
}

func (s *scan) afterIBANGap(i int) int {
	for end := i + maxGap; i < end; i++ {
		if c := s.at(i); !isSpace(c) && c != '-' && c != '.' && c != '_' && c != '+' && c != '/' {
			break
		}
	}
	return i
}

func mod97(iban []byte) bool {
	rest := 0
	for _, part := range [][]byte{iban[4:], iban[:4]} {
		for _, c := range part {
			if isDigit(c) {
				rest = (rest*10 + int(c-'0')) % 97
			} else {
				rest = (rest*100 + int(c-'A') + 10) % 97
			}
		}
	}
	return rest == 1
}
