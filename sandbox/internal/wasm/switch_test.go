package wasm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/sandbox/guesttest"
	"github.com/baton/baton/sandbox/wat"
)

func TestAGoModulesTableBecomesCode(t *testing.T) {
	parsed, err := Parse(guesttest.Go(t, "github.com/baton/baton/sandbox/testdata/guest"))
	if err != nil {
		t.Fatal(err)
	}
	s := parsed.switchForTable()
	if _, fit := parsed.rewrite(s); s == nil || !fit {
		t.Error("the table stays, and each instance pays for it")
	}
}

func TestALargeTableBecomesCodeUnlessItIsNeeded(t *testing.T) {
	const first = 10
	var functions, names strings.Builder
	for i := range minSwitched {
		fmt.Fprintf(&functions, `(func $f%d (param i32) (result i32) (i32.add (local.get 0) (i32.const %[1]d)))`, i)
		fmt.Fprintf(&names, " $f%d", minSwitched-1-i)
	}
	h := newHarness(t)
	for _, before := range []string{
		``,
		`(table.set $t (i32.const 0) (table.get $t (i32.const 10)))`,
		`(table.copy $t $t (i32.const 0) (i32.const 10) (i32.const 5))`,
		`(local.set 0 (i32.sub (table.size $t) (local.get 0)))`,
		`(if (i32.eq (local.get 0) (i32.const 11)) (then (call_indirect (local.get 0))))`,
		`(elem.drop 0)`,
	} {
		binary := wat.MustAssemble(fmt.Sprintf(`(module (table $t 300 funcref) (elem (i32.const %d) %s $other) %s (func $other (param i64))
			(func (export "f") (param i32) (result i32) %s (call_indirect (param i32) (result i32) (i32.const 1000) (local.get 0))))`,
			first, &names, &functions, before))
		parsed, err := Parse(binary)
		if err != nil {
			t.Fatal(err)
		}
		if _, fit := parsed.rewrite(parsed.switchForTable()); fit != (before == "") {
			t.Errorf("%q: fit for a switch is %v", before, fit)
		}
		original, err := h.runtime.Instantiate(t.Context(), binary)
		if err != nil {
			t.Fatal(err)
		}
		rewritten, err := h.rewritten(binary)
		if err != nil {
			t.Fatal(err)
		}
		for _, index := range []uint64{0, first - 1, first, first + 1, 100, first + minSwitched - 1, first + minSwitched, first + minSwitched + 1, 300, 1<<32 - 1} {
			want, wantErr := original.ExportedFunction("f").Call(t.Context(), index)
			got, err := rewritten.export("f").Call(t.Context(), index)
			reason, _, _ := strings.Cut(fmt.Sprint(err), "\n")
			if !strings.HasPrefix(fmt.Sprint(wantErr), reason) || err == nil && uint32(got[0]) != uint32(want[0]) {
				t.Errorf("%q, index %d: got %v, %v; want %v, %v", before, index, got, err, want, wantErr)
			}
		}
		original.Close(t.Context())
		rewritten.Close(t.Context())
	}
}
