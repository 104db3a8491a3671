package words

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxQueryTerms bounds an index's work. [Query.In] looks for every word all the same.
const maxQueryTerms = 16

// Query is the words to find, which are whatever stands between spaces: "ORD-7003" is one.
type Query []string

// Parse takes any text. It leaves out the quotation marks and the punctuation of a sentence that stand around a word.
func Parse(text string) (q Query) {
	for word := range strings.FieldsSeq(folded(text)) {
		bare := strings.TrimFunc(word, func(r rune) bool {
			return r == '¿' || r == '¡' || unicode.In(r, unicode.Quotation_Mark, unicode.Terminal_Punctuation)
		})
		if word = cmp.Or(bare, word); !slices.Contains(q, word) {
			q = append(q, word)
		}
	}
	return q
}

// Term is one of [Terms], or with Prefix the beginning of one.
type Term struct {
	Text   string
	Prefix bool
}

// Terms returns some that texts must have between them, if they hold every word.
func (q Query) Terms() (all []Term) {
	for _, word := range q {
		for class, run := range runs(word) {
			for text, open := range class.terms(run) {
				// A term that is cut short adds nothing to the whole one before it.
				if open && class != spaced && text != run {
					break
				}
				if term := (Term{text, open && strings.HasSuffix(word, run)}); !slices.Contains(all, term) {
					all = append(all, term)
				}
				if open {
					break
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Term) int { return len(b.Text) - len(a.Text) })
	return all[:min(len(all), maxQueryTerms)]
}

// In returns the words that are in text.
func (q Query) In(text string) (found Query) {
	text = folded(text)
	for _, word := range q {
		if find(text, word, 0) >= 0 {
			found = append(found, word)
		}
	}
	return found
}

// Without returns the words that are not among others.
func (q Query) Without(others Query) Query {
	return slices.DeleteFunc(slices.Clone(q), func(word string) bool { return slices.Contains(others, word) })
}

// find returns the next place of word in a folded text, or -1. A spaced word is not found inside another.
func find(text, word string, from int) int {
	first, size := utf8.DecodeRuneInString(word)
	for {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return -1
		}
		i += from
		if before, _ := utf8.DecodeLastRuneInString(text[:i]); classOf(first) != spaced || classOf(before) != spaced {
			return i
		}
		from = i + size
	}
}
