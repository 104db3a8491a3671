package links

import (
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/text/urls"
)

// granted allows one whole host, and one folder of another.
func granted(u urls.URL) bool {
	return u.Scheme == "https" && u.Port == 443 && (u.Host == "good.example" || u.Host == "www.good.example" || u.Host == "good.example.com" ||
		u.Host == "shared.example" && strings.HasPrefix(u.Path, "/ok/"))
}

type stream interface {
	Write(string) string
	Flush() string
}

// feed returns what is on the screen after each piece, and after the end.
func feed(s stream, pieces ...string) (screens []string) {
	shown := ""
	for _, piece := range pieces {
		shown += s.Write(piece)
		screens = append(screens, shown)
	}
	return append(screens, shown+s.Flush())
}

func final(s stream, pieces ...string) string { return feed(s, pieces...)[len(pieces)] }

func filtered(pieces ...string) (string, []Link) {
	var removed []Link
	return final(NewFilter(granted, func(l Link) { removed = append(removed, l) }), pieces...), removed
}

func TestALinkOutsideTheGrantsIsRemoved(t *testing.T) {
	for text, want := range map[string]string{
		"See [this](https://evil.example/a) or [that](https://good.example/a).": "See [this] (link removed) or [that](https://good.example/a).",
		"<img src=\"//evil.example/a\"> and www.evil.example, main.go":          "(link removed) and (link removed), main.go",
	} {
		if got, _ := filtered(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
