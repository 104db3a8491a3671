package sandbox

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/sandbox/internal/child"
	"github.com/baton/baton/sandbox/internal/wasm"
)

// indirectCalls is a legal module on which a compiler spends about 2 KiB for each of its bytes.
func indirectCalls(n int) []byte {
	return guest(`(type $t (func (param i32))) (table 1 funcref)
		(func (param i32) ` + strings.Repeat("local.get 0 local.get 0 call_indirect (type $t) ", n) + `)`)
}

// ordinary is cheap, but too large to be compiled in this process.
var ordinary = guest(exporting(strings.Repeat("i32.const 1000000 drop ", smallSize/4) + `(call $answer (i32.const 7))`))

func rewritten(t *testing.T, binary []byte) *wasm.Rewritten {
	t.Helper()
	parsed, err := wasm.Parse(binary)
	if err != nil {
		t.Fatal(err)
	}
	m, err := parsed.Rewrite()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func limitCompiling(r *Runtime, limits child.Limits) {
	r.compiler.limits = func(string, int64) child.Limits { return limits }
}

func TestCostlyAndInvalidModulesAreRefusedByAChild(t *testing.T) {
	costly := indirectCalls(150_000)
	illTyped := guest(exporting(strings.Repeat("nop ", smallSize) + `(i32.add (i64.const 1))`))
	onEngines(t, func(t *testing.T, r *Runtime) {
		keepSmall(t)
		if runtime.GOOS == "linux" || r.name == "wazero" {
			if _, err := r.Load(t.Context(), costly, Limits{}); err == nil || !strings.Contains(err.Error(), "MiB of memory, which is the limit") {
				t.Errorf("got %v", err)
			}
		}
		limitCompiling(r, child.Limits{Memory: 1 << 30, CPU: time.Microsecond})
		if _, err := r.Load(t.Context(), costly, Limits{}); err == nil || !strings.Contains(err.Error(), "compiling the module takes more than") {
			t.Errorf("got %v", err)
		}
		r.compiler.limits = compileLimits
		if _, err := r.Load(t.Context(), illTyped, Limits{}); err == nil || !strings.Contains(err.Error(), "type mismatch") {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheCompilersLimitsAreThoseInTheManual(t *testing.T) {
	for size, want := range map[int64]child.Limits{
		0:        {Memory: 128 << 20, CPU: 30 * time.Second},
		6 << 20:  {Memory: 256 << 20, CPU: 120 * time.Second},
		64 << 20: {Memory: 1536 << 20, CPU: 990 * time.Second},
	} {
		if got := compileLimits("wazero", size); got != want {
			t.Errorf("%d bytes of code get %+v, want %+v", size, got, want)
		}
	}
}

func TestOnlyACheapModuleIsCompiledInThisProcess(t *testing.T) {
	manyLocals := guest(strings.Repeat(`(func (local`+strings.Repeat(" i32", 19_000)+`))`, 3))
	if size := len(rewritten(t, manyLocals).Binary); size > smallSize {
		t.Fatalf("it has %d bytes, so its work is not what counts", size)
	}
	onEngines(t, func(t *testing.T, r *Runtime) {
		r.compiler.full, r.compiler.quick = nil, nil
		load(t, r, echo, Limits{})
		for _, binary := range [][]byte{ordinary, manyLocals} {
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			if _, err := r.compiler.compile(ctx, rewritten(t, binary)); !errors.Is(err, context.Canceled) {
				t.Errorf("with no lane for a child, got %v", err)
			}
		}
	})
}

func TestACachedModuleNeedsNoChild(t *testing.T) {
	for _, engine := range Engines() {
		options := Options{Engine: engine, CacheDir: filepath.Join(t.TempDir(), "cache")}
		load(t, open(t, options), ordinary, Limits{})
		r := open(t, options)
		limitCompiling(r, child.Limits{})
		if got := number(t, load(t, r, ordinary, Limits{}), "run", 0); got != 7 {
			t.Errorf("%s answered %d", engine, got)
		}
	}
}

func TestAnOrdinaryModulePassesACostlyOne(t *testing.T) {
	onEngines(t, func(t *testing.T, r *Runtime) {
		r.compiler.full <- struct{}{}
		load(t, r, ordinary, Limits{})

		// One that outgrows the quick lane leaves it, and gets the full limits in its turn.
		r.compiler.quickLimits, r.compiler.quick = child.Limits{}, make(chan struct{})
		loaded := make(chan error)
		go func() {
			_, err := r.Load(t.Context(), ordinary, Limits{})
			loaded <- err
		}()
		<-r.compiler.quick
		r.compiler.quick <- struct{}{}
		<-r.compiler.full
		if err := <-loaded; err != nil {
			t.Error(err)
		}
	})
}

func TestMeteringCannotMultiplyAModuleInTheHost(t *testing.T) {
	loops := `(func ` + strings.Repeat("loop br 0 end ", 20_000) + `)`
	_, err := open(t, Options{}).Load(t.Context(), guest(strings.Repeat(loops, 30)), Limits{})
	if err == nil || !strings.Contains(err.Error(), "metering would more than double") {
		t.Errorf("got %v", err)
	}
}
