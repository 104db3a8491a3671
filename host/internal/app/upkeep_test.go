package app_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/turn"
)

func TestAMaintainedHostSignsAndErases(t *testing.T) {
	h := hosttest.Open(t, "audit: {retention: 1ms, checkpoint_every: 20ms, checkpoint_dir: copies}", hosttest.Agent{Name: "weather", Wasm: true})
	h.Tell("weather", "hello")
	ctx := t.Context()
	h.StayUp()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		_, erased := h.Store.Conversation(ctx, "c")
		if _, err := h.Store.CheckpointBefore(ctx, 2); err == nil && errors.Is(erased, store.ErrNotFound) {
			break
		}
	}
	if err := h.Store.Record(ctx, loader.ChangeEvent("weather", record.Change{Action: "disable"})); err != nil {
		t.Error(err)
	}
	must.OK(t, h.Close())
	h = hosttest.OpenWith(t, app.Options{Config: h.Config}, hosttest.Agent{Name: "weather", Wasm: true})

	options, err := audit.Configured(h.Config)
	if err != nil {
		t.Fatal(err)
	}
	verdict, err := audit.Verify(t.Context(), h.Store, options)
	if err != nil || !verdict.OK || verdict.Erased != 1 || verdict.Unsigned != 0 || verdict.Kept == 0 {
		t.Errorf("got %+v, %v", verdict, err)
	}
}

func TestModulesStayWhileAnythingNeedsThem(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, o store.Options) {
		ctx, cfg := t.Context(), hosttest.Config(t, "")
		cfg.Database = o.URL
		h := hosttest.OpenWith(t, app.Options{Config: cfg}, hosttest.Agent{Name: "weather", Wasm: true})
		expect := func(h *hosttest.Host, after time.Duration, want int) {
			t.Helper()
			_, err := h.Prune(ctx, time.Now().Add(after))
			must.OK(t, err)
			if kept, err := h.Store.ModuleDigests(ctx); err != nil || len(kept) != want {
				t.Fatalf("kept %v, %v; want %d", kept, err, want)
			}
		}
		for i := range 2 {
			h.Run(turn.Request{Conversation: fmt.Sprint(i), Agent: "weather", Message: "hello"})
		}
		must.OK(t, h.Store.PutModule(ctx, "stray", []byte("x")))
		must.OK(t, h.Store.UpdateMarket(ctx, map[string][]byte{"installed": []byte("x")}, func(market *store.Market) ([]trail.Event, error) {
			market.Agents["music"] = store.Versions{}.With(store.Version{Digest: "installed"})
			return []trail.Event{{Kind: record.KindChange}}, nil
		}))

		const late = app.ModuleGrace + time.Hour
		expect(h, late, 3) // The first look only marks.
		expect(h, time.Hour, 3)
		expect(h, late, 2)

		// Another replica, which does not serve the module that the trail names.
		other := hosttest.OpenWith(t, app.Options{Config: cfg})
		expect(other, late, 2)
		expect(other, late, 2)
		must.OK(t, h.Store.Erase(ctx, "0", "asked"))
		expect(other, late, 2)
		must.OK(t, h.Store.Erase(ctx, "1", "asked"))
		expect(h, late, 2) // The first replica still serves it, and says so.
		expect(other, late, 2)
		expect(other, late, 1)
	})
}
