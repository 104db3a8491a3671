package server

import (
	"errors"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func TestKeysHoldOnEveryReplica(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		a, b := startReplicas(t, database)
		b.with("Authorization", "Bearer sk-anything").get("/v1/me").is(200, `"keys_required":false`, `"role":"admin"`)

		chat := a.as(auth.Chat)
		chat.at(b).get("/v1/me").is(200, `"keys_required":true`, `"role":"chat"`).lacks("hash")
		must.Equal(t, b.get("/v1/me").is(401).header.Get("WWW-Authenticate"), `Bearer realm="baton"`)

		chat.say("c", "hello").is(200)
		waiting := later(func() answer { return chat.at(b).get("/v1/conversations/c/turns?after=1&wait=60") })
		b.awaitWaiter()
		_, err := auth.Revoke(t.Context(), a.host.Store, chat.key.ID, "test")
		must.OK(t, err)
		time.Sleep(auth.MaxAge)
		chat.at(b).get("/v1/me").is(401, "revoked")

		// That was the last key, and still nobody gets in, not even after a restart.
		b.get("/v1/me").is(401)
		restarted, _ := startReplicas(t, database)
		restarted.get("/v1/me").is(401)

		a.as(auth.Admin).say("c", "after the revocation").is(200)
		(<-waiting).is(401)
		_, err = a.host.Store.VerifyChain(t.Context(), "@system", func(trail.Event) {})
		must.OK(t, err)
	})
}

func TestPublicRoutesFollowKeysMadeElsewhere(t *testing.T) {
	t.Parallel()
	const card = "/.well-known/agent-card.json"
	for name, follows := range map[string]func(b *served, etag string){
		"the card":           func(b *served, _ string) { b.get(card).is(200, "securitySchemes") },
		"a cached card":      func(b *served, etag string) { b.with("If-None-Match", etag).get(card).is(200, "securitySchemes") },
		"a name of any host": func(b *served, _ string) { b.with("Host", "baton.example.com").get("/healthz").is(200) },
	} {
		t.Run(name, func(t *testing.T) {
			a, b := startReplicas(t, storetest.SQLite(t))
			etag := b.get(card).is(200).lacks("securitySchemes").header.Get("ETag")
			only := a.as(auth.Chat)
			follows(b, etag)
			must.Get(auth.Revoke(t.Context(), a.host.Store, only.key.ID, "test"))
			follows(b, etag)
		})
	}
}

func TestAnAddressBeyondLoopbackNeedsAKey(t *testing.T) {
	t.Parallel()
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		host := hosttest.Open(t, "server: {listen: '"+address+"'}")
		if _, err := Listen(host.App, nil); !errors.Is(err, errNoKeys) {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestAWebPageCannotUseAServerWithoutKeys(t *testing.T) {
	t.Parallel()
	s := start(t, "server: {hosts: [host.docker.internal], origins: ['https://shop.example.com']}")
	for _, c := range []struct{ header, value, code string }{
		{"Host", "rebound.example.com", "forbidden_host"},
		{"Host", "localhost.example.com:8080", "forbidden_host"},
		{"Host", "127.0.0.1.example.com", "forbidden_host"},
		{"X-Forwarded-For", "203.0.113.9", "forbidden_host"},
		{"Origin", "https://page.example.com", "forbidden_origin"},
		{"Origin", "http://127.0.0.1:1", "forbidden_origin"},
		{"Origin", "null", "forbidden_origin"},
		{"Sec-Fetch-Site", "cross-site", "forbidden_origin"},
		{"Sec-Fetch-Site", "same-site", "forbidden_origin"},
	} {
		page := s.with(c.header, c.value)
		page.say("c", "hello").is(403, c.code)
		must.Equal(t, page.get("/v1/conversations").is(403, c.code).header.Get("Access-Control-Allow-Origin"), "")
	}
	s.with("Host", "rebound.example.com").get("/.well-known/agent-card.json").is(403)
	s.get("/v1/conversations").is(200, `"conversations":[]`)

	for _, name := range []string{"localhost:8080", "LOCALHOST", "[::1]:8080", "host.docker.internal:8080"} {
		s.with("Host", name).get("/v1/me").is(200)
	}
	s.with("Origin", s.url).with("Sec-Fetch-Site", "same-origin").say("c", "hello").is(200)
	shop := s.with("Origin", "https://shop.example.com").with("Sec-Fetch-Site", "cross-site")
	must.Equal(t, shop.say("c", "hello").is(200).header.Get("Access-Control-Allow-Origin"), "https://shop.example.com")
	preflight := shop.with("Access-Control-Request-Headers", "authorization").do("OPTIONS", "/v1/me", "").is(204)
	must.Equal(t, preflight.header.Get("Access-Control-Allow-Headers"), "authorization")

	s.as(auth.Chat).with("Host", "baton.example.com").with("X-Forwarded-For", "203.0.113.9").say("keyed", "hello").is(200)
}
