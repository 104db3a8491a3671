package wasm

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/sandbox/wat"
)

// A generator writes random programs that always end, rich in what the
// rewriter changes: jumps through a dispatch loop, returns, calls, long
// stretches and bulk operations.
type generator struct {
	*rand.Rand
	function int
	labels   int
}

func (g *generator) statement(depth int, exits []string) string {
	mix := fmt.Sprintf(`(local.set $x (i32.add (i32.mul (local.get $x) (i32.const 31)) (i32.const %d)))`, g.IntN(99))
	maybe := func(code string) string {
		return fmt.Sprintf(`(if (i32.and (local.get $x) (i32.const %d)) (then %s) (else %s))`, 1<<g.IntN(6), code, mix)
	}
	switch choice := g.IntN(14); {
	case choice < 4 && len(exits) > 0:
		return maybe(exits[g.IntN(len(exits))])
	case choice < 6 && depth < 2:
		return g.dispatch(depth+1, exits)
	case choice == 6 && g.function > 0:
		return fmt.Sprintf(`(local.set $x (i32.xor (call $f%d (local.get $x))))`, g.IntN(g.function))
	case choice == 7:
		return `(memory.fill (i32.and (local.get $x) (i32.const 255)) (local.get $x) (i32.and (local.get $x) (i32.const 1023)))
			(local.set $x (i32.add (local.get $x) (i32.load (i32.const 300))))`
	case choice == 8:
		return maybe(maybe(`(return (local.get $x) (i32.const 5))`))
	case choice == 9:
		return strings.Repeat(mix, g.IntN(60))
	case choice < 12:
		return g.smallLoop(mix, exits)
	}
	return mix
}

// smallLoop is one that the rewriter unrolls, left in every way there is.
func (g *generator) smallLoop(body string, exits []string) string {
	const more = `(i32.and (local.tee $count (i32.add (local.get $count) (i32.const 1))) (i32.const 7))`
	if len(exits) > 0 && g.IntN(2) == 0 {
		body += `(if (i32.eqz (i32.and (local.get $x) (i32.const 7))) (then ` + exits[g.IntN(len(exits))] + `))`
	}
	return `(local.set $x (i32.and (local.get $x) (i32.const -3))) (block $out (block $skip (loop $small ` + body + []string{
		`(br_if $small ` + more + `)`,
		`(br_if $out (i32.eqz ` + more + `)) (br $small)`,
		`(block $on (br_table $skip $small $on $small $small $small $out $small ` + more + `))`,
		`(if ` + more + ` (then (br $small))) (return (local.get $x) (i32.const 6))`,
	}[g.IntN(4)] + `)) (local.set $x (i32.xor (local.get $x) (local.get $count))))`
}

func (g *generator) dispatch(depth int, exits []string) string {
	g.labels++
	loop, blocks := fmt.Sprint("$l", g.labels), 1+g.IntN(5)
	pc := []string{"$pc", "$other"}[g.IntN(2)]
	exits = slices.Clone(exits)
	for range 3 {
		// Some jumps set the wrong local, or a value beyond the table.
		exits = append(exits, fmt.Sprintf(`(if (i32.gt_s (local.tee $left (i32.sub (local.get $left) (i32.const 1))) (i32.const 0))
			(then (local.set %s (i32.const %d)) (br %s)))`, []string{pc, pc, pc, "$other"}[g.IntN(4)], g.IntN(8)-1, loop))
	}
	code := "block loop " + loop + strings.Repeat(" block", blocks) + " local.get " + pc + " br_table"
	for range 1 + g.IntN(6) {
		label := g.IntN(blocks + 1)
		if label == blocks {
			label++ // out of the loop, rather than round it for ever
		}
		code += fmt.Sprint(" ", label)
	}
	for range blocks {
		// This block is at the depth of one that has just closed.
		code += " end (block " + g.statement(depth, exits) + ") " + g.statement(depth, exits)
	}
	return code + " end end "
}

func (g *generator) module() string {
	source := `(module (memory (export "memory") 1)`
	for g.function = 0; g.function < 3; g.function++ {
		source += fmt.Sprintf(`(func $f%d (export "f%[1]d") (param $x i32) (result i32 i32) (local $pc i32) (local $other i32) (local $left i32) (local $count i32)
			(local.set $left (i32.const 20)) %s (local.get $x) (local.get $pc))`, g.function, g.dispatch(0, nil))
	}
	return source + ")"
}

func TestRewrittenProgramsComputeTheSame(t *testing.T) {
	programs := uint64(30)
	if os.Getenv("BATON_TEST_FULL") == "1" {
		programs = 1000
	}
	h := newHarness(t)
	for seed := range programs {
		binary := wat.MustAssemble((&generator{Rand: rand.New(rand.NewPCG(seed, 1))}).module())
		original, err := h.runtime.Instantiate(t.Context(), binary)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		rewritten, err := h.rewritten(binary)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for x := range uint64(40) {
			want, wantErr := original.ExportedFunction("f2").Call(t.Context(), x)
			got, err := rewritten.export("f2").Call(t.Context(), x)
			if err != nil || wantErr != nil || uint32(got[0]) != uint32(want[0]) || uint32(got[1]) != uint32(want[1]) {
				t.Fatalf("seed %d, f2(%d): got %v, %v; want %v, %v", seed, x, got, err, want, wantErr)
			}
		}
		want, _ := original.Memory().Read(0, PageSize)
		if got, _ := rewritten.Memory().Read(0, PageSize); !bytes.Equal(got, want) || rewritten.get(GlobalStack) != StackBudget {
			t.Fatalf("seed %d: the memory or the stack differs", seed)
		}
		original.Close(t.Context())
		rewritten.Close(t.Context())
	}
	if h.refuels == 0 {
		t.Error("no fuel was used")
	}
}

func TestOnlyBackwardJumpsCostFuel(t *testing.T) {
	m, err := newHarness(t).rewritten(wat.MustAssemble(`(module (func (export "f") (param $pc i32)
		(loop $l (block $c (block $b (block $a (br_table $a $b $c (local.get $pc)))
			(local.set $pc (i32.const 1)) (br $l))
			(local.set $pc (i32.const 2)) (br $l)))))`))
	if err != nil {
		t.Fatal(err)
	}
	m.set(GlobalFuel, 100)
	if _, err := m.export("f").Call(t.Context(), 0); err != nil || m.get(GlobalFuel) != 99 {
		t.Errorf("%d of 100 left, %v; want 99", m.get(GlobalFuel), err)
	}
}

func TestASmallLoopPaysOnceForSeveralIterations(t *testing.T) {
	for filler, want := range map[int]uint64{0: 400 / unrolledCopies, maxUnrolledLoop: 400} {
		m, err := newHarness(t).rewritten(wat.MustAssemble(`(module (func (export "f") (param $n i32)
			(loop $l` + strings.Repeat(" nop", filler) + ` (br_if $l (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))))`))
		if err != nil {
			t.Fatal(err)
		}
		m.set(GlobalFuel, 1000)
		if _, err := m.export("f").Call(t.Context(), 400); err != nil || 1000-uint64(m.get(GlobalFuel)) != want {
			t.Errorf("with %d more instructions, %d of 1000 left, %v; want %d used", filler, m.get(GlobalFuel), err, want)
		}
	}
}

func section(id byte, content string) string {
	b := buffer{id}
	b.sized([]byte(content))
	return string(b)
}

// withBody returns a module with one global, one type and one function.
func withBody(body string) string {
	code := buffer{1}
	code.sized([]byte(body))
	return magic + version + section(sectionType, "\x01\x60\x00\x00") + section(sectionFunction, "\x01\x00") +
		section(sectionGlobal, "\x01\x7e\x01\x42\x00\x0b") + section(sectionCode, string(code))
}

func rewrite(binary []byte) (*Rewritten, error) {
	m, err := Parse(binary)
	if err != nil {
		return nil, err
	}
	m.FunctionName(0)
	return m.Rewrite()
}

const huge = "\xff\xff\xff\xff\x0f"

func hostileModules() map[string]struct{ binary, want string } {
	const header = magic + version
	tests := map[string]struct{ binary, want string }{
		"the host's counter":    {withBody("\x00\x42\x00\x24\x01\x0b"), "global 1 does not exist"},
		"reading the counter":   {withBody("\x00\x23\x01\x1a\x0b"), "global 1 does not exist"},
		"exporting the counter": {header + section(sectionExport, "\x01\x01g\x03\x00"), "global 0 does not exist"},
		"calling a hook":        {withBody("\x00\x10\x01\x0b"), "function 1 does not exist"},
		"a hook's reference":    {withBody("\x00\xd2\x01\x1a\x0b"), "function 1 does not exist"},
		"a hook's type":         {withBody("\x00\x02\x01\x0b\x0b"), "type 1 does not exist"},
		"a scratch local":       {withBody("\x00\x20\x00\x1a\x0b"), "local 0 does not exist"},
		"past the epilogue":     {withBody("\x00\x0c\x01\x0b"), "label 1 does not exist"},
		"code after the end":    {withBody("\x00\x0b\x01\x0b"), "stray bytes"},
		"locals":                {withBody("\x01" + huge + "\x7f\x0b"), "locals in one function"},
		"locals in groups":      {withBody("\x03" + strings.Repeat("\x90\x4e\x7f", 3) + "\x0b"), "locals in one function"},
		"br_table":              {withBody("\x00\x0e" + huge + "\x0b"), "targets of one br_table"},
		"nesting":               {withBody("\x00" + strings.Repeat("\x02\x40", maxNesting)), "nested blocks"},
		"locals times blocks":   {withBody("\x01\x90\x4e\x7f" + strings.Repeat("\x02\x40\x0b", 1000) + "\x0b"), "too complex"},
		"tail call":             {withBody("\x00\x12\x00\x0b"), "tail calls"},
		"atomics":               {withBody("\x00\xfe\x03\x00\x0b"), "threads"},
		"exceptions":            {withBody("\x00\x06\x40\x0b\x0b"), "exception handling"},
		"relaxed SIMD":          {withBody("\x00\xfd\x80\x02\x0b"), "relaxed SIMD"},
		"shared memory":         {header + section(sectionMemory, "\x01\x03\x01\x01"), "shared memory"},
		"64-bit memory":         {header + section(sectionMemory, "\x01\x04\x01"), "64-bit"},
		"parameters":            {header + section(sectionType, "\x01\x60"+huge), "parameters"},
		"a name":                {header + section(sectionImport, "\x01"+huge), "bytes in a name"},
		"elements":              {header + section(sectionElement, "\x01\x01\x00"+huge), "table elements"},
		"a data segment":        {header + section(sectionData, "\x01\x01"+huge), "unexpected end"},
		"a data count":          {header + section(sectionDataCount, huge), "data segments"},
	}
	for _, id := range sectionOrder {
		if id != sectionStart && id != sectionDataCount {
			tests[fmt.Sprint("section ", id)] = struct{ binary, want string }{header + section(id, huge), "the limit is"}
		}
	}
	return tests
}

func TestHostileModulesAreRefusedCheaply(t *testing.T) {
	for name, test := range hostileModules() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := rewrite([]byte(test.binary))
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8<<20 {
			t.Errorf("%s: allocated %d bytes", name, allocated)
		}
	}
}

func TestNamesAreBoundedAndPrintable(t *testing.T) {
	names := func(content string) string { return section(sectionCustom, "\x04name"+section(1, content)) }
	for custom, want := range map[string]string{
		names("\x01\x00\x05a\x1b[2J"):                          "a?[2J",
		names("\x01\x00\x90\x4e" + strings.Repeat("x", 10000)): strings.Repeat("x", 200),
		names(huge):              "func[0]",
		names("\x01\x00" + huge): "func[0]",
	} {
		m, err := Parse([]byte(withBody("\x00\x0b") + custom))
		if err != nil {
			t.Fatal(err)
		}
		if got := m.FunctionName(0); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// FuzzRewrite checks that no input panics, and that what the rewriter and the optimiser make of
// a module is valid whenever the module is.
func FuzzRewrite(f *testing.F) {
	for _, test := range hostileModules() {
		f.Add([]byte(test.binary))
	}
	f.Add(wat.MustAssemble((&generator{Rand: rand.New(rand.NewPCG(1, 1))}).module()))
	f.Add(wat.MustAssemble(accessingModule(rand.New(rand.NewPCG(1, 1)))))
	dir := specDir(f)
	for _, name := range quickScripts {
		if binary, err := os.ReadFile(filepath.Join(dir, name+".1.wasm")); err == nil {
			f.Add(binary)
		}
	}
	f.Fuzz(func(t *testing.T, binary []byte) {
		rewritten, err := rewrite(binary)
		if err != nil {
			return
		}
		if limit := 64*len(binary) + 1024; len(rewritten.Binary) > limit {
			t.Fatalf("%d bytes became %d", len(binary), len(rewritten.Binary))
		}
		if err := validate(t, rewritten.Binary); err != nil {
			if !mayPadVectorOpcode(binary) && validate(t, withoutCustomSections(binary)) == nil {
				t.Fatalf("a valid module became invalid: %v", err)
			}
		} else if err := validate(t, Optimise(rewritten.Binary)); err != nil {
			t.Fatalf("optimising made the module invalid: %v", err)
		}
	})
}

// mayPadVectorOpcode finds the modules that wazero misreads, so that its word on their validity is worth nothing.
func mayPadVectorOpcode(binary []byte) bool {
	for rest, found := binary, true; found; {
		_, rest, found = bytes.Cut(rest, []byte{prefixVector})
		if last := slices.IndexFunc(rest, func(b byte) bool { return b < 0x80 }); last > 0 && rest[last] == 0 {
			return true
		}
	}
	return false
}

func TestAPaddedVectorOpcodeIsReadAsTheSpecificationReadsIt(t *testing.T) {
	const splat = "\xfd\x94\x00" // f64x2.splat, which wazero takes for another instruction and an unreachable
	for name, test := range map[string]struct {
		body  string
		valid bool
	}{
		"of a float, and dropped":   {"\x00\x44" + strings.Repeat("\x00", 8) + splat + "\x1a\x0b", true},
		"and then taken as a float": {"\x00\x00" + splat + "\x65\x1a\x0b", false},
	} {
		binary := []byte(withBody(test.body))
		rewritten, err := rewrite(binary)
		if err != nil || !mayPadVectorOpcode(binary) {
			t.Fatalf("%s: %v, or the padding was not found", name, err)
		}
		if err := validate(t, rewritten.Binary); (err == nil) != test.valid {
			t.Errorf("%s: validation gave %v, want valid to be %v", name, err, test.valid)
		}
	}
}

// withoutCustomSections spares the engine the counts that Parse does not bound.
func withoutCustomSections(binary []byte) []byte {
	kept := []byte(magic + version)
	for r := (reader{data: binary, pos: len(kept)}); r.left() > 0; {
		start := r.pos
		id := r.byte()
		if r.sized(); id != sectionCustom {
			kept = append(kept, r.since(start)...)
		}
	}
	return kept
}
