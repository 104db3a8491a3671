// Package phrase compares short messages as people type them.
package phrase

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

var apostrophes = strings.NewReplacer("'", "", "’", "")

// Words returns the words of a text, without their case, punctuation or emoji.
func Words(text string) []string {
	folded := cases.Fold().String(norm.NFKC.String(apostrophes.Replace(text)))
	return strings.FieldsFunc(folded, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.N, unicode.M) || unicode.Is(unicode.Variation_Selector, r)
	})
}
