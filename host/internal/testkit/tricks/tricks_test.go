//go:build unix

package tricks

import (
	"testing"

	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/plugins/examples/exampletest"
)

func desk(b *testing.B) string { return exampletest.Dir(b, "billing", "account") }

func BenchmarkCohorts(b *testing.B) {
	with := open(b, desk(b))
	compare(b, with, func(b *testing.B, l load) float64 {
		turn.NoCohorts.Store(true)
		defer turn.NoCohorts.Store(false)
		return with(b, l)
	})
}

// BenchmarkPageMap has nothing to save where the page map is not used, as on any system but Linux.
func BenchmarkPageMap(b *testing.B) {
	b.Setenv("BATON_PAGEMAP", "")
	with := open(b, desk(b))
	b.Setenv("BATON_PAGEMAP", "off")
	compare(b, with, open(b, desk(b)))
}
