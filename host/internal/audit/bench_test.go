package audit_test

import (
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

// BenchmarkLedger signs 100 new turns, and verifies everything, in stores of two sizes.
func BenchmarkLedger(b *testing.B) {
	for _, stored := range []int{100, 100_000} {
		b.Run(fmt.Sprint(stored, " conversations"), func(b *testing.B) {
			l := openLedger(b, storetest.SQLite(b))
			talk := func(conversations int) {
				var group errgroup.Group
				group.SetLimit(64)
				for i := range conversations {
					group.Go(func() error { return l.tryTurn(fmt.Sprint(i)) })
				}
				must.OK(b, group.Wait())
			}
			talk(stored)
			l.checkpoint()
			b.Run("verify", func(b *testing.B) {
				for b.Loop() {
					l.mustVerify()
				}
			})
			b.Run("checkpoint", func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					talk(100)
					b.StartTimer()
					_, _, err := l.Checkpoint(b.Context(), 0)
					must.OK(b, err)
				}
			})
		})
	}
}
