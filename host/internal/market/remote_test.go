package market_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/remotetest"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/registry"
)

// fromRemote installs from a URL on loopback, and grants that and any others.
func fromRemote(url string, others ...string) market.Request {
	request := from("a2a:" + url)
	for _, granted := range append(others, url) {
		request.Grant = append(request.Grant, "http:"+granted)
	}
	return request
}

func TestARemoteAgentsLife(t *testing.T) {
	t.Parallel()
	s, server := newSite(t, ""), remotetest.Serve(t, remotetest.Echo)
	s.refusesTo(market.ActionInstall, market.CodeNotGranted, from("a2a:"+server.URL))
	first := s.install(fromRemote(server.URL))
	must.Equal(t, []string{first.Mode, first.Remote.Endpoint, s.vendorOf("weather")}, []string{registry.ModeRouted, server.URL + "/rpc", "unsigned:weather#1"})
	must.Equal(t, first.To.Grants.HTTP, []string{server.URL + "/rpc"})
	s.answers("weather", "remote: hello")
	must.Equal(t, s.upgrade(market.Request{Name: "weather"}).Action, market.ActionNone)

	other := newSite(t, "")
	other.writeLock(s.lock())
	must.OK(t, other.sync(market.Request{}))
	other.answers("weather", "remote: hello")
	other.inStep()

	server.Set(remotetest.Object{"iconUrl": "https://agent.example.com/icon.png"})
	late := newSite(t, "")
	late.writeLock(s.lock())
	late.refuses(market.CodeChanged, func() error { return late.sync(market.Request{}) })
	must.Equal(t, s.upgrade(market.Request{Name: "weather"}).NeedsConsent(), true)
	server.Set(remotetest.Object{"version": "2.0.0", "capabilities": remotetest.Declaring()})
	must.Equal(t, s.upgrade(market.Request{Name: "weather"}).Mode, registry.ModeDeclared)

	server.Close()
	_, err := s.try(market.ActionUpgrade, market.Request{Name: "weather"})
	must.Contain(t, err, "the card could not be fetched")
	must.OK(t, s.rollBack())
	restarted := hosttest.OpenFolder(t, app.Options{Config: s.host.Config})
	must.Equal(t, restarted.Agents.Roster().Agent("weather").Version, "1.0.0")
}

func TestACardCannotPointAtAnAddressThatWasNotGranted(t *testing.T) {
	t.Parallel()
	s, server, inside := newSite(t, ""), remotetest.Serve(t, remotetest.Echo), remotetest.Serve(t, remotetest.Echo)
	redirecting := httptest.NewServer(http.RedirectHandler(inside.URL+"/.well-known/agent-card.json", http.StatusFound))
	defer redirecting.Close()
	_, err := s.try(market.ActionInstall, fromRemote(redirecting.URL))
	must.Contain(t, err, "redirected to a URL at "+inside.URL+" that is not allowed")

	s.install(fromRemote(server.URL + "/rpc"))
	server.Set(remotetest.Card(inside.URL + "/rpc"))
	s.refusesTo(market.ActionUpgrade, market.CodeNotGranted, market.Request{Name: "weather"})
	s.answers("weather", "remote: hello")
	must.Equal(t, len(inside.Requests()), 0)

	s.upgrade(market.Request{Name: "weather", Choices: market.Choices{Grant: []string{"http:" + inside.URL}}})
	s.answers("weather", "remote: hello")
	must.Equal(t, s.upgrade(market.Request{Name: "weather"}).Action, market.ActionNone)
	if before, after := server.Requests()[0].Params.Message, inside.Requests()[0].Params.Message; before.ContextID == after.ContextID {
		t.Error("a new endpoint was given the context of the old one")
	}
}

func TestARemoteAgentIsSentOnlyTheSecretThatItIsGranted(t *testing.T) {
	t.Parallel()
	server := remotetest.Serve(t, func(r remotetest.Request) any {
		return remotetest.Message(remotetest.Text("got [" + r.HTTP.Header.Get("Authorization") + "]"))
	}).Set(remotetest.Object{"securitySchemes": remotetest.Object{"login": remotetest.Object{"httpAuthSecurityScheme": remotetest.Object{"scheme": "bearer"}}}})
	cfg := hosttest.Config(t, "secrets: {token: {env: TOKEN, for: '"+server.URL+"/'}}")
	host := hosttest.OpenFolder(t, app.Options{Config: cfg, Getenv: func(name string) string { return map[string]string{"TOKEN": "open-sesame"}[name] }})
	s := &site{Market: market.New(host.App), host: host, t: t}
	s.install(fromRemote(server.URL))
	s.answers("weather", "got []")
	s.upgrade(market.Request{Name: "weather", Choices: market.Choices{Secrets: map[string]string{"login": "token"}}})
	host.Tell("weather", "hello")
	must.Equal(t, server.Requests()[1].HTTP.Header.Get("Authorization"), "Bearer open-sesame")
	for _, event := range host.Events() {
		if strings.Contains(string(event.Payload), "open-sesame") {
			t.Errorf("the secret is on the trail: %s", event.Payload)
		}
	}
	host.MustReplay("c")
}

func TestARemoteAgentCannotPassForASandboxedOne(t *testing.T) {
	t.Parallel()
	server := remotetest.Serve(t, remotetest.Echo)
	request := fromRemote(server.URL)
	s := newSite(t, "")
	file := filepath.Join(s.dir, "weather.wasm")
	must.OK(t, os.WriteFile(file, server.Card(), 0o600))
	s.refusesTo(market.ActionInstall, market.CodeNotAPlugin, from(file))
	s.install(from(s.file(weather("0.1.0", ""))))
	s.refusesTo(market.ActionUpgrade, market.CodeWrongPlugin, request)

	signed := newSite(t, "require_signatures: true")
	signed.refusesTo(market.ActionInstall, market.CodeUnsigned, request)
	request.AllowUntrusted = true
	signed.install(request)
	signed.answers("weather", "remote: hello")
	newSite(t, "require_review: [acme]").refusesTo(market.ActionInstall, market.CodeUnreviewed, request)

	_, err := s.try(market.ActionInstall, from("a2a:agent.example.com"))
	must.Be(t, err, store.ErrInvalid)
}

func TestANewEndpointCanBeTriedOnAShareOfConversations(t *testing.T) {
	t.Parallel()
	s, server := newSite(t, ""), remotetest.Serve(t, remotetest.Echo)
	next := remotetest.Serve(t, func(remotetest.Request) any { return remotetest.Message(remotetest.Text("the next")) })
	s.install(fromRemote(server.URL))
	s.answers("weather", "remote: hello")
	request := fromRemote(next.URL)
	request.Share = 100
	s.upgrade(request)
	s.answers("weather", "remote: hello")
	must.Equal(t, s.host.Run(turn.Request{Conversation: "new", Agent: "weather", Message: "hello"}).Text, "the next")
	must.Get(s.Promote(t.Context(), "weather", "", "ops"))
	s.answers("weather", "the next")
	must.Equal(t, s.market().Agents["weather"].Current().Grants.HTTP, []string{next.URL + "/rpc"})
}

func TestOnlyTheAddressesThatACardNeedsAreGranted(t *testing.T) {
	t.Parallel()
	s, server := newSite(t, ""), remotetest.Serve(t, remotetest.Echo).Set(remotetest.Card("https://agent.test:8443/rpc"))
	_, err := s.try(market.ActionInstall, fromRemote(server.URL, "https://127.0.0.1:1/"))
	must.Contain(t, err, "does not cover the card's endpoint")
	plan := s.install(fromRemote(server.URL, "https://127.0.0.1:8443/"))
	must.Equal(t, plan.To.Grants.HTTP, []string{"https://agent.test:8443/rpc", server.URL + "/", "https://127.0.0.1:8443/"})
	must.Equal(t, s.upgrade(market.Request{Name: "weather"}).Action, market.ActionNone)
}
