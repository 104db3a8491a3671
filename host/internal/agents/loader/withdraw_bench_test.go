package loader_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

// BenchmarkDisable reports how long a running host goes on serving an agent that another process is
// disabling, while a reload is stuck in a compilation throughout.
func BenchmarkDisable(b *testing.B) {
	cfg := hosttest.Config(b, "")
	weather("1.0.0", "").Write(b, cfg.Plugins, "")
	stuck := make(chan struct{})
	h := hosttest.OpenFolder(b, app.Options{Config: cfg, Progress: func(path string) {
		if filepath.Base(path) == "slow.wasm" {
			close(stuck)
			<-b.Context().Done()
		}
	}})
	h.StayUp()
	must.OK(b, os.WriteFile(filepath.Join(cfg.Plugins, "slow.wasm"), nil, 0o644))
	<-stuck

	operator := market.NewAdmin(cfg, storetest.Open(b, store.Options{Dir: cfg.Data}), h.Log)
	var total, worst time.Duration
	for b.Loop() {
		time.Sleep(rand.N(250 * time.Millisecond))
		began := time.Now()
		must.OK(b, operator.Disable(b.Context(), "weather", "ops"))
		must.Eventually(b, func() bool { return h.Agents.Roster().Agent("weather") == nil }, "it to stop")
		total, worst = total+time.Since(began), max(worst, time.Since(began))
		must.OK(b, operator.Enable(b.Context(), "weather", "ops"))
		must.Eventually(b, func() bool { return h.Agents.Roster().Agent("weather") != nil }, "it to serve")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(total.Milliseconds())/float64(b.N), "mean-ms")
	b.ReportMetric(float64(worst.Milliseconds()), "worst-ms")
}
