package market_test

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry"
)

// copyTo gives another machine the lock file and the sources, and not the store.
func (s *site) copyTo(other *site) {
	for _, folder := range []string{"/layouts", "/downloads"} {
		must.OK(s.t, os.RemoveAll(other.dir+folder))
		must.OK(s.t, os.MkdirAll(s.dir+folder, 0o755))
		must.OK(s.t, os.CopyFS(other.dir+folder, os.DirFS(s.dir+folder)))
	}
	other.writeLock(s.lock())
}

func (s *site) writeLock(text string) {
	must.OK(s.t, os.WriteFile(s.host.Config.Lock, []byte(text), 0o644))
}

func (s *site) sync(request market.Request) error {
	request.SkipChecks = true
	plan, err := s.PlanSync(s.t.Context(), request)
	if err != nil {
		return err
	}
	return s.ApplySync(s.t.Context(), plan, "ops")
}

func (s *site) inStep() {
	s.t.Helper()
	if steps, err := s.Drift(s.t.Context()); err != nil || len(steps) > 0 {
		s.t.Fatalf("the lock file differs: %+v, %v\n%s", steps, err, s.lock())
	}
}

// stocked is a site with one of everything that a lock file holds.
func stocked(t *testing.T) *site {
	s := newSite(t, "")
	needs := abi.Needs{KV: true, Model: true, HTTP: []string{"https://example.com/"}, Context: []string{"null"}}
	s.install(market.Request{Source: s.push(hosttest.Fixed{Name: "weather", Version: "1.0.0", Vendor: "acme", Needs: needs}, "1.0.0"), Choices: market.Choices{Deny: []string{"model"}}})
	s.install(market.Request{Source: s.file(hosttest.Fixed{Name: "music", Version: "1.10", Vendor: "rival"}), Name: "true"})
	s.install(market.Request{Source: s.push(hosttest.Fixed{Name: "flights"}, "latest"), AllowUntrusted: true})
	must.OK(t, s.Disable(t.Context(), "flights", "ops"))
	_, err := s.Revoke(t.Context(), keyID("leaked"), "a: \"b\" #c\n- ${D} <é>\x1b\u0085\x7f", "ops")
	must.OK(t, err)
	s.inStep()
	return s
}

func TestSyncReproducesTheMarketplace(t *testing.T) {
	t.Parallel()
	here, there := stocked(t), openSite(t, hosttest.Config(t, ""))
	// The lock file pins a manifest, so it does not matter where the tag has gone.
	here.push(weather("6.6.6", "acme"), "1.0.0")
	same := func(request market.Request) {
		t.Helper()
		here.copyTo(there)
		must.OK(t, there.sync(request))
		there.inStep()
		ours, _ := here.List(t.Context())
		theirs, _ := there.List(t.Context())
		must.OK(t, there.WriteLock(t.Context()))
		if !reflect.DeepEqual(ours, theirs) || here.lock() != there.lock() {
			t.Fatalf("here:\n%+v\n%s\nthere:\n%+v\n%s", ours, here.lock(), theirs, there.lock())
		}
	}
	same(market.Request{})
	there.answers("weather", "weather 1.0.0")

	here.upgrade(from(here.push(weather("2.0.0", "acme"), "2.0.0")))
	must.OK(t, here.Remove(t.Context(), "true", "ops"))
	must.OK(t, here.Enable(t.Context(), "flights", "ops"))
	same(market.Request{})
	must.OK(t, here.rollBack())
	same(market.Request{})

	there.answers("weather", "weather 1.0.0")
	must.OK(t, here.Remove(t.Context(), "weather", "ops"))
	must.OK(t, here.Release(t.Context(), "weather", "ops"))
	here.install(from(here.file(weather("0.1.0", "rival"))))
	here.copyTo(there)
	there.refuses(market.CodeNameTaken, func() error { return there.sync(market.Request{}) })
	same(market.Request{NewSigner: true})
	if seen := hosttest.Read(there.host.Tell("weather", "hello").Data); len(seen.Turn.History) > 0 {
		t.Errorf("the name's next holder reads %+v", seen.Turn.History)
	}
}

func TestSyncIsAllOrNothing(t *testing.T) {
	t.Parallel()
	here := stocked(t)
	music := hosttest.Fixed{Name: "music", Version: "1.10", Vendor: "rival"}
	for code, spoil := range map[string]func(*site){
		market.CodeChanged:    func(s *site) { weather("1.0.0", "rival").Write(t, s.dir+"/downloads", "music-rival-1.10.wasm") },
		market.CodeUnsigned:   func(s *site) { must.OK(t, os.Remove(s.file(music)+".sig")) },
		market.CodeKeyRevoked: func(s *site) { s.revoke(keyID("acme")); s.writeLock(here.lock()) },
		market.CodeRevoked:    func(s *site) { s.revoke(registry.Digest(music.Wasm())) },
	} {
		there := openSite(t, hosttest.Config(t, ""))
		here.copyTo(there)
		spoil(there)
		there.refuses(code, func() error { return there.sync(market.Request{}) })
	}
}

func TestAChangeKeepsWhatTheLockFileHasAndTheStoreLacks(t *testing.T) {
	t.Parallel()
	here, there := stocked(t), openSite(t, hosttest.Config(t, ""))
	here.copyTo(there)
	there.install(from(there.file(hosttest.Fixed{Name: "recipes"})))
	must.OK(t, there.sync(market.Request{}))
	if names := there.host.Agents.Roster().Names(); !reflect.DeepEqual(names, []string{"recipes", "true", "weather"}) {
		t.Errorf("the agents are %v", names)
	}

	const conflicted = "<<<<<<< ours\nversion: 1\n"
	there.writeLock(conflicted)
	must.OK(t, there.Disable(t.Context(), "recipes", "ops"))
	if there.lock() != conflicted || there.host.Agents.Roster().Agent("recipes") != nil {
		t.Errorf("an unreadable lock file was replaced, or held up the change:\n%s", there.lock())
	}
}

func TestLockFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	s := stocked(t)
	clean := s.lock()
	s.writeLock("\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"))
	s.inStep()
	for text, want := range map[string]string{
		"":                          "expected version: 1",
		"version: 2\nfuture: yes\n": "upgrade baton",
		strings.Replace(clean, "digest:", "digets:", 1):                `did you mean "digest"`,
		strings.Replace(clean, `digest: "sha256:`, `digest: "`, 1):     "agents.flights.digest",
		strings.Replace(clean, keyID("acme")+`":`, keyID("x")+`":`, 1): "the public key that has this id",
	} {
		s.writeLock(text)
		if err := s.sync(market.Request{}); !errors.Is(err, store.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOperatorsAtOnceLeaveTheLockFileWhole(t *testing.T) {
	t.Parallel()
	first := newSite(t, "")
	var operators sync.WaitGroup
	for i, s := range []*site{first, openSite(t, first.host.Config)} {
		for j := range 8 {
			operators.Go(func() {
				vendor := fmt.Sprint("vendor-", i, "-", j)
				if err := s.Trust(t.Context(), hosttest.PublicKey(vendor), vendor, "ops"); err != nil {
					t.Error(err)
				}
			})
		}
	}
	operators.Wait()
	first.inStep()
	if keys := len(first.market().Keys); keys != 18 {
		t.Errorf("%d keys are trusted", keys)
	}
}
