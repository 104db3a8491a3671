//go:build browser

package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
)

// browser is a tab of headless Chromium on a [site]. A script's error, or a breach of the
// content security policy, fails the test.
type browser struct {
	*site
	t   *testing.T
	tab context.Context
	// key is the one that the tab last signed in with.
	key store.Key
	// provoking is set while the browser is asked to do what it should refuse.
	provoking atomic.Bool
	// asked is under the site's lock.
	asked []*network.Request
}

func (b *browser) launch() {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(must.Get(exec.LookPath("chromium"))), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.StartTimeout(2*time.Minute))
	allocator, release := chromedp.NewExecAllocator(b.t.Context(), options...)
	b.t.Cleanup(release)
	b.openTab(allocator)
}

// secondTab opens the console again in the same browser. It has no key until it signs in.
func (b *browser) secondTab() *browser {
	other := &browser{site: b.site, t: b.t}
	other.openTab(b.tab)
	return other
}

func (b *browser) openTab(parent context.Context) {
	var release func()
	b.tab, release = chromedp.NewContext(parent)
	b.t.Cleanup(release)
	b.check(chromedp.Listen(b.tab, func(event any) {
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			b.locked(func() { b.asked = append(b.asked, event.Request) })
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
	b.run(chromedp.EmulateViewport(1360, 860))
	// Every tab behaves as the one in front.
	must.Get(chromedp.Call(b.tab, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}))
	b.run(chromedp.Navigate(b.url))
}

// requests returns what the tab has asked of any host so far, where "METHOD URL" holds pattern. The site's own URLs count
// from their path, as in "GET /v1/me".
func (b *browser) requests(pattern string) (found []*network.Request) {
	b.locked(func() { found = slices.Clone(b.asked) })
	return slices.DeleteFunc(found, func(r *network.Request) bool {
		return !strings.Contains(r.Method+" "+strings.TrimPrefix(r.URL, b.url), pattern)
	})
}

// setTiming changes one of timing.js's lengths, in this tab now and in every tab from its next load. A time-out that
// was shortened must be made long again before anything is expected to succeed.
func (b *browser) setTiming(name string, length time.Duration) {
	b.t.Helper()
	b.locked(func() { b.timings[name] = length })
	read[int](b, `import("/console/js/timing.js").then(({timing}) => timing[%s] = %s)`, name, length.Milliseconds())
}

// reload loads the tab again, and waits for the texts.
func (b *browser) reload(texts ...string) {
	b.t.Helper()
	b.run(chromedp.Reload())
	b.sees(texts...)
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

// withArguments puts the arguments, as JSON, in place of a script's %s.
func withArguments(script string, arguments []any) string {
	encoded := make([]any, len(arguments))
	for i, argument := range arguments {
		encoded[i] = must.Get(json.Marshal(argument))
	}
	return fmt.Sprintf(script, encoded...)
}

// read runs a script once and returns its value, or that of its promise.
func read[T any](b *browser, script string, arguments ...any) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.tab, 2*time.Minute)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](withArguments(script, arguments), chromedp.EvalAwaitPromise))
	b.check(err)
	return value
}

// until waits for a script, whose %s are the arguments as JSON, to be true.
func (b *browser) until(script string, arguments ...any) {
	b.t.Helper()
	script = withArguments(script, arguments)
	b.eventually(script, func() bool {
		holds, _ := chromedp.Run(b.tab, chromedp.Evaluate[bool]("Boolean("+script+")"))
		return holds
	})
}

// eventually waits for a condition outside the page.
func (b *browser) eventually(what string, holds func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(30 * time.Millisecond) {
		if holds() {
			return
		}
	}
	b.t.Fatalf("never true: %s\nThe page shows:\n%s", what, read[string](b, "document.body.innerText"))
}

// lacks waits until the page shows none of the texts.
func (b *browser) lacks(texts ...string) {
	b.t.Helper()
	b.until("!%s.some(text => document.body.innerText.includes(text))", append([]string{}, texts...))
}

func (b *browser) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until("document.body.innerText.includes(%s)", text)
	}
}

// visit opens a page with fresh data, and waits for the texts and for all of it to have loaded.
func (b *browser) visit(address string, texts ...string) {
	b.t.Helper()
	b.until("document.querySelector('nav')")
	read[bool](b, `import("/console/js/address.js").then(({go}) => new Promise(begun => {
		addEventListener("hashchange", () => begun(true), {once: true});
		go(%s);
	}))`, "#/"+address)
	b.until("document.querySelector('main').ariaBusy == 'false'")
	b.sees(texts...)
	b.lacks("Loading…")
}

// agree waits for a dialog with the texts, and presses the button that agrees to it.
func (b *browser) agree(texts ...string) {
	b.t.Helper()
	b.until("%s.every(text => document.querySelector('dialog[open]').innerText.includes(text))", append([]string{}, texts...))
	b.clickOn("dialog[open] .end > button:last-child")
}

// click uses the mouse on the last control whose text has label.
func (b *browser) click(label string) {
	b.t.Helper()
	b.point(withArguments("[...document.querySelectorAll('button, summary, a, .node')].findLast(e => e.textContent.includes(%s) && !e.matches(':disabled'))", []any{label}))
}

// clickOn uses the mouse on the first element that matches a selector.
func (b *browser) clickOn(selector string) {
	b.t.Helper()
	b.point(withArguments("document.querySelector(%s)", []any{selector}))
}

// aim returns a place where the mouse would hit what find returns, or none if that is absent, covered or about to be
// replaced. Until window.missed is called, the page then gets no click on anything else.
const aim = `find => {
	const target = find();
	if (!target || target.closest("main[aria-busy=true]")) return [];
	const spot = () => Array.from(target.getClientRects(), box => [box.x + box.width / 2, box.y + box.height / 2])
		.find(([x, y]) => target.contains(document.elementFromPoint(x, y)));
	if (!spot()) target.scrollIntoView({block: "center", inline: "center"});
	if (!spot()) return [];
	const guard = new AbortController();
	for (const type of ["mousedown", "click"]) addEventListener(type, event => {
		if (!find()?.contains(event.target)) event.preventDefault(), event.stopImmediatePropagation();
		else if (type == "click") guard.abort();
	}, {capture: true, signal: guard.signal});
	window.missed = () => [!guard.signal.aborted, guard.abort()][0];
	return spot();
}`

// point clicks the element that a script finds, exactly once. A live page can move or redraw it between the aim and the
// click, which is then tried again.
func (b *browser) point(find string) {
	b.t.Helper()
	b.eventually("a click lands on "+find, func() bool {
		spot, _ := chromedp.Run(b.tab, chromedp.Evaluate[[]float64]("("+aim+")(() => "+find+")"))
		if len(spot) == 0 {
			return false
		}
		b.run(chromedp.MouseClickXY(spot[0], spot[1]))
		// If the document has gone, the click led away from it.
		missed, _ := chromedp.Run(b.tab, chromedp.Evaluate[bool]("window.missed?.() ?? false"))
		return !missed
	})
}

// enter types in a field, once its page has loaded. In a list it chooses the option with that text, since the browser
// would take slow typing for several searches.
func (b *browser) enter(field, text string) {
	b.t.Helper()
	b.until(`(field => !field.closest("main[aria-busy=true]") && (field.focus(), document.activeElement == field))(document.getElementsByName(%s)[0])`, field)
	if !read[bool](b, "document.activeElement.matches('select')") {
		b.run(chromedp.KeyEvent(text))
		return
	}
	b.until(`(list => ([...list.options].find(option => option.text == %s).selected = true,
		["input", "change"].map(type => list.dispatchEvent(new Event(type, {bubbles: true})))))(document.activeElement)`, text)
}

func (b *browser) say(message string, texts ...string) {
	b.t.Helper()
	b.until("document.querySelector('form button.primary:enabled')")
	b.enter("message", message)
	b.pressEnter(0)
	b.sees(texts...)
}

// pressEnter is one event, as from a keyboard. chromedp would type the new line even if the page took the key.
func (b *browser) pressEnter(modifiers int64) {
	must.Get(chromedp.Call(b.tab, input.DispatchKeyEvent, input.DispatchKeyEventParams{
		Type: input.DispatchKeyEventTypeKeyDown, Key: "Enter", Text: "\r", WindowsVirtualKeyCode: 13, Modifiers: modifiers,
	}))
}

func (b *browser) signIn(role string) {
	b.t.Helper()
	b.signInWithin("", role)
}

func (b *browser) signInWithin(org, role string) {
	b.t.Helper()
	// An open console reloads itself once it is refused, which would abort a navigation. So the tab waits on a still page.
	b.run(chromedp.Navigate(b.url + "/console/icon.svg"))
	key, secret, err := auth.Add(b.t.Context(), b.host.Store, auth.Wanted{Name: role, Role: role, Org: org})
	b.check(err)
	b.key = key
	b.until("(sessionStorage.clear(), true)")
	// The server takes a moment to learn of its first key.
	b.eventually("a key is needed", func() bool { return read[bool](b, "fetch('/v1/me').then(reply => reply.status == 401)") })
	b.run(chromedp.Navigate(b.url), chromedp.WaitReady(chromedp.CSS("input[name=key]")))
	b.enter("key", secret+"\r")
	b.sees("(" + role + ")")
}
