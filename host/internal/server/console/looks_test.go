//go:build browser

package console_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/baton/baton/host/internal/testkit/must"
)

const axeVersion = "4.11.0"

// axeSource is axe-core, which npm fetches once into the user's cache.
var axeSource = sync.OnceValues(func() ([]byte, error) {
	cache := filepath.Join(must.Get(os.UserCacheDir()), "baton-test")
	kept := filepath.Join(cache, "axe-core-"+axeVersion+".js")
	if source, err := os.ReadFile(kept); err == nil {
		return source, nil
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return nil, err
	}
	work := must.Get(os.MkdirTemp(cache, "npm"))
	defer os.RemoveAll(work)
	install := exec.Command("npm", "install", "--no-audit", "--no-fund", "--no-save", "--ignore-scripts", "--prefix", work, "axe-core@"+axeVersion)
	if output, err := install.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("npm cannot fetch axe-core: %w\n%s", err, output)
	}
	if err := os.Rename(filepath.Join(work, "node_modules", "axe-core", "axe.min.js"), kept); err != nil {
		return nil, err
	}
	return os.ReadFile(kept)
})

// shoot checks that the page fits a desktop and a telephone, and that axe-core finds nothing serious in
// it, in light on the one and in dark on the other. If BATON_SCREENSHOTS names a folder, it saves all four looks there.
func (b *browser) shoot(name string) {
	b.t.Helper()
	folder := os.Getenv("BATON_SCREENSHOTS")
	for _, look := range []struct {
		suffix, scheme string
		width, height  int64
		checked        bool
	}{{"-narrow", "light", 390, 720, false}, {"-narrow-dark", "dark", 390, 720, true}, {"-dark", "dark", 1360, 860, false}, {"", "light", 1360, 860, true}} {
		if !look.checked && folder == "" {
			continue
		}
		b.run(chromedp.EmulateViewport(look.width, look.height))
		scheme := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}
		must.Get(chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: scheme}))
		b.until("innerWidth == %[1]s && document.documentElement.scrollWidth <= %[1]s", look.width)
		if folder != "" {
			image := must.Get(chromedp.Run(b.tab, chromedp.FullScreenshot(100)))
			b.check(os.WriteFile(filepath.Join(folder, name+look.suffix+".png"), image, 0o644))
		}
		if !look.checked {
			continue
		}
		// A live page may change under the checker, so only what it finds twice counts.
		if len(b.barriers()) > 0 {
			for _, barrier := range b.barriers() {
				b.t.Errorf("%s%s: %s", name, look.suffix, barrier)
			}
		}
	}
}

// barriers returns axe-core's serious and critical findings.
func (b *browser) barriers() []string {
	b.t.Helper()
	if !read[bool](b, "'axe' in window") {
		source, err := axeSource()
		b.check(err)
		must.Get(chromedp.Run(b.tab, chromedp.Evaluate[bool](string(source)+";true")))
	}
	return read[[]string](b, `axe.run({preload: false, resultTypes: ["violations"]}).then(({violations}) => violations.flatMap(({id, nodes}) =>
		nodes.filter(node => ["serious", "critical"].includes(node.impact)).slice(0, 3).map(node => [id, node.html.slice(0, 200), node.failureSummary].join("\n"))))`)
}
