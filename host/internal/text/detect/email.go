package detect

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// findEmails reads outwards from each at sign. Neither direction passes another, so no byte is read more than twice.
func (s *scan) findEmails() {
	done := 0
	for at := range s.atSigns {
		if at.start < done {
			continue
		}
		if e, ok := s.emailAround(at, done); ok {
			s.report(e, Email, s.canonicalEmail(e, at))
			done = e.end
		}
	}
}

// atSigns yields each "@", "[at]", "(at)" and " at ", with a space on either side of it.
func (s *scan) atSigns(yield func(extent) bool) {
	for i, c := range s.text {
		var at extent
		switch {
		case c == '@':
			at = s.withSpaces(extent{i, i + 1})
		case c|0x20 == 'a' && s.at(i+1)|0x20 == 't':
			at = s.spelled(i, "at")
		}
		if at.len() > 0 && !yield(at) {
			return
		}
	}
}

// spelled returns the extent of word at i with the brackets or spaces around it, or an empty one.
func (s *scan) spelled(i int, word string) extent {
	end := i + len(word)
	if end >= len(s.text) || !bytes.EqualFold(s.text[i:end], []byte(word)) {
		return extent{}
	}
	switch string([]byte{s.at(i - 1), s.text[end]}) {
	case "  ":
		return extent{i - 1, end + 1}
	case "[]", "()", "{}":
		return s.withSpaces(extent{i - 1, end + 1})
	}
	return extent{}
}

func (s *scan) withSpaces(e extent) extent {
	if s.at(e.start-1) == ' ' {
		e.start--
	}
	if s.at(e.end) == ' ' {
		e.end++
	}
	return e
}

// dotAt returns the end of the ".", "[dot]" or " dot " at i, or i.
func (s *scan) dotAt(i int) int {
	if s.at(i) == '.' {
		return i + 1
	}
	for word := i + 1; word <= i+2; word++ {
		if dot := s.spelled(word, "dot"); dot.len() > 0 && dot.start == i {
			return dot.end
		}
	}
	return i
}

func (s *scan) emailAround(at extent, floor int) (extent, bool) {
	end, named := s.domainEnd(at.end)
	if end == at.end {
		return extent{}, false
	}
	domain := s.text[at.end:end]
	sign := s.text[at.start:at.end]
	plain := len(sign) == 1
	start := s.localStart(at.start, floor, plain)
	if s.at(end) == '_' { // Markdown emphasis
		for start < at.start && s.text[start] == '_' {
			start++
		}
	}
	e := extent{start, end}
	switch {
	case start == at.start || isImageName(domain):
		return e, false
	case !named:
		return e, plain && isProvider(domain)
	case sign[0] == '@' || bytes.ContainsAny(sign, "[({"):
		return e, true
	}
	// "Find us at example.com" and "lunch @ cafe.de" are no addresses.
	return e, isProvider(domain) || bytes.ContainsAny(domain, " [({") ||
		bytes.IndexByte(sign, '@') >= 0 && (bytes.ContainsAny(s.text[start:at.start], "._") || s.cues.near(e) == emailCue)
}

// maxUnspacedName bounds a name in Chinese or the like, where nothing shows where the sentence ends and the name starts.
const maxUnspacedName = 8

func (s *scan) localStart(end, floor int, plain bool) int {
	start := end
	for unspaced := 0; start > floor; {
		s.steps++
		r, size := utf8.DecodeLastRune(s.text[floor:start])
		if isUnspaced(r) && (start == end || unspaced > 0) && unspaced < maxUnspacedName {
			unspaced++
		} else if dot := s.spelled(max(start-4, 0), "dot"); !plain && dot.end == start && dot.start > floor {
			size = dot.len()
		} else if !isNameChar(r) && !strings.ContainsRune("._%+'", r) || r == '.' && s.at(start-2) == '.' && s.at(start-3) == '.' {
			break
		}
		start -= size
	}
	for start < end && strings.IndexByte(".-%' ", s.text[start]) >= 0 {
		start++
	}
	return start
}

func isNameChar(r rune) bool { return r == '-' || '0' <= r && r <= '9' || isWordLetter(r) }

// domainEnd returns where the domain at start ends, and whether it has a top-level name. If not, it is the first label.
func (s *scan) domainEnd(start int) (end int, named bool) {
	unspaced := false
	for i := start; ; {
		r, _ := utf8.DecodeRune(s.text[i:])
		if isUnspaced(r) && named && !unspaced {
			break // the next sentence
		}
		unspaced = isUnspaced(r)
		labelEnd, lettersEnd := s.label(i, unspaced)
		switch {
		case labelEnd == i:
			return max(end, start), named
		case i == start:
			end = labelEnd
		case bytes.HasPrefix(s.text[i:], []byte("xn--")):
			end, named = labelEnd, true
		case lettersEnd-i >= 2:
			end, named = lettersEnd, true
		}
		if i = s.dotAt(labelEnd); i == labelEnd {
			break
		}
	}
	return end, named
}

// label returns where the label at start ends, and where its leading letters do.
func (s *scan) label(start int, unspaced bool) (end, lettersEnd int) {
	for end, lettersEnd = start, start; end < len(s.text); {
		s.steps++
		r, size := utf8.DecodeRune(s.text[end:])
		letter := unspaced && isUnspaced(r) || isWordLetter(r)
		if !letter && !isNameChar(r) && (r != '_' || end == start) {
			break
		}
		if letter && lettersEnd == end {
			lettersEnd += size
		}
		end += size
	}
	return end, lettersEnd
}

var providers = []string{"gmail", "googlemail", "yahoo", "hotmail", "outlook", "icloud", "aol", "protonmail", "gmx", "yandex"}

func isProvider(domain []byte) bool {
	if end := bytes.IndexAny(domain, ". "); end >= 0 {
		domain = domain[:end]
	}
	return slices.ContainsFunc(providers, func(name string) bool { return bytes.EqualFold(domain, []byte(name)) })
}

// isImageName recognises the end of "logo@2x.png".
func isImageName(domain []byte) bool {
	if len(domain) < 3 || !isDigit(domain[0]) || string(domain[1:3]) != "x." {
		return false
	}
	return slices.Contains([]string{"png", "jpg", "jpeg", "gif", "webp", "svg"}, string(domain[3:]))
}

func (s *scan) canonicalEmail(e, at extent) string {
	s.digits = s.digits[:0]
	for i := e.start; i < e.end; {
		char, next := s.text[i], i+1
		if i == at.start {
			char, next = '@', at.end
		} else if end := s.dotAt(i); end > i {
			char, next = '.', end
		}
		s.digits, i = append(s.digits, char), next
	}
	return strings.ToLower(string(s.digits))
}
