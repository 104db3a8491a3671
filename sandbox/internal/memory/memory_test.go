package memory

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

// Most rounds write only to pages that an earlier one did, and so cause no fault.
func TestResetUndoesAnyWrites(t *testing.T) {
	const wasmPage, limit = 1 << 16, 6 << 20
	want := make([]byte, limit)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want[:wasmPage])
	for strategy := Compare; strategy <= Best(); strategy++ {
		t.Run(strategy.String(), func(t *testing.T) {
			image := NewImage(want[:2*wasmPage], strategy)
			defer image.Close()
			r, err := NewRegion(image, limit)
			if err != nil {
				t.Fatal(err)
			}
			defer r.Close()
			random := rand.New(rand.NewPCG(1, 2))
			for round := range 3000 {
				size := (2 + random.IntN(3)) * wasmPage
				if round%700 == 699 {
					size = limit
				}
				if err := r.Grow(size); err != nil {
					t.Fatal(err)
				}
				if !bytes.Equal(r.Bytes(), want[:size]) {
					t.Fatalf("round %d found what an earlier one wrote", round)
				}
				for range random.IntN(size / wasmPage * 2) {
					r.Bytes()[random.IntN(size)]++
				}
				if err := r.Reset(); err != nil || r.Grown() != 0 {
					t.Fatalf("round %d: %v, with %d bytes too many", round, err, r.Grown())
				}
			}
		})
	}
}
