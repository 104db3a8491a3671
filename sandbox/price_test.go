package sandbox

import (
	"errors"
	"testing"

	"github.com/baton/baton/sandbox/internal/wasm"
)

func TestAnInterpreterPaysMoreForTheSameWork(t *testing.T) {
	plain := guest(`(func (export "count") (param $n i32)
		(local.set $n (i32.const 200000))
		(loop (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
		(call $write (i32.const 0) (i32.const 1)))`)
	onEngines(t, func(t *testing.T, r *Runtime) {
		run := func(binary []byte, fuel uint64) (Result, error) {
			m, err := r.Load(t.Context(), binary, Limits{})
			if err != nil {
				t.Fatal(err)
			}
			return m.Call(t.Context(), Call{Export: "count", Fuel: fuel})
		}
		usual, err := run(plain, 0)
		if err != nil {
			t.Fatal(err)
		}
		labelled, price := wasm.AppendCustom(plain, BuildSection, []byte("any")), interpreterPrice*usual.Fuel
		if got, err := run(labelled, price); err != nil || got.Fuel != price {
			t.Errorf("it used %d, want %d: %v", got.Fuel, price, err)
		}
		_, err = run(labelled, price-1)
		if failure, _ := errors.AsType[*Failure](err); failure == nil || failure.Kind != KindOutOfFuel {
			t.Errorf("with one unit less: got %v", err)
		}
	})
}
