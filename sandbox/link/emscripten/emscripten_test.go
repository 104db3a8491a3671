package emscripten

import (
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"

	"github.com/baton/baton/sandbox/internal/wasm"
	"github.com/baton/baton/sandbox/link"
	"github.com/baton/baton/sandbox/wat"
)

// throwing is a library whose function run returns its argument plus one, and throws for zero. The assembler has no exceptions.
func throwing() []byte {
	code := slices.Concat(
		[]byte{0x06, 0x7f},                               // try (result i32)
		[]byte{0x06, 0x40, 0x20, 0, 0x0d, 0},             //   try, br_if 0 (local.get 0)
		[]byte{0x41, 0, 0x08, 0, 0x18, 0},                //   throw 0 (i32.const 0), delegate 0
		[]byte{0x20, 0, 0x41, 1, 0x6a},                   //   i32.add (local.get 0) (i32.const 1)
		[]byte{0x07, 0, 0x06, 0x40, 0x19, 0x09, 1, 0x0b}, // catch 0, try, catch_all, rethrow 1, end
		[]byte{0x19, 0x41, 9, 0x0b, 0x0b},                // catch_all, i32.const 9, end, end
	)
	one, two := []wasm.ValueType{wasm.I32}, []wasm.ValueType{wasm.I32, wasm.I32}
	return (&wasm.Object{
		Library: []byte{1, 4, 0, 0, 0, 0},
		Types:   []wasm.Signature{{Params: one, Results: one}, {Params: one}, {Params: two, Results: one}},
		Imports: []wasm.Symbol{
			{Module: "env", Name: "__cpp_exception", Kind: wasm.KindTag, Type: 1}, {Module: "env", Name: "clock_gettime", Type: 2},
		},
		Functions: []wasm.Function{{Locals: wasm.NoLocals, Code: code}},
		Exports:   []wasm.Definition{{Name: "run", Index: 1}},
	}).Encode()
}

func TestAThrowBecomesATrap(t *testing.T) {
	p := link.Program{
		Main: wat.MustAssemble(`(memory 1)`), Libraries: [][]byte{throwing(), Support()}, Exports: []string{"run"},
		Glue: wat.MustAssemble(`(func (export "run") (import "program" "run") (param i32) (result i32))`),
	}
	if _, err := link.Link(p); err == nil || !strings.Contains(err.Error(), "exceptions cannot be linked") {
		t.Fatalf("as it was built: got %v", err)
	}
	adapted, err := Adapt(p.Libraries[0])
	if err != nil {
		t.Fatal(err)
	}
	if o, _ := wasm.ParseObject(adapted); len(o.Imports) != 1 || o.Imports[0].Name != "emscripten_clock_gettime" {
		t.Errorf("it imports %v", o.Imports)
	}
	p.Libraries[0] = adapted
	linked, err := link.Link(p)
	if err != nil {
		t.Fatal(err)
	}
	runtime := wazero.NewRuntime(t.Context())
	defer runtime.Close(t.Context())
	module, err := runtime.Instantiate(t.Context(), linked)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := module.ExportedFunction("run").Call(t.Context(), 4); err != nil || got[0] != 5 {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := module.ExportedFunction("run").Call(t.Context(), 0); err == nil || !strings.Contains(err.Error(), "unreachable") {
		t.Errorf("a throw: got %v", err)
	}
}

// FuzzAdapt checks that no input panics, and that adapting twice changes nothing more.
func FuzzAdapt(f *testing.F) {
	f.Add(throwing())
	f.Add(Support())
	f.Fuzz(func(t *testing.T, library []byte) {
		once, err := Adapt(library)
		if err != nil {
			return
		}
		if twice, err := Adapt(once); err == nil && !slices.Equal(once, twice) {
			t.Errorf("%x became %x", once, twice)
		}
	})
}
