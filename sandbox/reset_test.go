package sandbox

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/baton/baton/sandbox/internal/engine"
	"github.com/baton/baton/sandbox/wat"
)

// hoarder's "dump" answers with all the state that a module can have.
const hoarder = `
	(global $i32 (mut i32) (i32.const 1)) (global $i64 (mut i64) (i64.const 2))
	(global $f32 (mut f32) (f32.const nan:0x1)) (global $f64 (mut f64) (f64.const nan:0x1))
	(global $vector (mut v128) (v128.const i64x2 5 6)) (global $ref (mut funcref) (ref.null func))
	(table $t 2 funcref) (elem $functions func $sleep $answer) (elem (i32.const 1) $sleep)
	(data (i32.const 5000) "as built") (data $passive "passive")
	(func (export "dump") (param i32)
		(i32.store (i32.const 100) (memory.size))
		(drop (memory.grow (i32.const 3)))
		(i32.store (i32.const 104) (global.get $i32))
		(i64.store (i32.const 108) (global.get $i64))
		(f32.store (i32.const 116) (global.get $f32))
		(f64.store (i32.const 120) (global.get $f64))
		(v128.store (i32.const 128) (global.get $vector))
		(i32.store (i32.const 144) (ref.is_null (global.get $ref)))
		(i32.store (i32.const 148) (table.size $t))
		(i32.store (i32.const 152) (ref.is_null (table.get $t (i32.const 0))))
		(memory.init $passive (i32.const 160) (i32.const 0) (i32.const 7))
		(call $write (i32.const 0) (i32.shl (memory.size) (i32.const 16))))
	(func (export "segment") (param i32) (table.init $t $functions (i32.const 0) (i32.const 0) (i32.const 2)))`

var hidingPlaces = []struct {
	name, code string
	reused     bool
}{
	{"initial memory", `(call $read (i32.const 5000)) (memory.fill (i32.const 60000) (i32.const 7) (i32.const 5536))`, true},
	{"grown memory", `(call $read (i32.add (i32.shl (memory.grow (i32.const 2)) (i32.const 16)) (i32.const 70000)))`, true},
	{"much memory", `(drop (memory.grow (i32.const 100))) (memory.fill (i32.const 0) (i32.const 7) (i32.const 6000000))`, true},
	{"numbers", `(global.set $i32 (i32.const -7)) (global.set $i64 (i64.const -7)) (global.set $f32 (f32.const 7)) (global.set $f64 (f64.const 7))`, true},
	{"a vector", `(global.set $vector (v128.const i64x2 7 7))`, false},
	{"a reference", `(global.set $ref (ref.func $sleep))`, false},
	{"table.set", `(table.set $t (i32.const 0) (ref.func $sleep))`, false},
	{"table.fill", `(table.fill $t (i32.const 0) (ref.func $sleep) (i32.const 1))`, false},
	{"table.copy", `(table.copy $t $t (i32.const 0) (i32.const 1) (i32.const 1))`, false},
	{"table.init", `(table.init $t $functions (i32.const 0) (i32.const 0) (i32.const 1))`, false},
	{"table.grow", `(drop (table.grow $t (ref.null func) (i32.const 7)))`, false},
	{"data.drop", `(data.drop $passive)`, false},
	{"elem.drop", `(elem.drop $functions)`, false},
}

func idle(m *Module) []*instance {
	m.pool.mu.Lock()
	defer m.pool.mu.Unlock()
	return slices.Clone(m.pool.idle)
}

func TestNothingReachesTheNextCall(t *testing.T) {
	fields := hoarder
	for _, place := range hidingPlaces {
		fields += fmt.Sprintf(`(func (export %q) (param i32) %s) (func (export %q) (param i32) %[2]s unreachable)`,
			place.name, place.code, place.name+", then a trap")
	}
	const copyable = `(drop (memory.grow (i32.const 1))) (i32.store (i32.const 70000) (i32.const 9)) (global.set $i32 (i32.const 9))`
	for name, test := range map[string]struct {
		initialize string
		tableSize  uint32
	}{
		"from a snapshot": {copyable, 2},
		"initialised anew": {copyable + `(global.set $vector (v128.const i64x2 9 9))
			(drop (table.grow $t (ref.func $sleep) (i32.const 1))) (drop (call $random (i32.const 300) (i32.const 8)))`, 3},
	} {
		binary := guest(fields + `(func (export "_initialize") ` + test.initialize + `)`)
		var want Result
		t.Run(name, func(t *testing.T) {
			onResets(t, func(t *testing.T, r *Runtime) {
				m := load(t, r, binary, Limits{})
				if want.Answer == nil {
					want = succeed(t, m, Call{Export: "dump"})
					at := func(offset int) uint32 { return little.Uint32(want.Answer[offset:]) }
					if at(100) != 2 || at(104) != 9 || at(70000) != 9 || at(148) != test.tableSize || string(want.Answer[5000:5008]) != "as built" {
						t.Fatalf("the first call did not find the initialised state: %v", want.Answer[100:170])
					}
				}
				check := func(after string) {
					if got := succeed(t, m, Call{Export: "dump"}); !reflect.DeepEqual(got, want) {
						t.Errorf("the state differs after %s", after)
					}
					succeed(t, m, Call{Export: "segment"})
				}
				for _, place := range hidingPlaces {
					succeed(t, m, Call{Export: place.name, Input: []byte("a secret")})
					if reused := len(idle(m)) == 1; reused != place.reused {
						t.Errorf("after %s, reused is %v", place.name, reused)
					}
					check(place.name)
					_, err := m.Call(t.Context(), Call{Export: place.name + ", then a trap", Input: []byte("a secret")})
					_ = failureOf(t, err, KindTrap)
					check(place.name + " and a trap")
				}
			})
		})
	}
}

func TestGrownMemoryIsOutOfBoundsAgain(t *testing.T) {
	probes := map[string]string{
		"load":  `(call $answer (i32.load (i32.const 65536)))`,
		"store": `(i32.store8 (i32.const 65536) (i32.const 1))`,
		"fill":  `(memory.fill (i32.const 65530) (i32.const 1) (i32.const 100))`,
		"copy":  `(memory.copy (i32.const 0) (i32.const 65536) (i32.const 1))`,
		"write": `(call $write (i32.const 65536) (i32.const 1))`,
	}
	fields := `(func (export "grow") (param i32) (call $answer (memory.grow (i32.const 4))))`
	for name, probe := range probes {
		fields += fmt.Sprintf(`(func (export %q) (param i32) %s)`, name, probe)
	}
	onResets(t, func(t *testing.T, r *Runtime) {
		m := load(t, r, guest(fields), Limits{})
		for name := range probes {
			wantResult, wantErr := m.Call(t.Context(), Call{Export: name})
			_ = failureOf(t, wantErr, KindTrap)
			number(t, m, "grow", 0)
			grown := idle(m)
			if pages := number(t, m, "grow", 0); pages != 1 || len(grown) != 1 || !slices.Equal(idle(m), grown) {
				t.Fatalf("an instance that grew was not reused at its old size: %d pages", pages)
			}
			if result, err := m.Call(t.Context(), Call{Export: name}); !reflect.DeepEqual(err, wantErr) || result.Fuel != wantResult.Fuel {
				t.Errorf("%s gave %v on a reused instance and %v on a new one", name, err, wantErr)
			}
		}
	})
}

func TestAMemoryMayStartEmptyAndKeepsItsOwnMaximum(t *testing.T) {
	binary := wat.MustAssemble(`(module (import "baton_v1" "write" (func $write (param i32 i32)))
		(memory (export "memory") 0 2)
		(func (export "peek") (param i32) (call $write (i32.load (i32.const 0)) (i32.const 0)))
		(func (export "run") (param i32) (local $old i32)
			(local.set $old (memory.grow (i32.const 2)))
			(i32.store8 (i32.const 0) (i32.add (local.get $old) (i32.load8_u (i32.const 1))))
			(i32.store8 (i32.const 1) (memory.grow (i32.const 1)))
			(call $write (i32.const 0) (i32.const 2))))`)
	onResets(t, func(t *testing.T, r *Runtime) {
		m := load(t, r, binary, Limits{})
		for range 2 {
			if got := succeed(t, m, Call{Export: "run"}).Answer; !bytes.Equal(got, []byte{0, 0xff}) {
				t.Errorf("got %v, want an old size of 0 and then a refusal", got)
			}
		}
		_, err := m.Call(t.Context(), Call{Export: "peek"})
		if failure := failureOf(t, err, KindTrap); failure.Message != engine.MemoryAccess {
			t.Error(failure)
		}
	})
}

func TestConcurrentCallsShareNothing(t *testing.T) {
	binary := guest(exporting(`(drop (memory.grow (i32.const 1)))
		(if (i64.ne (i64.or (i64.load (i32.const 9000)) (i64.load (i32.const 70000))) (i64.const 0)) (then unreachable))
		(call $read (i32.const 9000)) (call $read (i32.const 70000))
		(drop (call $log (i32.const 0) (i32.const 0)))
		(call $write (i32.const 70000) (local.get $n))`))
	onResets(t, func(t *testing.T, r *Runtime) {
		m := load(t, r, binary, Limits{Concurrency: 4})
		var callers sync.WaitGroup
		for caller := range 8 {
			callers.Go(func() {
				for i := range 150 {
					secret := fmt.Appendf(nil, "%d:%d", caller, i)
					if got, err := m.Call(t.Context(), Call{Export: "run", Input: secret}); err != nil || !bytes.Equal(got.Answer, secret) {
						t.Errorf("sent %s, got %q, %v", secret, got.Answer, err)
						return
					}
				}
			})
		}
		callers.Wait()
	})
}
