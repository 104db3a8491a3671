package market_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

type agentSettings = map[string]map[string]any

// openForOrgs serves recipes, and weather, whose setting "days" is a whole number.
func openForOrgs(t *testing.T) (*hosttest.Host, *market.Market) {
	cfg := hosttest.Config(t, "")
	hosttest.Fixed{Name: "weather", Version: "1.0.0", Config: json.RawMessage(`{"properties":{"days":{"type":"integer"}}}`)}.Write(t, cfg.Plugins, "weather.wasm")
	hosttest.Fixed{Name: "recipes"}.Write(t, cfg.Plugins, "")
	host := hosttest.OpenFolder(t, app.Options{Config: cfg})
	return host, market.New(host.App)
}

func TestAnOrganisationIsCheckedBeforeItIsStored(t *testing.T) {
	t.Parallel()
	host, m := openForOrgs(t)
	one := []string{"weather"}
	for want, settings := range map[string]store.OrgSettings{
		"needs an agent":           {},
		`there is no agent "nope"`: {Agents: []string{"nope"}},
		"the entry names":          {Agents: one, Entry: "recipes"},
		"the fallback names":       {Agents: one, Fallback: "recipes"},
		"the role chef names":      {Agents: one, Roles: map[string]string{"chef": "recipes"}},
		"reserved name":            {Agents: one, Roles: map[string]string{"human": "weather"}},
		"a setting names":          {Agents: one, Config: agentSettings{"recipes": {"a": 1}}},
		"does not suit the plugin": {Agents: one, Config: agentSettings{"weather": {"days": "three"}}},
		"may have 64 KiB":          {Agents: one, Config: agentSettings{"weather": {"note": strings.Repeat("x", 64<<10)}}},
		"cannot be negative":       {Agents: one, TokensPerDay: -1},
	} {
		_, err := m.AddOrg(t.Context(), "acme", settings, "ops")
		must.Contain(t, err, want)
	}
	for _, name := range []string{"", "Acme", "acme~2", "a/b", "-a", strings.Repeat("a", 41)} {
		_, err := m.AddOrg(t.Context(), name, store.OrgSettings{Agents: one}, "ops")
		must.Be(t, err, store.ErrInvalid)
	}
	must.Equal(t, must.Get(m.Orgs(t.Context(), true)), []market.Org{})

	must.OK(t, host.Store.UpdateMarket(t.Context(), nil, func(stored *store.Market) ([]trail.Event, error) {
		for i := range 10_000 {
			stored.Orgs[fmt.Sprint("o", i)] = store.Org{Name: fmt.Sprint("o", i)}
		}
		return []trail.Event{{Kind: record.KindChange, Payload: []byte("{}")}}, nil
	}))
	_, err := m.AddOrg(t.Context(), "acme", store.OrgSettings{Agents: one}, "ops")
	must.Contain(t, err, "at most 10000 organisations")
}

func TestAnOrganisationsChangesAreOnTheSystemChain(t *testing.T) {
	t.Parallel()
	host, m := openForOrgs(t)
	set := func(edit func(*store.OrgSettings)) (market.Org, error) {
		return m.SetOrg(t.Context(), "acme", edit, "ops")
	}
	first := store.OrgSettings{Agents: []string{"weather", "recipes", "weather"}, Entry: "weather", Config: agentSettings{"weather": {"days": 3}}}
	must.Equal(t, must.Get(m.AddOrg(t.Context(), "acme", first, "ops")).Agents, []string{"recipes", "weather"})
	_, err := m.AddOrg(t.Context(), "acme", first, "ops")
	must.Contain(t, err, "already")

	must.Get(set(func(org *store.OrgSettings) { org.Entry = "weather" })) // No change, and so no event.
	_, err = set(func(org *store.OrgSettings) { org.Agents, org.Config["weather"]["days"] = []string{"recipes"}, 4 })
	must.Contain(t, err, "the entry names")
	must.Equal(t, must.Get(m.Orgs(t.Context(), false))[0].Config, agentSettings{"weather": {"days": 3.0}})
	must.Equal(t, len(must.Get(set(func(org *store.OrgSettings) { org.Agents, org.Entry = []string{"recipes"}, "" })).Config), 0, "settings left")

	must.Get(m.RemoveOrg(t.Context(), "acme", "ops"))
	_, err = set(func(*store.OrgSettings) {})
	must.Be(t, err, store.ErrNotFound)
	var actions []string
	for _, event := range host.Events(record.KindChange) {
		if change := hosttest.Payload[record.Change](t, event); change.By == "ops" {
			actions = append(actions, change.Action)
		}
	}
	must.Equal(t, actions, []string{"add_org", "set_org", "remove_org"})
}

func TestAVersionThatAnOrganisationsSettingsDoNotSuitStopsForItAlone(t *testing.T) {
	t.Parallel()
	host, m := openForOrgs(t)
	both := []string{"recipes", "weather"}
	must.Get(m.AddOrg(t.Context(), "acme", store.OrgSettings{Agents: both, Config: agentSettings{"weather": {"days": 3}}}, "ops"))
	must.Get(m.AddOrg(t.Context(), "globex", store.OrgSettings{Agents: both}, "ops"))
	hosttest.Fixed{Name: "weather", Version: "2.0.0", Config: json.RawMessage(`{"properties":{"days":{"type":"string"}}}`)}.Write(t, host.Config.Plugins, "weather.wasm")
	must.OK(t, host.Agents.Reload(t.Context()))

	weatherOf := func(org string) roster.Summary { return must.Get(m.ListFor(t.Context(), org))[1] }
	must.Equal(t, weatherOf("acme").Mode, market.ModeRefused)
	must.Contain(t, weatherOf("acme").Problems[0].Message, "days")
	must.Equal(t, host.Run(turn.Request{Org: "globex", Message: "will it rain tomorrow"}).Text, "weather 2.0.0")
	must.Get(m.SetOrg(t.Context(), "acme", func(org *store.OrgSettings) { org.Config["weather"]["days"] = "three" }, "ops"))
	must.Equal(t, weatherOf("acme").Version, "2.0.0")
}

func TestATrialRunsInTheOrganisationsThatHaveItsAgentAndIsNamedInNoOther(t *testing.T) {
	t.Parallel()
	s := onTrial(t, "", 99)
	s.install(from(s.file(hosttest.Fixed{Name: "recipes", Version: "1.0.0", Vendor: "acme"})))
	must.Get(s.AddOrg(t.Context(), "sunny", store.OrgSettings{Agents: []string{"weather"}, Entry: "weather", Config: agentSettings{"weather": {"days": 3}}}, "ops"))
	must.Get(s.AddOrg(t.Context(), "cooks", store.OrgSettings{Agents: []string{"recipes"}, Entry: "recipes"}, "ops"))
	said := map[string]int{}
	for i := range 8 { // All eight miss the trial once in 10^16 runs.
		result := s.host.Run(turn.Request{Org: "sunny", Conversation: fmt.Sprint("sunny", i), Message: "hello"})
		said[result.Text]++
		must.Equal(t, string(hosttest.Read(result.Data).Turn.Config), `{"days":3}`)
		s.host.Run(turn.Request{Org: "cooks", Conversation: fmt.Sprint("cooks", i), Message: "hello"})
	}
	must.Equal(t, said[newSays] > 0, true, "the version on trial answered")
	events, _, err := s.host.Store.Events(t.Context(), store.EventFilter{Org: "cooks"})
	must.OK(t, err)
	text := string(must.Get(json.Marshal(events)))
	must.Equal(t, strings.Contains(text, "recipes") && !strings.Contains(text, "weather"), true, text)
}
