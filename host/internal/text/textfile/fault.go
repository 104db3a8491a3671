package textfile

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/text/terminal"
)

// Fault is one mistake in a text. File, Line and Path are each empty when not known.
type Fault struct {
	File string
	Line int
	// Path locates a value, as in "agents.billing.examples[0]".
	Path    string
	Message string
}

// Error is one line, safe to print, without any password that a URL in it had.
func (f *Fault) Error() string {
	var parts []string
	switch {
	case f.File != "" && f.Line > 0:
		parts = append(parts, fmt.Sprintf("%s:%d", f.File, f.Line))
	case f.File != "":
		parts = append(parts, f.File)
	case f.Line > 0:
		parts = append(parts, fmt.Sprintf("line %d", f.Line))
	}
	if f.Path != "" {
		parts = append(parts, shorten(f.Path, 200))
	}
	return terminal.Line(strings.Join(append(parts, shorten(f.Message, 1000)), ": "))
}

var password = regexp.MustCompile(`(://[^\s:/@]*:)\S*(@)|(?i:(password=))[^\s&"]+`)

// shorten hides passwords first, since a URL that is cut short no longer shows where its password is.
func shorten(s string, most int) string {
	return validate.Shorten(password.ReplaceAllString(s, "$1$3***$2"), most)
}

func quote(s string) string { return fmt.Sprintf("%q", shorten(s, 60)) }

// Nearest returns the known word that word is most likely a slip for, or "" if none is close.
func Nearest(word string, known []string) string {
	word = strings.ToLower(word)
	if len(word) > maxKeySize {
		return ""
	}
	best, least := "", max(1, len(word)/3)+1
	for _, candidate := range known {
		if d := editDistance(word, strings.ToLower(candidate)); d < least {
			best, least = candidate, d
		}
	}
	for _, candidate := range known {
		if best == "" && min(len(word), len(candidate)) >= 3 && (strings.Contains(candidate, word) || strings.Contains(word, candidate)) {
			best = candidate
		}
	}
	return best
}

// editDistance counts insertions, deletions, substitutions and swaps of neighbours.
func editDistance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
	}
	return d[len(a)][len(b)]
}
