//go:build unix

package app_test

import (
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/plugins/examples/exampletest"
)

var billingConversation = []struct{ message, agent string }{
	{"I want to end my subscription", "billing"},
	{"how often am I billed?", "billing"},
	{"could last month be refunded?", "billing"},
	{"do my API keys stop working then?", "account"},
}

// BenchmarkConversations holds the billing conversation with the example agents, 64 at a time and
// stored durably, with no HTTP in the way. It is the one to profile.
func BenchmarkConversations(b *testing.B) {
	for _, way := range []struct{ name, yaml string }{{"router", ""}, {"intake", "entry: intake"}} {
		b.Run(way.name, func(b *testing.B) {
			cfg := hosttest.Config(b, way.yaml)
			cfg.Plugins = exampletest.Dir(b, "intake", "billing", "account", "tech-support")
			host, err := app.Open(b.Context(), app.Options{Config: cfg})
			if err != nil {
				b.Fatal(err)
			}
			defer host.Close()
			converse(b, host, 256)
			b.Run("warm", func(b *testing.B) {
				b.ReportAllocs()
				before := processorTime(b)
				converse(b, host, b.N)
				turns := float64(b.N * len(billingConversation))
				b.ReportMetric(float64((processorTime(b)-before).Microseconds())/turns, "cpu-µs/turn")
				b.ReportMetric(turns/b.Elapsed().Seconds(), "turns/s")
			})
		})
	}
}

func converse(b *testing.B, host *app.App, conversations int) {
	var started atomic.Int64
	var users sync.WaitGroup
	for range 64 {
		users.Go(func() {
			for started.Add(1) <= int64(conversations) {
				id := turn.NewConversationID()
				for _, step := range billingConversation {
					result, err := host.Turns.Run(b.Context(), turn.Request{Conversation: id, Message: step.message})
					if err != nil || result.Status != record.StatusOK || result.Agent != step.agent || len(result.Defects) > 0 {
						b.Errorf("%q gave %+v, %v", step.message, result, err)
						return
					}
				}
			}
		})
	}
	users.Wait()
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
