package router

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxText is how many bytes of one text are read. Of a longer one, both ends count, since a request
// usually stands before or after whatever was pasted.
const maxText = 2048

// A kind says how much a word can tell about a topic.
type kind uint8

const (
	content  kind = iota
	function      // "the", "my", "how"
	filler        // "yes", "thanks", "second", "Monday", "4411": what follow-ups are made of
)

// A word is a run of letters or digits, or one character of a script without spaces.
type word struct {
	text     string
	stem     string
	kind     kind
	unspaced bool
}

// clip shortens text to about limit bytes, keeping its start and its end.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2]+" … "+text[len(text)-limit/2:], "")
}

// fold removes the differences that carry no meaning: case, width, and accents on Latin letters.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	latin := false
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case r == '’':
			return '\''
		case unicode.Is(unicode.Cf, r), latin && unicode.Is(unicode.Mn, r):
			return -1
		}
		latin = unicode.Is(unicode.Latin, r)
		return unicode.ToLower(r)
	}, norm.NFKD.String(text)))
}

func isUnspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan))
}

// split cuts text into words.
func split(text string) []word {
	text = fold(clip(text, maxText))
	words := make([]word, 0, len(text)/4+1)
	start := -1
	flush := func(end int) {
		if start >= 0 {
			words = appendWord(words, text[start:end])
			start = -1
		}
	}
	for i, r := range text {
		switch {
		case r == '\'' && start >= 0:
		case !unicode.IsLetter(r) && !unicode.IsDigit(r) && (r < utf8.RuneSelf || !unicode.IsMark(r)):
			flush(i)
		case isUnspaced(r):
			flush(i)
			character := text[i : i+utf8.RuneLen(r)]
			words = append(words, word{text: character, stem: character, unspaced: true})
		case start < 0:
			start = i
		}
	}
	flush(len(text))
	return words
}

func appendWord(words []word, text string) []word {
	text = strings.TrimRight(text, "'")
	if head, tail, ok := strings.Cut(text, "'"); ok {
		if long, ok := contractions[tail]; ok {
			if tail == "t" {
				head = withoutNegation(head)
			}
			return appendWord(appendWord(words, head), long)
		}
		return appendWord(appendWord(words, head), tail)
	}
	if text == "" {
		return words
	}
	if isNumber(text) {
		return append(words, word{text: text, stem: text, kind: filler})
	}
	if k, ok := english().kinds[text]; ok {
		return append(words, word{text: text, stem: text, kind: k})
	}
	return append(words, word{text: text, stem: stem(text)})
}

var contractions = map[string]string{"t": "not", "s": "is", "m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}

// withoutNegation turns what stands before "'t" into its verb.
func withoutNegation(head string) string {
	switch head {
	case "can":
		return head
	case "won":
		return "will"
	}
	return strings.TrimSuffix(head, "n")
}

// isNumber accepts amounts, dates and times ("4411", "14th", "6pm"), but not "2fa" or "401k".
func isNumber(text string) bool {
	rest := strings.TrimLeftFunc(text, unicode.IsDigit)
	return rest != text && slices.Contains([]string{"", "st", "nd", "rd", "th", "am", "pm"}, rest)
}

// stem strips English inflections. Character n-grams cover derivations, and other languages.
func stem(w string) string {
	if len(w) <= 3 {
		return w
	}
	switch {
	case strings.HasSuffix(w, "ies"), strings.HasSuffix(w, "ied"):
		if len(w) > 4 {
			return w[:len(w)-3] + "y"
		}
	case strings.HasSuffix(w, "ss"), strings.HasSuffix(w, "us"), strings.HasSuffix(w, "is"):
		return w
	case strings.HasSuffix(w, "s"):
		w = w[:len(w)-1]
	}
	for _, suffix := range []string{"ing", "ed", "e"} {
		if base, ok := strings.CutSuffix(w, suffix); ok && len(base) >= 3 && strings.ContainsAny(base, "aeiouy") {
			w = base
			break
		}
	}
	if n := len(w); n > 3 && w[n-1] == w[n-2] && w[n-1] < utf8.RuneSelf && w[n-1] != 's' {
		return w[:n-1]
	}
	return w
}

// Canonical returns text without case, accents, spacing or punctuation. The router takes
// two examples with one canonical form as copies.
func Canonical(text string) string { return canonical(split(text)) }

func canonical(words []word) string {
	var b strings.Builder
	for i, w := range words {
		if i > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(w.text)
	}
	return b.String()
}
