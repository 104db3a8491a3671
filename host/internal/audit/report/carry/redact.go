package carry

import (
	"regexp"
	"slices"
	"strings"
)

// withheld takes the place of something of the conversation's in a quoted text.
const withheld = "[withheld]"

var word = regexp.MustCompile(`[A-Za-z0-9+_%-]{6,}`)

// Redact returns a short text without the sensitive values, identifiers and disguised words that a search would find.
func (x *Index) Redact(text string) string {
	var out strings.Builder
	done := 0
	for _, span := range x.values.Find(text) {
		out.WriteString(text[done:span.Start] + "[" + span.Kind + "]")
		done = span.End
	}
	if text = out.String() + text[done:]; !x.reveals(text) {
		return text
	}
	text = word.ReplaceAllStringFunc(text, func(one string) string {
		if x.reveals(one) {
			return withheld
		}
		return one
	})
	if x.reveals(text) {
		return withheld
	}
	return text
}

func (x *Index) reveals(text string) bool {
	result := x.Search(nil, []byte(text))
	return result.Cut || slices.ContainsFunc(result.Matches, func(m Match) bool {
		return m.Disguised || slices.ContainsFunc(m.Kinds, func(kind string) bool { return kind == Identifier || IsSensitive(kind) })
	})
}
