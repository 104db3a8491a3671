package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/bench/guest/work"
)

func (b *bench) scale() {
	binary := b.guest("baton")
	for _, engine := range sandbox.Engines() {
		fmt.Printf("\n%s\n", engine)
		options := sandbox.Options{Engine: engine, CacheDir: filepath.Join(b.dir, "cache")}
		r := must(sandbox.Open(options))
		m := must(r.Load(context.Background(), binary, sandbox.Limits{Concurrency: waiters}))
		b.manyCalls(engine, m)
		b.waitingCalls(engine, m)
		check(r.Close())
		b.manyPlugins(options, binary)
	}
}

// memoryMiB returns the process's proportional set size, which counts a shared
// page once, and its page tables.
func memoryMiB() int {
	total := 0
	for path, field := range map[string]string{"/proc/self/smaps_rollup": "Pss", "/proc/self/status": "VmPTE"} {
		match := regexp.MustCompile(`(?m)^` + field + `:\s+(\d+) kB`).FindSubmatch(must(os.ReadFile(path)))
		if match == nil {
			log.Fatalf("%s has no %s", path, field)
		}
		total += must(strconv.Atoi(string(match[1])))
	}
	return total >> 10
}

type footprint struct{ memory, mappings, goroutines int }

func (f footprint) String() string {
	return fmt.Sprintf("%d MiB, %d mappings, %d goroutines", f.memory, f.mappings, f.goroutines)
}

func settled() footprint {
	runtime.GC()
	debug.FreeOSMemory()
	return footprint{memoryMiB(), bytes.Count(must(os.ReadFile("/proc/self/maps")), []byte("\n")), runtime.NumGoroutine()}
}

// manyCalls mixes small calls, large ones and traps.
func (b *bench) manyCalls(engine string, m *sandbox.Module) {
	small, large := work.Turn(1_000), work.Turn(10_000)
	run := func(calls int) footprint {
		for i := range calls {
			input, traps := small, i%1000 == 0
			if traps {
				input = []byte("not JSON")
			} else if i%50 == 0 {
				input = large
			}
			if _, err := m.Call(context.Background(), sandbox.Call{Export: "handle", Input: input}); (err != nil) != traps {
				log.Fatalf("call %d: %v", i, err)
			}
		}
		return settled()
	}
	before, after := run(5_000), run(100_000)
	flat := after.memory <= before.memory+8 && after.mappings <= before.mappings+16 && after.goroutines <= before.goroutines
	fmt.Printf("  100,000 calls: from %v to %v%s\n", before, after, b.verdict(engine, "flat", flat))
}

const waiters, targetPlugins = 5_000, 50

// A parkingWorld holds every host call until proceed is closed.
type parkingWorld struct {
	waiting sync.WaitGroup
	proceed chan struct{}
}

func (w *parkingWorld) HostCall(context.Context, string, []byte) ([]byte, error) {
	w.waiting.Done()
	<-w.proceed
	return []byte(`{"ok":{}}`), nil
}

func (*parkingWorld) Now(bool) int64                             { return 0 }
func (*parkingWorld) Random([]byte)                              {}
func (*parkingWorld) Sleep(context.Context, time.Duration) error { return nil }
func (*parkingWorld) Output(int, []byte)                         {}

func (b *bench) waitingCalls(engine string, m *sandbox.Module) {
	world := &parkingWorld{proceed: make(chan struct{})}
	world.waiting.Add(waiters)
	input, start := work.Turn(1_000), time.Now()
	var calls sync.WaitGroup
	for range waiters {
		calls.Go(func() {
			must(m.Call(context.Background(), sandbox.Call{Export: "ask", Input: input, World: world, Timeout: time.Hour}))
		})
	}
	world.waiting.Wait()
	took, memory := time.Since(start), memoryMiB()
	close(world.proceed)
	calls.Wait()
	fmt.Printf("  5,000 calls waiting in a host function: %d MiB in all, reached in %.1f s%s; then %v\n",
		memory, took.Seconds(), b.verdict(engine, "2 GiB", memory <= 2048), settled())
}

// variant changes a constant in the guest's code, so that it is compiled and
// cached as a module of its own.
func variant(binary []byte, n int) []byte {
	marker := []byte{0x42, 0x81, 0x82, 0x83, 0x84, 0x85, 0x06} // i64.const of the guest's marker
	if bytes.Count(binary, marker) != 1 {
		log.Fatal("the guest's marker was not found")
	}
	changed := bytes.Clone(marker)
	changed[1] = 0x80 | byte(n)
	return bytes.Replace(binary, marker, changed, 1)
}

func (b *bench) manyPlugins(options sandbox.Options, binary []byte) {
	variants := make([][]byte, b.plugins)
	for n := range variants {
		variants[n] = variant(binary, n)
	}
	load := func() (wall, cpu time.Duration) {
		start, used := time.Now(), processorTime()
		r := must(sandbox.Open(options))
		defer r.Close()
		var loads errgroup.Group
		loads.SetLimit(runtime.GOMAXPROCS(0))
		for _, binary := range variants {
			loads.Go(func() error {
				_, err := r.Load(context.Background(), binary, sandbox.Limits{})
				return err
			})
		}
		check(loads.Wait())
		return time.Since(start), processorTime() - used
	}
	cold, _ := load()
	warm, warmCPU := load()
	allowed := 5 * time.Second * time.Duration(b.plugins) / targetPlugins
	fmt.Printf("  %d different Go plugins of %.1f MB: %.1f s with a cold cache, %.1f s with a warm one (%.1f s of CPU)%s\n",
		b.plugins, float64(len(binary))/1e6, cold.Seconds(), warm.Seconds(), warmCPU.Seconds(), b.verdict(options.Engine, fmt.Sprint(allowed), warm < allowed))
}
