package validate

import (
	"slices"
	"strings"
	"unicode"
)

var placeholders = []string{
	"anything", "as above", "as agreed", "as before", "as discussed", "as mentioned", "as needed",
	"as usual", "etc", "fixme", "lorem ipsum", "n/a", "na", "nil", "none", "not applicable", "null",
	"placeholder", "same as above", "same as before", "see above", "see below", "something", "tba",
	"tbc", "tbd", "to be confirmed", "to be decided", "to be determined", "to do", "todo",
	"undefined", "unknown", "whatever", "xxx",
}

// Placeholders returns the closed list of phrases that make a task, a constraint or a criterion
// vague. A phrase must be the whole text, apart from case, spacing and the punctuation around it:
// "[TBD]" is vague, and "The date is TBD" is not.
func Placeholders() []string { return slices.Clone(placeholders) }

// invisible includes the zero-width characters and fillers, which could pad an empty text.
func invisible(r rune) bool {
	if r < 0x80 {
		return r <= ' ' || r == 0x7f
	}
	return r == '\u2800' || unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func blank(text string) bool { return strings.TrimFunc(text, invisible) == "" }

// core trims what is neither a letter nor a number from both ends.
func core(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return invisible(r) || !unicode.IsLetter(r) && !unicode.IsNumber(r)
	})
}

// normal returns the form in which two phrases count as the same.
func normal(text string) string {
	if trimmed := core(text); trimmed != "" {
		text = trimmed
	}
	return strings.ToLower(strings.Join(strings.FieldsFunc(text, invisible), " "))
}

// vague reports whether text has no letter or number, or is a placeholder.
func vague(text string) bool {
	const longestPlaceholder = 20
	text = core(text)
	visible := 0
	for _, r := range text {
		if !invisible(r) {
			if visible++; visible > longestPlaceholder {
				return false
			}
		}
	}
	return text == "" || slices.Contains(placeholders, normal(text))
}
