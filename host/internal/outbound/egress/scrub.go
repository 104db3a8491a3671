package egress

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/text/urls"
)

const (
	// Redacted stands where a secret was.
	Redacted = "[secret]"
	// escapeDepth is how many layers of escaping are seen through, as in a URL inside JSON.
	escapeDepth = 2
	// A fragment shorter than this would match ordinary text.
	shortestFragment = 6
)

// scrubber finds secrets in what a server sends back. It guards against a server that echoes a
// secret, not one that sets out to disguise it: that one has the secret already.
type scrubber struct{ patterns []pattern }

type pattern struct {
	folded string
	// The base64 characters on either side of the pattern may hold a few bits of the secret.
	before, after bool
}

type span struct{ start, end int }

// Scrubber returns a function that replaces secrets in a text, in each of the encodings that [Client.Do] looks for.
func Scrubber(values ...string) func(text string) string {
	secrets := map[string]Secret{}
	for _, value := range values {
		secrets[value] = Secret{Value: value}
	}
	return newScrubber(secrets).clean
}

func newScrubber(secrets map[string]Secret) *scrubber {
	s := &scrubber{}
	for _, secret := range secrets {
		value := strings.TrimSpace(secret.Value)
		if value == "" {
			continue
		}
		s.add(value)
		// Of "Bearer abc", a server is likely to quote only the token.
		if _, token, ok := strings.Cut(value, " "); ok && len(token) >= shortestFragment {
			s.add(token)
		}
	}
	return s
}

func (s *scrubber) add(value string) {
	s.patterns = append(s.patterns, pattern{folded: fold(value)})
	fragments := []pattern{{folded: hex.EncodeToString([]byte(value))}}
	for shift := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, shift), value...))
		firstBit, endBit := 8*shift, 8*(shift+len(value))
		fragments = append(fragments, pattern{fold(encoded[(firstBit+5)/6 : endBit/6]), firstBit%6 != 0, endBit%6 != 0})
	}
	for _, p := range fragments {
		if len(p.folded) >= shortestFragment {
			s.patterns = append(s.patterns, p)
		}
	}
}

// fold keeps each byte in its place, and makes alike the two cases, the two base64 alphabets, and a
// space and its + in a query.
func fold(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		folded[i] = foldTable[c]
	}
	return string(folded)
}

var foldTable = func() (table [256]byte) {
	for c := range table {
		if table[c] = byte(c); c >= 'A' && c <= 'Z' {
			table[c] += 'a' - 'A'
		}
	}
	table[' '], table['+'], table['/'] = '-', '-', '_'
	return table
}()

func (s *scrubber) finds(text string) bool { return len(s.search(text, escapeDepth)) > 0 }

// clean replaces every form of every secret in text.
func (s *scrubber) clean(text string) string {
	spans := s.search(text, escapeDepth)
	if spans == nil {
		return text
	}
	var out strings.Builder
	done := 0
	for _, found := range spans {
		out.WriteString(text[done:found.start])
		out.WriteString(Redacted)
		done = found.end
	}
	out.WriteString(text[done:])
	return out.String()
}

// search returns the places of secrets, in order and apart. It undoes each kind of escape and looks
// again, which finds every mixture of escaped and plain characters where a list of forms would not.
func (s *scrubber) search(text string, depth int) []span {
	if s.patterns == nil {
		return nil
	}
	spans := s.searchPlain(text)
	for _, e := range escapings {
		if depth == 0 {
			break
		}
		if decoded := e.decode(text); len(decoded) != len(text) {
			spans = append(spans, e.locate(text, s.search(decoded, depth-1))...)
		}
	}
	return merge(spans)
}

func (s *scrubber) searchPlain(text string) []span {
	var spans []span
	folded := fold(text)
	inBase64 := func(i int) bool { return i >= 0 && i < len(folded) && urls.Unreserved(folded[i]) }
	for _, p := range s.patterns {
		for from := 0; ; {
			i := strings.Index(folded[from:], p.folded)
			if i < 0 {
				break
			}
			found := span{from + i, from + i + len(p.folded)}
			from = found.end
			if p.before && inBase64(found.start-1) {
				found.start--
			}
			if p.after && inBase64(found.end) {
				found.end++
			}
			spans = append(spans, found)
		}
	}
	return spans
}

func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var merged []span
	for _, next := range spans {
		if last := len(merged) - 1; last >= 0 && next.start < merged[last].end {
			merged[last].end = max(merged[last].end, next.end)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}
