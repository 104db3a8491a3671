package crash

import (
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/storage/record"
)

func trapped(output string, stack ...string) record.Call {
	return record.Call{ID: "1", Export: "baton_handle", Output: output, Failure: &record.Failure{Kind: "trap", Message: "unreachable", Stack: stack}}
}

const ended = "baton_handle ended with trap: unreachable"

func TestReadsGosTraceback(t *testing.T) {
	output := "hello\npanic: on \x1b[2Jfire\n\tand again\n\ngoroutine 1 [running]:\nexample.org/x/shop.(*Cart).Add(0x1, {0x2, 0x3})\n\texample.org/x/shop/cart.go:12 +0x4\n" +
		"main.handle(...)\n\t./main.go:7\n\ngoroutine 2 [idle]:\nmain.other()\n\t./main.go:9\n"
	want := []string{ended, "panic: on fire", "and again", "at shop.(*Cart).Add (cart.go:12)", "at main.handle (main.go:7)"}
	if got := new(Log).Note(trapped(output, "runtime.abort")); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestReadsRustsLogAndStack(t *testing.T) {
	var log Log
	log.Note(record.HostCall{Call: "1", Import: "log", Request: []byte(`{"level":"error","message":"panicked at src/lib.rs:9:5:\non fire"}`)})
	log.Note(record.HostCall{Call: "2", Import: "log", Request: []byte(`{"level":"error","message":"another call's"}`)})
	got := log.Note(trapped("", "_RNvCsGIExRX8pES_7___rustc10rust_panic", "_RNvNtCs3O6bguQwcd4_4core9panicking9panic_fmt", "_ZN6orders6handle17h0123456789abcdefE",
		"_ZN5baton5serve28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE", "_RNvCs3O6bguQwcd4_6orders3run", "_ZN99short", "baton_handle"))
	want := []string{ended, "panicked at src/lib.rs:9:5:", "on fire", "at orders::handle", "at baton::serve::{{closure}}", "at orders::run", "at _ZN99short", "at baton_handle"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestReadsAnInterpretersTraceback(t *testing.T) {
	output := "hello\npanic: KeyError: 'x' (main.py:3)\n" + strings.Repeat("    at f (main.py:3)\n", 10)
	want := append([]string{ended, "panic: KeyError: 'x' (main.py:3)"}, slices.Repeat([]string{"at f (main.py:3)"}, 10)...)
	for _, trap := range scriptTraps {
		if got := new(Log).Note(trapped(output, trap, "func[1384]")); !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	}
}

func TestReadsAToolsException(t *testing.T) {
	for message, want := range map[string][]string{
		`the tool track threw Error: x (a.ts:3)\n    at execute (a.ts:3)`: {"the tool track threw Error: x (a.ts:3)", "at execute (a.ts:3)"},
		`the tool track failed:\n  File main.py, line 3\nKeyError`:        {"the tool track failed:", "File main.py, line 3", "KeyError"},
		"the tool shed is locked":                                         nil,
	} {
		if got := OfTool(record.HostCall{Import: "log", Request: []byte(`{"level":"warn","message":"` + message + `"}`)}); !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	}
}

func FuzzNote(f *testing.F) {
	f.Add("panic: x\n\ngoroutine 1 [running]:\n"+strings.Repeat("f()\n\ta.go:1\n", 99), "_ZN1a17h0123456789abcdefE")
	f.Add("", "_RINvNtNtCsljiztaTWNn0_3std3sys9backtrace26___rust_end_short_backtraceNCNvNtB6_9panicking13panic_handler0zEB6_")
	f.Add(strings.Repeat("é", 999), "_ZN")
	f.Fuzz(func(t *testing.T, output, name string) {
		lines := new(Log).Note(trapped(output, name))
		unfit := func(line string) bool {
			return len([]rune(line)) > maxLength+1 || strings.ContainsAny(line, "\x1b\n\r")
		}
		if len(lines) > maxLines+1 || slices.ContainsFunc(lines, unfit) {
			t.Errorf("got %q", lines)
		}
	})
}
