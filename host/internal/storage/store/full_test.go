package store_test

import (
	"testing"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func TestAFullDiskIsReportedUntilThereIsRoom(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		s := storetest.Open(t, o)
		turn(t, s, "c", "answered")
		for name, write := range map[string]func() error{
			"a turn":     func() error { return tryTurn(t, s, "c", "refused") },
			"an erasure": func() error { return s.Erase(t.Context(), "c", "asked") },
			"any other":  func() error { return s.UpdateStanding(t.Context(), "billing", lengthen) },
		} {
			must.OK(t, s.Ping(t.Context()))
			free := storetest.FillDisk(t, o)
			must.Be(t, write(), store.ErrFull)
			for range 2 {
				must.Be(t, s.Ping(t.Context()), store.ErrFull)
			}
			must.Be(t, storetest.Open(t, o).Ping(t.Context()), store.ErrFull)
			must.Equal(t, conversation(t, s, "c").Turns, 1, name)
			free()
			must.OK(t, s.Ping(t.Context()))
		}
		turn(t, s, "c", "answered")
		must.Equal(t, verifyAll(t, s), 2)
		var left int
		must.OK(t, storetest.SQL(t, o).QueryRow(`SELECT count(*) FROM settings`).Scan(&left))
		must.Equal(t, left, 0, "rows of probes")
	})
}
