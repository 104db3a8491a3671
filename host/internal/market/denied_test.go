package market_test

import (
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestARollbackRestoresNoGrantThatWasDeniedSince(t *testing.T) {
	t.Parallel()
	const api = "https://api.example.com/"
	needs := abi.Needs{KV: true, HTTP: []string{api}, Secrets: []string{"token"}, Context: []string{"email", "plan"}}
	all := config.Grants{KV: true, HTTP: []string{api}, Secrets: map[string]string{"token": "ours"}, Context: []string{"email", "plan"}, Links: []string{api + "help"}}
	for name, test := range map[string]struct {
		needs   abi.Needs
		request market.Request
		lost    func(*config.Grants)
	}{
		"what it only ceased to need": {abi.Needs{}, market.Request{}, func(*config.Grants) {}},
		"a kind":                      {needs, deny("kv"), func(g *config.Grants) { g.KV = false }},
		"one of a kind":               {needs, deny("context:email"), func(g *config.Grants) { g.Context = []string{"plan"} }},
		"a secret":                    {needs, deny("secrets:token"), func(g *config.Grants) { g.Secrets = nil }},
		"a link":                      {needs, deny("links"), func(g *config.Grants) { g.Links = nil }},
		"a part of a URL":             {abi.Needs{HTTP: []string{api + "admin/"}}, deny("http"), func(g *config.Grants) { g.HTTP = nil }},
		"all of a URL but a part": {
			needs, market.Request{Choices: market.Choices{Grant: []string{"http:" + api + "v2/"}}}, func(g *config.Grants) { g.HTTP = []string{api + "v2/"} },
		},
		"on trial": {needs, market.Request{Share: 10, Choices: deny("kv").Choices}, func(g *config.Grants) { g.KV = false }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, first, second := newSite(t, "secrets: {ours: {env: TOKEN, for: '"+api+"'}}"), weather("1.0.0", "acme"), weather("2.0.0", "acme")
			first.Needs, second.Needs = needs, test.needs
			s.install(market.Request{Source: s.file(first), Choices: market.Choices{Secrets: all.Secrets, Grant: []string{"links:" + api + "help"}}})
			test.request.Source = s.file(second)
			s.upgrade(test.request)
			if test.request.Share == 0 && test.request.Grant == nil { // A denial outlasts a version that does not ask.
				s.upgrade(from(s.file(weather("3.0.0", "acme"))))
			}

			must.Get(s.Rollback(t.Context(), "weather", market.Rollback{To: "1.0.0"}, "ops"))
			want := all
			test.lost(&want)
			must.Equal(t, *s.host.Agents.Roster().Agent("weather").Grants, want, "the grants")
			must.Equal(t, len(must.Get(s.Drift(t.Context()))), 0, "differences from the lock file")
		})
	}
}

func deny(need string) market.Request {
	return market.Request{Choices: market.Choices{Deny: []string{need}}}
}
