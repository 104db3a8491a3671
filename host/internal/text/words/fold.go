package words

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// fold gives each character of the form in which texts are compared, with the bytes of text that it stands for.
func fold(text string, yield func(r rune, from, to int)) {
	var composed, parts []byte
	for from, to := 0, 0; from < len(text); from = to {
		if to = from + 1; text[from] < utf8.RuneSelf && (to == len(text) || text[to] < utf8.RuneSelf) {
			yield(plain(rune(text[from])), from, to)
			continue
		}
		to = from + max(1, norm.NFKC.NextBoundaryInString(text[from:], true))
		composed = norm.NFKC.AppendString(composed[:0], text[from:to])
		for _, r := range string(composed) {
			if hasAccents(r) {
				parts = norm.NFD.AppendString(parts[:0], string(r))
				r, _ = utf8.DecodeRune(parts)
			}
			if isIgnored(r) {
				continue
			}
			if r = plain(r); r == 'ß' {
				r = 's'
				yield(r, from, to)
			}
			yield(r, from, to)
		}
	}
}

func folded(text string) string {
	b := make([]byte, 0, len(text))
	fold(text, func(r rune, _, _ int) { b = utf8.AppendRune(b, r) })
	return string(b)
}

// hasAccents reports whether r may have marks that writers leave out. Those of й and が make other letters.
func hasAccents(r rune) bool {
	return r >= utf8.RuneSelf && r < 0x2000 && unicode.In(r, unicode.Latin, unicode.Greek, unicode.Arabic)
}

// isIgnored reports whether r is invisible, or an accent or a vowel point that writers leave out.
func isIgnored(r rune) bool {
	const tatweel = 0x640
	return r == tatweel || unicode.In(r, unicode.Cf, unicode.Variation_Selector) ||
		r < 0x700 && unicode.Is(unicode.Mn, r)
}

// plain takes away the case of r, and the differences that depend on a keyboard.
func plain(r rune) rune {
	switch {
	case r <= ' ' || unicode.IsSpace(r) || unicode.IsControl(r):
		return ' '
	case r >= '\u0660' && r <= '\u0669', r >= '\u06f0' && r <= '\u06f9':
		return '0' + r&0xf
	}
	// Going through the capital joins ς with σ, and Turkish ı and İ with i.
	switch r = unicode.ToLower(unicode.ToUpper(r)); r {
	case 'ё':
		return 'е'
	case '’', '‘':
		return '\''
	case '\u0649', '\u06cc': // Alef maksura and Persian yeh are typed for yeh.
		return '\u064a'
	case '\u06a9': // Persian kaf.
		return '\u0643'
	case '\u0629': // Teh marbuta is typed as heh.
		return '\u0647'
	}
	return r
}
