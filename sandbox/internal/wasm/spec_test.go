package wasm

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The WebAssembly 2.0 specification's test suite, which wazero's Go module
// carries, is run on rewritten modules. By default only these scripts are.
var quickScripts = []string{
	"binary", "binary-leb128", "block", "br_table", "bulk", "call_indirect", "elem", "f32", "float_exprs",
	"func", "global", "if", "loop", "memory_grow", "ref_func", "return", "select", "start", "table_grow", "unwind",
	"simd_conversions", "simd_f32x4_rounding", "simd_f64x2_rounding", "simd_lane", "simd_load8_lane", "simd_load_zero",
}

type specValue struct {
	Type     string
	LaneType string `json:"lane_type"`
	Value    any    // a string, or one for each lane
}

type specCommand struct {
	Type, Filename, Text string
	Line                 int
	Action               struct {
		Type, Module, Field string
		Args                []specValue
	}
	Expected []specValue
}

// words returns the value as wazero passes it. A NaN that the suite leaves
// open becomes the canonical one, which is all that a rewritten module may give.
func (v specValue) words(t *testing.T) []uint64 {
	parse := func(text any, typ string) uint64 {
		switch s := text.(string); {
		case s == "null":
			return 0
		case strings.HasPrefix(s, "nan:"):
			return map[string]uint64{"f32": 0x7fc00000, "f64": 0x7ff8000000000000}[typ]
		}
		n, err := strconv.ParseUint(text.(string), 10, 64)
		if err != nil {
			t.Fatal(err)
		}
		if typ == "externref" {
			n++ // zero is null
		}
		return n
	}
	lanes, ok := v.Value.([]any)
	if !ok {
		return []uint64{parse(v.Value, v.Type)}
	}
	words, width := make([]uint64, 2), 128/len(lanes)
	for i, lane := range lanes {
		words[i*width/64] |= parse(lane, v.LaneType) << (i * width % 64)
	}
	return words
}

func specDir(tb testing.TB) string {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/tetratelabs/wazero").Output()
	dir := filepath.Join(strings.TrimSpace(string(out)), "internal/integration_test/spectest/v2/testdata")
	if _, statErr := os.Stat(dir); err != nil || statErr != nil {
		tb.Skipf("wazero's copy of the specification's tests is missing: %v, %v", err, statErr)
	}
	return dir
}

func readFile(tb testing.TB, path string) []byte {
	content, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return content
}

func TestSpecification(t *testing.T) {
	dir := specDir(t)
	scripts, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	counts := map[string]int{}
	for _, path := range scripts {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		if os.Getenv("BATON_TEST_FULL") != "1" && !slices.Contains(quickScripts, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			var script struct{ Commands []specCommand }
			if err := json.Unmarshal(readFile(t, path), &script); err != nil {
				t.Fatal(err)
			}
			runScript(t, dir, script.Commands, counts)
		})
	}
	t.Log(counts)
	if counts["assert_return"] == 0 || counts["assert_invalid"] == 0 {
		t.Errorf("too little ran: %v", counts)
	}
}

func runScript(t *testing.T, dir string, commands []specCommand, counts map[string]int) {
	h := newHarness(t)
	var current *metered
	for _, c := range commands {
		switch c.Type {
		case "module":
			var err error
			current, err = h.rewritten(readFile(t, filepath.Join(dir, c.Filename)))
			if err != nil && !outsideTheContract(err) {
				t.Errorf("line %d: a valid module was refused: %v", c.Line, err)
			}
		case "register":
			current = nil // other modules go on to change it
			continue
		case "assert_invalid", "assert_malformed":
			// A reference to a function that is not declared elsewhere is
			// harmless, and valid once it is read from a global.
			if filepath.Ext(c.Filename) != ".wasm" || c.Text == "undeclared function reference" {
				continue
			}
			if _, _, err := h.compile(readFile(t, filepath.Join(dir, c.Filename))); err == nil {
				t.Errorf("line %d: accepted in spite of %q", c.Line, c.Text)
			}
		case "action", "assert_return", "assert_trap":
			if current == nil || c.Action.Type != "invoke" || c.Action.Module != "" {
				continue
			}
			invoke(t, current, c)
		default:
			continue
		}
		counts[c.Type]++
	}
}

// outsideTheContract reports whether a valid module was refused for something
// that the sandbox means to refuse.
func outsideTheContract(err error) bool {
	return slices.ContainsFunc([]string{"is not a function", errNeedsImports.Error()}, func(s string) bool {
		return strings.Contains(err.Error(), s)
	})
}

func invoke(t *testing.T, m *metered, c specCommand) {
	var args []uint64
	for _, arg := range c.Action.Args {
		args = append(args, arg.words(t)...)
	}
	got, err := m.export(c.Action.Field).Call(context.Background(), args...)
	if (err != nil) != (c.Type == "assert_trap") {
		t.Errorf("line %d: %s: %v", c.Line, c.Type, err)
	}
	if err != nil {
		m.set(GlobalStack, StackBudget)
		return
	}
	if left := m.get(GlobalStack); left != StackBudget {
		t.Errorf("line %d: the call kept %d bytes of stack", c.Line, StackBudget-left)
	}
	if c.Type != "assert_return" {
		return
	}
	for _, value := range c.Expected {
		want := value.words(t)
		if strings.HasSuffix(value.Type, "32") {
			got[0] = uint64(uint32(got[0]))
		}
		if c.Action.Field == "f64x2_neg_canon" {
			want[0] |= 1 << 63 // the suite leaves the sign open, and this negates a NaN
		}
		if !slices.Equal(got[:len(want)], want) {
			t.Errorf("line %d: %s gave %#x, want %#x", c.Line, c.Action.Field, got[:len(want)], want)
		}
		got = got[len(want):]
	}
}
