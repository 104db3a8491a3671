//go:build browser

package console_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry/oci/ocitest"
)

func TestInstallingFromTheCatalogue(t *testing.T) {
	t.Parallel()
	registry, cache := ocitest.Start(t), t.TempDir()
	host := hosttest.OpenFolder(t, app.Options{
		Config: hosttest.Config(t, "catalog: ['"+registry.Host+"/acme/*']\nsecrets: {forecasts: {env: FORECASTS, for: 'https://api.example.com/'}}"),
		Getenv: func(name string) string { return map[string]string{"BATON_CACHE": cache, "FORECASTS": "hush"}[name] },
	})
	admin := market.New(host.App)
	must.OK(t, admin.Trust(t.Context(), hosttest.PublicKey("acme"), "acme", "ops"))
	stored := func() *store.Market { return must.Get(host.Store.Market(t.Context())) }
	private := "http://" + registry.Host + "/private/" // The plugin only asks for it.
	weather := hosttest.Fixed{Name: "weather", Version: "1.0.0", Vendor: "acme", Needs: abi.Needs{
		KV: true, HTTP: []string{"https://api.example.com/", private}, Secrets: []string{"token"},
	}}
	first := host.Publish(t, weather, registry.Host+"/acme/weather:1.0.0")
	unsigned := host.Publish(t, hosttest.Fixed{Name: "recipes", Version: "<img src=/planted>"}, registry.Host+"/acme/recipes:1.0.0")

	b := openOn(t, func() *app.App { return host.App })
	b.signIn(auth.Admin)
	b.visit("catalogue", "2 plugins on offer", "weather 1.0.0", "recipes <img src=/planted>")
	b.shoot("catalogue")
	b.enter("search", "will it rain tomorrow\r")
	b.lacks("recipes", "Loading…")
	b.click("Read the terms to install")
	b.sees("Install weather", "that address is inside your network", "name one of your secrets")

	// Every word of the command's is on the page, in its order.
	var printed []string
	for _, section := range must.Get(admin.PlanInstall(t.Context(), market.Request{Source: first})).Terms() {
		printed = append(append(printed, section.Heading), section.Lines...)
	}
	must.Equal(t, strings.Fields(read[string](b, "document.querySelector('.terms > div').innerText")), strings.Fields(strings.Join(printed, " ")))

	// Terms that no longer fit the choices cannot be agreed to.
	b.tick("kv")
	b.sees("These terms are for your earlier choices")
	b.lacks("Install weather")
	b.tick("http:" + private)
	b.setField(`[name="secrets:token"]`, "forecasts")
	b.click("Show the terms for the new ones")
	b.sees("your forecasts, sent only to https://api.example.com/", "you denied it")
	b.lacks("inside your network")
	b.shoot("install")

	moved := weather
	moved.To = []string{"recipes"}
	host.Publish(t, moved, first)
	b.click("Install weather")
	b.sees("has come to name another module")
	must.Equal(t, len(stored().Agents), 0, "agents installed")
	b.click("Show the terms again")
	b.sees("It hands conversations to:")
	b.click("Install weather")
	b.sees("Installed weather 1.0.0.")
	grants := stored().Agents["weather"].Current().Grants
	must.Equal(t, []any{grants.KV, grants.HTTP, grants.Secrets}, []any{false, weather.Needs.HTTP, map[string]string{"token": "forecasts"}})
	must.Equal(t, host.Tell("weather", "hello").Text, "weather 1.0.0")

	b.visit("catalogue?search=weather")
	b.click("Ask the registries again")
	b.sees("See its terms, or change them")
	weather.Version, weather.Needs.Model = "1.1.0", true
	host.Publish(t, weather, registry.Host+"/acme/weather:1.1.0")
	b.click("Ask the registries again")
	b.click("See what would change")
	b.sees("weather 1.0.0 → 1.1.0", "What changes:", "widens: ", "Upgrade weather")
	b.enter("share", "10\r")
	b.sees("Give it 10% of the new conversations")
	b.reload("Give it 10% of the new conversations")
	b.shoot("upgrade")
	b.click("Give it 10%")
	b.sees("weather 1.1.0 gets 10% of the new conversations")
	must.Equal(t, []any{stored().Agents["weather"].Current().Version, stored().Trials["weather"].Share}, []any{"1.0.0", 10})

	// A link can make no exception for the person who follows it.
	b.visit("catalogue/"+url.PathEscape(unsigned)+"?allow_untrusted=true", "is not signed")
	b.lacks("Install recipes")
	b.tick("allow_untrusted")
	b.click("Update the terms")
	b.sees("unsigned", "Install recipes")
	must.Equal(t, len(b.requests("/planted")), 0, "requests for a vendor's image")

	b.signIn(auth.Auditor)
	b.visit("catalogue", "Only an admin can install one")
	b.lacks("Read the terms")
	b.visit("catalogue/"+url.PathEscape(unsigned), "Only an admin of the whole host can install")
}
