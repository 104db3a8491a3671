//go:build browser

package console_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

// setField gives a control a value, as choosing or typing it would.
func (b *browser) setField(selector, value string) {
	b.t.Helper()
	b.until(`(field => !field.matches(":disabled") && (field.value = %[2]s, field.dispatchEvent(new Event("input", {bubbles: true})), field.value == %[2]s))(document.querySelector(%[1]s))`, selector, value)
}

// tick clicks the checkbox of that name.
func (b *browser) tick(name string) {
	b.t.Helper()
	b.until(`(box => !box.matches(":disabled") && (box.click(), true))(document.getElementsByName(%s)[0])`, name)
}

// spend charges an agent tokens at a time.
func (b *browser) spend(at time.Time, org, agent string, tokens int64) {
	charge := store.Charge{ID: fmt.Sprint(at.UnixNano(), org), Agent: agent, Owner: store.OwnerIn(org, "key"), At: at, Build: store.Build{Signer: "unsigned:" + agent}}
	b.check(b.host.Store.Reserve(b.t.Context(), charge, store.TokenLimits{}))
	b.check(b.host.Store.Settle(b.t.Context(), charge, store.Usage{Turns: 1, ModelCalls: 1, TokensIn: tokens}))
}

// The three pages share a browser, and the later parts use the organisation that the first makes.
func TestThePagesOfOrganisationsUsageAndTheRouter(t *testing.T) {
	t.Parallel()
	b := openAgents(t, "", []hosttest.Agent{{Name: "weather"}, {Name: "recipes"}, {Name: "flights"}})
	b.signIn(auth.Admin)
	manageAnOrganisation(b)
	chartUsage(b)
	labelMessages(b)

	b.signIn(auth.Auditor)
	b.visit("router", "Only an admin of the whole host can decide them")
	b.until("!document.querySelector('main select')")
	b.visit("orgs/acme", "acme-shop", "revoked")
	b.until("!document.querySelector('main button')")

	b.signInWithin("acme", auth.Admin)
	b.until("!/Organisations|Catalogue/.test(document.querySelector('nav').innerText)")
	b.visit("orgs", "This page is not for this key")
	b.visit("usage?since=2025-03-01&until=2025-03-30", "What the agents used for acme", "recipes: 2,000")
	b.lacks("weather", "organisation")
	b.visit("router", "No message to review", "The review read 0 turns since")

	b.signIn(auth.Admin)
	b.visit("orgs/acme")
	b.click("Remove")
	b.agree("Remove acme?", "its 1 key in use")
	b.sees("There are no organisations")
}

func manageAnOrganisation(b *browser) {
	t, admin := b.t, market.New(b.host)
	b.visit("orgs", "There are no organisations")
	b.click("A new organisation")
	b.enter("name", "acme\r")
	b.sees("an organisation needs an agent")
	b.tick("agent-recipes")
	b.tick("agent-flights")
	b.setField("[name=entry]", "recipes")
	b.enter("tokens_per_day", "1000\r")
	b.sees("What it has", "0 of 1,000 tokens")
	must.Equal(t, must.Get(admin.Org(t.Context(), "acme")).OrgSettings, store.OrgSettings{Agents: []string{"flights", "recipes"}, Entry: "recipes", TokensPerDay: 1000})

	b.enter("key_name", "acme-shop\r")
	b.sees("it cannot be shown again")
	key := must.Get(auth.FindIn(t.Context(), b.host.Store, "acme", read[string](b, "document.querySelector('.secret').textContent")))
	must.Equal(t, key.Name+" "+key.Role, "acme-shop chat")
	b.click("Revoke")
	b.agree("Revoke acme-shop?", key.ID)
	b.sees("The chat key acme-shop is revoked.")
	must.Equal(t, must.Get(auth.Find(t.Context(), b.host.Store, key.ID)).RevokedAt.IsZero(), false)

	// Another admin's change is not overwritten, and what was typed stays.
	b.setField("[name=roles]", "travel=flights")
	must.Get(admin.SetOrg(t.Context(), "acme", func(org *store.OrgSettings) { org.TokensPerDay = 500 }, "a colleague"))
	b.click("Save the settings")
	b.sees("a colleague changed the organisation acme meanwhile")
	b.until("document.querySelector('[name=roles]').value == 'travel=flights'")
	// Tomorrow's too, should the day end during the test.
	b.spend(time.Now(), "acme", "flights", 600)
	b.spend(time.Now().Add(24*time.Hour), "acme", "flights", 600)
	b.click("Drop my changes")
	b.sees("600 of 500 tokens", "used up")
	b.setField("[name=config]", `{"recipes": {"account": 9007199254740993}}`)
	b.click("Save the settings")
	b.sees("account is too large to be kept exactly")
	b.setField("[name=config]", "")
	b.setField("[name=roles]", "travel=flights")
	b.click("Save the settings")
	b.sees("Saved.", "travel → flights")
	must.Equal(t, must.Get(admin.Org(t.Context(), "acme")).TokensPerDay, 500)
	b.shoot("organisation")
	b.visit("orgs", "flights, recipes", "600 of 500 tokens")
	b.shoot("organisations")
}

func chartUsage(b *browser) {
	march := func(day int) time.Time { return time.Date(2025, 3, day, 12, 0, 0, 0, time.UTC) }
	for day := 1; day <= 30; day += 3 {
		b.spend(march(day), "", "weather", int64(100*day))
		b.spend(march(day+1), "acme", "recipes", 200)
	}
	for i := range 8 {
		b.spend(march(6), "", fmt.Sprint("minor-", i), int64(10+i))
	}
	b.visit("usage?since=2025-03-01&until=2025-03-30", "from 2025-03-01 to 2025-03-30", "weather: 14,500", "recipes: 2,000", "3 others: 33")
	b.click("As a table")
	b.shoot("usage")
	const tokens = "[...document.querySelectorAll('.chart')].at(-1)"
	// A bar is as high as its figure, by the axis beside it.
	must.Equal(b.t, read[[]float64](b, `(chart => {
		const bar = [...chart.querySelectorAll("rect")].find(rect => rect.textContent == "2025-03-10, weather: 1,000").getBBox();
		const axis = label => Number([...chart.querySelectorAll(".amount")].find(text => text.textContent == label).getAttribute("y"));
		return [bar.y - axis("1K"), bar.y + bar.height - axis("0")].map(gap => Math.abs(Math.round(gap)));
	})(`+tokens+`)`), []float64{0, 0})
	b.until(`[...document.querySelectorAll("details[open] tr")].some(row => /^2025-03-10\s+1,000(\s+0)+\s+1,000$/.test(row.innerText.trim()))`)

	b.setField("[name=by]", "organisation")
	b.setField("[name=measure]", "tokens")
	b.click("Filter")
	b.sees("Tokens each day, by organisation")
	b.reload("Tokens each day, by organisation", "acme: 2,000", "(no organisation): 14,608")
	b.until("(HTMLAnchorElement.prototype.click = () => {}, URL.createObjectURL = blob => void blob.text().then(text => window.saved = text), true)")
	b.click("Download CSV")
	b.until("window.saved.startsWith('day,org,org_id,turns') && saved.includes('2025-03-02,acme,acme,1,1,0,200,')")

	b.visit("usage?since=2025-03-01&until=2025-03-30&by=vendor&org=acme", "for acme", "unsigned:recipes: 2,000")
	b.visit("usage?since=2024-03-01&until=2024-03-02", "No turns were counted from 2024-03-01 to 2024-03-02.")
	b.visit("usage?since=junk", "since takes a date")
	b.visit("usage?since=999d", "366 days at most")
	b.click("Last 7 days")
	b.sees("flights: ")
}

func labelMessages(b *browser) {
	const strange, markup = "zebra xylophone quartz", "<img src=/gazebo> plywood varnish"
	for i, message := range []string{strange, strange, markup, "quokka marzipan trombone"} {
		must.Get(b.host.Turns.Run(b.t.Context(), turn.Request{Conversation: fmt.Sprint("c", i), Message: message}))
	}
	decision := func(text string) string {
		return `[name="` + read[string](b, "[...document.querySelectorAll('.card')].find(card => card.innerText.includes(%s)).querySelector('select').name", text) + `"]`
	}
	b.visit("router", "3 of 3 groups, from 4 turns since", "2 messages from 2 users", markup)
	b.setField(decision(strange), "assign recipes")
	b.setField(decision(markup), "dismiss")
	b.reload("2 of 3 decided, unsaved")
	b.shoot("router")
	b.click("Save decisions")
	b.sees("Saved 2 decisions", "1 of 1 group,", "0 of 1 decided")
	must.Equal(b.t, b.host.Agents.Roster().Router.RouteLocally(strange).Agent, "recipes")

	b.click("See the labels")
	b.sees(strange, "for recipes", "dismissed")
	b.shoot("labels")
	b.until("([...document.querySelectorAll('tr')].find(row => row.innerText.includes(%s)).querySelector('button').click(), true)", strange)
	b.agree(strings.Fields(strange)...)
	b.sees("removed")
	must.Equal(b.t, b.host.Agents.Roster().Router.RouteLocally(strange).Agent, "")
	must.Equal(b.t, len(b.requests("gazebo")), 0, "requests for a message's image")
}
