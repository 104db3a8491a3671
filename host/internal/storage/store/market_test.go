package store_test

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func marketEvent() []trail.Event {
	return []trail.Event{{Kind: "change", At: time.Now(), Payload: []byte(`{}`)}}
}

func readMarket(t *testing.T, s *store.Store) *store.Market {
	t.Helper()
	market, err := s.Market(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return market
}

func TestMarketComesBackAsItWasLeft(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		s, act := storetest.Open(t, o), store.ActBy("ops")
		version := store.Version{
			Plugin: "billing", Version: "1.0\x00'", Digest: "sha256:a", Source: "file:a.wasm", Manifest: "sha256:m", Signer: "k", Waived: true, Act: act,
			Grants: config.Grants{KV: true, Secrets: map[string]string{"a": "b"}},
			Review: store.Review{Failed: []validate.Finding{{Field: "scope", Message: "no"}}},
		}
		for _, edit := range []func(*store.Market){
			func(m *store.Market) {
				m.Agents["billing"] = m.Agents["billing"].With(version).With(store.Version{Digest: "sha256:b"})
				m.Bindings["billing"], m.Disabled["faq"], m.Tags["r/billing:1"] = store.Binding{Signer: "k", Epoch: 1}, act, "sha256:m"
				m.Keys["k"], m.Revocations["old"] = store.TrustedKey{Name: "acme", Key: []byte{0, 1}, Act: act}, store.Revocation{Reason: "leaked", Act: act}
			},
			func(m *store.Market) { m.Agents["billing"] = m.Agents["billing"].Serving(1); delete(m.Disabled, "faq") },
			func(m *store.Market) {
				clear(m.Agents)
				clear(m.Keys)
				m.Bindings["billing"] = store.Binding{Epoch: 2}
			},
		} {
			want := readMarket(t, s)
			edit(want)
			want.Generation++
			err := s.UpdateMarket(t.Context(), map[string][]byte{"sha256:a": {1}}, func(m *store.Market) ([]trail.Event, error) {
				edit(m)
				return marketEvent(), nil
			})
			if got := readMarket(t, s); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %+v, %v\nwant %+v", got, err, want)
			}
		}
		if wasm, err := s.Module(t.Context(), "sha256:a"); err != nil || len(wasm) != 1 {
			t.Errorf("the module is %v, %v", wasm, err)
		}
	})
}

func TestAFailedMarketChangeLeavesNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		s := storetest.Open(t, o)
		before := readMarket(t, s)
		for name, finish := range map[string]func(*store.Market) error{
			"refused": func(*store.Market) error { return errors.New("no") },
			"two current versions": func(m *store.Market) error {
				m.Agents["a"] = store.Versions{{Serial: 1, Current: true}, {Serial: 2, Current: true}}
				return nil
			},
		} {
			err := s.UpdateMarket(t.Context(), map[string][]byte{"sha256:a": {1}}, func(m *store.Market) ([]trail.Event, error) {
				m.Disabled["a"] = store.ActBy("ops")
				return marketEvent(), finish(m)
			})
			_, missing := s.Module(t.Context(), "sha256:a")
			events, _, _ := s.Events(t.Context(), store.EventFilter{})
			if err == nil || !reflect.DeepEqual(readMarket(t, s), before) || !errors.Is(missing, store.ErrNotFound) || len(events) > 0 {
				t.Errorf("%s: error %v, module %v, %d events", name, err, missing, len(events))
			}
		}
	})
}

func TestOperatorsAtOnceLoseNoChange(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		const each = store.MaxVersions
		var operators sync.WaitGroup
		for range 2 {
			s := storetest.Open(t, o)
			for i := range each {
				operators.Go(func() {
					err := s.UpdateMarket(t.Context(), nil, func(m *store.Market) ([]trail.Event, error) {
						m.Agents["a"] = m.Agents["a"].With(store.Version{Version: fmt.Sprint(i)})
						return marketEvent(), nil
					})
					if err != nil {
						t.Error(err)
					}
				})
			}
		}
		operators.Wait()
		s := storetest.Open(t, o)
		market := readMarket(t, s)
		events, _, _ := s.Events(t.Context(), store.EventFilter{Conversation: trail.System})
		if versions := market.Agents["a"]; len(versions) != store.MaxVersions || versions.Current().Serial != 2*each ||
			versions.Current().Replaces != 2*each-1 || market.Generation != 2*each || len(events) != 2*each {
			t.Errorf("%d events, and %+v", len(events), market)
		}
	})
}

func TestTheVersionBeingReplacedIsNeverTheOneDropped(t *testing.T) {
	var versions store.Versions
	for range store.MaxVersions {
		versions = versions.With(store.Version{})
	}
	versions = versions.Serving(1).With(store.Version{})
	if len(versions) != store.MaxVersions || versions[0].Serial != 1 || versions[1].Serial != 3 || versions.Current().Replaces != 1 {
		t.Errorf("got %+v", versions)
	}
}
