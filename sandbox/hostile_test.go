package sandbox

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/baton/baton/sandbox/internal/engine"
)

func forever(body string) string { return `(loop $again ` + body + ` (br $again))` }

// doubling has no loop and little depth, and makes 2^60 calls.
func doubling() string {
	fields := `(func $f60)`
	for i := range 60 {
		fields += fmt.Sprintf(`(func $f%d (call $f%d) (call $f%[2]d))`, i, i+1)
	}
	return fields + exporting(`(call $f0)`)
}

const table = `(table $t 2 funcref) (elem (i32.const 0) $answer)`

var misbehaving = []struct{ name, fields, kind, message string }{
	{"endless loop", exporting(forever("")), KindOutOfFuel, "fuel"},
	{"endless dispatch", exporting(`(loop $l (block $a (block $b (br_table $b $a (local.get $i)))
		(local.set $i (i32.const 1)) (br $l)) (local.set $i (i32.const 0)) (br $l))`), KindOutOfFuel, "fuel"},
	{"exponential recursion", doubling(), KindOutOfFuel, "fuel"},
	{"deep stack", exporting(`(call $run (i32.const 0))`), KindTrap, engine.StackExhausted},
	{"deep stack of large frames", `(func $big (local` + strings.Repeat(" v128", 2000) + `) (call $big))` + exporting(`(call $big)`), KindTrap, engine.StackExhausted},
	{"deep stack through a table", `(table 1 funcref) (elem (i32.const 0) $run)` + exporting(`(call_indirect (param i32) (i32.const 0) (i32.const 0))`), KindTrap, engine.StackExhausted},
	{"memory growth", exporting(forever(`(drop (memory.grow (i32.const 1)))`)), KindOutOfMemory, "the limit is 4 MiB"},
	{"memory growth at once", exporting(`(drop (memory.grow (i32.const -1)))`), KindOutOfMemory, "the limit is 4 MiB"},
	{"table growth", table + exporting(forever(`(drop (table.grow $t (ref.null func) (i32.const 50000)))`)), KindOutOfMemory, "table entries"},
	{"table growth at once", table + exporting(`(drop (table.grow $t (ref.null func) (i32.const -1)))`), KindOutOfMemory, "table entries"},
	{"memory.fill loop", exporting(forever(`(memory.fill (i32.const 0) (i32.const 1) (i32.const 65536))`)), KindOutOfFuel, "fuel"},
	{"memory.copy loop", exporting(forever(`(memory.copy (i32.const 0) (i32.const 1) (i32.const 65000))`)), KindOutOfFuel, "fuel"},
	{"table.fill loop", `(table $t 100000 funcref)` + exporting(forever(`(table.fill $t (i32.const 0) (ref.null func) (i32.const 100000))`)), KindOutOfFuel, "fuel"},
	{"ref.func loop", table + exporting(forever(`(drop (ref.func $answer))`)), KindOutOfFuel, "fuel"},
	{"loop of sleeps", exporting(forever(`(call $sleep (i64.const 1))`)), KindOutOfFuel, "fuel"},
	{"log flood", exporting(forever(`(drop (call $log (i32.const 0) (i32.const 1000)))`)), KindOutOfFuel, "fuel"},
	{"stdout flood", exporting(`(i32.store (i32.const 4) (i32.const 65536))` +
		forever(`(drop (call $fd_write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))`)), KindOutOfFuel, "fuel"},
	{"randomness flood", exporting(forever(`(drop (call $random (i32.const 0) (i32.const 65536)))`)), KindTrap, "1 MiB of randomness"},
	{"huge answer", exporting(`(call $write (i32.const 0) (i32.const 4097))`), KindAnswerTooLarge, "the answer is 4097 bytes"},
	{"huge request", exporting(`(drop (call $log (i32.const 0) (i32.const 4097)))`), KindAnswerTooLarge, "a request"},
	{"read out of range", exporting(`(call $read (i32.const 65534))`), KindTrap, "pointer out of range"},
	{"write out of range", exporting(`(call $write (i32.const 65536) (i32.const 1))`), KindTrap, "pointer out of range"},
	{"write that wraps around", exporting(`(call $write (i32.const -1) (i32.const 2))`), KindTrap, "pointer out of range"},
	{"request out of range", exporting(`(drop (call $log (i32.const 1) (i32.const -1)))`), KindTrap, "pointer out of range"},
	{"vector out of range", exporting(`(i64.store (i32.const 0) (i64.const -1))
		(drop (call $fd_write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))`), KindTrap, "pointer out of range"},
	{"poll out of range", exporting(`(drop (call $poll (i32.const 65500) (i32.const 0) (i32.const 1) (i32.const 0)))`), KindTrap, "pointer out of range"},
	{"load out of range", exporting(`(call $answer (i32.load (i32.const 65533)))`), KindTrap, engine.MemoryAccess},
	{"load at a huge offset", exporting(`(call $answer (i32.load offset=4294967295 (local.get $n)))`), KindTrap, engine.MemoryAccess},
	{"fill out of range", exporting(`(memory.fill (i32.const 65535) (i32.const 1) (i32.const 2))`), KindTrap, engine.MemoryAccess},
	{"null call", table + exporting(`(call_indirect (i32.const 1))`), KindTrap, engine.TableAccess},
	{"call out of range", table + exporting(`(call_indirect (i32.const 2))`), KindTrap, engine.TableAccess},
	{"call of the wrong type", table + exporting(`(call_indirect (i32.const 0))`), KindTrap, engine.CallType},
	{"division by zero", exporting(`(call $answer (i32.div_u (local.get $n) (local.get $i)))`), KindTrap, engine.DivideByZero},
	{"overflow", exporting(`(call $answer (i32.div_s (i32.const 0x80000000) (i32.const -1)))`), KindTrap, engine.Overflow},
	{"NaN to integer", exporting(`(call $answer (i32.trunc_f32_s (f32.const nan)))`), KindTrap, engine.BadConversion},
	{"unreachable", exporting(`unreachable`), KindTrap, engine.Unreachable},
	{"exit", exporting(`(call $exit (i32.const 0))`), KindTrap, "exited with code 0"},
}

var echo = guest(exporting(`(call $read (i32.const 0)) (call $write (i32.const 0) (local.get $n))`))

// keepAnswering calls a well-behaved module until the test ends, and fails the
// test if one call does.
func keepAnswering(t *testing.T, r *Runtime) {
	m := load(t, r, echo, Limits{})
	var done sync.WaitGroup
	done.Go(func() {
		for {
			result, err := m.Call(context.Background(), Call{Export: "run", Input: []byte("fine")})
			if err != nil || string(result.Answer) != "fine" {
				t.Errorf("the well-behaved module gave %q, %v", result.Answer, err)
			}
			select {
			case <-t.Context().Done():
				return
			case <-time.After(time.Millisecond):
			}
		}
	})
	t.Cleanup(done.Wait)
}

// keepSmall fails the test if the process's peak memory rises far during it. That
// counts what the Go heap does not: guests' memories, and an engine's own.
func keepSmall(t *testing.T) {
	peakKiB := func() (peak int) {
		status, _ := os.ReadFile("/proc/self/status")
		_, line, _ := strings.Cut(string(status), "VmHWM:")
		_, _ = fmt.Sscan(line, &peak) // zero where there is no /proc
		return peak
	}
	before := peakKiB()
	t.Cleanup(func() {
		if rise := (peakKiB() - before) >> 10; rise > 256 {
			t.Errorf("the process's peak memory rose by %d MiB", rise)
		}
	})
}

func TestMisbehavingGuests(t *testing.T) {
	const fuel = 1_000_000
	type ending struct {
		Failure Failure
		Fuel    uint64
	}
	first := map[string]ending{}
	onEngines(t, func(t *testing.T, r *Runtime) {
		keepAnswering(t, r)
		keepSmall(t)
		for _, test := range misbehaving {
			t.Run(test.name, func(t *testing.T) {
				m := load(t, r, guest(test.fields), Limits{Memory: 4 << 20, Answer: 4096})
				defer m.Close()
				for range 2 {
					before := allocated()
					result, err := m.Call(t.Context(), Call{Export: "run", Input: []byte("input"), World: new(script), Fuel: fuel})
					if grew := allocated() - before; grew > 48<<20 {
						t.Errorf("the host allocated %d MiB", grew>>20)
					}
					failure := failureOf(t, err, test.kind)
					if !strings.Contains(failure.Message, test.message) {
						t.Errorf("the message is %q, want %q in it", failure.Message, test.message)
					}
					if result.Answered || result.Fuel == 0 || result.Fuel > fuel || len(failure.Stack) == 0 {
						t.Errorf("result %+v, stack %q", result, failure.Stack)
					}
					got := ending{*failure, result.Fuel}
					if _, ok := first[test.name]; !ok {
						first[test.name] = got
					}
					if want := first[test.name]; !reflect.DeepEqual(got, want) {
						t.Errorf("it ended with\n%+v\nand before with\n%+v", got, want)
					}
				}
			})
		}
	})
}

func TestTheClockStopsWhatFuelWouldNot(t *testing.T) {
	onEngines(t, func(t *testing.T, r *Runtime) {
		keepAnswering(t, r)
		for name, fields := range map[string]string{
			"endless loop":          exporting(forever("")),
			"exponential recursion": doubling(),
			"memory.fill loop":      exporting(forever(`(memory.fill (i32.const 0) (i32.const 1) (i32.const 65536))`)),
			"endless sleep":         exporting(`(call $sleep (i64.const -1))`),
			"endless host call":     exporting(`(drop (call $log (i32.const 0) (i32.const 0)))`),
		} {
			t.Run(name, func(t *testing.T) {
				_, err := load(t, r, guest(fields), Limits{}).Call(t.Context(), Call{
					Export: "run", World: &script{block: untilDone}, Fuel: 1 << 63, Timeout: 20 * time.Millisecond,
				})
				_ = failureOf(t, err, KindTimeout)
			})
		}
	})
}

func TestSpinningGuestsStarveNobody(t *testing.T) {
	const spinners = 32
	onEngines(t, func(t *testing.T, r *Runtime) {
		m := load(t, r, guest(exporting(`(drop (call $log (i32.const 0) (i32.const 0)))`+forever(""))), Limits{})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var started, ended sync.WaitGroup
		var cancelled atomic.Int32
		started.Add(spinners)
		for range spinners {
			ended.Go(func() {
				world := &script{block: func(context.Context) error { started.Done(); return nil }}
				_, err := m.Call(ctx, Call{Export: "run", World: world, Fuel: 1 << 63})
				if failure, ok := err.(*Failure); ok && failure.Kind == KindCancelled {
					cancelled.Add(1)
				}
			})
		}
		started.Wait()
		collectGarbage() // which stops the world, so every guest must yield
		succeed(t, load(t, r, echo, Limits{}), Call{Export: "run"})
		cancel()
		ended.Wait()
		if cancelled.Load() != spinners {
			t.Errorf("%d of %d calls were cancelled", cancelled.Load(), spinners)
		}
	})
}

func TestFuelBoundsEveryStretchOfCode(t *testing.T) {
	onEngines(t, func(t *testing.T, r *Runtime) {
		const increment = `(local.set $i (i32.add (local.get $i) (i32.const 1)))`
		for name, test := range map[string]struct {
			body  string
			least uint64
		}{
			"straight line":    {strings.Repeat(increment, 2560), 40},
			"untaken branches": {strings.Repeat(`(block (br_if 0 (i32.eqz (local.get $n))) `+strings.Repeat(increment, 70)+`)`+increment, 256), 7},
			"bulk memory":      {`(memory.fill (i32.const 0) (i32.const 1) (i32.const 64000))`, 1000},
		} {
			m := load(t, r, guest(exporting(test.body)), Limits{})
			fuel := succeed(t, m, Call{Export: "run"}).Fuel
			if fuel < test.least {
				t.Errorf("%s cost %d, want at least %d", name, fuel, test.least)
			}
			succeed(t, m, Call{Export: "run", Fuel: fuel})
			_, err := m.Call(t.Context(), Call{Export: "run", Fuel: fuel - 1})
			_ = failureOf(t, err, KindOutOfFuel)
		}
	})
}
