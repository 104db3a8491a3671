package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/demo"
	"github.com/baton/baton/host/internal/server"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/plugins"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/guesttest"
)

// browser is a tab of headless Chromium on a real server. A script's error, or a breach of the
// content security policy, fails the test. BATON_SCREENSHOTS names a folder for screenshots.
type browser struct {
	t    *testing.T
	tab  context.Context
	host *app.App
	url  string
	// provoking is set while the browser is asked to do what it should refuse.
	provoking atomic.Bool
}

// open serves the named examples and further plugins, under the demo's configuration with any changes.
func open(t *testing.T, examples []string, files map[string][]byte, changes ...func(*app.Options)) *browser {
	if os.Getenv("BATON_TEST_FULL") == "" {
		t.Skip("needs chromium; set BATON_TEST_FULL=1")
	}
	cfg := demo.Config(t.TempDir())
	cfg.Server.Listen = "127.0.0.1:0"
	b := &browser{t: t}
	b.check(os.Mkdir(cfg.Plugins, 0o700))
	if examples != nil {
		b.check(plugins.BuildExamples(t.Context(), cfg.Plugins, examples, nil))
	}
	for name, content := range files {
		b.check(os.WriteFile(filepath.Join(cfg.Plugins, name+".wasm"), content, 0o600))
	}
	engine := must.Get(sandbox.Open(sandbox.Options{CacheDir: guesttest.CacheDir(t)}))
	options := app.Options{Config: cfg, Runtime: engine}
	for _, change := range changes {
		change(&options)
	}
	b.host = must.Get(app.Open(t.Context(), options))
	listening, ended := must.Get(server.Listen(b.host, nil)), make(chan error)
	b.url = listening.URL()
	go func() { ended <- listening.Serve(t.Context()) }()
	t.Cleanup(func() { <-ended; _ = b.host.Close(); _ = engine.Close() })
	b.launch()
	return b
}

func (b *browser) launch() {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(must.Get(exec.LookPath("chromium"))), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	allocator, release := chromedp.NewExecAllocator(b.t.Context(), options...)
	b.t.Cleanup(release)
	b.tab, release = chromedp.NewContext(allocator)
	b.t.Cleanup(release)
	b.check(chromedp.Listen(b.tab, func(event any) {
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			b.t.Errorf("a script failed: %v", event.ExceptionDetails)
		case *cdplog.EventEntryAdded:
			if event.Entry.Level == cdplog.EntryLevelError && event.Entry.Source != cdplog.EntrySourceNetwork && !b.provoking.Load() {
				b.t.Errorf("the browser complained: %s", event.Entry.Text)
			}
		case *page.EventJavascriptDialogOpening:
			if event.Type != page.DialogTypeConfirm {
				b.t.Errorf("a dialog opened: %s", event.Message)
			}
			go func() {
				_, _ = chromedp.Call(b.tab, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
			}()
		}
	}))
	b.run(chromedp.EmulateViewport(1360, 860), chromedp.Navigate(b.url))
}

func (b *browser) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) run(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.tab, 2*time.Minute)
	defer cancel()
	b.check(chromedp.Do(ctx, actions...))
}

// until waits for a script, whose %s are the arguments as JSON, to be true.
func (b *browser) until(script string, arguments ...any) {
	b.t.Helper()
	for i, argument := range arguments {
		arguments[i] = must.Get(json.Marshal(argument))
	}
	script = fmt.Sprintf(script, arguments...)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(30 * time.Millisecond) {
		if holds, _ := chromedp.Run(b.tab, chromedp.Evaluate[bool]("Boolean("+script+")")); holds {
			return
		}
	}
	shown := must.Get(chromedp.Run(b.tab, chromedp.Evaluate[string]("document.body.innerText")))
	b.t.Fatalf("never true: %s\nThe page shows:\n%s", script, shown)
}

func (b *browser) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until("document.body.innerText.includes(%s)", text)
	}
}

func (b *browser) visit(address string, texts ...string) {
	b.t.Helper()
	b.until("document.querySelector('nav') && (location.hash = %s)", "#/"+address)
	b.sees(texts...)
	b.until("document.querySelector('main').ariaBusy == 'false' && !document.body.innerText.includes('Loading…')")
}

// click uses the mouse on the last control whose text has label.
func (b *browser) click(label string) {
	b.t.Helper()
	const find = "[...document.querySelectorAll('button, summary, a, .node')].findLast(e => e.textContent.includes(%s) && !e.disabled)"
	b.until(find, label)
	b.run(chromedp.Click(chromedp.JSPath(fmt.Sprintf(find, must.Get(json.Marshal(label))))))
}

func (b *browser) enter(field, text string) {
	b.t.Helper()
	b.run(chromedp.SendKeys(chromedp.CSS(`[name="`+field+`"]`), text))
}

func (b *browser) say(message string, texts ...string) {
	b.t.Helper()
	b.until("document.querySelector('form button.primary:enabled')")
	b.enter("message", message+"\r")
	b.sees(texts...)
}

func (b *browser) signIn(role string) {
	b.t.Helper()
	b.signInWithin("", role)
}

func (b *browser) signInWithin(org, role string) {
	b.t.Helper()
	// An open console reloads itself once it is refused, which would abort a navigation. So the tab waits on a still page.
	b.run(chromedp.Navigate(b.url + "/console/icon.svg"))
	_, secret, err := auth.Add(b.t.Context(), b.host.Store, auth.Wanted{Name: role, Role: role, Org: org})
	b.check(err)
	b.until("(sessionStorage.clear(), true)")
	// The server takes a moment to learn of its first key.
	b.until("(fetch('/v1/me').then(reply => window.refused = reply.status == 401), window.refused)")
	b.run(chromedp.Navigate(b.url), chromedp.WaitReady(chromedp.CSS("input[name=key]")))
	b.shoot("sign-in")
	b.enter("key", secret+"\r")
	b.sees("(" + role + ")")
}

// shoot checks that the page fits a telephone, and saves it light, dark and narrow if asked to.
func (b *browser) shoot(name string) {
	b.t.Helper()
	for _, look := range []struct {
		suffix, scheme string
		width          int64
	}{{"-narrow", "light", 390}, {"-dark", "dark", 1360}, {"", "light", 1360}} {
		b.run(chromedp.EmulateViewport(look.width, 860))
		scheme := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}}
		must.Get(chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: scheme}))
		b.until("document.documentElement.scrollWidth <= %s", look.width)
		if folder := os.Getenv("BATON_SCREENSHOTS"); folder != "" {
			image := must.Get(chromedp.Run(b.tab, chromedp.FullScreenshot(100)))
			b.check(os.WriteFile(filepath.Join(folder, name+look.suffix+".png"), image, 0o644))
		}
	}
}
