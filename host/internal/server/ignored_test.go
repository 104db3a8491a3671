package server

import (
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestWhatARequestHadInVainIsNamed(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	chat, admin := s.as(auth.Chat), s.as(auth.Admin)
	chat.do("POST", "/v1/conversations/c/turns", `{"message":"hello","user":"u"}`).is(200)
	for _, tr := range []struct {
		as                      client
		method, path, body, why string
	}{
		{admin, "GET", "/v1/usage?since=7d&agent=weather", "", "parameter agent"},
		{admin, "GET", "/v1/usage?since=7d&since=1d&a=%zz", "", "a malformed part of the query, a repeat of parameter since"},
		{admin, "GET", "/v1/audit/export?conversation=c&conversation=c", "", ""},
		{admin, "GET", "/v1/me?%22%0D%0ASet-Cookie:%20a,%C3%A9=1", "", "parameter %22%0D%0ASet-Cookie%3A+a%2C%C3%A9"},
		{admin, "GET", "/v1/me?" + strings.Repeat("x", 5000), "", "parameter " + strings.Repeat("x", 40) + "..."},
		{admin, "GET", "/v1/me?a&b&c&d&e&f&g&h&i&j&k&l", "", "parameter " + strings.Join(strings.Split("abcdefghij", ""), ", parameter ") + ", and 2 more"},
		{admin, "POST", "/v1/audit/verify", `{"conversation":"c"}`, "the body"},
		{admin, "POST", "/v1/audit/verify", "\n", ""},
		{admin, "POST", "/v1/chat/completions?api-version=1", `{"model":"baton","messages":[{"role":"user","content":"hello"}]}`, ""},
		{chat, "GET", "/v1/conversations?owner=another", "", "parameter owner"},
		{chat, "GET", "/v1/conversations?owner=" + chat.key.Owner, "", ""},
		{chat, "POST", "/v1/conversations/c/turns?stream=false", `{"message":"hello","stream":true}`, "parameter stream"},
		{chat, "POST", "/v1/conversations/c/reset", `{"user":"u","stream":true,"message":"hello"}`, "field message, field stream"},
		{chat, "POST", "/v1/conversations/c/reset", `please`, "the body"},
		{chat, "POST", "/v1/conversations/c/reset", `{}`, ""},
		{chat, "DELETE", "/v1/conversations/c", `{"reason":"asked"}`, "the body"},
	} {
		want := ""
		if tr.why != "" {
			want = `299 baton "ignored: ` + tr.why + `"`
		}
		if got := tr.as.do(tr.method, tr.path, tr.body).is(200).header.Get("Warning"); got != want {
			t.Errorf("%s %.60s: got the warning %s, want %s", tr.method, tr.path, got, want)
		}
	}
}

func TestEveryDocumentedParameterIsRead(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	s.say("c", "a person").is(200)
	upgraded := startInstalled(t, "", hosttest.Fixed{Name: "weather", Version: "1.0.0"})
	upgraded.admit(t, hosttest.Fixed{Name: "weather", Version: "2.0.0"}, 0)
	for _, r := range routes {
		get := s.get
		if strings.HasSuffix(r.path, "/diff") {
			get = upgraded.get
		}
		operation, _ := dig(published(), "paths", r.path, "get")
		if r.method != "GET" || !r.native() {
			continue
		}
		for _, parameter := range parametersOf(operation) {
			if name, ok := strings.CutPrefix(parameter, "query "); ok {
				path := strings.NewReplacer("{id}", "c", "{name}", "weather").Replace(r.path)
				value := map[string]string{"conversation": "c"}[name]
				must.Equal(t, get(path+"?"+name+"="+value).is(200).header.Get("Warning"), "")
			}
		}
	}
}

func TestAResetChecksItsUser(t *testing.T) {
	t.Parallel()
	s := start(t, "")
	s.do("POST", "/v1/conversations/c/turns", `{"message":"hello","user":"u"}`).is(200)
	s.do("POST", "/v1/conversations/c/reset", `{"User":"other","more":1}`).is(409, "another user")
	s.do("POST", "/v1/conversations/c/reset", `{"user":7}`).is(400)
	s.get("/v1/conversations/c").is(200, `"active":"weather"`, `"last_turn":1`)
}

func TestUsageByOwner(t *testing.T) {
	t.Parallel()
	yaml, _, release := heldModel(t)
	release()
	s := start(t, yaml)
	one, two, admin := s.as(auth.Chat), s.withKey(auth.Wanted{Name: "shop", Role: auth.Chat}), s.as(auth.Admin)
	one.say("a", "think").is(200)
	admin.say("a", "think").is(200)
	two.say("b", "hello").is(200)
	for owner, want := range map[string][2]int64{one.key.Owner: {2, 2}, two.key.Owner: {1, 0}, "shop": {1, 0}, "nobody": {}, admin.key.Owner: {}, "": {3, 2}} {
		total := bodyOf[view.Usage](admin.get("/v1/usage?owner=" + owner)).Total
		must.Equal(t, [2]int64{total.Turns, total.ModelCalls}, want)
	}
}
