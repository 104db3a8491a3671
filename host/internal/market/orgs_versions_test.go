package market_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

// weatherWithDays takes a setting "days" of that JSON type.
func weatherWithDays(version, kind string) hosttest.Fixed {
	plugin := weather(version, "acme")
	plugin.Config = json.RawMessage(`{"properties":{"days":{"type":"` + kind + `"}}}`)
	return plugin
}

func TestEveryChangeOfVersionNamesTheOrganisationsThatItStops(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.install(from(s.file(weatherWithDays("1.0.0", "integer"))))
	must.Get(s.AddOrg(t.Context(), "tuned", store.OrgSettings{Agents: []string{"weather"}, Config: agentSettings{"weather": {"days": 3}}}, "ops"))
	must.Get(s.AddOrg(t.Context(), "plain", store.OrgSettings{Agents: []string{"weather"}}, "ops"))
	says := func(org string) string {
		return s.host.Run(turn.Request{Org: org, Conversation: turn.NewConversationID(), Agent: "weather", Message: "hello"}).Text
	}

	plan := s.tryOut(weatherWithDays("2.0.0", "string"), 100)
	must.Contain(t, strings.Join(plan.Notes, "\n"), "the trial leaves out, and a promotion would stop it for, the organisation tuned (")
	must.Equal(t, []string{says("tuned"), says("plain"), s.StoppedFor("weather")}, []string{oldSays, newSays, ""})

	must.Get(s.Promote(t.Context(), "weather", "", "ops"))
	must.Contain(t, s.StoppedFor("weather"), "the organisation tuned (")
	must.Get(s.SetOrg(t.Context(), "tuned", func(org *store.OrgSettings) { org.Config["weather"]["days"] = "three" }, "ops"))
	must.Equal(t, []string{says("tuned"), s.StoppedFor("weather")}, []string{newSays, ""})

	must.OK(t, s.rollBack())
	must.Contain(t, s.StoppedFor("weather"), "days")
	plan = s.upgrade(from(s.file(weatherWithDays("3.0.0", "boolean"))))
	must.Contain(t, strings.Join(plan.Notes, "\n"), "it will not serve the organisation tuned (")
	plan = s.upgrade(from(s.file(weatherWithDays("4.0.0", "string"))))
	must.Equal(t, strings.Contains(strings.Join(plan.Notes, "\n"), "organisation"), false)
}

func TestAnInstallNamesTheOrganisationsThatStillListItsName(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.install(from(s.file(weather("1.0.0", ""))))
	for _, org := range []string{"a", "b", "c", "d", "e", "f", "g", "gone"} {
		must.Get(s.AddOrg(t.Context(), org, store.OrgSettings{Agents: []string{"weather"}}, "ops"))
	}
	must.Get(s.RemoveOrg(t.Context(), "gone", "ops"))
	must.OK(t, s.Remove(t.Context(), "weather", "ops"))
	must.Equal(t, must.Get(s.ListFor(t.Context(), "a"))[0].Mode, market.ModeRefused)
	stranger := s.install(from(s.file(weather("2.0.0", "acme"))))
	must.Contain(t, strings.Join(stranger.Notes, "\n"), "it will serve the organisations a, b, c, d, e and 2 more, since the name is listed there")
}
