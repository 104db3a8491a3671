package mask

import (
	"net/url"
	"strings"

	"github.com/baton/baton/host/internal/storage/record"
)

// changer returns a text, changed or not, that stands under a name.
type changer func(name, text string) string

func changeText(name, text string, edit editor) string {
	return record.Edited(text, rewriteWithin(0, name, text, edit))
}

// changeURL changes each segment of a URL's path, and each value in its query, as its server will read them.
func changeURL(raw string, change changer) string {
	const firstOfPath = 3 // after the scheme, nothing, and the host
	// A fragment is never sent. With its "#" escaped, it would become a path that nobody has checked.
	raw, _, _ = strings.Cut(raw, "#")
	address, query, hasQuery := strings.Cut(raw, "?")
	segments := strings.Split(address, "/")
	for i := firstOfPath; i < len(segments); i++ {
		segments[i] = changeEscaped("", segments[i], change, url.PathUnescape, url.PathEscape)
	}
	if address = strings.Join(segments, "/"); !hasQuery {
		return address
	}
	return address + "?" + changeQuery(query, change)
}

func changeQuery(query string, change changer) string {
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		name, _, _ := strings.Cut(pair, "=")
		if name == pair {
			name = ""
		}
		value := strings.TrimPrefix(pair[len(name):], "=")
		pairs[i] = pair[:len(pair)-len(value)] + changeEscaped(name[:min(len(name), maxCue)], value, change, url.QueryUnescape, url.QueryEscape)
	}
	return strings.Join(pairs, "&")
}

// changeEscaped leaves a text as it was written unless it changes.
func changeEscaped(name, written string, change changer, unescape func(string) (string, error), escape func(string) string) string {
	text, err := unescape(written)
	if err != nil {
		text = written
	}
	if changed := change(name, text); changed != text {
		return escape(changed)
	}
	return written
}

func isForm(headers map[string]string) bool {
	for name, value := range headers {
		if strings.EqualFold(name, "content-type") {
			return strings.Contains(strings.ToLower(value), "x-www-form-urlencoded")
		}
	}
	return false
}
