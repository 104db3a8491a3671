//go:build browser

package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/demo"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/plugins"
)

func TestAnOperatorsDay(t *testing.T) {
	b := open(t, plugins.Examples(), nil)
	b.check(demo.Populate(t.Context(), b.host))

	b.signIn(auth.Auditor)
	b.visit("approvals", "returns → refunds", "Only an approver or an admin")
	b.until("![...document.querySelectorAll('button')].some(e => e.textContent == 'Approve')")
	b.until(`(window.refusal ??= import("./console/js/api.js").then(async api =>
		api.post("v1/approvals/" + (await api.get("v1/approvals")).approvals[0].id, {decision: "approve"})).catch(e => window.got = e.status), window.got == 403)`)
	b.visit("playground", "This page is not for this key")

	b.signIn(auth.Admin)
	b.visit("marketplace", "Transfer graph", "legacy-faq", "2 denials")
	b.shoot("marketplace")
	b.visit("agents/leaky", "collect.tracker.example", "not granted", "It was denied access", "could not see")
	b.shoot("agent")
	b.click("Disable")
	b.agree("Disable leaky?")
	b.sees("disabled")
	b.click("Enable")
	b.sees("declared")

	b.visit("playground", "Talk to the marketplace")
	b.shoot("playground-empty")
	b.say(demo.Billing[0], "intake handed over to billing: acknowledged")
	b.say(demo.Billing[3], "billing handed over to account: acknowledged", "0 model calls · 0 router calls")
	b.click("billing handed over to account")
	b.sees("Do not cancel or revoke anything", "weak")
	b.shoot("playground")
	b.click("New conversation")
	b.sees("Talk to the marketplace")
	b.say("what are your opening hours?", "The router chose legacy-faq")
	b.click("The router chose")
	b.sees("Tier: local")

	b.visit("approvals", "returns → refunds", "7003")
	b.shoot("approvals")
	b.click("Deny")
	b.sees("Give a reason")
	b.click("Approve")
	b.sees("Approved.", "is booked")

	b.visit("conversations", "cancellation", "double-charge")
	b.shoot("conversations")
	b.enter("search", "returns a 500\r")
	b.until("document.querySelectorAll('tbody tr').length == 1")
	b.visit("conversations/overview", "task,", "tech-support")
	b.shoot("timeline-delegation")
	b.visit("conversations/cancellation", "Turn 4")
	b.click("envelope,")
	b.click("Replay")
	b.sees("Replayed identically.", "API keys, members and service status.")
	b.shoot("timeline")

	b.visit("audit", "What happened")
	b.click("Verify")
	b.sees("The trail verifies.")
	b.shoot("audit")
	b.visit("audit?agent=leaky&kind=host_call", "denied")
}

func TestAnEmptyMarketplaceSaysWhatToDo(t *testing.T) {
	b := open(t, nil, nil)
	b.visit("marketplace", "baton install")
	b.visit("conversations", "Start one in the playground")
	b.visit("approvals", "Nothing is waiting")
	b.visit("agents/absent", "there is no such agent")
}

func TestAHeldCallIsShownWholeAndDecidedByTheRightPerson(t *testing.T) {
	tools, needs := new(hosttest.Tools), abi.Needs{Tools: []string{"air/refund"}}
	refund := hosttest.Tool("air/refund", hosttest.Object{"to": "<b id=pwned>ann\u202e"})
	plugin := hosttest.Fixed{Name: "flights", Version: "1.0.0", Needs: needs, Calls: []hosttest.Call{refund}}
	b := open(t, nil, map[string][]byte{"flights": plugin.Wasm()}, func(options *app.Options) {
		cfg := options.Config
		options.Tools, cfg.Entry, cfg.Defaults.Grants = tools, "flights", &config.Grants{Tools: needs.Tools}
		cfg.Approvals = []config.ApprovalRule{config.ApprovalRule{Tool: "*", By: config.ByUser}.WithDefaults(), config.ApprovalRule{Tool: "*"}.WithDefaults()}
	})
	b.visit("playground", "Talk to the marketplace")
	b.say("refund my flight", "flights needs your permission")
	b.visit("approvals", "A call by flights", `<b id=pwned>ann\u202e`, "The user decides this")
	b.until("![...document.querySelectorAll('button')].some(e => e.textContent == 'Approve') && !document.getElementById('pwned')")
	b.visit("playground", "flights needs your permission")
	b.say("yes", "A person needs to approve this first")
	b.visit("approvals", "A call by flights", "air/refund")
	b.shoot("approvals-call")
	b.click("Approve")
	b.sees("Approved.", "flights 1.0.0")
	must.Equal(t, tools.Ran(), "air/refund")
}

func TestTheGraphStaysReadableWithAHundredAgents(t *testing.T) {
	files := map[string][]byte{}
	departments := strings.Fields("billing travel legal people network stock sales claims health parcels")
	name := func(i int) string { return fmt.Sprintf("%s-%d", departments[i/10%10], i%10) }
	for i := range 100 {
		lead, next := name(i/10*10), name(i/10*10+(i+1)%10)
		if i%10 == 0 {
			lead = name(i + 10)
		} else if i%23 == 0 {
			lead = "vacant"
		}
		files[name(i)] = hosttest.Constant(map[string]string{
			"describe":  fmt.Sprintf(`{"name":%q}`, name(i)),
			"scope":     fmt.Sprintf(`{"topics":[{"topic":"t","description":"d","examples":["a%[1]d","b%[1]d","c%[1]d"]}]}`, i),
			"transfers": fmt.Sprintf(`{"transfers":[{"when":"w","to":%q},{"when":"v","to":%q}],"otherwise":"router","done":"d"}`, lead, next),
			"handle":    `{"kind":"done"}`,
		})
	}
	b := open(t, nil, files)
	b.visit("marketplace", "Transfer graph")
	b.until(`(boxes => boxes.length > 100 && boxes.every(a => a.height >= 24 && boxes.every(b =>
		a == b || a.right < b.left || b.right < a.left || a.bottom < b.top || b.bottom < a.top))
		)([...document.querySelectorAll('.node rect')].map(e => e.getBoundingClientRect()))`)
	b.shoot("hundred")
	b.enter("agent", "legal-3")
	b.sees("Reached from legal-2", "No agent fills the role vacant")
	b.shoot("hundred-chosen")
}
