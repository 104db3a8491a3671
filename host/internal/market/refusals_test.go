package market_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/oci"
	"github.com/baton/baton/sandbox"
)

// faultyRegistry serves a module whose manifest claims that size, and sends only its first half.
func faultyRegistry(t *testing.T, wasm []byte, size int) string {
	manifest := fmt.Appendf(nil, `{"schemaVersion":2,"layers":[{"mediaType":%q,"digest":%q,"size":%d}]}`, oci.MediaTypeLayer, registry.Digest(wasm), size)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/manifests/") {
			w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
			w.Header().Set("Docker-Content-Digest", registry.Digest(manifest))
			_, _ = w.Write(manifest)
			return
		}
		w.Header().Set("Content-Length", fmt.Sprint(size))
		_, _ = w.Write(wasm[:len(wasm)/2])
	}))
	t.Cleanup(server.Close)
	return server.URL + "/acme/weather:2.0.0"
}

func changeByte(t *testing.T, path string) {
	wasm, err := os.ReadFile(path)
	must.OK(t, err)
	must.OK(t, os.Remove(path))
	must.OK(t, os.WriteFile(path, bytes.Replace(wasm, []byte("About"), []byte("Abort"), 1), 0o644))
}

func TestEachRefusalIsNamedAndChangesNothing(t *testing.T) {
	t.Parallel()
	next := weather("2.0.0", "acme")
	// Every way round a rule is taken, to show which rules have none.
	forced := func(source string) market.Request {
		return market.Request{Source: source, AllowUntrusted: true, AllowMovedTag: true, AllowDowngrade: true, NewSigner: true}
	}
	for name, c := range map[string]struct {
		code    string
		request func(*site) market.Request
	}{
		"a changed byte in a file": {market.CodeChanged, func(s *site) market.Request {
			path := s.file(next)
			changeByte(s.t, path)
			return forced(path)
		}},
		"a changed byte in a layer": {market.CodeChanged, func(s *site) market.Request {
			ref := s.push(next, "2.0.0")
			changeByte(s.t, filepath.Join(s.dir, "layouts/weather/blobs/sha256", strings.TrimPrefix(registry.Digest(next.Wasm()), "sha256:")))
			return forced(ref)
		}},
		"a damaged signature": {market.CodeBadSignature, func(s *site) market.Request {
			path := s.file(next)
			must.OK(s.t, os.WriteFile(path+".sig", []byte("{"), 0o644))
			return forced(path)
		}},
		"no signature":     {market.CodeUnsigned, func(s *site) market.Request { return from(s.push(weather("2.0.0", ""), "2.0.0")) }},
		"an untrusted key": {market.CodeUntrusted, func(s *site) market.Request { return from(s.push(weather("2.0.0", "stranger"), "2.0.0")) }},
		"a revoked key": {market.CodeKeyRevoked, func(s *site) market.Request {
			s.revoke("rival")
			return forced(s.push(weather("2.0.0", "rival"), "2.0.0", "stranger"))
		}},
		"a revoked digest": {market.CodeRevoked, func(s *site) market.Request {
			s.revoke(registry.Digest(next.Wasm()))
			return forced(s.push(next, "2.0.0"))
		}},
		"a moved tag":                     {market.CodeTagMoved, func(s *site) market.Request { return from(s.push(next, "1.1.0")) }},
		"another trusted vendor's key":    {market.CodeNameTaken, func(s *site) market.Request { return from(s.push(weather("2.0.0", "rival"), "2.0.0")) }},
		"an unsigned file, the same name": {market.CodeNameTaken, func(s *site) market.Request { return from(s.file(weather("2.0.0", ""))) }},
		"an oversized layer": {market.CodeTooLarge, func(s *site) market.Request {
			return forced(faultyRegistry(s.t, next.Wasm(), sandbox.MaxModuleSize+1))
		}},
		"a download cut short": {market.CodeCutShort, func(s *site) market.Request { return forced(faultyRegistry(s.t, next.Wasm(), len(next.Wasm()))) }},
		"a downgrade":          {market.CodeDowngrade, func(s *site) market.Request { return from(s.push(weather("1.0.9", "acme"), "9.9.9")) }},
		"a version dropped":    {market.CodeDowngrade, func(s *site) market.Request { return from(s.file(weather("", "acme"))) }},
		"the vendor's other plugin": {market.CodeWrongPlugin, func(s *site) market.Request {
			return market.Request{Name: "weather", Source: s.file(hosttest.Fixed{Name: "music", Version: "2.0.0", Vendor: "acme"})}
		}},
		"settings that are missing": {market.CodeSettings, func(s *site) market.Request {
			return forced(s.file(hosttest.Fixed{Name: "weather", Version: "2.0.0", Vendor: "acme", Config: json.RawMessage(`{"required":["city"]}`)}))
		}},
		"not a module": {market.CodeNotAPlugin, func(s *site) market.Request {
			path := filepath.Join(s.dir, "page.wasm")
			must.OK(s.t, os.WriteFile(path, []byte("<html>"), 0o644))
			return forced(path)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "")
			s.install(from(s.push(weather("1.1.0", "acme"), "1.1.0")))
			s.refusesTo(market.ActionUpgrade, c.code, c.request(s))
			s.answers("weather", "weather 1.1.0")
		})
	}
}

func TestEachFlagLiftsItsRule(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	if plan := s.install(market.Request{Source: s.push(weather("2.0.0", ""), "a"), AllowUntrusted: true}); !plan.To.Waived {
		t.Error("the waiver is not on record")
	}
	s.refusesTo(market.ActionUpgrade, market.CodeUnsigned, from(s.push(weather("2.1.0", ""), "b")))
	s.upgrade(market.Request{Source: s.push(weather("2.1.0", "acme"), "a"), AllowMovedTag: true})
	s.upgrade(market.Request{Source: s.file(weather("1.0.0", "acme")), AllowDowngrade: true})
	if plan := s.upgrade(market.Request{Source: s.file(weather("1.1.0", "rival")), NewSigner: true}); !plan.NeedsConsent() {
		t.Error("a new signer needs no consent")
	}
	s.answers("weather", "weather 1.1.0")
	s.refusesTo(market.ActionUpgrade, market.CodeNameTaken, from(s.file(weather("3.0.0", "acme"))))
	s.refuses(market.CodeNameTaken, s.rollBack)
}

func TestRequireSignaturesCoversFiles(t *testing.T) {
	t.Parallel()
	s := newSite(t, "require_signatures: true")
	s.refusesTo(market.ActionInstall, market.CodeUnsigned, from(s.file(weather("1.0.0", ""))))
	s.refusesTo(market.ActionInstall, market.CodeUntrusted, from(s.file(weather("1.0.0", "stranger"))))
	s.install(market.Request{Source: s.file(weather("1.0.0", "")), AllowUntrusted: true})
	s.answers("weather", "weather 1.0.0")

	s.install(from(s.file(hosttest.Fixed{Name: "music", Vendor: "acme"})))
	_, err := s.Distrust(t.Context(), "acme", "ops")
	must.OK(t, err)
	if s.host.Agents.Roster().Agent("music") != nil {
		t.Error("an agent serves without a trusted signature")
	}
}

func TestAStrangersSignatureDoesNotOutweighTheVendors(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.install(from(s.push(weather("1.0.0", "acme"), "1.0.0")))
	s.revoke(keyID("leaked"))
	if plan := s.upgrade(from(s.push(weather("1.1.0", "acme"), "1.1.0", "stranger", "leaked", "rival"))); plan.SignerName != "acme" || plan.NeedsConsent() {
		t.Errorf("got %+v", plan)
	}
}

func TestTheRulesHoldWhenAPlanIsApplied(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		code      string
		meanwhile func(*site)
	}{
		"revoked":    {market.CodeKeyRevoked, func(s *site) { s.revoke("acme") }},
		"distrusted": {market.CodeUntrusted, func(s *site) { _, _ = s.Distrust(s.t.Context(), "acme", "ops") }},
		"upgraded":   {market.CodeConflict, func(s *site) { s.upgrade(from(s.file(weather("1.0.1", "acme")))) }},
		"removed and installed again": {market.CodeConflict, func(s *site) {
			must.OK(s.t, s.Remove(s.t.Context(), "weather", "ops"))
			s.install(from(s.file(weather("1.0.1", "acme"))))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "")
			s.install(from(s.file(weather("1.0.0", "acme"))))
			plan, err := s.PlanUpgrade(t.Context(), market.Request{Source: s.push(weather("2.0.0", "acme"), "2.0.0"), SkipChecks: true})
			must.OK(t, err)
			c.meanwhile(s)
			s.refuses(c.code, func() error { return s.Apply(t.Context(), plan, "ops") })
		})
	}
}
