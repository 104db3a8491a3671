//go:build unix

package store_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

var filler = bytes.Repeat([]byte("lorem ipsum "), 75)

// typicalTurn reads the latest turn and commits four events of 200 to 900 bytes.
func typicalTurn(b *testing.B, s *store.Store, id string) error {
	l, err := s.Acquire(b.Context(), id)
	if err != nil {
		return err
	}
	defer l.Release()
	last := l.Conversation().Turns
	if last > 0 {
		if _, err := s.Turns(b.Context(), id, []int{last}); err != nil {
			return err
		}
	}
	return l.Commit(b.Context(), store.Commit{
		Who: store.Who{Owner: "key", User: id}, Number: last + 1, Parent: last, Active: "billing", Status: "ok",
		Events: []trail.Event{
			{Kind: "route", Payload: filler[:200]},
			{Kind: "call", Agent: "billing", Payload: filler[:700]},
			{Kind: "handoff", Agent: "account", Payload: filler[:400]},
			{Kind: trail.KindTurn, Payload: filler[:900]},
		},
		Usage: []store.Usage{{Agent: "billing", Turns: 1, Fuel: 1000}, {Agent: "account", Turns: 1, Fuel: 1000}},
		Edges: []store.Edge{{From: "billing", To: "account", Via: "transfer", Count: 1}},
	})
}

// load has 64 clients take total turns, in conversations of the given length with random ids.
func load(b *testing.B, s *store.Store, total, length int) []time.Duration {
	var taken atomic.Int64
	var group errgroup.Group
	latencies := make([]time.Duration, total)
	for range 64 {
		group.Go(func() error {
			for {
				id := rand.Text()
				for range length {
					n, start := int(taken.Add(1)), time.Now()
					if n > total {
						return nil
					}
					if err := typicalTurn(b, s, id); err != nil {
						return err
					}
					latencies[n-1] = time.Since(start)
				}
			}
		})
	}
	must.OK(b, group.Wait())
	return latencies
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkTurn reports this process's CPU time, which leaves out a PostgreSQL server's.
// Run it with -benchtime 64000x, at which the long conversations reach turn 1,000.
func BenchmarkTurn(b *testing.B) {
	for _, database := range []struct {
		name    string
		options func(testing.TB) store.Options
	}{{"sqlite", storetest.SQLite}, {"postgres", storetest.Postgres}} {
		for _, c := range []struct {
			name           string
			stored, length int
		}{{"empty", 0, 4}, {"long", 0, 1000}, {"100k", 100_000, 4}} {
			b.Run(database.name+"/"+c.name, func(b *testing.B) {
				s := storetest.Open(b, database.options(b))
				if b.N > 1 {
					load(b, s, c.stored, 1)
				}
				b.ReportAllocs()
				b.ResetTimer()
				before := cpuTime()
				latencies := load(b, s, b.N, c.length)
				b.StopTimer()
				b.ReportMetric(float64((cpuTime()-before).Microseconds())/float64(b.N), "cpu-µs/turn")
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "turns/s")
				slices.Sort(latencies)
				b.ReportMetric(latencies[b.N*99/100].Seconds()*1000, "p99-ms")
			})
		}
	}
}

// BenchmarkErase erases one conversation from about 130 MB of SQLite.
func BenchmarkErase(b *testing.B) {
	s := storetest.Open(b, storetest.SQLite(b))
	load(b, s, 40_000, 4)
	erase := func(id string) {
		must.OK(b, typicalTurn(b, s, id))
		must.OK(b, s.Erase(b.Context(), id, "benchmark"))
	}
	start := time.Now()
	erase("first")
	first := time.Since(start)
	for i := 0; b.Loop(); i++ {
		erase(fmt.Sprint(i))
	}
	b.ReportMetric(first.Seconds()*1000, "first-ms")
}
