//go:build browser

package console_test

import (
	"fmt"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

func TestATimelineKeepsWhatTheReaderHas(t *testing.T) {
	b := open(t, nil, map[string][]byte{
		"weather": hosttest.Fixed{Name: "weather", Version: "1.0.0"}.Wasm(), "music": hosttest.Fixed{Name: "music", Version: "1.0.0"}.Wasm(),
	})
	must.Get(chromedp.Call(b.tab, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "deny"}))
	const id, address = "a/b ?", "conversations/a%2Fb%20%3F"
	// The erased conversation's events stay on the trail, under the same numbers.
	b.send(turn.Request{Conversation: id, Agent: "music", Message: "erased"})
	b.check(b.host.Store.Erase(t.Context(), id, "test"))
	for i := range 26 {
		b.send(turn.Request{Conversation: id, User: "ann", Agent: []string{"weather", "music"}[i/25], Message: fmt.Sprint("message ", i+1)})
	}
	b.visit(address, "26 turns", "Turn 25")
	b.lacks("Turn 26", "music")
	b.click("Replay")
	b.sees("Replayed identically. Up to turn 26")
	b.click("ran,")
	b.click("Show later turns")
	b.sees("Turn 26")
	b.click("Export")
	b.eventually("the bundle is asked for", func() bool { return len(b.requests("GET /v1/audit/export")) == 1 })
	b.until("!document.querySelector('button:disabled')")
	b.send(turn.Request{Conversation: id, Message: "message 27"})
	b.sees("message 27", "27 turns", "Replayed identically. Up to turn 26", "Fuel")
	b.until("document.querySelectorAll('.step[aria-expanded=true]').length == 1 && document.querySelectorAll('.step').length == 4 * 27")

	b.until(`(scrollTo(0, 1500), scrollY == 1500 && (names => names.innerText == "user\nweather\nmusic" &&
		names.contains(document.elementFromPoint(innerWidth / 2, 15)))(document.querySelector(".lane-names")))`)

	b.click("Continue in the Playground")
	b.sees("You are writing as the user ann", "message 27")
	b.say("message 28", "message 28")
	b.eventually("it is the same conversation", func() bool { return len(b.turnsOf(id)) == 28 })

	b.visit(address, "28 turns")
	b.click("Reset")
	b.agree("Reset a/b ??", "The history stays")
	b.sees("It was reset, in turn 29.")
	last := b.turnsOf(id)[28]
	must.Equal(t, []string{last.Cause, last.Active}, []string{record.CauseReset, ""})

	b.signIn(auth.Auditor)
	b.visit(address, "29 turns", "Replay")
	b.lacks("Reset", "Continue in the Playground")
}
