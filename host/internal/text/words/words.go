// Package words finds a query's words in texts, in any letter case and script. It also cuts texts and queries into
// terms for a full-text index, so that the result depends on no database's idea of a word.
//
// An index keeps these terms. After a change to how they are made, a migration must empty it.
package words

import (
	"iter"
	"strconv"
	"unicode"
	"unicode/utf8"
)

// maxTerm is the most bytes of a word that its term has.
const maxTerm = 32

// A class says how a run of characters is cut into terms.
type class int

const (
	space class = iota
	// Each symbol is a term.
	symbol
	// A run of spaced letters and digits is a word, which is found by its beginning.
	spaced
	// A word may begin anywhere among these, so a term begins at each, and has two or three of them.
	paired
	tripled
)

var (
	pairedScripts = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo}
	// Arabic and Hebrew have spaces, but join articles and prepositions to the front of a word.
	tripledScripts = []*unicode.RangeTable{unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan, unicode.Arabic, unicode.Hebrew}
)

// classOf takes a folded character.
func classOf(r rune) class {
	switch {
	case r == ' ':
		return space
	case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
		return spaced
	case r < utf8.RuneSelf || !unicode.In(r, unicode.L, unicode.M, unicode.N):
		return symbol
	case r < 0x590: // Latin, Greek and Cyrillic end before this.
		return spaced
	case r == 'ー' || unicode.In(r, pairedScripts...):
		return paired
	case unicode.In(r, tripledScripts...):
		return tripled
	}
	return spaced
}

// runs cuts a folded text where its class changes, and after each symbol. It leaves out spaces.
func runs(text string) iter.Seq2[class, string] {
	return func(yield func(class, string) bool) {
		start, current := 0, space
		for i, r := range text + " " {
			if next := classOf(r); next != current || next == symbol {
				if current != space && !yield(current, text[start:i]) {
					return
				}
				start, current = i, next
			}
		}
	}
}

// terms yields those of a run, and whether each is cut short by the run's end.
func (c class) terms(run string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		switch c {
		case symbol:
			r, _ := utf8.DecodeRuneInString(run)
			yield("¤"+strconv.FormatInt(int64(r), 16), false)
		case spaced:
			end := min(len(run), maxTerm)
			for end < len(run) && !utf8.RuneStart(run[end]) {
				end--
			}
			yield(run[:end], true)
		default:
			length := 2
			if c == tripled {
				length = 3
			}
			for i := range run {
				end, short := forward(run, i, length)
				if !yield(run[i:end], short) {
					return
				}
			}
		}
	}
}

// forward returns the place that is count characters after i, or the text's end if that comes sooner.
func forward(text string, i, count int) (_ int, sooner bool) {
	for ; count > 0 && i < len(text); count-- {
		_, size := utf8.DecodeRuneInString(text[i:])
		i += size
	}
	return i, count > 0
}

// Terms yields what an index must hold of a text, with repeats. Of ASCII, a term has only small letters and
// digits, so it is one token to any index, and never its syntax.
func Terms(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for class, run := range runs(folded(text)) {
			for term := range class.terms(run) {
				if !yield(term) {
					return
				}
			}
		}
	}
}
