//go:build browser

package console_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn"
)

// markupPlugins has intake hand over to partner, and that to refunds, which fails. caller asks for a person.
func markupPlugins(markup, speech string) map[string][]byte {
	quoted := string(must.Get(json.Marshal(markup)))
	fill := strings.NewReplacer("@@", quoted, "$$", string(must.Get(json.Marshal(speech))))
	plugin := func(name, handle string, targets ...string) []byte {
		return hosttest.Constant(map[string]string{
			"describe":  fill.Replace(`{"name":"` + name + `","version":@@,"vendor":@@,"description":@@,"needs":{"context":[@@]}}`),
			"scope":     fill.Replace(`{"topics":[{"topic":@@,"description":@@,"examples":[@@,"<b>two</b>","<i>three</i>"]}],"accepts":{"description":@@}}`),
			"transfers": fill.Replace(`{"transfers":[{"when":@@,"to":"` + strings.Join(targets, `"},{"when":@@,"to":"`) + `"}],"otherwise":"router","done":@@}`),
			"handle":    fill.Replace(handle),
		})
	}
	transfer := func(to string) string {
		return `{"kind":"transfer","to":"` + to + `","text":$$,"envelope":{"version":1,"task":@@,"inputs":{@@:@@},"constraints":[@@],"done_criteria":[@@],
			"decisions":[{"decision":@@,"reason":@@}],"not_checked":[@@],
			"claims":[{"claim":@@,"basis":"inferred","confidence":0.3,"source":@@,"checked_at":"2020-01-01T00:00:00Z","caveats":[@@]}]}}`
	}
	return map[string][]byte{
		"intake": plugin("intake", transfer("partner"), "partner", "nobody", "refunds"), "partner": plugin("partner", transfer("refunds"), "refunds"),
		"refunds": plugin("refunds", `{"kind":"error","message":@@}`, "nobody"), "caller": plugin("caller", transfer("human"), "human"),
		"faulty":                    hosttest.Constant(map[string]string{"handle": "{}", "transfers": `{"transfers":[{"when":"x","to":` + quoted + `}]}`}),
		"<img src=x onerror=alert>": []byte(markup),
	}
}

// The driver fails the test if a script opens a dialog, or if the policy has to stop anything.
func TestMarkupFromAnyoneRunsNothingAndLoadsNothing(t *testing.T) {
	var heard atomic.Int32
	listener := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/leak") {
			heard.Add(1)
		}
	}))
	t.Cleanup(listener.Close)
	leak := listener.URL + "/leak"
	const shown = "<img onerror=alert"
	markup := shown + `(1) id=pwned src=` + leak + `><script>alert(2)<</script>"'></text></title>![a](` + leak + `)`
	speech := markup + "\n\n" + strings.ReplaceAll("[![b](@)](@) ![c][d] [e](javascript:alert(3)) <a href=javascript:alert(4) id=pwned> [the leak](@)\n\n[d]: @\n\n"+
		"| ![f](@) |\n|-|\n| <link rel=stylesheet href=@><iframe src=@></iframe><style>*{background:url(@)}</style> |", "@", leak)
	picture := `<svg xmlns="http://www.w3.org/2000/svg" onload="alert(5)"><image href="` + leak + `"/></svg>`

	offered, cache := "oci-layout:"+filepath.Join(t.TempDir(), "weather"), t.TempDir()
	b := open(t, nil, markupPlugins(markup, speech), func(options *app.Options) {
		options.Config.Staff, options.Config.Catalog = true, []string{offered}
		options.Getenv = func(name string) string { return map[string]string{"BATON_CACHE": cache}[name] }
	})
	(&hosttest.Host{App: b.host}).Publish(t, hosttest.Fixed{Name: "weather", Version: markup, Needs: abi.Needs{Context: []string{markup}}}, offered+":1")
	harmless := func() {
		t.Helper()
		b.until(`(document.querySelectorAll('details, .step[aria-expanded=false]').forEach(e => e.matches('.step') ? e.click() : e.open = true), true)`)
		read[bool](b, "new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(() => drawn(true))))")
		b.lacks("Loading…")
		must.Equal(t, read[[]string](b, `[...document.querySelectorAll('#pwned, main img, body :is(script, link, style, iframe, image), [onerror], [onload], [href^=javascript]')].map(e => e.outerHTML)`),
			[]string{}, read[string](b, "location.hash"))
	}

	// The host keeps only what follows a name's last slash.
	const name = shown + "(6) id=pwned src=leak>![a](leak)"
	files := []media.File{{Name: name, Type: "image/svg+xml", Body: []byte(picture)}, {Name: name, Body: gradient()}}
	data := must.Get(json.Marshal(map[string]string{markup: markup}))
	b.send(turn.Request{Conversation: markup, User: markup, Agent: "caller", Message: speech, Data: data, Attachments: files})
	b.send(turn.Request{Conversation: markup, Message: speech, Attachments: files, Staff: &turn.Staff{Name: markup}})

	b.visit("playground", "Talk to the marketplace")
	id := b.chatID()
	b.until(`(files => (files.items.add(new File([%s], %s)), document.querySelector(".composer").dispatchEvent(new DragEvent("drop", {dataTransfer: files})), true))(new DataTransfer())`, picture, name)
	b.say(markup, "Waiting for an approver", "[Image not loaded: a, "+leak+"]", "the leak ("+leak+")")
	harmless()
	b.visit("approvals", "partner → refunds", "weak", "stale", shown)
	harmless()
	b.click("Approve")
	b.sees("Approved.")
	harmless()
	b.visit("playground", "The approval was settled", "agent error")
	b.enter("agent", "intake")
	b.say(markup, "intake was asked for by name", "Waiting for an approver")
	harmless()

	// Every page of the menu, and from each the first link to any other kind of page.
	escaped := read[string](b, "encodeURIComponent(%s)", markup)
	marked := []string{
		"approvals", "marketplace", "agents/intake", "agents/refunds", "audit", "conversations", "conversations/" + id, "conversations/" + escaped,
		"conversations?search=pwned", "desk/" + escaped, "playground/" + escaped,
	}
	queue := append(slices.Clone(marked), read[[]string](b, `[...document.querySelectorAll("nav a")].map(a => a.hash.slice(2))`)...)
	kindOf := func(address string) string {
		place, _, _ := strings.Cut(address, "?")
		return place[:strings.IndexByte(place+"/", '/')] + strings.Repeat("/", strings.Count(place, "/"))
	}
	for i := 0; i < len(queue); i++ {
		address := queue[i]
		if slices.Index(queue, address) < i {
			continue
		}
		b.visit(address)
		harmless()
		if i < len(marked) {
			b.sees(shown)
			b.until("document.documentElement.scrollWidth <= innerWidth")
			b.run(chromedp.EmulateViewport(390, 720))
			b.until("innerWidth == 390 && document.documentElement.scrollWidth <= 390")
			b.run(chromedp.EmulateViewport(1360, 860))
		}
		for _, link := range read[[]string](b, `[...document.querySelectorAll('main a[href^="#/"]')].map(a => a.getAttribute("href").slice(2))`) {
			if !slices.ContainsFunc(queue, func(known string) bool { return kindOf(known) == kindOf(link) }) {
				queue = append(queue, link)
			}
		}
	}
	t.Log("walked", strings.ReplaceAll(strings.Join(queue, " "), escaped, "MARKUP"))

	b.visit("playground/"+escaped, "image/svg+xml", name)
	b.click("Show")
	b.until("document.querySelector('.file canvas')")
	b.shoot("markup-playground")
	for _, request := range b.requests("") {
		// Chromium's own icon for a date's control is a data: URL. The policy would stop the page's, and fail the test.
		if !strings.HasPrefix(request.URL, b.url+"/") && !strings.HasPrefix(request.URL, "data:image/svg+xml;base64,") {
			t.Errorf("the browser asked for %s", request.URL)
		}
	}
	must.Equal(t, heard.Load(), 0)

	// Both witnesses would have noticed: they do when a person follows the link.
	b.until(`(document.querySelectorAll(".markdown a").forEach(a => a.target = ""), true)`)
	b.click("the leak")
	b.eventually("the listener and the browser's record have the request", func() bool { return heard.Load() > 0 && len(b.requests("GET "+leak)) > 0 })
}
