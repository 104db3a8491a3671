package market_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/signing"
)

const api = "https://api.example.com/"

func needy(version string) hosttest.Fixed {
	plugin := weather(version, "acme")
	plugin.Needs = abi.Needs{KV: true, HTTP: []string{api}}
	return plugin
}

// reviewOf is a key's nth review of a plugin.
func reviewOf(plugin hosttest.Fixed, reviewer string, n int64, grants ...string) signing.Signature {
	return must.Get(signing.Countersign(hosttest.Key(reviewer), plugin.Wasm(), signing.Review{Grants: grants, At: time.Unix(n, 1)}))
}

func (s *site) reviewed(plugin hosttest.Fixed, reviewer string, n int64, grants ...string) string {
	return s.addBeside(s.file(plugin), reviewOf(plugin, reviewer, n, grants...))
}

func reviewingSite(t *testing.T, yaml string) *site {
	return openSite(t, hosttest.Config(t, "require_review: [security, legal]\n"+yaml), "acme", "rival", "security", "legal")
}

// withConfig is a restart, or another replica, with other settings over the same store.
func (s *site) withConfig(yaml string) *site {
	cfg, shared := hosttest.Config(s.t, yaml), s.host.Config
	cfg.Data, cfg.Database, cfg.Lock, cfg.Plugins = shared.Data, shared.Database, shared.Lock, shared.Plugins
	return openSite(s.t, cfg)
}

// stops reloads, and checks why weather does not serve.
func (s *site) stops(why string) {
	s.t.Helper()
	must.OK(s.t, s.host.Agents.Reload(s.t.Context()))
	agents := s.host.Agents.Roster()
	if agents.Plugin("weather") != nil || len(agents.Refused) != 1 {
		s.t.Fatalf("%v serve, and %v are refused", agents.Names(), agents.Refused)
	}
	must.Contain(s.t, agents.Refused[0].Err, why)
}

func choosing(source string, grant, deny string) market.Request {
	return market.Request{Source: source, Choices: market.Choices{Grant: strings.Fields(grant), Deny: strings.Fields(deny)}}
}

func TestOnlyANamedKeysReviewAdmits(t *testing.T) {
	t.Parallel()
	s, plugin := reviewingSite(t, ""), needy("1.0.0")
	for _, signature := range []signing.Signature{
		signing.Sign(hosttest.Key("security"), plugin.Wasm()),
		reviewOf(plugin, "rival", 1, "kv", "http:"+api),
		reviewOf(plugin, "stranger", 1, "kv", "http:"+api),
		reviewOf(needy("0.9.0"), "security", 1, "kv", "http:"+api),
	} {
		s.refusesTo(market.ActionInstall, market.CodeUnreviewed, market.Request{Source: s.addBeside(s.file(plugin), signature), AllowUntrusted: true})
	}
	// Two reviews do not add up.
	s.refusesTo(market.ActionInstall, market.CodeBeyondReview, from(s.addBeside(s.reviewed(plugin, "security", 1, "kv"), reviewOf(plugin, "legal", 1, "http:"+api))))

	must.Equal(t, s.install(from(s.reviewed(plugin, "legal", 1, "kv", "http:"+api))).Reviewers[0].Name, "legal")
	s.answers("weather", "weather 1.0.0")
	s.refusesTo(market.ActionUpgrade, market.CodeUnreviewed, from(s.file(needy("2.0.0"))))
}

func TestAReviewerIsNoVendor(t *testing.T) {
	t.Parallel()
	s := reviewingSite(t, "")
	for _, plugin := range []hosttest.Fixed{{Name: "music"}, {Name: "flights", Vendor: "stranger"}} {
		s.install(from(s.reviewed(plugin, "security", 1)))
	}
	s.addBeside(weather("1", "").Write(t, s.host.Config.Plugins, ""), reviewOf(weather("1", ""), "security", 1))
	must.OK(t, s.host.Agents.Reload(t.Context()))
	must.Equal(t, []string{s.vendorOf("music"), s.vendorOf("flights"), s.vendorOf("weather")}, []string{"unsigned:music#1", keyID("stranger"), "unsigned:weather"})
	s.withConfig("require_signatures: true").refusesTo(market.ActionInstall, market.CodeUnsigned, from(s.reviewed(hosttest.Fixed{Name: "recipes"}, "security", 1)))
}

func TestGrantsNeverOutgrowTheReview(t *testing.T) {
	t.Parallel()
	s := reviewingSite(t, "")
	narrow := "http:" + api + "v2/"
	file := s.reviewed(needy("1.0.0"), "security", 1, narrow, "links:https://help.example.com/")
	for grant, deny := range map[string]string{"": "kv", narrow: "", narrow + " links:https://ads.example.com/": "kv", "links:" + api: "kv http"} {
		s.refusesTo(market.ActionInstall, market.CodeBeyondReview, choosing(file, grant, deny))
	}
	s.install(choosing(file, narrow+" links:https://help.example.com/faq/", "kv"))
	s.refusesTo(market.ActionUpgrade, market.CodeBeyondReview, choosing(file, "kv", ""))
	s.refusesTo(market.ActionUpgrade, market.CodeBeyondReview, choosing(file, "http", ""))
	must.Equal(t, s.upgrade(from(file)).Action, market.ActionNone)

	s.withConfig("require_review: [security]").answers("weather", "weather 1.0.0")
	s.withConfig("require_review: [security]\nagents: {weather: {grants: {model: true}}}").answers("weather", "weather 1.0.0")
	s.withConfig("require_review: [security]\nagents: {weather: {grants: {kv: true}}}").stops("and not kv")
	s.withConfig("require_review: [security]\nagents: {weather: {grants: {http: ['https://ads.example.com/']}}}").stops("not http:https://ads.example.com/")
	s.withConfig("require_review: [legal]").stops("the one by security does not count")
}

func TestEachRightIsHeldToTheReview(t *testing.T) {
	t.Parallel()
	s := reviewingSite(t, `
mcp: {crm: {url: 'https://crm.example.com/mcp'}}
secrets: {ours: {env: KEY, for: 'https://set.example.com/'}}
agents: {weather: {config: {url: 'https://set.example.com/'}}}`)
	plugin := weather("1.0.0", "acme")
	plugin.Needs = abi.Needs{
		Model: true, KV: true, HTTP: []string{"{{config:url}}"}, Secrets: []string{"key"},
		Context: []string{"id"}, Tools: []string{"crm/find"}, Delegate: []string{"music"},
	}
	all := must.Get(market.GrantsToReview(plugin.Needs, market.Choices{}))
	must.Equal(t, len(all), 7)
	under := func(grants []string) market.Request {
		return market.Request{Source: s.reviewed(plugin, "security", 1, grants...), Choices: market.Choices{Secrets: map[string]string{"key": "ours"}}}
	}
	for _, grant := range all {
		s.refusesTo(market.ActionInstall, market.CodeBeyondReview, under(must.Get(market.GrantsToReview(plugin.Needs, market.Choices{Deny: []string{grant}}))))
	}
	s.install(under(all))
}

func TestGrantsToReview(t *testing.T) {
	for _, c := range []struct{ grant, deny, want string }{
		{"", "", "kv http:" + api},
		{"", "kv http", ""},
		{"http:" + api, "http", "kv http:" + api},
		{"http:" + api + "v2/", "", "http:" + api + "v2/ kv"},
		{"links:https://a.example/ http:https://b.example/", "kv", "links:https://a.example/ http:https://b.example/ http:" + api},
	} {
		got := must.Get(market.GrantsToReview(needy("1").Needs, choosing("", c.grant, c.deny).Choices))
		must.Equal(t, strings.Join(got, " "), c.want)
	}
	for _, wrong := range [][2]string{{"links", ""}, {"links:ftp://a", ""}, {"http:nowhere", ""}, {"tools:a/b", ""}, {"", "kw"}} {
		_, err := market.GrantsToReview(needy("1").Needs, choosing("", wrong[0], wrong[1]).Choices)
		must.Be(t, err, store.ErrInvalid)
	}
}

func TestAReviewIsAddedToWhatIsInstalled(t *testing.T) {
	t.Parallel()
	lax := openSite(t, hosttest.Config(t, ""), "acme", "security")
	lax.install(from(lax.file(needy("0.9.0"))))
	lax.upgrade(from(lax.file(needy("1.0.0"))))
	s := lax.withConfig("require_review: [security]")
	s.stops("`baton upgrade weather file:downloads/weather-acme-1.0.0.wasm`")

	plan := s.upgrade(from(s.reviewed(needy("1.0.0"), "security", 1, "kv", "http:"+api)))
	must.Equal(t, []any{plan.Action, plan.NeedsConsent(), len(s.market().Agents["weather"])}, []any{market.ActionReview, false, 2})
	s.answers("weather", "weather 1.0.0")
	must.Equal(t, s.upgrade(from(s.file(needy("1.0.0")))).Action, market.ActionNone, "the store keeps it")
	s.refuses(market.CodeUnreviewed, s.rollBack)

	// Once it is narrowed, nothing brings the wider review back.
	s.upgrade(choosing(s.reviewed(needy("1.0.0"), "security", 2, "kv"), "", "http"))
	wide := s.withConfig("require_review: [security]\nagents: {weather: {grants: {kv: true, http: ['" + api + "']}}}")
	wide.refuses(market.CodeBeyondReview, wide.rollBack)
	must.Equal(t, must.Get(s.Rollback(t.Context(), "weather", market.Rollback{}, "ops")).Denied, []string{"http:" + api}, "what a rollback leaves out")
	must.OK(t, s.Remove(t.Context(), "weather", "ops"))
	s.refusesTo(market.ActionInstall, market.CodeBeyondReview, from(s.reviewed(needy("1.0.0"), "security", 1, "kv", "http:"+api)))
}

func TestAReviewEndsWithItsKeyOrItsModule(t *testing.T) {
	t.Parallel()
	plugin := weather("1.0.0", "acme")
	for why, end := range map[string]func(*site){
		"the untrusted key": func(s *site) {
			must.Equal(t, must.Get(s.Distrust(t.Context(), "security", "ops")).Reviewed, []string{"weather"})
		},
		"the revoked key":          func(s *site) { s.revoke("security") },
		"by former does not count": func(s *site) { must.OK(t, s.Trust(t.Context(), hosttest.PublicKey("security"), "former", "ops")) },
		"is revoked":               func(s *site) { s.revoke(registry.Digest(plugin.Wasm())) },
	} {
		s := reviewingSite(t, "")
		s.install(from(s.reviewed(plugin, "security", 1)))
		waiting := must.Get(s.PlanInstall(t.Context(), market.Request{Source: s.file(plugin), Name: "again", SkipChecks: true}))
		replica := s.withConfig("require_review: [security, legal]")
		pinned := replica.host.Agents.Roster().Agent("weather")
		end(s)
		s.stops(why)
		must.Contain(t, s.Apply(t.Context(), waiting, "ops"), why)
		// A refresh loads nothing, and already stops a turn in flight.
		must.OK(t, replica.host.Agents.Refresh(t.Context()))
		must.Equal(t, replica.host.Agents.Roster().Allows(pinned), false, why)
		replica.stops(why)
	}
}

func TestReviewsInTheFolder(t *testing.T) {
	t.Parallel()
	s, plugin := reviewingSite(t, "defaults: {grants: {kv: true}}"), needy("1.0.0")
	serves := func() {
		t.Helper()
		must.OK(t, s.host.Agents.Reload(t.Context()))
		s.answers("weather", "weather 1.0.0")
	}
	path := plugin.Write(t, s.host.Config.Plugins, "w.wasm")
	s.stops("it has no review by security or legal")
	s.addBeside(path, reviewOf(plugin, "security", 1, "kv"))
	serves()
	s.addBeside(path, reviewOf(plugin, "security", 2))
	s.stops("security signed no grants, and not kv")
	s.addBeside(path, reviewOf(plugin, "legal", 1, "kv"))
	serves()
	must.OK(t, os.Remove(signing.Path(path)))
	s.stops("signed")

	s.addBeside(plugin.Write(t, s.host.Config.Plugins, "w.wasm"), reviewOf(plugin, "legal", 1, "kv"))
	serves()
	needy("2.0.0").Write(t, s.host.Config.Plugins, "w.wasm")
	serves()
	must.Get(s.Distrust(t.Context(), "legal", "ops"))
	s.stops("it has no review")
}

func TestSyncCarriesReviews(t *testing.T) {
	t.Parallel()
	here, there := reviewingSite(t, ""), openSite(t, hosttest.Config(t, "require_review: [security]"))
	plugin := needy("1.0.0")
	here.install(choosing(here.addBeside(here.reviewed(plugin, "security", 1, "kv"), reviewOf(plugin, "stranger", 1)), "", "http"))
	must.Equal(t, strings.Count(here.lock(), "signature:"), 1, "a stranger's review is not kept")
	here.file(plugin) // The lock file has the review, so the source need not.
	here.copyTo(there)

	there.writeLock(strings.Replace(here.lock(), `- "kv"`, `- "model"`, 1))
	must.Contain(t, there.sync(market.Request{}), "expected a review as its key signed it")
	there.writeLock(strings.Replace(here.lock(), "kv: true", "kv: true\n      http: ['"+api+"']", 1))
	there.refuses(market.CodeBeyondReview, func() error { return there.sync(market.Request{}) })

	for n, grants := range [][]string{{"kv"}, {"kv", "model"}} {
		here.upgrade(from(here.reviewed(plugin, "security", int64(n+1), grants...)))
		here.copyTo(there)
		must.OK(t, there.sync(market.Request{}))
		there.inStep()
		there.answers("weather", "weather 1.0.0")
		must.OK(t, there.WriteLock(t.Context()))
		must.Equal(t, there.lock(), here.lock())
	}
}
