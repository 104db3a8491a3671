package market_test

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/router/overlap"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry"
)

func TestAnAgentsLife(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, ""), t.Context()
	first := s.push(weather("1.9.0", "acme"), "1.9.0")
	s.install(from(first))
	if plan := s.install(from(first)); plan.Action != market.ActionNone {
		t.Errorf("installing it again is to %s", plan.Action)
	}
	s.refuses(market.CodeNoEarlier, s.rollBack)

	for _, tag := range []string{"1.10.0", "1.9.1", "2.0.0-rc.1"} {
		s.push(weather(tag, "acme"), tag)
	}
	s.upgrade(market.Request{Name: "weather"})
	s.answers("weather", "weather 1.10.0")
	if plan := s.upgrade(market.Request{Name: "weather"}); plan.Action != market.ActionNone {
		t.Errorf("upgrading the newest is to %s", plan.Action)
	}

	must.OK(t, os.RemoveAll(s.dir+"/layouts"))
	must.OK(t, s.rollBack())
	s.answers("weather", "weather 1.9.0")
	_, err := s.Rollback(ctx, "weather", market.Rollback{To: "1.10.0"}, "ops")
	must.OK(t, err)
	s.revoke(registry.Digest(weather("1.9.0", "acme").Wasm()))
	s.refuses(market.CodeRevoked, s.rollBack)
	must.OK(t, s.Disable(ctx, "weather", "ops"))
	must.OK(t, s.Enable(ctx, "weather", "ops"))
	s.answers("weather", "weather 1.10.0")
	must.OK(t, s.Remove(ctx, "weather", "ops"))

	var actions []string
	for _, event := range s.host.Events(record.KindChange) {
		if change := hosttest.Payload[record.Change](t, event); change.By == "ops" {
			actions = append(actions, change.Action)
		}
	}
	if got := strings.Join(actions, " "); got != "trust trust install upgrade rollback rollback revoke disable enable remove" {
		t.Errorf("the trail has: %s", got)
	}
	for _, event := range s.host.Events(record.KindCall) {
		if _, err := s.host.Agents.StoredModule(ctx, hosttest.Payload[record.Call](t, event).Digest); err != nil {
			t.Errorf("a call can no longer be replayed: %v", err)
		}
	}
	for _, change := range []error{s.Remove(ctx, "weather", "ops"), s.Disable(ctx, "weather", "ops"), s.rollBack()} {
		if !errors.Is(change, store.ErrNotFound) {
			t.Errorf("a change to a removed agent gives %v", change)
		}
	}
}

func TestRevokingAKeyStopsItsAgentsAndSaysWhy(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.install(from(s.file(weather("1.0.0", "acme"))))
	s.revoke(keyID("acme")[:20])
	listed, err := s.List(t.Context())
	must.OK(t, err)
	if len(s.host.Agents.Roster().Agents) > 0 || len(listed) != 1 || listed[0].Mode != market.ModeRefused || !strings.Contains(listed[0].Problems[0].Message, "revoked") {
		t.Errorf("got %+v", listed)
	}
	s.refuses(market.CodeKeyRevoked, func() error { return s.Trust(t.Context(), hosttest.PublicKey("acme"), "again", "ops") })

	// The vendor signs the same bytes with its next key.
	must.OK(t, s.Trust(t.Context(), hosttest.PublicKey("acme-2"), "acme", "ops"))
	s.upgrade(market.Request{Source: s.push(weather("1.0.0", "acme"), "1.0.0", "acme-2"), NewSigner: true})
	s.answers("weather", "weather 1.0.0")
}

func TestTwoVendorsShareANameWithAs(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.install(from(s.file(weather("1.0.0", "acme"))))
	theirs := s.file(weather("7.0.0", "rival"))
	s.refusesTo(market.ActionInstall, market.CodeNameTaken, from(theirs))
	plan := s.install(market.Request{Source: theirs, Name: "rival-weather"})
	if !slices.ContainsFunc(plan.Overlaps, func(f overlap.Finding) bool { return f.Code == overlap.CodeScopeCopied }) {
		t.Errorf("the overlaps are %+v", plan.Overlaps)
	}
	s.upgrade(market.Request{Source: s.file(weather("7.1.0", "rival")), Name: "rival-weather"})
	s.answers("weather", "weather 1.0.0")
	s.answers("rival-weather", "weather 7.1.0")

	hosttest.Fixed{Name: "music"}.Write(t, s.host.Config.Plugins, "")
	weather("9.0.0", "acme").Write(t, s.host.Config.Plugins, "")
	must.OK(t, s.host.Agents.Reload(t.Context()))
	s.answers("weather", "weather 1.0.0")
	s.refusesTo(market.ActionInstall, market.CodeNameTaken, from(s.file(hosttest.Fixed{Name: "music", Vendor: "acme"})))
}

func TestAPlanSaysWhoWouldHandConversationsToTheNewcomer(t *testing.T) {
	t.Parallel()
	s := newSite(t, "roles: {forecast: weather}")
	s.install(from(s.file(hosttest.Fixed{Name: "flights", To: []string{"forecast"}})))
	plan := s.install(from(s.file(hosttest.Fixed{Name: "weather", To: []string{"flights", "hotels"}})))
	targets := []market.Target{{Role: "flights", Agent: "flights"}, {Role: "hotels", Agent: "router"}, {Role: "router", Agent: "router"}}
	if !slices.Equal(plan.Senders, []string{"flights"}) || !slices.Equal(plan.Targets, targets) || len(plan.Overlaps) > 0 {
		t.Errorf("got %+v", plan)
	}
}

func TestWhatANamesNextHolderReads(t *testing.T) {
	t.Parallel()
	keeper := func(version, vendor string) hosttest.Fixed {
		return hosttest.Fixed{Name: "weather", Version: version, Vendor: vendor, Needs: abi.Needs{KV: true}}
	}
	remove := func(s *site) { must.OK(s.t, s.Remove(s.t.Context(), "weather", "ops")) }
	for name, c := range map[string]struct {
		// vendor signed the first holder, which is a file in the folder if it is "folder".
		vendor   string
		succeed  func(*site)
		inherits bool
	}{
		"an upgrade": {"acme", func(s *site) { s.upgrade(from(s.file(keeper("2.0.0", "acme")))) }, true},
		"the vendor's new key": {"acme", func(s *site) {
			s.upgrade(market.Request{Source: s.file(keeper("2.0.0", "rival")), NewSigner: true})
		}, true},
		"the same vendor again": {"acme", func(s *site) { remove(s); s.install(from(s.file(keeper("2.0.0", "acme")))) }, true},
		"another vendor": {"acme", func(s *site) {
			remove(s)
			s.refusesTo(market.ActionInstall, market.CodeNameTaken, from(s.file(keeper("2.0.0", "rival"))))
			must.OK(s.t, s.Release(s.t.Context(), "weather", "ops"))
			s.install(from(s.file(keeper("2.0.0", "rival"))))
		}, false},
		"after an unsigned one": {"", func(s *site) { remove(s); s.install(from(s.file(keeper("2.0.0", "")))) }, false},
		"after a file":          {"folder", func(s *site) { s.install(from(s.file(keeper("2.0.0", "acme")))) }, false},
		"after a file, keeping its data": {"folder", func(s *site) {
			s.install(market.Request{Source: s.file(keeper("2.0.0", "acme")), KeepData: true})
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "defaults: {grants: {kv: true}}")
			if c.vendor == "folder" {
				keeper("1.0.0", "").Write(t, s.host.Config.Plugins, "")
				must.OK(t, s.host.Agents.Reload(t.Context()))
			} else {
				s.install(from(s.file(keeper("1.0.0", c.vendor))))
			}
			first := hosttest.Read(s.host.Tell("weather", "my secret").Data)
			must.OK(t, os.RemoveAll(s.host.Config.Plugins))
			must.OK(t, s.host.Agents.Reload(t.Context()))

			c.succeed(s)
			result := s.host.Say("will it rain tomorrow")
			seen := hosttest.Read(result.Data)
			for what, inherited := range map[string]bool{
				"pointer": result.Path[0].Via == record.ViaPointer, "history": len(seen.Turn.History)+seen.Turn.HistoryOmitted > 0,
				"state": seen.Turn.State != nil, "kv": strings.Contains(string(seen.Replies[0].OK), "1.0.0"),
				"user's id": seen.Turn.User == first.Turn.User, "conversation's id": seen.Turn.Conversation == first.Turn.Conversation,
			} {
				if inherited != c.inherits {
					t.Errorf("it inherits the %s: %v", what, inherited)
				}
			}
			if own := hosttest.Read(s.host.Say("and then?").Data); own.Turn.StateVersion != "2.0.0" || len(own.Turn.History) == 0 {
				t.Errorf("it has lost its own: %+v", own.Turn)
			}
		})
	}
}

func TestOnlyWhatWidensNeedsConsent(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.install(from(s.file(hosttest.Fixed{Name: "weather", Version: "1.0.0", Needs: abi.Needs{HTTP: []string{"https://example.com/v1/"}}})))
	for name, c := range map[string]struct {
		next   hosttest.Fixed
		widens bool
	}{
		"fewer rights":   {hosttest.Fixed{}, false},
		"a narrower URL": {hosttest.Fixed{Needs: abi.Needs{HTTP: []string{"https://example.com/v1/rain/"}}}, false},
		"a wider URL":    {hosttest.Fixed{Needs: abi.Needs{HTTP: []string{"https://example.com/"}}}, true},
		"a right":        {hosttest.Fixed{Needs: abi.Needs{KV: true}}, true},
		"a topic":        {hosttest.Fixed{Topics: []string{"weather", "music"}}, true},
		"a target":       {hosttest.Fixed{To: []string{"flights"}}, true},
		"a signer":       {hosttest.Fixed{Vendor: "acme"}, true},
	} {
		c.next.Name, c.next.Version = "weather", "1.1.0"
		plan, err := s.PlanUpgrade(t.Context(), market.Request{Source: s.file(c.next), SkipChecks: true})
		if err != nil || plan.NeedsConsent() != c.widens {
			t.Errorf("%s: %v, %+v", name, err, plan)
		}
	}
}

func TestGrants(t *testing.T) {
	t.Parallel()
	s := newSite(t, `
secrets: {key: {env: KEY, for: "https://example.com/"}}
mcp: {crm: {command: [crm]}}
agents: {weather: {config: {base: "https://mine.example/"}}}`)
	plugin := hosttest.Fixed{Name: "weather", Version: "1.0.0", Needs: abi.Needs{
		Model: true, KV: true, Secrets: []string{"key"}, Context: []string{"city", "email"}, Tools: []string{"crm/find", "absent/find"},
		HTTP: []string{"https://example.com/", "https://ads.example/", "http://10.0.0.7/", "{{config:base}}", "{{config:unset}}"},
	}}
	granted := func(want config.Grants) {
		t.Helper()
		if got := *s.host.Agents.Roster().Agent("weather").Grants; !reflect.DeepEqual(got, want) {
			t.Fatalf("granted %+v\nwant %+v", got, want)
		}
	}
	for _, wrong := range []market.Choices{{Deny: []string{"htp"}}, {Deny: []string{"context:emial"}}, {Secrets: map[string]string{"key": "absent"}}} {
		if _, err := s.try(market.ActionInstall, market.Request{Source: s.file(plugin), Choices: wrong}); !errors.Is(err, store.ErrInvalid) {
			t.Errorf("%+v gives %v", wrong, err)
		}
	}

	plan := s.install(market.Request{Source: s.file(plugin), Choices: market.Choices{Deny: []string{"model", "context:email", "http:https://ads.example/"}}})
	first := config.Grants{KV: true, HTTP: []string{"https://example.com/", "https://mine.example/"}, Context: []string{"city"}, Tools: []string{"crm/find"}}
	granted(first)
	for _, right := range plan.Rights {
		if right.Granted == (right.Why != "") {
			t.Errorf("got %+v", right)
		}
	}

	plugin.Version, plugin.Needs.HTTP[1] = "1.1.0", "https://ads.example/v2/"
	if s.upgrade(from(s.file(plugin))).NeedsConsent() {
		t.Error("the same grants need consent")
	}
	granted(first)

	more := market.Choices{Grant: []string{"model", "http:http://10.0.0.7/"}, Secrets: map[string]string{"key": "key"}}
	if !s.upgrade(market.Request{Name: "weather", Choices: more}).NeedsConsent() {
		t.Error("more grants need no consent")
	}
	second := first
	second.Model, second.Secrets, second.HTTP = true, more.Secrets, []string{"https://example.com/", "http://10.0.0.7/", "https://mine.example/"}
	granted(second)
	must.OK(t, s.rollBack())
	granted(first)
}

func TestADenialOutlastsTheVersionThatItWasMadeFor(t *testing.T) {
	t.Parallel()
	asking := func(version string) hosttest.Fixed {
		return hosttest.Fixed{Name: "weather", Version: version, Needs: abi.Needs{KV: true, HTTP: []string{"https://ads.example/" + version[:1] + "/", "https://ads.example/"}}}
	}
	for name, between := range map[string]func(*site, *market.Plan){
		"revoked":     func(s *site, denied *market.Plan) { s.revoke(denied.To.Digest) },
		"not asking":  func(s *site, _ *market.Plan) { s.upgrade(from(s.file(weather("2.1.0", "")))) },
		"rolled back": func(s *site, _ *market.Plan) { must.OK(s.t, s.rollBack()) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "")
			s.install(from(s.file(weather("1.0.0", ""))))
			between(s, s.upgrade(market.Request{Source: s.file(asking("2.0.0")), Choices: market.Choices{Deny: []string{"kv", "http"}}}))
			if got := s.upgrade(from(s.file(asking("3.0.0")))).To.Grants; got.KV || got.HTTP != nil {
				t.Errorf("it is granted %+v", got)
			}
			if got := s.upgrade(market.Request{Name: "weather", Choices: market.Choices{Grant: []string{"kv"}}}).To.Grants; !got.KV || got.HTTP != nil {
				t.Errorf("with --grant kv it is granted %+v", got)
			}
		})
	}
}

func TestAPluginThatNeverLetsGoIsAdmittedAsRouted(t *testing.T) {
	t.Parallel()
	model := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Response{Text: "hello"} })
	s := newSite(t, "model: {name: m, base_url: '"+model.URL+"'}")
	source := s.file(weather("1.0.0", "acme"))
	s.install(from(source))
	if agent := s.host.Agents.Roster().Agent("weather").Summary(); agent.Checks != roster.ChecksUnverified || agent.Mode != registry.ModeDeclared {
		t.Errorf("unchecked, it is %+v", agent)
	}

	plan, err := s.PlanUpgrade(t.Context(), from(source))
	must.OK(t, err)
	must.OK(t, s.Apply(t.Context(), plan, "ops"))
	agent := s.host.Agents.Roster().Agent("weather").Summary()
	if plan.Mode != registry.ModeRouted || agent.Mode != plan.Mode || agent.Checks != roster.ChecksFailed ||
		!strings.Contains(agent.Problems[0].Message, `"foreign"`) || model.Calls() > 0 {
		t.Errorf("checked, it is %+v", agent)
	}
	if !s.upgrade(from(s.file(weather("1.0.1", "acme")))).NeedsConsent() {
		t.Error("skipping the checks that it failed needs no consent")
	}
}
