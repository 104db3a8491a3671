package clients_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/testkit/linktest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/links"
)

const hostileTexts = 5000

func TestMarkdownItAndMarkedShowNoLinkOutsideTheGrants(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	checkPages(t, linktest.Leaks, func() []string {
		first := linktest.Screens(links.NewFilter(linktest.Granted, nil), "", linktest.Hostile(r))
		return append(first, linktest.Screens(links.NewFilter(linktest.Granted, nil), first[len(first)-1]+"\n\n", linktest.Hostile(r))...)
	})
}

func TestMarkdownItAndMarkedShowNoValueInALink(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	lacksValue := func(s string) bool { return !strings.Contains(s, linktest.Value) }
	checkPages(t, func(page string) []string { return slices.DeleteFunc(linktest.Targets(page), lacksValue) }, func() []string {
		filler := links.NewFiller(func(string) (string, bool) { return linktest.Value, true })
		return slices.DeleteFunc(linktest.Screens(filler, "", linktest.WithPlaceholder(r)), lacksValue)
	})
}

func checkPages(t *testing.T, faults func(page string) []string, next func() (screens []string)) {
	node.place(t, "render_markdown.mjs") // skips before the work
	var screens []string
	for range hostileTexts {
		screens = append(screens, next()...)
	}
	file := filepath.Join(t.TempDir(), "screens.json")
	must.OK(t, os.WriteFile(file, must.Get(json.Marshal(screens)), 0o600))
	var pages [][]string
	must.OK(t, json.Unmarshal([]byte(node.run(t, "render_markdown.mjs", []string{file})), &pages))
	must.Equal(t, len(pages), len(screens))
	failed := "\x00"
	for i, screen := range screens {
		for renderer, page := range pages[i] {
			if found := faults(page); len(found) > 0 && !strings.HasPrefix(screen, failed) {
				failed = screen
				t.Errorf("renderer %d: %q from %q", renderer, found, screen)
			}
		}
	}
}
