package wasm

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/baton/baton/sandbox/wat"
)

// accessingModule reads and writes around the address $x, and around others that it finds there, in Go's ways and in C's.
func accessingModule(r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	small := func() int { return 8 * (r.IntN(9) - 3) }
	var address, value func(depth int) string
	address = func(depth int) string {
		switch choice := r.IntN(9); {
		case depth > 2 || choice < 3:
			return pick("(local.get $x)", "(local.get $x)", "(i32.wrap_i64 (local.get $wide))", "(i32.const 64)")
		case choice < 5:
			return fmt.Sprintf("(%s %s (i32.const %d))", pick("i32.add", "i32.sub"), address(depth+1), small())
		case choice == 5:
			return fmt.Sprintf("(i32.wrap_i64 (%s (i64.extend_i32_u %s) (i64.const %d)))", pick("i64.add", "i64.sub"), address(depth+1), int64(small())+int64(r.IntN(2))<<32)
		case choice == 6:
			return fmt.Sprintf("(local.tee $x %s)", address(depth+1))
		case choice == 7:
			return fmt.Sprintf("(%s %s (i32.load8_u %s))", pick("i32.add", "i32.sub"), address(depth+1), address(depth+1))
		}
		return fmt.Sprintf("(i32.load16_u offset=%d %s)", r.IntN(2), address(depth+1))
	}
	value = func(depth int) string {
		switch choice := r.IntN(8); {
		case depth > 1 || choice < 3:
			return fmt.Sprintf("(i64.load%s offset=%d %s)", pick("", "8_s", "8_u", "16_s", "16_u", "32_s", "32_u"), r.IntN(24), address(0))
		case choice == 3:
			return fmt.Sprintf("(%s %s)", pick("i64.popcnt", "i64.extend16_s"), value(depth+1))
		case choice == 4:
			comparison := pick("eq", "ne", "lt_s", "lt_u", "gt_s", "gt_u", "le_s", "le_u", "ge_s", "ge_u")
			a, b := value(depth+1), pick(value(depth+1), "(local.get $sum)")
			return fmt.Sprintf("(i64.extend_i32_u (i32.eqz %s))", pick("(i64.eqz "+a+")", "(i64."+comparison+" "+a+" "+b+")",
				"(i32."+comparison+" (i32.wrap_i64 "+a+") (i32.wrap_i64 "+b+"))"))
		case choice == 5:
			return fmt.Sprintf("(select %s (local.get $sum) %s)", value(depth+1), address(1))
		}
		return fmt.Sprintf("(%s %s %s)", pick("i64.xor", "i64.mul", "i64.add", "i64.sub", "i64.rem_u"), value(depth+1), pick(value(depth+1), "(local.get $sum)"))
	}
	body := ""
	for range 1 + r.IntN(8) {
		body += pick(
			fmt.Sprintf("(local.set $sum (i64.add (i64.mul (local.get $sum) (i64.const 31)) %s))", value(0)),
			fmt.Sprintf("(i64.store%s offset=%d %s %s)", pick("", "8", "16", "32"), r.IntN(24), address(0), value(0)),
			fmt.Sprintf("(i32.store16 %s (i32.const %d))", address(0), r.IntN(PageSize)),
			fmt.Sprintf("(local.set $wide (i64.extend_i32_u %s))", address(0)),
			fmt.Sprintf("(drop (br_if 0 (local.get $sum) (i32.and %s (i32.const 1))))", address(0)),
		)
	}
	return `(module (memory 1) (func (export "f2") (param $x i32) (result i64) (local $wide i64) (local $sum i64)
		(local.set $wide (i64.extend_i32_s (local.get $x))) ` + body + ` (local.get $sum)))`
}

func TestOptimisedProgramsGiveTheSameResultsTrapsAndFuel(t *testing.T) {
	programs := uint64(100)
	if os.Getenv("BATON_TEST_FULL") == "1" {
		programs = 2000
	}
	// The interpreter is the reference, since the compiler has faults of its own.
	plain, optimised := newHarnessOn(t, wazero.NewRuntimeConfigInterpreter()), newHarness(t)
	plain.plain = true
	memory := make([]byte, PageSize)
	endings := map[string]int{}
	for seed := range programs {
		r := rand.New(rand.NewPCG(seed, 2))
		source := accessingModule(r)
		if seed%20 == 0 {
			source = (&generator{Rand: r}).module()
		}
		for i := range memory {
			memory[i] = byte(r.Uint32())
		}
		var pair []*metered
		for _, h := range []*harness{plain, optimised} {
			m, err := h.rewritten(wat.MustAssemble(source))
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			pair = append(pair, m)
		}
		// Around each end of the memory, and of the addresses.
		for i := range int32(96) {
			x := []int32{0, PageSize, -1 << 31}[i%3] + r.Int32N(128) - 64
			want, wantMemory := outcome(t, pair[0], memory, x)
			got, gotMemory := outcome(t, pair[1], memory, x)
			if got != want || !bytes.Equal(gotMemory, wantMemory) || plain.refuels != optimised.refuels {
				t.Fatalf("seed %d, f2(%d): got %+v, want %+v, or the memory or the refuelling differs, in\n%s", seed, x, got, want, source)
			}
			endings[want.trap]++
		}
		pair[0].Close(t.Context())
		pair[1].Close(t.Context())
	}
	if len(endings) != 3 {
		t.Errorf("want returns, and traps of two kinds; got %v", endings)
	}
}

type ending struct {
	trap         string
	result, fuel uint64
}

// outcome leaves out the memory after a trap, which the host never reads.
func outcome(t *testing.T, m *metered, memory []byte, x int32) (ending, []byte) {
	m.Memory().Write(0, memory)
	m.set(GlobalFuel, 1)
	m.set(GlobalStack, StackBudget)
	results, err := m.export("f2").Call(t.Context(), api.EncodeI32(x))
	if err != nil {
		trap, _, _ := strings.Cut(err.Error(), "\n")
		return ending{trap: trap, fuel: m.get(GlobalFuel)}, nil
	}
	if len(results) > 1 {
		results[0] = results[0]<<32 | uint64(uint32(results[1]))
	}
	after, _ := m.Memory().Read(0, PageSize)
	return ending{result: results[0], fuel: m.get(GlobalFuel)}, after
}

func TestABranchOnTheOrderOfZeroAndSomeBitsGoesTheRightWay(t *testing.T) {
	var conditions []string
	for _, typ := range []string{"i32", "i64"} {
		bits, zero := fmt.Sprintf("(%s.and (local.get $%[1]s) (%[1]s.const -2))", typ), "("+typ+".const 0)"
		for comparison := range strings.FieldsSeq("eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u") {
			for _, operands := range []string{bits + zero, zero + bits} {
				condition := "(" + typ + "." + comparison + " " + operands + ")"
				conditions = append(conditions, condition, "(i32.eqz "+condition+")")
			}
		}
	}
	source := "(module"
	for n, condition := range conditions {
		source += fmt.Sprintf(`(func (export "f%d") (param $i32 i32) (param $i64 i64) (result i32) nop
			(if %s (then (return (i32.const 1)))) (i32.const 0))`, n, condition)
	}
	binary := wat.MustAssemble(source + ")")
	reference, errReference := newHarnessOn(t, wazero.NewRuntimeConfigInterpreter()).runtime.Instantiate(t.Context(), binary)
	optimised, err := newHarness(t).rewritten(binary)
	if err != nil || errReference != nil {
		t.Fatal(err, errReference)
	}
	for n, condition := range conditions {
		for _, x := range []int32{-2, 0, 2} {
			want, _ := reference.ExportedFunction(fmt.Sprint("f", n)).Call(t.Context(), api.EncodeI32(x), uint64(x))
			got, err := optimised.export(fmt.Sprint("f", n)).Call(t.Context(), api.EncodeI32(x), uint64(x))
			if err != nil || uint32(got[0]) != uint32(want[0]) {
				t.Errorf("%s of %d is %v, %v; want %v", condition, x, got, err, want)
			}
		}
	}
}

func TestAccessesAFixedDistanceApartShareOneCheck(t *testing.T) {
	rewritten, err := rewrite(wat.MustAssemble(`(module (memory 1) (func (param $p i64) nop
		(i64.store (i32.wrap_i64 (i64.add (local.get $p) (i64.const 8))) (i64.load offset=4 (i32.wrap_i64 (local.get $p))))))`))
	if err != nil {
		t.Fatal(err)
	}
	m, err := Parse(Optimise(rewritten.Binary))
	if err != nil {
		t.Fatal(err)
	}
	body := m.bodies[0]
	body.bytes(3) // one group of locals
	code, _ := decode(body)
	var offsets []int64
	for _, in := range code {
		if in.opcode >= opFirstAccess && in.opcode <= opLastAccess {
			offsets = append(offsets, in.operand)
		}
	}
	if got := fmt.Sprint(offsets); got != "[15 4 8]" {
		t.Errorf("the offsets are %s; want the last byte first, and then 4 and 8", got)
	}
}
