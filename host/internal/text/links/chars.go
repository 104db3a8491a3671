package links

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// spaces end a URL for every renderer. Other white space does so only for some.
const spaces = " \t\n\r"

func isSpace(r rune) bool  { return r == ' ' || r == '\n' || r == '\t' || r == '\r' }
func isLetter(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }
func isAlnum(r rune) bool  { return isLetter(r) || r >= '0' && r <= '9' }

func isOneOf(r rune, set string) bool {
	return r < utf8.RuneSelf && strings.IndexByte(set, byte(r)) >= 0
}

// isWide is true of the scripts that are written without spaces, and of all that Unicode puts after them.
func isWide(r rune) bool {
	return r >= 0x2e80 || r >= 0x0e00 && r <= 0x109f || r >= 0x1780 && r <= 0x17ff
}

// inLabel reports whether a linkifier takes r for part of a host name. A browser maps or drops many symbols.
func inLabel(r rune) bool {
	if r < utf8.RuneSelf {
		return isAlnum(r) || r == '-' || r == 0 // Markdown reads NUL as U+FFFD
	}
	return !unicode.In(r, unicode.P, unicode.Z, unicode.Cc)
}

// at is the rune that starts at s[i], or a space outside s.
func at(s string, i int) rune {
	if i < 0 || i >= len(s) {
		return ' '
	}
	r, _ := utf8.DecodeRuneInString(s[i:])
	return r
}

// until is the index of the first rune from s[i] on that is a stop, or the length of s.
func until(s string, i int, stop func(rune) bool) int {
	if n := strings.IndexFunc(s[i:], stop); n >= 0 {
		return i + n
	}
	return len(s)
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// editor replaces parts of a text from left to right, and copies nothing if none is replaced.
type editor struct {
	text string
	out  []byte
	done int
}

func (e *editor) replace(start, end int, with string) {
	if e.text[start:end] != with {
		e.out = append(append(e.out, e.text[e.done:start]...), with...)
		e.done = end
	}
}

// replaceApart puts a space before the replacement where it could join what precedes it.
func (e *editor) replaceApart(start, end int, with string, glued bool) {
	if start > 0 && !isSpace(rune(e.text[start-1])) || start == 0 && glued {
		with = " " + with
	}
	e.replace(start, end, with)
}

// upTo is the result for the text before end.
func (e *editor) upTo(end int) string {
	if e.out == nil {
		return e.text[e.done:end]
	}
	return string(append(e.out, e.text[e.done:end]...))
}
