package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/baton/baton/sandbox/guesttest"
	"github.com/baton/baton/sandbox/internal/memory"
	"github.com/baton/baton/sandbox/wat"
)

// sized picks the size of a proof: small by default, full in CI.
func sized(small, full int) int {
	if os.Getenv("BATON_TEST_FULL") == "1" {
		return full
	}
	return small
}

func open(t testing.TB, options Options) *Runtime {
	t.Helper()
	r, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	})
	return r
}

// onEngines runs a test on each engine in this build.
func onEngines(t *testing.T, test func(*testing.T, *Runtime)) {
	for _, engine := range Engines() {
		t.Run(engine, func(t *testing.T) { test(t, open(t, Options{Engine: engine})) })
	}
}

// onResets runs a test on each engine with each way to reset that works here.
func onResets(t *testing.T, test func(*testing.T, *Runtime)) {
	onEngines(t, func(t *testing.T, r *Runtime) {
		for r.strategy = memory.Compare; r.strategy <= memory.Best(); r.strategy++ {
			t.Run(r.strategy.String(), func(t *testing.T) { test(t, r) })
		}
	})
}

// guest assembles a module from fields, after some imports and a page of memory.
func guest(fields string) []byte {
	return wat.MustAssemble(`(module
		(import "baton_v1" "read" (func $read (param i32)))
		(import "baton_v1" "write" (func $write (param i32 i32)))
		(import "baton_v1" "log" (func $log (param i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
		(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
		(memory (export "memory") 1)
		(func $sleep (param $ns i64)
			(i64.store (i32.const 1048) (local.get $ns))
			(drop (call $poll (i32.const 1024) (i32.const 1088) (i32.const 1) (i32.const 1120))))
		(func $answer (param i32)
			(i32.store (i32.const 0) (local.get 0))
			(call $write (i32.const 0) (i32.const 4)))
		` + fields + `)`)
}

// exporting returns the export "run" with this body.
func exporting(body string) string {
	return `(func $run (export "run") (param $n i32) (local $i i32) ` + body + `)`
}

func load(t testing.TB, r *Runtime, binary []byte, limits Limits) *Module {
	t.Helper()
	m, err := r.Load(t.Context(), binary, limits)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func loadGo(t testing.TB, engine string, limits Limits) *Module {
	r := open(t, Options{Engine: engine, CacheDir: guesttest.CacheDir(t)})
	return load(t, r, guesttest.Go(t, "github.com/baton/baton/sandbox/testdata/guest"), limits)
}

func succeed(t testing.TB, m *Module, call Call) Result {
	t.Helper()
	result, err := m.Call(t.Context(), call)
	if err != nil {
		t.Fatalf("%s: %v", call.Export, err)
	}
	return result
}

// number runs an export that answers with $answer.
func number(t testing.TB, m *Module, export string, inputSize int) uint32 {
	t.Helper()
	return little.Uint32(succeed(t, m, Call{Export: export, Input: make([]byte, inputSize)}).Answer)
}

func failureOf(t testing.TB, err error, kind string) *Failure {
	t.Helper()
	failure, ok := errors.AsType[*Failure](err)
	if !ok || failure.Kind != kind {
		t.Fatalf("got %v, want a failure of kind %s", err, kind)
	}
	return failure
}

// A script is a World that writes down what it is asked. Its sleeps take no
// time unless block is set.
type script struct {
	asked []string
	slept time.Duration
	// block, if set, runs in each HostCall and Sleep.
	block func(context.Context) error
}

func (s *script) note(format string, args ...any) {
	if len(s.asked) < 1000 {
		s.asked = append(s.asked, fmt.Sprintf(format, args...))
	}
}

func (s *script) wait(ctx context.Context) error {
	if s.block == nil {
		return nil
	}
	return s.block(ctx)
}

func (s *script) HostCall(ctx context.Context, name string, request []byte) ([]byte, error) {
	s.note("%s %s", name, request)
	return append([]byte("re: "), request...), s.wait(ctx)
}

func (s *script) Now(monotonic bool) int64 {
	s.note("now %v", monotonic)
	if monotonic {
		return int64(s.slept)
	}
	return time.Date(2030, time.March, 4, 5, 6, 7, 0, time.UTC).Add(s.slept).UnixNano()
}

func (s *script) Random(p []byte) {
	s.note("random %d", len(p))
	clear(p)
}

func (s *script) Sleep(ctx context.Context, d time.Duration) error {
	s.note("sleep %v", d)
	s.slept += d
	return s.wait(ctx)
}

func (s *script) Output(fd int, p []byte) { s.note("output %d %.40s", fd, p) }

func untilDone(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}
