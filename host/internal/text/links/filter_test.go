package links

import (
	"testing"

	"github.com/baton/baton/host/internal/testkit/linktest"
)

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
	return final(NewFilter(linktest.Granted, func(l Link) { removed = append(removed, l) }), pieces...), removed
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
