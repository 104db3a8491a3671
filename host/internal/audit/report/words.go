package report

import (
	"fmt"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/text/prose"
)

// mostNamed is how many subjects a finding names, and how many rows of a table get a finding of their own.
const mostNamed = 5

func some(names []string) string { return prose.Some(names, mostNamed) }

// and is some for a sentence.
func and(names []string) string {
	if len(names) <= mostNamed {
		return prose.List(names, mostNamed)
	}
	return some(names)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%s %ss", grouped(n), noun)
}

// cited says how often something happened, and where first.
func cited(n int, first Place) string {
	where := fmt.Sprintf("conversation %q, turn %d", audit.Excerpt(first.Conversation, 60), first.Turn)
	if n > 1 {
		where = "first in " + where
	}
	return times(n) + " (" + where + ")"
}

func times(n int) string {
	if n == 1 || n == 2 {
		return [...]string{"once", "twice"}[n-1]
	}
	return fmt.Sprint(n, " times")
}

// Size writes a number of bytes for people.
func Size(n int) string {
	switch {
	case n >= 1<<20:
		return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20))
	case n >= 1<<10:
		return fmt.Sprintf("%.1f KiB", float64(n)/(1<<10))
	}
	return fmt.Sprint(n, " B")
}

func grouped(number any) string {
	digits := fmt.Sprint(number)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
