package market_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/turn"
)

// traffic keeps conversations going on a host until it is stopped, and counts who answered.
type traffic struct {
	turns   atomic.Int64
	answers sync.Map
	stopped atomic.Bool
	users   sync.WaitGroup
}

func startTraffic(t *testing.T, host *hosttest.Host) *traffic {
	load := &traffic{}
	for user := range 4 {
		load.users.Go(func() {
			for number := 1; !load.stopped.Load(); number++ {
				result, err := host.Turns.Run(t.Context(), turn.Request{Conversation: fmt.Sprint("c", user), Message: "will it rain tomorrow"})
				if err != nil || result.Status != record.StatusOK || result.Turn != number {
					t.Errorf("turn %d: %+v, %v", number, result, err)
					return
				}
				load.turns.Add(1)
				load.answers.Store(result.Text, true)
				time.Sleep(10 * time.Millisecond)
			}
		})
	}
	t.Cleanup(load.stop)
	return load
}

func (load *traffic) stop() {
	load.stopped.Store(true)
	load.users.Wait()
}

func (load *traffic) heard(text string) func() bool {
	return func() bool { _, ok := load.answers.Load(text); return ok }
}

func TestFiftyUpgradesAndADisableLoseNoTurn(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, o store.Options) {
		cfg := hosttest.Config(t, "fallback: music")
		cfg.Database = o.URL
		operator := openSite(t, cfg, "acme")
		operator.install(from(operator.file(weather("1.0.0", "acme"))))
		operator.install(from(operator.file(hosttest.Fixed{Name: "music"})))
		server := hosttest.OpenFolder(t, app.Options{Config: cfg})
		server.StayUp()
		load := startTraffic(t, server)

		for minor := 1; minor <= 50; minor++ {
			next := weather(fmt.Sprintf("1.%d.0", minor), "acme")
			operator.upgrade(from(operator.file(next)))
			// The server finds some by itself. It is told of the others, to keep the test short.
			if minor%10 != 0 {
				must.OK(t, server.Agents.Reload(t.Context()))
			}
			must.Eventually(t, load.heard(next.Says()), next.Says())
		}
		must.OK(t, operator.Disable(t.Context(), "weather", "ops"))
		must.Eventually(t, load.heard("music"), "the conversations to move")
		load.stop()

		if stored := len(server.Events(record.KindTurn)); int64(stored) != load.turns.Load() {
			t.Errorf("%d turns were answered, and %d stored", load.turns.Load(), stored)
		}
		t.Logf("%d turns", load.turns.Load())
	})
}
