package market_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry/oci"
	"github.com/baton/baton/registry/signing"
)

// site is one operator's machine.
type site struct {
	*market.Market
	host *hosttest.Host
	t    *testing.T
	dir  string
}

func openSite(t *testing.T, cfg *config.Config, trusted ...string) *site {
	t.Helper()
	host := hosttest.OpenFolder(t, app.Options{Config: cfg})
	s := &site{Market: market.New(host.App), host: host, t: t, dir: filepath.Dir(cfg.Lock)}
	for _, vendor := range trusted {
		must.OK(t, s.Trust(t.Context(), hosttest.PublicKey(vendor), vendor, "ops"))
	}
	return s
}

// newSite trusts the vendors acme and rival.
func newSite(t *testing.T, yaml string) *site {
	t.Helper()
	return openSite(t, hosttest.Config(t, yaml), "acme", "rival")
}

func weather(version, vendor string) hosttest.Fixed {
	return hosttest.Fixed{Name: "weather", Version: version, Vendor: vendor}
}

func (s *site) file(plugin hosttest.Fixed) string {
	return plugin.Write(s.t, filepath.Join(s.dir, "downloads"), "")
}

// push publishes to a layout folder of the plugin's name, signed by its vendor and by any others.
func (s *site) push(plugin hosttest.Fixed, tag string, others ...string) string {
	s.t.Helper()
	return s.pushWasm(plugin.Name, tag, plugin.Wasm(), append(others, plugin.Vendor)...)
}

func (s *site) pushWasm(name, tag string, wasm []byte, signers ...string) string {
	s.t.Helper()
	ref, module := oci.Reference{Layout: filepath.Join(s.dir, "layouts", name), Tag: tag}, oci.Module{Wasm: wasm}
	for _, vendor := range signers {
		if vendor != "" {
			module.Signatures = append(module.Signatures, signing.Sign(hosttest.Key(vendor), module.Wasm))
		}
	}
	_, err := oci.Push(s.t.Context(), ref, module, oci.Options{})
	must.OK(s.t, err)
	return ref.String()
}

// try installs or upgrades. It skips the checks, which a plugin that answers everything would fail.
func (s *site) try(action string, request market.Request) (*market.Plan, error) {
	request.SkipChecks = true
	prepare := s.PlanInstall
	if action == market.ActionUpgrade {
		prepare = s.PlanUpgrade
	}
	plan, err := prepare(s.t.Context(), request)
	if err == nil {
		err = s.Apply(s.t.Context(), plan, "ops")
	}
	return plan, err
}

func (s *site) install(request market.Request) *market.Plan {
	s.t.Helper()
	plan, err := s.try(market.ActionInstall, request)
	must.OK(s.t, err)
	return plan
}

func (s *site) upgrade(request market.Request) *market.Plan {
	s.t.Helper()
	plan, err := s.try(market.ActionUpgrade, request)
	must.OK(s.t, err)
	return plan
}

func (s *site) rollBack() error {
	_, err := s.Rollback(s.t.Context(), "weather", market.Rollback{}, "ops")
	return err
}

func from(source string) market.Request { return market.Request{Source: source} }

func (s *site) answers(agent, want string) {
	s.t.Helper()
	if got := s.host.Tell(agent, "hello").Text; got != want {
		s.t.Fatalf("%s says %q, want %q", agent, got, want)
	}
}

func (s *site) market() *store.Market {
	market, err := s.host.Store.Market(s.t.Context())
	must.OK(s.t, err)
	return market
}

func (s *site) lock() string {
	text, _ := os.ReadFile(s.host.Config.Lock)
	return string(text)
}

// refuses checks that a change is refused with that code, and leaves no trace.
func (s *site) refuses(code string, change func() error) {
	s.t.Helper()
	state := func() []any {
		return []any{s.market(), s.lock(), len(s.host.Events()), s.host.Agents.Roster().Summaries()}
	}
	before := state()
	err := change()
	if refusal, ok := errors.AsType[*market.Refusal](err); !ok || refusal.Code != code {
		s.t.Fatalf("got %v, want the refusal %s", err, code)
	}
	if after := state(); !reflect.DeepEqual(before, after) {
		s.t.Fatalf("the refusal %s changed\n%+v\nto\n%+v", code, before, after)
	}
}

func (s *site) refusesTo(action, code string, request market.Request) {
	s.t.Helper()
	s.refuses(code, func() error { _, err := s.try(action, request); return err })
}

func (s *site) revoke(subject string) {
	s.t.Helper()
	_, err := s.Revoke(s.t.Context(), subject, "it leaked", "ops")
	must.OK(s.t, err)
}

func keyID(vendor string) string { return signing.KeyID(hosttest.PublicKey(vendor)) }
