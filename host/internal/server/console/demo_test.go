//go:build browser

package console_test

import (
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/market/showcase"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/guesttest"
)

func TestTheDemoHasSomethingOnEachPage(t *testing.T) {
	dir := t.TempDir()
	must.OK(t, showcase.Build(t.Context(), dir, nil))
	options := must.Get(showcase.Options(dir))
	options.Runtime = must.Get(sandbox.Open(sandbox.Options{CacheDir: guesttest.CacheDir(t)}))
	t.Cleanup(func() { _ = options.Runtime.Close() })
	b := openOn(t, func() *app.App {
		host := hosttest.OpenPlugins(t, options).App
		must.OK(t, showcase.Stage(t.Context(), host, dir))
		return host
	})
	show := func(name, address string, texts ...string) {
		t.Helper()
		b.visit(address, texts...)
		b.shoot("demo-" + name)
	}

	show("marketplace", "marketplace", "deliveries", "baton-examples", "2 denials")
	show("agent", "agents/deliveries", "baton-examples", "warehouse/credit_delay")
	show("versions", "agents/deliveries/versions", "1.0.0", "1.1.0", "50% of the new conversations")
	show("flows", "flows", "api.surveys.example", "warehouse/redirect_parcel", "tool:warehouse/*")
	// How many conversations the trial took is down to its draw, so they are kept off this page.
	show("conversations", "conversations?agent=billing", "acme-invoice", "new-card")
	show("desk", "desk/slow-requests", "it is the EU region, since this morning", "tech-support")
	show("approvals", "approvals", "returns → refunds", "warehouse/credit_delay", "27 Park Crescent", "tool:warehouse/list_parcels")
	show("audit", "audit", "deliveries")
	show("router", "router", "run any webinars", "gimme my dosh")
	show("usage", "usage", "deliveries", "billing")
	show("orgs", "orgs", "acme", "globex")
	show("catalogue", "catalogue", "webinars 1.0.0")
	b.click("Read the terms to install")
	b.click("Install webinars")
	b.eventually("webinars serves", func() bool { return b.host.Agents.Roster().Agent("webinars") != nil })

	b.visit("playground")
	b.say(showcase.Redirect, "warehouse/redirect_parcel")
	b.shoot("demo-playground")
	b.click("Yes, go ahead")
	b.sees("Order 7004 now goes to 12 High Street, Leeds.")
}
