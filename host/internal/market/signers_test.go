package market_test

import (
	"testing"

	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry/signing"
)

// addBeside adds a signature to those of a file.
func (s *site) addBeside(path string, signature signing.Signature) string {
	s.t.Helper()
	earlier, _ := signing.ReadAll(path)
	must.OK(s.t, signing.WriteAll(path, signing.Set(earlier).With(signature)...))
	return path
}

func (s *site) vendorOf(name string) string { return s.host.Agents.Roster().Plugin(name).Vendor() }

func TestAnAddedSignatureDoesNotChangeTheVendor(t *testing.T) {
	t.Parallel()
	for first, second := range map[string]string{"acme": "rival", "rival": "acme"} {
		s := newSite(t, "")
		cosigned := func(dir, name string) string {
			plugin := hosttest.Fixed{Name: name, Vendor: first}
			return s.addBeside(plugin.Write(t, dir, ""), signing.Sign(hosttest.Key(second), plugin.Wasm()))
		}
		cosigned(s.host.Config.Plugins, "flights")
		must.Contain(t, s.install(from(cosigned(s.dir+"/downloads", "music"))).Notes, "also signed by the key "+second)
		s.push(weather("1.0.0", first), "1")
		s.install(from(s.pushWasm("weather", "1", weather("1.0.0", first).Wasm(), second)))

		there := openSite(t, hosttest.Config(t, ""))
		s.copyTo(there)
		must.OK(t, there.sync(market.Request{}))
		must.Equal(t, []string{s.vendorOf("flights"), s.vendorOf("music"), s.vendorOf("weather"), there.vendorOf("music"), there.vendorOf("weather")},
			[]string{keyID(first), keyID(first), keyID(first), keyID(first), keyID(first)})

		// The name's holder stays the vendor wherever it stands, and only --new-signer moves the name.
		next := s.push(weather("2.0.0", first), "2", second)
		must.Equal(t, s.upgrade(from(next)).To.Signer, keyID(first))
		_, err := s.Distrust(t.Context(), first, "ops")
		must.OK(t, err)
		must.Equal(t, s.vendorOf("flights"), keyID(first))
		s.refusesTo(market.ActionUpgrade, market.CodeUntrusted, from(next))
		must.Equal(t, s.upgrade(market.Request{Source: next, NewSigner: true}).To.Signer, keyID(second))
	}
}
