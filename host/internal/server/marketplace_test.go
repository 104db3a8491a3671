package server

import (
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/router/overlap"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
)

// startInstalled serves those plugins, each installed, or else upgraded to.
func startInstalled(t *testing.T, yaml string, plugins ...hosttest.Fixed) *served {
	cfg := hosttest.Config(t, yaml)
	cfg.Server.Listen = "127.0.0.1:0"
	s := serve(t, hosttest.OpenFolder(t, app.Options{Config: cfg}).App)
	for _, plugin := range plugins {
		s.admit(t, plugin, 0)
	}
	return s
}

func (s *served) admit(t *testing.T, plugin hosttest.Fixed, share int) {
	admin := market.New(s.host)
	request, plan := market.Request{Source: plugin.Write(t, t.TempDir(), ""), SkipChecks: true, Share: share}, admin.PlanInstall
	if s.host.Agents.Roster().Loaded(plugin.Name) != nil {
		request.Name, plan = plugin.Name, admin.PlanUpgrade
	}
	must.OK(t, admin.Apply(t.Context(), must.Get(plan(t.Context(), request)), "ops"))
}

func TestAnAgentThatIsNotServingIsNamedAsTheCause(t *testing.T) {
	t.Parallel()
	s := startInstalled(t, "roles: {cook: recipes}\nfallback: recipes",
		hosttest.Fixed{Name: "recipes", To: []string{"vacant", "weather"}},
		hosttest.Fixed{Name: "weather", To: []string{"cook"}, Needs: abi.Needs{Delegate: []string{"cook"}}})
	type checked struct {
		Findings  []overlap.Finding
		IfEnabled []overlap.Finding `json:"if_enabled"`
	}
	before := bodyOf[checked](s.get("/v1/marketplace/findings").is(200, "vacant"))

	s.do("POST", "/v1/agents/recipes/disable", "").is(200, `"targets":{"router":"router","vacant":"router","weather":"weather"}`)
	after := s.get("/v1/marketplace/findings").is(200, "baton enable recipes", "recipes is disabled, so turns go on without their fallback",
		"recipes is disabled, so weather fails each time", "recipes is disabled, so the router chooses for what weather transfers")
	must.Equal(t, bodyOf[checked](after).IfEnabled, before.Findings)
	must.Equal(t, len(bodyOf[checked](after).Findings), 3)
	s.get("/v1/marketplace").is(200, `"label":"recipes","kind":"disabled"`, `"unresolved":true,"idle":"recipes"`, `"from":"recipes","to":"weather"`)
	s.get("/v1/agents/weather").is(200, `"idle_targets":{"cook":"recipes"}`)

	admin := market.New(s.host)
	must.Get(admin.AddOrg(t.Context(), "acme", store.OrgSettings{Agents: []string{"weather", "recipes"}}, "ops"))
	must.Get(admin.AddOrg(t.Context(), "lone", store.OrgSettings{Agents: []string{"weather"}}, "ops"))
	operator := s.as(auth.Admin)
	acme, lone := s.withKey(auth.Wanted{Name: "a", Role: auth.Auditor, Org: "acme"}), s.withKey(auth.Wanted{Name: "l", Role: auth.Auditor, Org: "lone"})
	acme.get("/v1/agents/recipes/report").is(200, `"serving":false`, "vacant")
	acme.get("/v1/marketplace/findings").is(200, "recipes is disabled", "vacant")
	lone.get("/v1/marketplace/findings").is(200).lacks("recipes")

	digest := s.host.Agents.Roster().Loaded("recipes").Digest
	operator.do("POST", "/v1/agents/recipes/enable", "").is(200)
	must.Get(admin.Revoke(t.Context(), digest, "it leaked", "ops"))
	operator.get("/v1/marketplace/findings").is(200, "recipes is revoked").lacks("Install")
	for _, path := range []string{"/v1/agents/recipes", "/v1/agents/recipes/report"} {
		operator.get(path).is(200, `"revoked":{"subject":"`+digest+`","reason":"it leaked","by":"ops"`)
	}
	for _, path := range []string{"/v1/marketplace", "/v1/marketplace/findings"} {
		acme.get(path).is(200, "refused").lacks("revoked")
		lone.get(path).is(200).lacks("recipes")
	}
}

func TestVersionsAreComparedAndChangedOnlyAsTheCallerSawThem(t *testing.T) {
	t.Parallel()
	weather := func(version string, needs abi.Needs) hosttest.Fixed {
		return hosttest.Fixed{Name: "weather", Version: version, Needs: needs}
	}
	s := startInstalled(t, "", weather("1.0.0", abi.Needs{}))
	s.get("/v1/agents/weather/diff").is(409, "no_earlier_version")
	s.do("POST", "/v1/agents/weather/share", `{"share":5}`).is(409, "no_trial")
	s.admit(t, weather("2.0.0", abi.Needs{}), 0)
	s.admit(t, weather("3.0.0", abi.Needs{KV: true}), 10)

	pair := func(query string) []any {
		d := bodyOf[market.Difference](s.get("/v1/agents/weather/diff" + query).is(200))
		return []any{d.From.Serial, d.From.Current, d.To.Serial, len(d.To.Rights), d.Changes.Widens()}
	}
	must.Equal(t, pair(""), []any{2, true, 3, 1, true})
	must.Equal(t, pair("?to=%232"), []any{1, false, 2, 0, false})
	must.Equal(t, pair("?from=3.0.0&to=1.0.0"), []any{3, false, 1, 0, false})
	s.get("/v1/agents/weather/diff?from=9.0.0").is(404)

	for _, body := range []string{``, `{}`, `{"share":0}`, `{"share":101}`, `{"share":1.5}`, `{"share":5,"form":10}`} {
		s.do("POST", "/v1/agents/weather/share", body).is(400)
	}
	s.do("POST", "/v1/agents/weather/share", `{"share":50,"of":"#2"}`).is(409, "conflict")
	s.do("POST", "/v1/agents/weather/share", `{"share":50,"of":"#3","from":10}`).is(200, `"share":50`)
	s.do("POST", "/v1/agents/weather/share", `{"share":20,"of":"#3","from":10}`).is(409, "has 50%")
	s.get("/v1/audit/events?kind=change&limit=1").is(200, `"action":"share"`, `"share":50`)

	s.do("POST", "/v1/agents/weather/rollback", `{"from":"#3","to":"#2"}`).is(200).lacks(`"trial"`)
	s.do("POST", "/v1/agents/weather/rollback", `{"from":"#3","to":"#2"}`).is(409, "conflict")
	s.do("POST", "/v1/agents/weather/rollback", "").is(200)
	must.Equal(t, s.host.Agents.Roster().Agent("weather").Version, "1.0.0")

	must.Get(s.market.Revoke(t.Context(), must.Get(s.market.Versions(t.Context(), "weather"))[2].Digest, "", "ops"))
	s.get("/v1/agents/weather/diff?to=3.0.0").is(409, "digest_revoked")
}
