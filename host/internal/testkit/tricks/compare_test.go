//go:build unix

package tricks

import (
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/baton/baton/host"
	"github.com/baton/baton/host/internal/testkit/must"
)

var billingConversation = []struct{ message, agent string }{
	{"I want to end my subscription", "billing"},
	{"how often am I billed?", "billing"},
	{"could last month be refunded?", "billing"},
	{"do my API keys stop working then?", "account"},
}

// loads are short rounds, so that both sides of a pair meet the same machine.
var loads = []load{{"alone", 1, 4}, {"64-at-once", 64, 64}}

type load struct {
	name                 string
	users, conversations int
}

// A side holds a round of conversations, and returns the process's CPU time for a turn, in µs.
type side func(*testing.B, load) float64

// compare alternates between a host with a trick and one without, and reports the share of a turn's
// CPU time that the trick saves, with a margin of two standard errors. It takes means, since a
// median would leave out the rounds that pay for a checkpoint or a collection.
func compare(b *testing.B, with, without side) {
	for _, l := range loads {
		b.Run(l.name, func(b *testing.B) {
			for range 3 {
				with(b, l)
				without(b, l)
			}
			var n, on, off, squares float64
			for b.Loop() {
				first, second, third, fourth := with(b, l), without(b, l), without(b, l), with(b, l)
				a, z := (first+fourth)/2, (second+third)/2
				n, on, off, squares = n+1, on+a, off+z, squares+(z-a)*(z-a)
			}
			on, off = on/n, off/n
			variance := squares/n - (off-on)*(off-on)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(on, "cpu-µs/turn-on")
			b.ReportMetric(off, "cpu-µs/turn-off")
			b.ReportMetric(100*(off-on)/off, "saved-%")
			b.ReportMetric(100*2*math.Sqrt(variance/(n-1))/off, "±%")
		})
	}
}

// open starts a host on a folder of plugins. It stores each turn durably, and has no HTTP in the way.
func open(b *testing.B, plugins string) side {
	config := filepath.Join(b.TempDir(), "baton.yaml")
	must.OK(b, os.WriteFile(config, nil, 0o600))
	h, err := host.Open(b.Context(), host.Options{Config: config, Plugins: plugins, Data: b.TempDir(), Log: slog.New(slog.DiscardHandler)})
	must.OK(b, err)
	b.Cleanup(func() { must.OK(b, h.Close()) })
	return func(b *testing.B, l load) float64 {
		before := processorTime(b)
		var started atomic.Int64
		var users sync.WaitGroup
		for range l.users {
			users.Go(func() {
				for started.Add(1) <= int64(l.conversations) {
					converse(b, h)
				}
			})
		}
		users.Wait()
		return float64((processorTime(b) - before).Microseconds()) / float64(l.conversations*len(billingConversation))
	}
}

func converse(b *testing.B, h *host.Host) {
	var id string
	for _, step := range billingConversation {
		result, err := h.Turn(b.Context(), host.Request{Conversation: id, Message: step.message})
		if err != nil || result.Status != "ok" || result.Agent != step.agent || len(result.Defects) > 0 {
			b.Errorf("%q gave %+v, %v", step.message, result, err)
			return
		}
		id = result.Conversation
	}
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must.OK(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
