package server

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/registry"
)

func init() {
	tryEveryRole(trial{"GET", "/v1/catalog", "", "auditor admin"},
		trial{"POST", "/v1/catalog/plan", `{"reference":"absent"}`, "admin"}, trial{"POST", "/v1/catalog/install", `{"reference":"absent"}`, "admin"})
	refusedOnTheMerits["POST /v1/catalog/plan"], refusedOnTheMerits["POST /v1/catalog/install"] = http.StatusConflict, http.StatusBadRequest
}

// shop is two replicas that trust the vendor acme, and whose catalogue is a folder of layouts. Plans are read at one, and
// agreed to at the other.
type shop struct {
	t            *testing.T
	host         *hosttest.Host
	folder       string
	admin, other client
}

func openShop(t *testing.T, database store.Options) *shop {
	s, cache := &shop{t: t, folder: t.TempDir()}, t.TempDir()
	cfg := hosttest.Config(t, fmt.Sprintf("catalog: [%q]\nsecrets: {forecasts: {env: FORECASTS, for: 'https://api.example.com/'}}", "oci-layout:"+s.folder+"/*"))
	cfg.Data, cfg.Database, cfg.Server.Listen = database.Dir, database.URL, "127.0.0.1:0"
	options := app.Options{Config: cfg, Getenv: func(name string) string { return map[string]string{"BATON_CACHE": cache, "FORECASTS": "hush"}[name] }}
	s.host = hosttest.OpenFolder(t, options)
	must.OK(t, market.New(s.host.App).Trust(t.Context(), hosttest.PublicKey("acme"), "acme", "ops"))
	s.admin = serve(t, s.host.App).as(auth.Admin)
	s.other = s.admin.at(serve(t, hosttest.OpenFolder(t, options).App))
	return s
}

func (s *shop) publish(plugin hosttest.Fixed, tag string) string {
	return s.host.Publish(s.t, plugin, "oci-layout:"+filepath.Join(s.folder, plugin.Name)+":"+tag)
}

// with returns a copy of a body with more fields.
func with(body, more object) object {
	body = maps.Clone(body)
	maps.Copy(body, more)
	return body
}

func (c client) submit(path string, body object) answer {
	c.t.Helper()
	return c.do(http.MethodPost, path, string(must.Get(json.Marshal(body))))
}

// read asks for a plan that has each of the texts, and returns the body that agrees to it.
func (s *shop) read(wanted object, texts ...string) object {
	s.t.Helper()
	return with(wanted, object{"consent": bodyOf[struct{ Consent string }](s.admin.submit("/v1/catalog/plan", wanted).is(200, texts...).lacks("hush")).Consent})
}

func (s *shop) agree(body object) answer {
	s.t.Helper()
	return s.other.submit("/v1/catalog/install", body)
}

func (s *shop) stored() *store.Market { return must.Get(s.host.Store.Market(s.t.Context())) }

func TestConsentIsToThePlanThatWasRead(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		const private = "http:http://127.0.0.1:9/" // Only granted, and never called.
		s := openShop(t, database)
		weather := hosttest.Fixed{Name: "weather", Version: "1.0.0", Vendor: "acme", Needs: abi.Needs{
			KV: true, HTTP: []string{"https://api.example.com/", strings.TrimPrefix(private, "http:")}, Secrets: []string{"token"},
		}}
		plain := object{"reference": s.publish(weather, "1"), "skip_checks": true}
		chosen := with(plain, object{"grant": []string{private}, "secrets": object{"token": "forecasts"}, "deny": []string{"kv"}})

		agreed := s.read(plain, "that address is inside your network", "name one of your secrets", `"name":"forecasts"`, "What can leave:")
		s.agree(plain).is(400, "needs the consent")
		for _, more := range []object{{"grant": []string{private}}, {"secrets": object{"token": "forecasts"}}, {"name": "other"}, {"keep_data": true}} {
			s.agree(with(agreed, more)).is(409, `"conflict"`, "other terms have changed")
		}

		moved := weather
		moved.To = []string{"recipes"}
		s.publish(moved, "1")
		s.agree(agreed).is(409, `"conflict"`, "has come to name another module")

		agreed = s.read(chosen)
		must.OK(t, market.New(s.host.App).Trust(t.Context(), hosttest.PublicKey("rival"), "rival", "ops"))
		s.agree(agreed).is(409, `"conflict"`, "the marketplace has changed")
		must.Equal(t, len(s.stored().Agents), 0, "agents installed")

		agreed = s.read(chosen, "your forecasts, sent only to https://api.example.com/", "you denied it")
		s.agree(agreed).is(200, "Installed weather 1.0.0.")
		s.agree(agreed).is(409, `"conflict"`)
		installed := s.stored().Agents["weather"].Current()
		must.Equal(t, installed.Grants.HTTP, weather.Needs.HTTP)
		must.Equal(t, installed.Grants.Secrets, map[string]string{"token": "forecasts"})
		must.Equal(t, installed.Grants.KV, false)
		must.Equal(t, installed.By, "admin ("+s.admin.key.ID+")")
		s.other.do("POST", "/v1/conversations/c/turns", `{"message":"hello","agent":"weather"}`).is(200, "weather 1.0.0")

		weather.Version, weather.Needs.Model = "1.1.0", true
		next := object{"reference": s.publish(weather, "2"), "skip_checks": true}
		s.admin.get("/v1/catalog?search=will+it+rain").is(200, `"version":"1.1.0"`, `"installed":{"agent":"weather","version":"1.0.0","same":false}`)
		s.admin.submit("/v1/catalog/plan", next).is(409, `"name_taken"`)
		agreed = s.read(with(next, object{"upgrade": true, "share": 10}), "weather 1.0.0 → 1.1.0", "widens: ", "it was withheld before")
		s.agree(with(agreed, object{"share": 100})).is(409, `"conflict"`)
		s.agree(agreed).is(200, "weather 1.1.0 gets 10% of the new conversations")
		must.Equal(t, s.stored().Agents["weather"].Current().Version, "1.0.0")
		must.Equal(t, s.stored().Trials["weather"].Share, 10)
	})
}

func TestOnlyWhatTheCatalogueOffersIsFetched(t *testing.T) {
	t.Parallel()
	s := openShop(t, storetest.SQLite(t))
	var reached atomic.Int64
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer elsewhere.Close()
	weather, outside := hosttest.Fixed{Name: "weather", Version: "1.0.0", Vendor: "acme"}, t.TempDir()
	offered, file := s.publish(weather, "1"), weather.Write(t, outside, "")
	layout := s.host.Publish(t, weather, "oci-layout:"+filepath.Join(outside, "layout")+":1")
	climbing := "oci-layout:" + s.folder + "/" + must.Get(filepath.Rel(s.folder, outside)) + "/layout:1"

	absent := s.admin.submit("/v1/catalog/plan", object{"reference": filepath.Join(outside, "absent.wasm")}).is(409, `"not_offered"`).body
	agreed := s.read(object{"reference": offered, "skip_checks": true})
	for _, reference := range []string{"", file, "file:" + file, layout, climbing, elsewhere.URL + "/acme/weather:1", "a2a:" + elsewhere.URL} {
		wanted := object{"reference": reference, "allow_untrusted": true, "grant": []string{"http:" + elsewhere.URL}}
		must.Equal(t, s.admin.submit("/v1/catalog/plan", wanted).body, absent, reference)
		must.Equal(t, s.agree(with(agreed, wanted)).body, absent, reference)
	}
	must.Equal(t, reached.Load(), 0, "requests to a server outside the catalogue")

	// A tag may look like a file's name.
	s.read(object{"reference": s.publish(hosttest.Fixed{Name: "music", Vendor: "acme"}, "1.wasm"), "skip_checks": true}, `"name":"music"`)
}

func TestTheCatalogueIsSearchedAndItsRulesHoldOverHTTP(t *testing.T) {
	t.Parallel()
	s := openShop(t, storetest.SQLite(t))
	weather := object{"reference": s.publish(hosttest.Fixed{Name: "weather", Version: "1.0.0", Vendor: "acme"}, "1")}
	unsigned := object{"reference": s.publish(hosttest.Fixed{Name: "recipes", Version: "1.0.0"}, "1"), "skip_checks": true}
	s.admin.get("/v1/catalog").is(200, `"name":"weather"`, `"name":"recipes"`, `"warnings":[]`)
	s.admin.get("/v1/catalog?search=bake+bread&refresh=true&limit=1").is(200, `"name":"recipes"`).lacks(`"name":"weather"`)
	for _, query := range []string{"limit=201", "unrouted=yes", "unrouted=true&search=rain", "since=2026-01-01T00:00:00Z", "search=" + strings.Repeat("a", 1001)} {
		s.admin.get("/v1/catalog?" + query).is(400)
	}
	for _, wrong := range []object{
		{"share": 10}, {"upgrade": true, "keep_data": true}, {"grant": []string{"context:unasked"}}, {"name": "No Name"}, {"source": "x"}, {"deny": make([]string, maxChoices+1)},
	} {
		s.admin.submit("/v1/catalog/plan", with(weather, wrong)).is(400)
	}
	s.admin.submit("/v1/catalog/plan", with(weather, object{"upgrade": true})).is(404, "no agent weather is installed")

	// The check runs for the plan and again for the install, and this plugin, which answers everything, fails it.
	s.agree(s.read(weather, "It is admitted as routed")).is(200, `"mode":"routed"`)
	s.admin.submit("/v1/catalog/plan", unsigned).is(409, `"unsigned"`)
	s.read(with(unsigned, object{"allow_untrusted": true}), "signer  unsigned")

	s.other.say("c", "a recipe for tomato soup").is(200, `"unrouted"`)
	s.admin.get("/v1/catalog?unrouted=true").is(200, `"unrouted":1`, `"name":"recipes"`, `"examples":["a recipe for tomato soup"]`)

	// The manifest is still on offer when its module has gone.
	digest := registry.Digest(hosttest.Fixed{Name: "recipes", Version: "1.0.0"}.Wasm())
	must.OK(t, os.Remove(filepath.Join(s.folder, "recipes", "blobs", strings.Replace(digest, ":", "/", 1))))
	s.admin.submit("/v1/catalog/plan", unsigned).is(502, `"plan_failed"`, "recipes")
}
