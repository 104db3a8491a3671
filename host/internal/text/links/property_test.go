package links

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/baton/baton/host/internal/testkit/linktest"
	"github.com/baton/baton/host/internal/testkit/must"
)

var renderer = goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))

func render(t *testing.T, markdown string) string {
	var page strings.Builder
	must.OK(t, renderer.Convert([]byte(markdown), &page))
	return page.String()
}

func rounds() int {
	if os.Getenv("BATON_TEST_FULL") == "1" {
		return 30000
	}
	return 600
}

func randomPieces(r *rand.Rand, text string) (pieces []string) {
	for text != "" {
		n := r.IntN(min(len(text), 12) + 1)
		pieces, text = append(pieces, text[:n]), text[n:]
	}
	return pieces
}

// checkFilter returns the filtered text, having rendered each screen on the way to it after what was said before.
func checkFilter(t *testing.T, r *rand.Rand, before, text string) string {
	t.Helper()
	want, wantRemoved := filtered(text)
	if got, removed := filtered(randomPieces(r, text)...); got != want || !slices.Equal(removed, wantRemoved) {
		t.Fatalf("%q gives %q and %v whole, but %q and %v in pieces", text, want, wantRemoved, got, removed)
	}
	screens := linktest.Screens(NewFilter(linktest.Granted, nil), "", text)
	must.Equal(t, screens[len(screens)-1], want, text)
	for _, screen := range screens {
		if leaks := linktest.Leaks(render(t, before+screen)); leaks != nil {
			t.Errorf("%q shows as %q, which links to %q", text, before+screen, leaks)
			break
		}
	}
	return want
}

func checkFiller(t *testing.T, r *rand.Rand, text string) string {
	t.Helper()
	want := final(cardFiller(), text)
	must.Equal(t, final(cardFiller(), randomPieces(r, text)...), want, text)
	screens := linktest.Screens(cardFiller(), "", text)
	must.Equal(t, screens[len(screens)-1], want, text)
	for _, screen := range screens {
		if strings.Contains(screen, linktest.Value) && !strings.Contains(text, linktest.Value) &&
			strings.Contains(strings.Join(linktest.Targets(render(t, screen)), " "), linktest.Value) {
			t.Errorf("%q shows as %q, with the value in a link", text, screen)
			break
		}
	}
	return want
}

func TestNoScreenLinksOutsideTheGrants(t *testing.T) {
	r, leaking := rand.New(rand.NewPCG(1, 2)), 0
	for range rounds() {
		text := linktest.Hostile(r)
		if linktest.Leaks(render(t, text)) != nil {
			leaking++
		}
		checkFilter(t, r, checkFilter(t, r, "", text)+"\n\n", linktest.Hostile(r))
	}
	if leaking < rounds()/4 {
		t.Errorf("only %d texts leak without the filter", leaking)
	}
}

func TestNoScreenHasAValueInALink(t *testing.T) {
	r, filled := rand.New(rand.NewPCG(3, 4)), 0
	for range 2 * rounds() {
		if strings.Contains(checkFiller(t, r, linktest.WithPlaceholder(r)), linktest.Value) {
			filled++
		}
	}
	if filled < rounds()/4 {
		t.Errorf("only %d texts were filled", filled)
	}
}

func TestFindMissesNoTextThatLeaks(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range rounds() {
		text := linktest.Hostile(r)
		for _, leak := range linktest.Leaks(render(t, text)) {
			if newLink(leak, false).Host != "" && Find(text) == nil {
				t.Errorf("found nothing in %q, which links to %q", text, leak)
			}
		}
	}
}

func addSeeds(f *testing.F) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 30 {
		f.Add(linktest.Hostile(r))
	}
}

func FuzzFilter(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		checkFilter(t, rand.New(rand.NewPCG(1, 1)), "", text)
		Find(text)
	})
}

func FuzzFiller(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		checkFiller(t, rand.New(rand.NewPCG(1, 1)), strings.ReplaceAll(text, "x", linktest.Placeholder))
	})
}
