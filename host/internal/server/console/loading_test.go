//go:build browser

package console_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

func TestAPageSaysThatItLoadsAndWhyItFailed(t *testing.T) {
	b := openAgents(t, "entry: weather", []hosttest.Agent{{Name: "weather"}})
	b.visit("approvals", "Nothing is waiting")

	// Leaving a page gives up what it had asked for.
	resume := b.pause("GET /v1/audit/events")
	b.click("Audit")
	b.sees("Loading…")
	b.lacks("Nothing is waiting")
	b.eventually("the read is under way", func() bool { return b.inFlight("/v1/audit/events") == 1 })
	b.visit("approvals", "Nothing is waiting")
	b.eventually("the read is aborted", func() bool { return b.inFlight("/v1/audit/events") == 0 })

	b.setTiming("read", 100*time.Millisecond)
	b.click("Audit")
	b.until("document.querySelector('h1').textContent == 'Audit'")
	b.sees("The server did not answer in 1 s.")
	b.setTiming("read", time.Hour)
	b.shoot("failure")
	resume()
	b.send(turn.Request{Conversation: "earliest", Message: "hello"})
	b.click("Retry")
	b.sees("earliest")

	b.send(turn.Request{Conversation: "second", Message: "hello"})
	b.click("Audit")
	b.sees("second")
	for _, id := range []string{"third", "fourth"} {
		b.send(turn.Request{Conversation: id, Message: "hello"})
		b.click("Filter")
		b.sees(id)
		b.until("document.activeElement.textContent == 'Filter'")
	}

	b.stop()
	b.click("Audit")
	b.sees("The server cannot be reached.")
	b.start()
	b.click("Retry")
	b.sees("fourth")

	// The same holds before there is a menu.
	resume = b.pause("GET /v1/me")
	b.setTiming("read", 100*time.Millisecond)
	b.run(chromedp.Reload())
	b.sees("The server did not answer in 1 s.")
	b.setTiming("read", time.Hour)
	b.click("Retry")
	b.sees("Loading…")
	resume()
	b.sees("fourth")
}

func TestARevokedKeyIsToldWhyAndThatNothingChanged(t *testing.T) {
	b := open(t, nil, map[string][]byte{"weather": hosttest.Fixed{Name: "weather"}.Wasm()})
	b.signIn(auth.Admin)
	b.visit("agents/weather", "Disable")
	// A count for the menu that met the revocation first would sign the tab out before the click.
	resume := b.pause("GET /v1/")
	b.eventually("no read is at the server", func() bool { return b.passing.Load() == 0 })
	must.Get(auth.Revoke(t.Context(), b.host.Store, b.key.ID, "test"))
	b.eventually("the server knows", func() bool {
		return read[bool](b, "fetch('/v1/audit/verify', {method: 'POST', headers: {Authorization: 'Bearer ' + sessionStorage.getItem('baton-key')}}).then(r => r.status == 401)")
	})
	b.click("Disable")
	b.until("(document.querySelector('dialog[open] .end > :last-child')?.click(), !document.querySelector('nav'))")
	resume()
	b.sees("no longer accepts your key", "nothing was changed")
	b.shoot("sign-in")

	b.enter("key", "baton_wrong\r")
	b.sees("The server does not accept that key.")
	_, secret, err := auth.Add(t.Context(), b.host.Store, auth.Wanted{Name: "second", Role: auth.Admin})
	b.check(err)
	b.until("(document.querySelector('[name=key]').value = '', true)")
	b.enter("key", secret+"\r")
	b.sees("second (admin)", "Disable")
	b.until("location.hash == '#/agents/weather'")
}

func TestAWriteThatEndsLateLeavesTheNextPageAlone(t *testing.T) {
	b := open(t, nil, map[string][]byte{"weather": hosttest.Fixed{Name: "weather"}.Wasm()})
	b.visit("agents/weather")
	resume := b.pause("POST /v1/agents/weather/disable")
	b.click("Disable")
	b.agree("Disable weather?")
	b.until("window.working = document.querySelector('button.loading')")
	b.visit("audit")
	b.enter("conversation", "half typed")
	resume()
	b.until("!working.disabled")
	b.holds("conversation", "half typed")
}

func TestTheDeskOutlastsARestartAndALostResponse(t *testing.T) {
	b := openDesk(t)
	b.send(turn.Request{Conversation: "c", User: "ann", Message: "my pass is torn"})
	b.visit("desk/c", "my pass is torn")
	b.enter("reply", "One moment.")
	b.until("(window.entry = document.querySelector('.entry'))")
	b.send(turn.Request{Conversation: "d", User: "bob", Message: "hello there"})
	b.sees("hello there")
	b.until("entry.isConnected && document.querySelector('nav .badge').textContent == '2'")

	b.stop()
	b.sees("may be out of date. Reconnecting…")
	b.start()
	b.lacks("Reconnecting…")
	b.send(turn.Request{Conversation: "c", Message: "are you back?"})
	b.until("document.querySelector('[role=log]').innerText.includes('are you back?') && document.activeElement.value == 'One moment.'")

	b.loseResponse("POST /v1/conversations/c/replies")
	b.click("Send")
	b.sees("may or may not have been carried out. Sending it again is safe")
	b.click("Send")
	b.holds("reply", "")
	must.Equal(t, len(b.requests("POST /v1/conversations/c/replies")), 2)
	must.Equal(t, len(must.Get(b.host.Store.TurnsAfter(t.Context(), "c", 0, 10))), 3)

	b.eventually("the desk waits for a turn", func() bool { return b.inFlight("wait=30") == 1 })
	b.visit("desk?waiting=true", "hello there")
	b.lacks("ann")
	b.eventually("the long poll is aborted", func() bool { return b.inFlight("wait=30") == 0 })

	for i := range 50 {
		b.send(turn.Request{Conversation: fmt.Sprint("crowd-", i), Message: "help"})
	}
	b.click("Show more")
	b.until("document.activeElement == document.querySelectorAll('.entry')[50]")
}
