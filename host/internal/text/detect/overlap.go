package detect

import (
	"cmp"
	"slices"
)

// disjoint returns spans that cover what found covers, in order and without overlap. A span inside another is dropped.
// One that reaches beyond another keeps the part that is left.
func disjoint(text string, found []Span) []Span {
	if len(found) == 0 {
		return nil
	}
	order := func(a, b Span) int {
		if a.Start != b.Start {
			return a.Start - b.Start
		}
		// The names keep the result from depending on the order of the kinds.
		return cmp.Or(b.End-a.End, precedence(a.Kind)-precedence(b.Kind), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Canonical, b.Canonical))
	}
	slices.SortFunc(found, order)
	spans := make([]Span, 0, len(found))
	covered := 0
	for _, span := range found {
		if span.End <= covered {
			continue
		}
		if span.Start < covered {
			// The rest is not the value, and must not be restored as if it were.
			span.Start, span.Canonical = covered, text[covered:span.End]
		}
		spans = append(spans, span)
		covered = span.End
	}
	return spans
}

// precedence decides between kinds that claim the same bytes: the surer evidence comes first.
func precedence(kind string) int {
	switch kind {
	case Card, IBAN, Email:
		return 0
	case Phone:
		return 2
	}
	return 1
}
