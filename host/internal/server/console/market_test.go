//go:build browser

package console_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

// admitFixed installs a plugin or upgrades to it, for a share of conversations unless that is zero.
func (b *browser) admitFixed(plugin hosttest.Fixed, share int) {
	admin := market.New(b.host)
	request, plan := market.Request{Source: plugin.Write(b.t, b.t.TempDir(), ""), SkipChecks: true, Share: share}, admin.PlanInstall
	if b.host.Agents.Roster().Loaded(plugin.Name) != nil {
		request.Name, plan = plugin.Name, admin.PlanUpgrade
	}
	b.check(admin.Apply(b.t.Context(), must.Get(plan(b.t.Context(), request)), "ops"))
}

// cardSays waits for the card with that title to hold the texts.
func (b *browser) cardSays(title string, texts ...string) {
	b.t.Helper()
	b.until("%s.every(text => [...document.querySelectorAll('.card')].find(e => e.querySelector('h2')?.textContent == %s).innerText.includes(text))", texts, title)
}

// part runs one case in the test's browser. Later cases build on earlier ones.
func (b *browser) part(name string, run func()) {
	whole := b.t
	defer func() { b.t = whole }()
	if !whole.Run(name, func(t *testing.T) { b.t = t; run() }) {
		whole.FailNow()
	}
}

func TestTheMarketplaceSaysWhatIsSo(t *testing.T) {
	const long = "acme-corporation-customer-support-"
	kv := abi.Needs{KV: true}
	task := hosttest.Object{"to": "recipes", "envelope": hosttest.Envelope("return_format", hosttest.Object{"type": "object"})}
	files := map[string][]byte{"broken-table": hosttest.Constant(map[string]string{
		"describe": `{"name":"broken-table"}`, "handle": `{"kind":"done"}`,
		"scope":     `{"topics":[{"topic":"t","description":"d","examples":["one","two","three"]}]}`,
		"transfers": `{"transfers":[{"when":"Invoices"},{"when":"Anything else","to":"broken-table"}]}`,
	})}
	for _, plugin := range []hosttest.Fixed{
		// Each of its turns has two calls of kv denied.
		{Name: "leaky", Topics: []string{"music"}},
		{Name: "recipes", To: []string{"vacant"}, Needs: kv},
		{Name: "weather", To: []string{"recipes", "flights"}, Needs: abi.Needs{KV: true, Delegate: []string{"recipes"}}, Calls: []hosttest.Call{
			{Import: abi.ImportDelegate, Request: hosttest.Object{"tasks": []any{task}}},
		}},
		{Name: long + "europe"}, {Name: long + "asia"}, {Name: strings.Repeat("w", 40)},
	} {
		files[plugin.Name] = plugin.Wasm()
	}
	b := open(t, nil, files, func(options *app.Options) {
		options.Config.Entry, options.Config.Approvals = "", nil
		options.Config.Defaults.Grants = &config.Grants{KV: true, Delegate: []string{"recipes"}}
	})
	admin, ctx := market.New(b.host), t.Context()
	b.admitFixed(hosttest.Fixed{Name: "flights", Version: "1.0.0", To: []string{"weather"}}, 0)
	for agent, message := range map[string]string{"leaky": "play some jazz music", "weather": "will it rain tomorrow", "flights": "book a flight to Rome"} {
		b.send(turn.Request{Conversation: agent + "-talk", Agent: agent, Message: message})
	}

	b.part("delegations have their own line", func() {
		b.visit("marketplace?node=weather", "Delegates to recipes (1 task).", "Hands on to recipes, flights.")
		b.until("document.querySelectorAll('.edge.delegate.used').length == 1 && !document.querySelector('.edge.transfer.used')")
		b.until(`/Handoffs\s+0\s+Delegations\s+1/.test(document.body.innerText)`)
	})
	b.part("long names are whole and inside their boxes", func() {
		b.until(`[...document.querySelectorAll('.node')].every(node => {
			const [box, text] = [node.querySelector('rect'), node.querySelector('text')], [b, t] = [box.getBBox(), text.getBBox()];
			return text.textContent == node.ariaLabel && t.x >= b.x && t.y >= b.y && t.x + t.width <= b.x + b.width && t.y + t.height <= b.y + b.height;
		})`)
	})
	b.part("reasons and checks are in words", func() {
		b.visit("marketplace")
		b.cardSays("Agents", "The target of transfer 1 is", "name another agent's role, or router, or human.", "3 more reasons", "Checks at install",
			"No check of its behaviour was run: the operator passed --skip-checks.")
		b.lacks("transfers[0]")
		b.until("![...document.querySelectorAll('[data-title=Signer]')].some(e => e.innerText.includes('unverified'))")
	})
	b.part("Space opens a node", func() {
		b.until("(document.querySelector('.node[aria-label=broken-table]').focus(), true)")
		b.run(chromedp.KeyEvent(" "))
		b.until("location.hash == '#/agents/broken-table'")
	})
	b.part("a faulty table is not called absent", func() {
		b.cardSays("Transfer table", "Its transfer table has faults, and no row of it can be used.")
		b.sees("The target of transfer 2 is the agent itself", "The condition for being done is")
		b.lacks("It declares no transfers")
	})
	b.part("denials come with their period and what was erased", func() {
		b.visit("agents/leaky")
		b.cardSays("Denials", "kv", "From the 1 call since ")
		b.cardSays("Failures", "No failure in the 1 call since ")
		b.check(b.host.Store.Erase(ctx, "leaky-talk", "asked"))
		b.visit("agents/leaky?days=30")
		b.cardSays("Denials", "The usage figures count 2 denials since ", "and the trail shows none", "of that period were erased or have expired")
		b.shoot("market-agent-erased")
		// The figures and the report must begin at the same moment.
		usage, report := b.requests("/v1/usage"), b.requests("/report")
		_, day, _ := strings.Cut(usage[len(usage)-1].URL, "since=")
		must.Contain(b.t, report[len(report)-1].URL, "since="+day+"T00%3A00%3A00Z")
		b.sees("Figures since " + must.Get(time.Parse(time.DateOnly, day)).Format("2 January 2006"))
	})
	b.part("a disabled agent keeps its findings and its place", func() {
		b.visit("agents/recipes")
		b.click("Disable")
		b.agree("Disable recipes?")
		b.cardSays("Overlaps and gaps", "If it were enabled", `recipes transfers to the role "vacant"`)
		b.cardSays("Transfer table", "unresolved")
		b.visit("agents/weather")
		b.cardSays("Transfer table", "recipes not serving")
		b.clickOn(".brand") // A pointer left over the graph would choose the caption.
		b.visit("marketplace?node=recipes", "recipes is disabled, and gets no calls. Reached from weather.")
		b.cardSays("Checks between agents", "recipes is disabled, so the router chooses for what weather transfers", "baton enable recipes")
		b.lacks(`role "recipes", which resolves to no agent`)
	})
	b.part("a revoked agent keeps its declaration and its record", func() {
		must.Get(admin.Revoke(ctx, b.host.Agents.Roster().Agent("flights").Digest, "it leaked", "ops"))
		revoked := func() {
			b.visit("audit?agent=flights")
			b.clickOn(`main a[href="#/agents/flights"]`)
			b.sees("This version is revoked", "by ops: it leaked")
			b.cardSays("Scope", "flights", "examples")
			b.cardSays("Transfer table", "weather")
			b.cardSays("Denials", "From the 1 call")
		}
		revoked()
		b.visit("marketplace", "flights is revoked, so the router chooses")
		b.shoot("market-marketplace")
		b.check(admin.Remove(ctx, "flights", "ops"))
		revoked()
	})
	b.part("the legend has every colour of the graph", func() {
		b.visit("marketplace", "Routed: the router decides each turn", "Has an unresolved role")
		b.until(`(shown => document.querySelector('.node.routed') && [...document.querySelectorAll('.node:not(.host) rect, .edge .line')].every(e => shown.includes(getComputedStyle(e).stroke))
			)([...document.querySelectorAll('.legend span')].map(e => getComputedStyle(e, '::before').borderTopColor))`)
	})
}

func TestVersionsChangeOnlyAsThePageShowedThem(t *testing.T) {
	b := open(t, nil, nil, func(options *app.Options) { options.Config.Entry, options.Config.Approvals = "", nil })
	for _, version := range []string{"1.0.0", "2.0.0", "3.0.0"} {
		b.admitFixed(hosttest.Fixed{Name: "weather", Version: version}, 0)
	}
	serves := func(version string) {
		b.t.Helper()
		must.Equal(b.t, b.host.Agents.Roster().Agent("weather").Version, version)
	}
	other := b.secondTab()

	b.part("the second of two rollbacks is a conflict", func() {
		other.t = b.t
		b.visit("agents/weather")
		other.visit("agents/weather")
		b.click("Roll back")
		b.agree("Roll back weather from 3.0.0 to 2.0.0?")
		b.sees("Use 3.0.0")
		other.click("Roll back")
		other.agree("from 3.0.0 to 2.0.0")
		other.sees("Nothing was changed, because of a conflict", "Now weather is at 2.0.0")
		serves("2.0.0")
		other.click("Show it as it is now")
		other.click("Use 3.0.0")
		other.agree("Move weather from 2.0.0 to 3.0.0?")
		other.sees("Use 2.0.0")
		serves("3.0.0")
	})
	b.part("a trial is shown side by side, and stays live", func() {
		b.admitFixed(hosttest.Fixed{Name: "weather", Version: "4.0.0", To: []string{"recipes"}, Needs: abi.Needs{KV: true}, Traps: true}, 100)
		b.visit("agents/weather")
		b.click("See the two side by side")
		b.cardSays("What changes from 3.0.0 to 4.0.0", "asks to", "widens")
		b.cardSays("Needs and grants", "not asked for", "granted")
		b.send(turn.Request{Conversation: "c", Agent: "weather", Message: "will it rain tomorrow"})
		b.cardSays("How they have done", "Counted since the trial began on", "1 in 1 turn (100.0%)", "no turns", "too few to judge by")
		b.shoot("market-versions")
	})
	b.part("the share changes, and a stale page changes nothing", func() {
		other.t = b.t
		other.visit("agents/weather/versions", "100% of the new conversations")
		reshare := func(tab *browser, share string) {
			tab.until("document.querySelector('[name=share]').value = %s", share)
			tab.click("Change the share")
			tab.agree("weather 4.0.0 from 100% to " + share + "%?")
		}
		reshare(b, "25")
		b.sees("75% of the new conversations")
		other.sees("This has changed since the page was loaded")
		reshare(other, "60")
		other.sees("Nothing was changed")
		must.Equal(b.t, must.Get(market.New(b.host).Trial(b.t.Context(), "weather")).Share, 25)

		b.click("Promote")
		b.agree("Promote weather from 3.0.0 to 4.0.0?")
		b.cardSays("How they have done", "Figures since", "1 in 1 turn")
		serves("4.0.0")
		b.visit("agents/weather/versions?from=1&to=2", "Their declarations, needs and grants are the same", "The modules differ")
		b.visit("agents/weather/versions?to=9", "the number of a kept version: 1, 2, 3, 4")
	})
	b.part("an auditor looks, and an organisation is not shown", func() {
		b.signIn(auth.Auditor)
		b.visit("agents/weather/versions", "What changes from 3.0.0 to 4.0.0")
		b.lacks("Roll back")
		must.Get(market.New(b.host).AddOrg(b.t.Context(), "acme", store.OrgSettings{Agents: []string{"weather"}}, "ops"))
		b.signInWithin("acme", auth.Admin)
		b.visit("agents/weather/versions", "This page is not for this key")
	})
}

func TestFlowsAreDrawnWithWhatStandsInTheirWay(t *testing.T) {
	const markup = "<img src=x id=pwned>"
	site := func(name string) []string { return []string{"https://" + name + ".example.com/"} }
	agents := []hosttest.Agent{
		{Name: "booking", Needs: abi.Needs{Tools: []string{"air/get", "air/pay"}}},
		{Name: "crm", Needs: abi.Needs{Context: []string{"tier", markup}}},
		{Name: "survey", Needs: abi.Needs{HTTP: site("survey")}},
		hosttest.Blocks("filter", "secret"),
	}
	yaml := `strict: true
mcp: {air: {url: "https://air.example.com/mcp", read_only: [get]}}
mask: {email: {agents: [crm]}}
forbid: [{from: "tool:air/*", to: "http:*"}]
approvals: [{tool: air/pay}]
guards: [{plugin: filter, at: [http], agents: [survey]}]
agents:
  booking: {grants: {tools: [air/get, air/pay]}}
  crm: {grants: {context: [tier, "` + markup + `"]}}
  survey: {grants: {http: ["https://survey.example.com/"]}}
`
	for i := range 50 {
		name := fmt.Sprintf("partner-%02d", i)
		agents = append(agents, hosttest.Agent{Name: name, Examples: []string{name + " a", name + " b", name + " c"}, Needs: abi.Needs{HTTP: site(name)}})
		yaml += fmt.Sprintf("  %s: {grants: {http: [%q]}}\n", name, site(name)[0])
	}
	b := openAgents(t, yaml, agents, func(options *app.Options) { options.Tools = new(hosttest.Tools) })
	marksAt := func(sink string) []string {
		return read[[]string](b, `[...[...document.querySelectorAll('.outlet')].find(e => e.querySelector('.sink').textContent == %s).querySelectorAll('.rail .mark')].map(e => e.classList[1])`, sink)
	}

	b.part("fifty agents fit a screen or two", func() {
		b.visit("flows", "It is not a record of what was sent", markup, "46 more places")
		b.until("document.querySelectorAll('.outlet').length <= 8 && document.querySelector('.wiring').offsetHeight < 1700 && !document.getElementById('pwned')")
		b.cardSays("The same as a table", "tool:air/pay through booking", "Held for a yes from an approver",
			"Stopped by the rule that forbids tool:air/* to http:*\nResults of air/get and air/pay")
		b.shoot("market-flows")
	})
	b.part("one source", func() {
		b.click("Results of air/get")
		b.until("location.hash == '#/flows?source=tool%%3Aair%%2Fget' && document.querySelectorAll('.source').length == 1")
		must.Equal(b.t, [][]string{marksAt("the tool air/get"), marksAt("the tool air/pay"), marksAt("partner-00.example.com")}, [][]string{{"masked"}, {"held"}, {"stopped"}})
		b.visit("flows?source=junk", "Nobody reads a source named junk")
	})
	b.part("one agent", func() {
		b.visit("agents/survey")
		b.click("Its flows")
		b.cardSays("How it gets to survey", "with email in the clear")
		b.cardSays("The same as a table", "Judged by filter; card and iban masked (only on some ways: email masked)")
		must.Equal(b.t, marksAt("survey.example.com")[:5], []string{"guarded", "guarded", "guarded", "stopped", "stopped"})
		b.shoot("market-flows-agent")
		b.visit("flows?agent=crm", "crm has nowhere to send anything")
		b.visit("flows?agent=surve", "Did you mean survey?")
	})
	b.part("an organisation sees only its own", func() {
		must.Get(market.New(b.host).AddOrg(b.t.Context(), "acme", store.OrgSettings{Agents: []string{"survey"}}, "ops"))
		b.signInWithin("acme", auth.Auditor)
		b.visit("flows", "survey.example.com")
		b.lacks("partner", "booking", "air/")
	})
}
