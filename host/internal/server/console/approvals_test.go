//go:build browser

package console_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

func TestApprovalsAreLiveAndSayWhatWasStored(t *testing.T) {
	tools := new(hosttest.Tools)
	b := openAgents(t, `
entry: tips
mcp: {air: {in_process: true}}
agents: {flights: {grants: {tools: [air/get_booking, air/refund]}}}
approvals: [{tool: air/refund}]
`, []hosttest.Agent{
		{Name: "tips", Vendor: "stranger", Examples: hosttest.Topics["weather"], To: []string{"flights"}, Rules: []hosttest.Rule{{Outcome: hosttest.Transfer("flights", hosttest.Envelope())}}},
		{Name: "flights", Vendor: "airline", Needs: abi.Needs{Tools: []string{"air/get_booking", "air/refund"}}, Rules: []hosttest.Rule{{
			Calls:   []hosttest.Call{hosttest.Tool("air/get_booking", nil), hosttest.Tool("air/refund", hosttest.Object{"account": json.Number("9007199254740993")})},
			Outcome: hosttest.Object{"kind": "reply", "text": "That is settled."},
		}}},
	}, func(options *app.Options) { options.Tools = tools })
	hold := func(conversation string) string {
		return must.Get(b.host.Turns.Run(t.Context(), turn.Request{Conversation: conversation, Message: "refund " + conversation})).Approval.ID
	}
	const badge = "(document.querySelector('nav [href$=approvals] .badge')?.textContent ?? '') == %s"
	b.visit("approvals", "Nothing is waiting")
	first := hold("one")
	b.sees("A call by flights", "air/refund", `"account": 9007199254740993`, "agent:tips", "tool:air/get_booking", "It has read words of tips, of another vendor.")
	b.lacks("Nothing is waiting")
	b.until(badge, "1")

	// Neither an arrival nor a restart disturbs the typing.
	b.enter("reason", "Half a thou")
	b.stop()
	b.sees("Reconnecting…")
	b.start()
	hold("two")
	b.sees("refund two")
	b.until(badge, "2")
	b.until("document.activeElement.value == 'Half a thou'")
	b.lacks("Reconnecting…", "Loading…")
	b.shoot("approvals-sources")

	must.Get(b.host.Turns.Decide(t.Context(), turn.Decision{ID: first, By: "ann", Reason: "Not refundable."}))
	b.sees("This was denied by ann", "Not refundable.")
	b.until(badge, "1")

	// The second tab decides what the first has decided, before it has heard of that.
	other := b.secondTab()
	other.setTiming("poll", time.Hour)
	other.visit("approvals", "refund two")
	b.click("Approve")
	b.sees("Approved. Turn 2 is stored in the conversation", "That is settled.")
	b.lacks("was told")
	other.until("([...document.querySelectorAll('main button')].find(e => e.textContent == 'Deny').previousSibling.value = 'No.')")
	other.click("Deny")
	other.sees("came too late, and changed nothing", "This was approved")
	other.lacks("conflict")
	other.until("!document.querySelector('main button')")
	b.sees("Nothing is waiting")
	b.until(badge, "")

	hold("three")
	b.sees("refund three")
	b.lacks("Loading…")
	b.loseResponse("POST /v1/approvals/")
	b.click("Approve")
	b.sees("This was approved")
	b.until("!document.querySelector('main button, main .bad')")
	must.Equal(t, tools.Ran(), "air/get_booking air/get_booking air/refund air/get_booking air/refund")
	b.shoot("approvals-settled")

	hold("four")
	b.sees("refund four")
	must.Equal(t, read[int](b, "fetch('/v1/conversations/four', {method: 'DELETE'}).then(reply => reply.status)"), 200)
	b.sees("Its conversation has been erased.")
	b.lacks("refund four")
}
