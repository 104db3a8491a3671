package wat

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
)

//go:embed testdata/tour.wat
var tour string

func TestTheTourRuns(t *testing.T) {
	ctx := t.Context()
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer runtime.Close(ctx)
	_, err := runtime.NewHostModuleBuilder("host").
		NewFunctionBuilder().WithFunc(func(n int32) int32 { return 2 * n }).Export("twice").
		NewFunctionBuilder().WithFunc(func(int64) {}).Export("note").Instantiate(ctx)
	if err != nil {
		t.Fatal(err)
	}
	instance, err := runtime.Instantiate(ctx, MustAssemble(tour))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		export string
		args   []uint64
		want   uint64
	}{
		{"factorial", []uint64{5}, 120}, {"sum", []uint64{10}, 55}, {"bulk", nil, 4 * 'p'},
		{"classify", []uint64{0}, 100}, {"classify", []uint64{1}, 101}, {"classify", []uint64{9}, 102},
	} {
		if got, err := instance.ExportedFunction(c.export).Call(ctx, c.args...); err != nil || got[0] != c.want {
			t.Errorf("%s%v = %v, %v; want %d", c.export, c.args, got, err, c.want)
		}
	}
	if got := instance.ExportedGlobal("counter").Get(); got != 7 {
		t.Errorf("the start function left %d", got)
	}
	if got, _ := instance.Memory().Read(16, 9); string(got) != "a\n\t\"\\\x00\xffé" {
		t.Errorf("the data segment holds %q", got)
	}
	if _, err := instance.ExportedFunction("trap").Call(ctx); err == nil || !strings.Contains(err.Error(), ".trap(") {
		t.Errorf("the stack does not name the function: %v", err)
	}
}

func TestUnicodeEscape(t *testing.T) {
	if !bytes.HasSuffix(MustAssemble(`(data "\u{1F600}")`), []byte("\x04😀")) {
		t.Error("the escape is not encoded as UTF-8")
	}
}

func TestAgreesWithWat2wasm(t *testing.T) {
	if _, err := exec.LookPath("wat2wasm"); err != nil {
		t.Skip("wat2wasm, from WABT, is not on PATH")
	}
	samples := map[immediate]string{
		labelIndex: "0", labelTable: "0 0", funcIndex: "0", indirectCall: "(type 0)", localIndex: "0", globalIndex: "0",
		tableIndex: "0", tablePair: "0 0", tableInit: "0", elemIndex: "0", dataIndex: "0", memoryInit: "0",
		memoryArgument: "offset=300", i32Constant: "4294967295", i64Constant: "-9223372036854775808", f32Constant: "0.1",
		f64Constant: "1e300", v128Constant: "f32x4 1 -2 nan inf", laneIndex: "1", heapType: "func",
	}
	var all strings.Builder
	for name, op := range opcodes {
		fmt.Fprintln(&all, name, samples[op.immediate])
	}
	for name, source := range map[string]string{
		"tour":              tour,
		"every instruction": `(memory (data "x")) (table funcref (elem 0)) (global i32 i32.const 0) (func (local i32) ` + all.String() + ")",
		"imports":           `(import "a" "t" (table 1 funcref)) (memory (import "a" "m") 1) (global (import "a" "g") (mut f64))`,
		"empty":             "(module)",
	} {
		t.Run(name, func(t *testing.T) {
			out := filepath.Join(t.TempDir(), "out.wasm")
			cmd := exec.Command("wat2wasm", "--no-check", "-", "-o", out)
			cmd.Stdin = strings.NewReader(source)
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			want, err := os.ReadFile(out)
			if err != nil {
				t.Fatal(err)
			}
			if got := assemble(source).encode(false); !bytes.Equal(got, want) {
				t.Errorf("got  %x\nwant %x", got, want)
			}
		})
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for source, want := range map[string]string{
		"(func\n i32.frob)":                       `line 2: unknown instruction "i32.frob"`,
		";; a\n(; b\n ;) (func (call $absent))":   "line 3: unknown func $absent",
		"(func\n\n (br $out))":                    "line 3: unknown label $out",
		"(func (local.get $x))":                   "line 1: unknown local $x",
		"(func $f)\n(func $f)":                    "line 2: $f is declared twice",
		"(module\n (func":                         "line 2: (func ...) is never closed",
		"(func))":                                 "line 1: a ) closes nothing",
		"(data \"a\nb\")":                         "line 1: a string is never closed",
		`(data "\q1")`:                            "line 1: unknown escape",
		"(func (i32.const 4294967296))":           "not a number of 32 bits",
		"(func (i32.const -2147483649))":          "not a number of 32 bits",
		"(func block)":                            "a block has no end",
		"(func end)":                              "end is outside any block",
		"(func (if (i32.const 1)))":               "expected (then ...)",
		"(memory 1)\n(import \"a\" \"b\" (func))": "line 2: an import must come before",
		strings.Repeat("(", maxDepth+1):           "nested more than",
	} {
		if _, err := Assemble(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", source, err, want)
		}
	}
}

func FuzzAssemble(f *testing.F) {
	f.Add(tour)
	f.Add(`(table funcref (elem (item))) (func (type 0) (table.init)) (data "\u{41}")`)
	f.Fuzz(func(t *testing.T, source string) {
		wasm, err := Assemble(source)
		if fault, ok := errors.AsType[*Error](err); ok && fault.Line >= 1 {
			return
		}
		if !bytes.HasPrefix(wasm, []byte("\x00asm")) {
			t.Fatalf("neither a module nor an error with a line: %v", err)
		}
	})
}
