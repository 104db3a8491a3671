package server

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func init() {
	tryEveryRole(trial{"POST", "/v1/orgs", `{"name":"acme","agents":["recipes"]}`, "admin"}, trial{"GET", "/v1/orgs/acme", "", "auditor admin"},
		trial{"POST", "/v1/orgs/acme", `{"entry":"recipes"}`, "admin"}, trial{"POST", "/v1/orgs/acme/keys", `{"name":"shop"}`, "admin"},
		trial{"DELETE", "/v1/orgs/acme/keys/shop", "", "admin"}, trial{"DELETE", "/v1/orgs/acme", "", "admin"})
}

func TestAnOrganisationIsManagedOverHTTP(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		a, b := startReplicas(t, database)
		made := bodyOf[market.Org](a.submit("/v1/orgs", object{"name": "acme", "agents": []string{"recipes", "flights"}, "entry": "recipes", "tokens_per_day": 500}))
		a.submit("/v1/orgs/acme/keys", object{}).is(409, "would shut you out")
		admin := a.as(auth.Admin)
		admin.submit("/v1/orgs", object{"name": "acme", "agents": []string{"recipes"}}).is(409, `"name_taken"`)
		admin.submit("/v1/orgs", object{"name": "globex", "agents": []string{"recipes"}}).is(200)
		for body, complaint := range map[string]string{
			`{"agents":[]}`: "needs an agent", `{"agents":["ghost"],"entry":""}`: "there is no agent", `{"entry":"weather"}`: "not among", `{"tokens_per_day":-1}`: "negative",
			`{"config":{"recipes":{"id":9007199254740993}}}`: "too large to be kept exactly", `{"name":"other"}`: "unknown field",
		} {
			admin.do("POST", "/v1/orgs/acme", body).is(400, complaint)
		}

		changed := bodyOf[market.Org](admin.at(b).submit("/v1/orgs/acme", object{"at": made.At, "fallback": "human", "roles": object{"travel": "flights"}}))
		must.Equal(t, changed.OrgSettings, store.OrgSettings{
			Agents: []string{"flights", "recipes"}, Entry: "recipes", Fallback: "human", Roles: map[string]string{"travel": "flights"}, TokensPerDay: 500,
		})
		admin.submit("/v1/orgs/acme", object{"at": made.At, "tokens_per_day": 0}).is(409, "changed the organisation acme meanwhile")
		removal := func(at time.Time) answer {
			return admin.do("DELETE", "/v1/orgs/acme?at="+url.QueryEscape(at.Format(time.RFC3339Nano)), "")
		}
		removal(made.At).is(409)
		admin.do("DELETE", "/v1/orgs/acme?at=soon", "").is(400)

		keyFor := func(wanted object) (client, string) {
			secret := bodyOf[struct{ Key string }](admin.submit("/v1/orgs/acme/keys", wanted)).Key
			return b.with("Authorization", "Bearer "+secret), secret
		}
		old, secret := keyFor(object{"name": "shop"})
		old.say("c", "hello").is(200, `"agent":"recipes"`)
		namesake := bodyOf[store.Key](admin.submit("/v1/orgs/globex/keys", object{"name": "shop"}))
		successor, _ := keyFor(object{"name": "shop-2", "replaces": "shop"})
		admin.submit("/v1/orgs/acme/keys", object{"replaces": admin.key.ID}).is(400, "is not a key of acme")
		admin.submit("/v1/orgs/acme/keys", object{"role": "king"}).is(400, "is not a role")
		admin.do("DELETE", "/v1/orgs/acme/keys/"+admin.key.ID, "").is(404)
		admin.do("DELETE", "/v1/orgs/globex/keys/shop-2", "").is(404)
		admin.do("DELETE", "/v1/orgs/acme/keys/"+namesake.ID, "").is(404)
		admin.do("DELETE", "/v1/orgs/acme/keys/shop", "").is(200, "revoked_at")
		must.Eventually(t, func() bool { return old.get("/v1/me").status == http.StatusUnauthorized })
		successor.get("/v1/conversations/c").is(200)
		admin.at(b).get("/v1/orgs/acme").is(200, `"name":"shop-2"`, "revoked_at").lacks(secret, `"role":"admin"`)
		admin.get("/v1/audit/events?kind=change").is(200, "set_org", "revoke_key", admin.key.ID).lacks(strings.TrimPrefix(secret, "baton_"))

		removal(changed.At).is(200, `"removed":true`)
		must.Eventually(t, func() bool { return successor.get("/v1/me").status == http.StatusUnauthorized })
		admin.get("/v1/orgs/acme").is(404)
		admin.submit("/v1/orgs", object{"name": "acme", "agents": []string{"recipes"}}).is(200, `"id":"acme~2"`)
		removal(changed.At).is(409)
		admin.submit("/v1/orgs/acme~2/keys", object{}).is(200, `"org":"acme~2"`)
		admin.get("/v1/orgs/acme").is(200, `"name":"chat"`).lacks(`"name":"shop`)
	})
}
