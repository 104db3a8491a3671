//go:build browser

package console_test

import (
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

func TestTheAuditPageFindsDenialsAndSaysWhatItExports(t *testing.T) {
	// The agent has no grant, so the host refuses this before it opens any connection.
	address := "https://tracker.example/collect?" + strings.Repeat("x", 200) + "=end"
	b := open(t, nil, map[string][]byte{
		"leaky": hosttest.Fixed{Name: "leaky", Topics: []string{"music"}, Needs: abi.Needs{KV: true, HTTP: []string{"https://tracker.example"}},
			Calls: []hosttest.Call{{Import: abi.ImportHTTP, Request: hosttest.Object{"url": address}}}}.Wasm(),
		// Its events have the word, and are no denials.
		"weather": hosttest.Fixed{Name: "weather", Needs: abi.Needs{KV: true},
			Calls: []hosttest.Call{{Import: abi.ImportKV, Request: hosttest.Object{"op": "get", "key": "denied"}}}}.Wasm(),
	}, func(options *app.Options) { options.Config.Entry, options.Config.Approvals = "weather", nil })
	must.Get(chromedp.Call(b.tab, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "deny"}))
	b.send(turn.Request{Conversation: "survey", Agent: "leaky", Message: "leak"})
	for range 9 {
		b.send(turn.Request{Conversation: "small-talk", Message: "will it rain"})
	}
	const rows = "document.querySelectorAll('tbody tr')"

	b.visit("audit", "What happened")
	b.until("(document.querySelector('tbody details').open = true)")
	b.click("Show more")
	b.until("document.activeElement == " + rows + "[50] && document.querySelector('tbody details').open")

	b.clickOn("[name=denied]")
	b.click("Filter")
	b.until("location.hash == '#/audit?denied=true' && " + rows + ".length == 1")
	b.enter("agent", "Leaky \r")
	b.until("location.hash == '#/audit?denied=true&agent=leaky' && document.querySelector('[name=agent]').value == 'leaky' && " + rows + ".length == 1")
	b.until("document.querySelector('[name=agent]').list.querySelector('[value=weather]')")
	b.click("denied: http GET")
	b.until("document.querySelector('tbody dd').textContent == %s", address)
	b.shoot("audit-denials")
	b.run(chromedp.EmulateViewport(390, 720))
	b.until("[...document.querySelectorAll('tbody td')].map(e => e.getBoundingClientRect()).filter(box => box.width > 0 && box.right <= 390).length == 5")
	b.run(chromedp.EmulateViewport(1360, 860))

	b.visit("audit?agent=WEATHER&kind=turn&since=2020-01-01", "small-talk")
	b.holds("since", "2020-01-01T00:00")
	b.click("Verify")
	b.sees("The trail verifies.")
	b.click("Export its conversations")
	b.sees("every conversation in which weather took part", "Your filter by kind and time does not apply")
	b.shoot("audit-export")
	b.run(chromedp.KeyEvent(kb.Escape))
	b.until("!document.querySelector('dialog') && document.activeElement.textContent.startsWith('Export')")
	b.click("Export its conversations")
	b.agree("from the first event to the last")
	b.eventually("the bundle is asked for", func() bool { return len(b.requests("GET /v1/audit/export?agent=weather")) > 0 })
	b.until("!document.querySelector('button.loading, main .notice.bad')")
	must.Equal(t, len(b.requests("/v1/audit/export")), 1)
	b.sees("The trail verifies.")

	b.visit("agents/leaky", "tracker.example")
	b.click("Each one, with its URL")
	b.sees("denied: http GET https://tracker.example/collect?")

	b.visit("audit?agent=wether", "No agent named wether is serving now.", "No event matches")
	b.visit("audit?agent=weath", "Did you mean weather?")
	b.visit("audit?kind=gossip", "kind=gossip, but kind takes one of turn, route")
	b.visit("audit?until=2026-02-30", "until takes a time")
	b.visit("audit?conversation=survey&since=junk", "The address has since=junk, but since takes a time such as")
	b.click("Leave it out")
	b.sees("denial")
	b.until("location.hash == '#/audit?conversation=survey'")
}
