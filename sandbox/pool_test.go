package sandbox

import (
	"bytes"
	"context"
	"errors"
	"os"
	"runtime"
	"sync"
	"testing"
	"time"
)

var waiter = guest(exporting(`(drop (call $log (i32.const 0) (i32.const 0))) (call $answer (i32.const 1))`))

// park starts n calls and returns once all wait in their World. The function
// that it returns lets them finish.
func park(t *testing.T, m *Module, n int) (finish func()) {
	var waiting, finished sync.WaitGroup
	proceed := make(chan struct{})
	waiting.Add(n)
	for range n {
		finished.Go(func() {
			world := &script{block: func(context.Context) error { waiting.Done(); <-proceed; return nil }}
			if result, err := m.Call(context.Background(), Call{Export: "run", World: world}); err != nil || !result.Answered {
				t.Errorf("a parked call gave %+v, %v", result, err)
			}
		})
	}
	waiting.Wait()
	return func() { close(proceed); finished.Wait() }
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never: %s", what)
		}
	}
}

func TestConcurrencyIsLimitedByModule(t *testing.T) {
	onEngines(t, func(t *testing.T, r *Runtime) {
		m := load(t, r, waiter, Limits{Concurrency: 2})
		finish := park(t, m, 2)
		if _, err := m.Call(t.Context(), Call{Export: "run", Timeout: 50 * time.Millisecond}); !errors.Is(err, ErrBusy) {
			t.Errorf("a third call gave %v, want ErrBusy", err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Millisecond, cancel)
		_, err := m.Call(ctx, Call{Export: "run"})
		_ = failureOf(t, err, KindCancelled)
		succeed(t, load(t, r, waiter, Limits{Concurrency: 1}), Call{Export: "run"})

		time.AfterFunc(time.Millisecond, finish)
		succeed(t, m, Call{Export: "run"})
	})
}

func TestThePoolIsBoundedAndShrinks(t *testing.T) {
	onEngines(t, func(t *testing.T, r *Runtime) {
		calls := sized(100, 5000)
		m := load(t, r, waiter, Limits{Concurrency: calls})
		park(t, m, calls)()
		if n := len(idle(m)); n != maxIdle {
			t.Errorf("%d instances are idle, want %d", n, maxIdle)
		}
		r.idleTime = 5 * time.Millisecond
		m = load(t, r, waiter, Limits{})
		park(t, m, 10)()
		eventually(t, "a light load needs one instance", func() bool {
			succeed(t, m, Call{Export: "run"})
			return len(idle(m)) <= 1
		})
		eventually(t, "no load needs none", func() bool { return len(idle(m)) == 0 })
	})
}

func TestCloseWaitsForCalls(t *testing.T) {
	onEngines(t, func(t *testing.T, r *Runtime) {
		m := load(t, r, waiter, Limits{})
		finish := park(t, m, 2)
		closed := make(chan error, 1)
		go func() { closed <- r.Close() }()
		eventually(t, "new calls are turned away", func() bool {
			_, err := m.Call(t.Context(), Call{Export: "run"})
			return errors.Is(err, ErrClosed)
		})
		if len(closed) > 0 {
			t.Error("Close returned with calls in flight")
		}
		finish()
		if err := errors.Join(<-closed, m.Close()); err != nil {
			t.Error(err)
		}
		if _, err := r.Load(t.Context(), waiter, Limits{}); !errors.Is(err, ErrClosed) {
			t.Errorf("Load gave %v, want ErrClosed", err)
		}
	})
}

func collectGarbage() { runtime.GC() }

// allocated returns the bytes ever allocated on the Go heap.
func allocated() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}

// A footprint's mappings and files are zero where there is no /proc.
type footprint struct{ heapKiB, goroutines, mappings, files int }

func measure() footprint {
	collectGarbage()
	collectGarbage()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	maps, _ := os.ReadFile("/proc/self/maps")
	files, _ := os.ReadDir("/proc/self/fd")
	return footprint{int(stats.HeapAlloc >> 10), runtime.NumGoroutine(), bytes.Count(maps, []byte("\n")), len(files)}
}

func TestCallsAndLoadsLeakNothing(t *testing.T) {
	binary := guest(table + exporting(`(drop (ref.func $answer)) (drop (memory.grow (i32.const 1))) (call $read (i32.const 70000))
		(call $answer (i32.div_u (i32.const 1) (local.get $n)))`))
	onEngines(t, func(t *testing.T, r *Runtime) {
		m := load(t, r, binary, Limits{})
		work := func(calls int) {
			for i := range calls {
				if _, err := m.Call(t.Context(), Call{Export: "run", Input: make([]byte, i%10)}); (err != nil) != (i%10 == 0) {
					t.Fatalf("call %d: %v", i, err)
				}
			}
			for range 60 {
				other := load(t, r, binary, Limits{})
				number(t, other, "run", 1)
				other.Close()
			}
		}
		work(100)
		before := measure()
		work(sized(2000, 100_000))
		after := measure()
		if after.heapKiB > before.heapKiB+512 || after.goroutines > before.goroutines || after.mappings > before.mappings+40 || after.files > before.files {
			t.Errorf("before %+v, after %+v", before, after)
		}
	})
}

func TestIdleInstancesShareBoundedMemory(t *testing.T) {
	onEngines(t, func(t *testing.T, r *Runtime) {
		dirty := guest(exporting(`(drop (memory.grow (i32.const 48))) (memory.fill (i32.const 65536) (i32.const 1) (i32.const 3145728))
			(drop (call $log (i32.const 0) (i32.const 0))) (call $write (i32.const 0) (i32.const 0))`))
		before := r.idleBytes.Load()
		heavy, light := load(t, r, dirty, Limits{}), load(t, r, waiter, Limits{})
		park(t, heavy, 24)()
		park(t, light, 24)()
		if held := r.idleBytes.Load(); held > maxIdleBytes*2/3 || len(idle(light)) != 24 {
			t.Errorf("idle instances hold %d bytes, and %d are the light module's", held, len(idle(light)))
		}
		heavy.Close()
		light.Close()
		if held := r.idleBytes.Load(); held != before {
			t.Errorf("%d bytes are still counted", held-before)
		}
	})
}
