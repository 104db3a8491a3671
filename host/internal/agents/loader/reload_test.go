package loader_test

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/registry"
)

func weather(version, vendor string) hosttest.Fixed {
	return hosttest.Fixed{Name: "weather", Version: version, Vendor: vendor}
}

// elsewhere is an operator in another process.
func elsewhere(t *testing.T, h *hosttest.Host) *market.Admin {
	return market.NewAdmin(h.Config, storetest.Open(t, store.Options{Dir: h.Config.Data}), h.Log)
}

// expect reloads, and checks the version of weather that serves and why a file is refused.
func expect(t *testing.T, h *hosttest.Host, version, refusal string) {
	t.Helper()
	must.OK(t, h.Agents.Reload(t.Context()))
	serving, why := "", ""
	if h.Agents.Roster().Agent("weather") != nil {
		serving = strings.TrimPrefix(h.Tell("weather", "rain?").Text, "weather ")
	}
	for _, refused := range h.Agents.Roster().Refused {
		why += refused.Err.Error()
	}
	if serving != version || !strings.Contains(why, refusal) || (why == "") != (refusal == "") {
		t.Fatalf("%q serves, and the refusal is %q; want %q and %q", serving, why, version, refusal)
	}
}

func TestARunningHostFollowsItsFolder(t *testing.T) {
	t.Parallel()
	h := hosttest.OpenFolder(t, app.Options{Config: hosttest.Config(t, "")})
	h.StayUp()
	var path string
	for _, version := range []string{"1.0.0", "1.10.0"} {
		path = weather(version, "").Write(t, h.Config.Plugins, "w.wasm")
		must.Eventually(t, func() bool { a := h.Agents.Roster().Agent("weather"); return a != nil && a.Version == version }, version)
	}
	must.OK(t, os.Remove(path))
	must.Eventually(t, func() bool { return h.Agents.Roster().Agent("weather") == nil }, "the removal")
	var actions []string
	for _, event := range h.Events(record.KindChange) {
		actions = append(actions, hosttest.Payload[record.Change](t, event).Action)
	}
	if !slices.Equal(actions, []string{"load", "load", "unload"}) {
		t.Errorf("the trail has %v", actions)
	}
}

func TestABadFileLeavesTheOldVersionServing(t *testing.T) {
	t.Parallel()
	h := hosttest.OpenFolder(t, app.Options{Config: hosttest.Config(t, "")})
	path := weather("1.0.0", "").Write(t, h.Config.Plugins, "w.wasm")
	expect(t, h, "1.0.0", "")

	next := weather("2.0.0", "").Wasm()
	for _, size := range []int{0, 8, len(next) / 2, len(next) - 1} {
		must.OK(t, os.WriteFile(path, next[:size], 0o644))
		expect(t, h, "1.0.0", "the version before it is still serving")
	}
	hosttest.Fixed{Name: "weather", Version: "2.0.0", Config: json.RawMessage(`{"required":["city"]}`)}.Write(t, h.Config.Plugins, "w.wasm")
	expect(t, h, "1.0.0", "config does not suit")
	must.OK(t, os.WriteFile(path, next, 0o644))
	expect(t, h, "2.0.0", "")
}

func TestOfTwoFilesWithOneNameTheLaterIsRefused(t *testing.T) {
	t.Parallel()
	h := hosttest.OpenFolder(t, app.Options{Config: hosttest.Config(t, "")})
	weather("1.0.0", "").Write(t, h.Config.Plugins, "a.wasm")
	weather("2.0.0", "").Write(t, h.Config.Plugins, "b.wasm")
	expect(t, h, "1.0.0", `the name "weather" is taken`)
}

func TestAReloadCompilesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	var compiled atomic.Int32
	h := hosttest.OpenFolder(t, app.Options{Config: hosttest.Config(t, ""), Progress: func(string) { compiled.Add(1) }})
	weather("1.0.0", "").Write(t, h.Config.Plugins, "w.wasm")
	must.OK(t, os.WriteFile(h.Config.Plugins+"/junk.wasm", []byte("junk"), 0o644))
	must.OK(t, h.Agents.Reload(t.Context()))
	must.OK(t, market.New(h.App).Disable(t.Context(), "weather", "ops"))
	must.OK(t, market.New(h.App).Enable(t.Context(), "weather", "ops"))
	weather("1.0.0", "acme").Write(t, h.Config.Plugins, "w.wasm")
	must.OK(t, h.Agents.Reload(t.Context()))
	if compiled.Load() != 3 || h.Agents.Roster().Agent("weather") == nil {
		t.Errorf("%d modules were compiled, want one of each of the three contents", compiled.Load())
	}
}

func TestSignaturesInTheFolder(t *testing.T) {
	t.Parallel()
	var compiled atomic.Int32
	h := hosttest.OpenFolder(t, app.Options{Config: hosttest.Config(t, "require_signatures: true"), Progress: func(string) { compiled.Add(1) }})
	ctx, operator := t.Context(), elsewhere(t, h)
	put := func(version, vendor string) string {
		return weather(version, vendor).Write(t, h.Config.Plugins, "w.wasm")
	}

	put("1.0.0", "")
	expect(t, h, "", "it is unsigned")
	path := put("1.0.0", "acme")
	expect(t, h, "", "untrusted key")
	if compiled.Load() > 0 {
		t.Error("a stranger's code was compiled")
	}
	must.OK(t, operator.Trust(ctx, hosttest.PublicKey("acme"), "acme", "ops"))
	must.OK(t, operator.Trust(ctx, hosttest.PublicKey("rival"), "rival", "ops"))
	expect(t, h, "1.0.0", "")

	must.OK(t, os.WriteFile(path, weather("1.10.0", "acme").Wasm(), 0o644))
	expect(t, h, "1.0.0", "changed since it was signed")
	put("9.0.0", "rival")
	expect(t, h, "1.0.0", "bound to the key")
	put("1.10.0", "acme")
	expect(t, h, "1.10.0", "")

	_, err := operator.Revoke(ctx, registry.Digest(weather("1.10.0", "acme").Wasm()), "", "ops")
	must.OK(t, err)
	expect(t, h, "", "is revoked")
	put("1.200.0", "acme")
	expect(t, h, "1.200.0", "")
	_, err = operator.Revoke(ctx, "acme", "", "ops")
	must.OK(t, err)
	expect(t, h, "", "the key that signed it")
}

func TestATurnInFlightFinishesOnItsVersion(t *testing.T) {
	t.Parallel()
	for _, revoked := range []bool{false, true} {
		h := hosttest.OpenFolder(t, app.Options{Config: hosttest.Config(t, "")})
		weather("1.0.0", "").Write(t, h.Config.Plugins, "w.wasm")
		must.OK(t, h.Agents.Reload(t.Context()))
		// The turn has chosen its agent, and has not called it yet.
		upgrade := sync.OnceFunc(func() {
			weather("1.10.0", "").Write(t, h.Config.Plugins, "w.wasm")
			must.OK(t, h.Agents.Reload(t.Context()))
			if revoked {
				_, err := market.New(h.App).Revoke(t.Context(), registry.Digest(weather("1.0.0", "").Wasm()), "", "ops")
				must.OK(t, err)
			}
		})
		result := h.Run(turn.Request{Agent: "weather", Message: "will it rain", Observer: turn.Observer{Event: func(string, string, any) { upgrade() }}})
		if ran := result.Text == "weather 1.0.0"; ran == revoked || result.Status == record.StatusFailed {
			t.Errorf("revoked %v: got %+v", revoked, result)
		}
		expect(t, h, "1.10.0", "")
	}
}

func TestDisablingDoesNotWaitForASlowReload(t *testing.T) {
	t.Parallel()
	cfg := hosttest.Config(t, "fallback: music")
	weather("1.0.0", "").Write(t, cfg.Plugins, "")
	hosttest.Fixed{Name: "music"}.Write(t, cfg.Plugins, "")
	compiling, finish := make(chan struct{}), make(chan struct{})
	h := hosttest.OpenFolder(t, app.Options{Config: cfg, Progress: func(path string) {
		if strings.HasSuffix(path, "slow.wasm") {
			close(compiling)
			select {
			case <-finish:
			case <-t.Context().Done():
			}
		}
	}})
	h.StayUp()
	if result := h.Say("will it rain tomorrow"); result.Active != "weather" {
		t.Fatalf("got %+v", result)
	}
	must.OK(t, os.Rename(hosttest.Fixed{Name: "flights"}.Write(t, t.TempDir(), ""), cfg.Plugins+"/slow.wasm"))
	<-compiling

	operator := elsewhere(t, h)
	must.OK(t, operator.Disable(t.Context(), "weather", "ops"))
	must.Eventually(t, func() bool { return h.Agents.Roster().Agent("weather") == nil }, "the agent to stop")
	if result := h.Say("will it rain tomorrow"); result.Agent != "music" || result.Usage.RouterCalls != 1 {
		t.Errorf("got %+v", result)
	}

	// The reload began before the agent was disabled, and must not bring it back.
	close(finish)
	must.Eventually(t, func() bool {
		agents := h.Agents.Roster()
		if agents.Agent("weather") != nil {
			t.Fatal("the disabled agent is back")
		}
		return agents.Agent("flights") != nil
	}, "the slow plugin")
	if calls := len(h.Handled("weather")); calls != 1 {
		t.Errorf("weather was called %d times", calls)
	}
	must.OK(t, operator.Enable(t.Context(), "weather", "ops"))
	must.Eventually(t, func() bool { return h.Agents.Roster().Agent("weather") != nil }, "the agent to serve again")
}

func TestATurnThatDemotesDoesNotWaitForASlowReload(t *testing.T) {
	cfg := hosttest.Config(t, "router: {demote: {breaches: 1, window: 1}}")
	weather("1.0.0", "").Write(t, cfg.Plugins, "")
	hosttest.Fixed{Name: "music"}.Write(t, cfg.Plugins, "")
	compiling := make(chan struct{})
	h := hosttest.OpenFolder(t, app.Options{Config: cfg, Progress: func(path string) {
		if strings.HasSuffix(path, "slow.wasm") {
			close(compiling)
			<-t.Context().Done()
		}
	}})
	must.OK(t, os.WriteFile(cfg.Plugins+"/slow.wasm", nil, 0o644))
	h.Go(func(ctx context.Context) { _ = h.Agents.Reload(ctx) })
	<-compiling

	must.Equal(t, h.Tell("weather", "play some jazz music").Defects[0].Code, abi.CodeScopeBreach)
	must.Equal(t, h.Say("skip this song").Path, []record.Step{{Agent: "music", Via: record.ViaRouter}}, "the next turn")
}
