package market_test

import (
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/testkit/hosttest"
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

func TestWhatWasDeniedToAVersionOnTrialStaysDenied(t *testing.T) {
	t.Parallel()
	const api, help = "https://api.example.com/", "https://help.example.com/"
	version := func(number string) hosttest.Fixed {
		plugin := weather(number, "acme")
		plugin.Needs, plugin.Traps = abi.Needs{KV: true, HTTP: []string{api}, Context: []string{"email", "plan"}}, number == "2.0.0"
		return plugin
	}
	for name, test := range map[string]struct {
		withdrawn bool
		version   string
		share     int
		action    string
		links     []string
	}{
		"another share":            {false, "2.0.0", 50, market.ActionShare, []string{help}},
		"the same for everyone":    {false, "2.0.0", 0, market.ActionUpgrade, []string{help}},
		"another trial":            {false, "3.0.0", 50, market.ActionUpgrade, nil},
		"another for everyone":     {false, "3.0.0", 0, market.ActionUpgrade, nil},
		"the same once withdrawn":  {true, "2.0.0", 50, market.ActionUpgrade, nil},
		"another after withdrawal": {true, "3.0.0", 0, market.ActionUpgrade, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, "")
			s.install(from(s.file(version("1.0.0"))))
			choices := market.Choices{Deny: []string{"kv", "context:email"}, Grant: []string{"http:" + api + "public/", "links:" + help}}
			s.upgrade(market.Request{Source: s.file(version("2.0.0")), Share: 100, Choices: choices})
			for i := 0; test.withdrawn && i < 10; i++ {
				s.host.Tell("weather", "hello")
			}
			must.Equal(t, len(s.market().Trials) == 0, test.withdrawn)
			plan := s.upgrade(market.Request{Source: s.file(version(test.version)), Share: test.share})
			must.Equal(t, plan.Action, test.action)
			must.Equal(t, plan.To.Grants, config.Grants{HTTP: []string{api + "public/"}, Context: []string{"plan"}, Links: test.links})
		})
	}
}
