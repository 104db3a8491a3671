package link_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/internal/wasm"
	"github.com/baton/baton/sandbox/link"
)

// withLibrary uses each way in which a shared library refers to itself and to the main module.
func withLibrary() link.Program {
	return link.Program{
		Main: assemble(`
			(import "host" "double" (func $double (param i32) (result i32)))
			(import "host" "unused" (func $unused))
			(import "env" "hook" (func $hook (result i32)))
			(memory (export "memory") 1) (table 3 funcref) (elem (i32.const 2) $twice)
			(global (export "__stack_pointer") (mut i32) (i32.const 60000))
			(global (export "answer") i32 (i32.const 16)) (data (i32.const 16) "\2a")
			(func $twice (export "twice") (param i32) (result i32) (call $double (local.get 0)))
			(func (export "hooked") (result i32) (call $hook))
			(func (export "dead") (call $unused))`),
		Libraries: [][]byte{library(8, 1, `
			(type $unary (func (param i32) (result i32)))
			(import "env" "memory" (memory 0)) (import "env" "__indirect_function_table" (table 0 funcref))
			(import "env" "__memory_base" (global $memory i32)) (import "env" "__table_base" (global $table i32))
			(import "GOT.mem" "answer" (global $answer (mut i32))) (import "GOT.mem" "own" (global $own (mut i32)))
			(import "GOT.mem" "absent" (global $absent (mut i32))) (import "GOT.func" "twice" (global $twice (mut i32)))
			(import "env" "nowhere" (func $nowhere))
			(global (export "own") i32 (i32.const 4))
			(data (global.get $memory) "\01\00\00\00\07") (elem (global.get $table) $next)
			(func $next (type $unary) (i32.add (local.get 0) (i32.load (global.get $memory))))
			(func (export "__wasm_call_ctors") (i32.store (global.get $memory) (i32.const 1000)))
			(func (export "weak") (result i32) (call $nowhere) (i32.const 0))
			(func (export "sum") (result i32)
				(i32.add (i32.add (i32.load8_u (global.get $own)) (global.get $absent))
					(call_indirect (type $unary) (call_indirect (type $unary) (i32.load (global.get $answer)) (global.get $twice)) (global.get $table))))`)},
		Glue: assemble(`
			(import "link" "start" (func $start)) (import "link" "payload" (global $payload i32)) (import "program" "memory" (memory 0))
			(import "program" "sum" (func $sum (result i32))) (import "program" "hooked" (func $hooked (result i32)))
			(func (export "weak") (import "program" "weak") (result i32))
			(func (export "env#hook") (result i32) (i32.load8_u (global.get $payload)))
			(func (export "hooked") (result i32) (call $hooked))
			(func (export "sum") (result i32) (call $start) (call $sum))`),
		Payload: []byte{99}, Host: []string{"host"}, Exports: []string{"sum", "hooked", "weak"},
	}
}

func TestLinksASharedLibrary(t *testing.T) {
	m := start(t, withLibrary())
	if sum, hooked := call(t, m, "sum"), call(t, m, "hooked"); sum != 7+2*42+1000 || hooked != 99 {
		t.Errorf("got %d and %d", sum, hooked)
	}
	if _, err := m.ExportedFunction("weak").Call(t.Context()); err == nil || !strings.Contains(err.Error(), "missing nowhere") {
		t.Errorf("a function that nothing defines: got %v", err)
	}
}

func TestImportsOnlyWhatItCanCall(t *testing.T) {
	linked, _ := link.Link(withLibrary())
	info, err := sandbox.Inspect(linked)
	if err != nil || !slices.Equal(info.Imports, []sandbox.Import{{Module: "host", Name: "double"}}) || !bytes.Equal(info.Data[len(info.Data)-1], []byte{99}) {
		t.Errorf("got %+v, %v", info, err)
	}
}

// The compile cache goes by the rewritten module.
func TestAPayloadChangesNoCode(t *testing.T) {
	rewritten := func(payload string) []byte {
		p := withLibrary()
		p.Payload = []byte(payload)
		linked, _ := link.Link(p)
		parsed, err := wasm.Parse(linked)
		if err != nil {
			t.Fatal(err)
		}
		out, err := parsed.Rewrite()
		if err != nil {
			t.Fatal(err)
		}
		return out.Binary
	}
	if !bytes.Equal(rewritten(""), rewritten(strings.Repeat("edit", 100_000))) {
		t.Error("the code differs")
	}
}

// asComponent has a module with the memory, a shim for the component's import, and a module that uses both.
func asComponent() link.Program {
	c := newComponent().
		module(`(memory (export "memory") 1) (table 1 funcref) (func (export "seven") (result i32) (i32.const 7))`).
		module(`(table (export "$imports") 1 funcref) (func (export "0") (result i32) (call_indirect (result i32) (i32.const 0)))`).
		module(`(import "x:y/z@0.2.0" "a" (func $a (result i32))) (import "x:y/z@0.2.0" "b" (func $b (result i32)))
			(import "x:y/z@0.2.0" "c" (func $c (result i32)))
			(func (export "run") (result i32) (i32.add (call $a) (i32.add (call $b) (call $c))))`).
		module(`(import "" "$imports" (table 1 funcref)) (func $wrong) (elem (i32.const 5) $wrong)`).
		instantiate(0, "-", 0).instantiate(1, "-", 0).aliasFunction(0, "seven").lower().aliasFunction(1, "0").
		list(map[byte]byte{'a': 0, 'b': 1, 'c': 2}).instantiate(2, "x:y/z@0.2.0", 2).instantiate(3, "", 1)
	return link.Program{Main: *c, Exports: []string{"run"}, Glue: assemble(`
		(func (export "run") (import "program" "run") (result i32))
		(func (export "x:y/z#b") (result i32) (i32.const 20)) (func (export "x:y/z#c") (result i32) (i32.const 300))`)}
}

func TestFlattensAComponent(t *testing.T) {
	if got := call(t, start(t, asComponent()), "run"); got != 327 {
		t.Errorf("got %d", got)
	}
}

func TestPaddingFollowsTheSandboxsStackOnEveryWayOut(t *testing.T) {
	m := start(t, link.Program{
		Main: assemble(`(memory 1) (global $sp (export "sp") (mut i32) (i32.const 1000000))
			(func $down (export "down") (param $n i32) (result i32) (local i64 i64 i64 i64)
				(block (if (i32.eqz (local.get $n)) (then (return (global.get $sp)))))
				(br_if 0 (call $down (i32.sub (local.get $n) (i32.const 1))) (i32.and (local.get $n) (i32.const 1))))
			(func (export "now") (result i32) (global.get $sp))`),
		Glue:    assemble(`(func (export "down") (import "program" "down") (param i32) (result i32)) (func (export "now") (import "program" "now") (result i32))`),
		Exports: []string{"down", "now"}, StackPointer: "sp",
	})
	const frame = 96 + 16*5
	if deepest, after := call(t, m, "down", 9), call(t, m, "now"); deepest != 1000000-10*frame || after != 1000000 {
		t.Errorf("the stack went down to %d, and came back to %d", deepest, after)
	}
}

// Functions that call each other and share a counter give the same in one module as spread over several.
func TestSpreadingCodeOverLibrariesChangesNothing(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		const count = 12
		bodies := make([]string, count)
		for n := range bodies {
			value := fmt.Sprintf("(i32.const %d)", random.Int32())
			for range min(n, 2) {
				value = fmt.Sprintf("(i32.rotl (i32.add %s (call $f%d (global.get $counter))) (local.get 0))", value, random.IntN(min(n, count/2)))
			}
			bodies[n] = fmt.Sprintf(`(func $f%d (export "f%[1]d") (param i32) (result i32) (global.set $counter (i32.add (global.get $counter) (i32.const 3)))
				(local.get 0) (block (param i32) (result i32) %s (i32.xor)))`, n, value)
		}
		const header = `(memory 1) (global $counter (export "counter") (mut i32) (i32.const 5))`
		imports := `(import "env" "counter" (global $counter (mut i32)))`
		for n := range count / 2 {
			imports += fmt.Sprintf(`(import "env" "f%d" (func $f%[1]d (param i32) (result i32)))`, n)
		}
		whole := link.Program{Main: assemble(header + strings.Join(bodies, "")), Exports: []string{"f"}}
		whole.Glue = assemble(fmt.Sprintf(`(func (export "f") (import "program" "f%d") (param i32) (result i32))`, count/2+random.IntN(count/2)))
		spread := whole
		spread.Main = assemble(header + strings.Join(bodies[:count/2], ""))
		for _, body := range bodies[count/2:] {
			spread.Libraries = append(spread.Libraries, library(0, 0, imports+body))
		}
		if want, got := call(t, start(t, whole), "f", seed), call(t, start(t, spread), "f", seed); got != want {
			t.Fatalf("with the seed %d: got %d, want %d", seed, got, want)
		}
	}
}

func refusals() map[string]link.Program {
	const memory = `(memory (export "memory") 1)`
	run := assemble(`(func (export "run") (import "program" "run"))`)
	with := func(main string, libraries ...[]byte) link.Program {
		return link.Program{Main: assemble(main), Libraries: libraries, Glue: run, Exports: []string{"run"}}
	}
	const runs = memory + `(func (export "run"))`
	return map[string]link.Program{
		"not a WebAssembly module":           {Main: []byte("text"), Glue: run},
		`exports no function "walk"`:         {Main: assemble(runs), Glue: run, Exports: []string{"walk"}},
		`exports no global "sp"`:             {Main: assemble(runs), Glue: run, StackPointer: "sp"},
		"no place of its own":                {Main: assemble(runs), Glue: assemble(`(import "program" "memory" (memory 0)) (data (i32.const 0) "x")`)},
		"defines the import program.run":     with(memory),
		"and its definition (i32) -> ()":     with(memory + `(func (export "run") (param i32))`),
		"not a shared library":               with(runs, assemble(``)),
		"two modules define a memory":        with(runs, library(0, 0, memory)),
		"a segment lies outside":             with(runs + `(data (i32.const 65536) "x")`),
		"a passive data segment":             with(runs + `(data "x")`),
		"instruction on a table":             with(`(table 1 funcref) (func (export "run") (drop (table.size 0)))`),
		"a function or a global, 9, that do": with(`(func (export "run") (call 9))`),
		"refers to itself":                   with(`(global (mut i32) (global.get 0)) (func (export "run") (drop (global.get 0)))`),
	}
}

func TestRefusals(t *testing.T) {
	for want, p := range refusals() {
		if _, err := link.Link(p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzLink checks that no input panics, and that a result is the same each time, is of a size with its inputs, and can be read.
func FuzzLink(f *testing.F) {
	seeds := []link.Program{withLibrary(), asComponent()}
	for _, p := range refusals() {
		seeds = append(seeds, p)
	}
	for _, p := range seeds {
		f.Add(p.Main, slices.Concat(p.Libraries...), p.Glue, strings.Join(p.Exports, " "), "")
	}
	p := withLibrary()
	f.Add(p.Main, p.Libraries[0], p.Glue, "sum", "__stack_pointer")
	f.Fuzz(func(t *testing.T, main, library, glue []byte, exports, stack string) {
		p := link.Program{Main: main, Glue: glue, Host: []string{"host"}, Exports: strings.Fields(exports), StackPointer: stack}
		if len(library) > 0 {
			p.Libraries = [][]byte{library}
		}
		linked, err := link.Link(p)
		if err != nil {
			return
		}
		if again, _ := link.Link(p); !bytes.Equal(linked, again) {
			t.Fatal("a second link differs")
		}
		if given := len(main) + len(library) + len(glue) + len(exports); len(linked) > 1000*given {
			t.Fatalf("%d bytes became %d", given, len(linked))
		}
		if _, err := wasm.ParseObject(linked); err != nil {
			t.Fatalf("the result cannot be read: %v", err)
		}
	})
}
