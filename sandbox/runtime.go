// Package sandbox runs one export of one untrusted WebAssembly module under
// limits, from the same initialised state every time.
//
// Open a Runtime, Load a module into it, and Call the module's exports.
// Everything that a guest learns from outside comes through the call's World,
// so the same input and the same answers give the same requests, answer and
// fuel, on any engine.
//
// This package is internal to Baton and makes no promise of compatibility.
package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/baton/baton/sandbox/internal/engine"
	"github.com/baton/baton/sandbox/internal/engine/wazero"
	"github.com/baton/baton/sandbox/internal/memory"
)

// RewriterVersion changes whenever the same call could use different fuel or
// stop at a different step. A recorded Stop or fuel reading holds for one version.
const RewriterVersion = 1

var engines = map[string]engine.Kind{"wazero": wazero.Kind}

// Engines returns the names of the engines in this build, the default first.
func Engines() []string {
	names := slices.Sorted(maps.Keys(engines))
	slices.Reverse(names)
	return names
}

// Options configure a Runtime.
type Options struct {
	// Engine is "wazero", the default, or "wasmtime".
	Engine string
	// CacheDir keeps compiled code between runs; "" keeps none. It is created
	// if need be. Its content runs natively, so Open refuses a folder that
	// another user can write.
	CacheDir string
}

// A Runtime compiles and runs modules on one engine. It is safe for concurrent
// use, and whoever opens it closes it.
type Runtime struct {
	name      string
	engine    engine.Engine
	compiler  *compiler
	strategy  memory.Strategy
	idleTime  time.Duration
	idleBytes atomic.Int64 // what the idle instances of all modules hold

	loads     gate
	closeOnce sync.Once
	closeErr  error
	mu        sync.Mutex
	modules   map[*Module]bool
}

// Open returns a Runtime.
func Open(options Options) (*Runtime, error) {
	name := cmp.Or(options.Engine, "wazero")
	kind, known := engines[name]
	switch {
	case !known && name == "wasmtime":
		return nil, errors.New("this build has no wasmtime; build with cgo and the tag, as in `CGO_ENABLED=1 go build -tags wasmtime ./cmd/baton`, or use the engine wazero")
	case !known:
		return nil, fmt.Errorf("unknown engine %q; use wazero or wasmtime", name)
	}
	cache, err := openCache(options.CacheDir, name)
	if err != nil {
		return nil, fmt.Errorf("compile cache: %w", err)
	}
	e, err := kind.New(importTypes())
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", name, err)
	}
	return &Runtime{
		name: name, engine: e, compiler: newCompiler(name, e, cache), strategy: memory.Best(), idleTime: idleTime,
		modules: map[*Module]bool{},
	}, nil
}

// Engine returns the name of the engine.
func (r *Runtime) Engine() string { return r.name }

// MaxCalls is how many calls the process can bear to have in progress, in all modules.
func (r *Runtime) MaxCalls() int { return r.engine.MaxCalls() }

// Close waits for loads and calls in flight, and closes all modules. It may be
// called more than once.
func (r *Runtime) Close() error {
	r.closeOnce.Do(func() {
		r.loads.close()
		r.mu.Lock()
		modules := slices.Collect(maps.Keys(r.modules))
		r.mu.Unlock()
		for _, m := range modules {
			m.Close()
		}
		r.closeErr = r.engine.Close()
	})
	return r.closeErr
}

// A gate counts the work in flight, and lets no more in once closed.
type gate struct {
	mu     sync.Mutex
	closed bool
	inside sync.WaitGroup
}

func (g *gate) enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		g.inside.Add(1)
	}
	return !g.closed
}

func (g *gate) leave() { g.inside.Done() }

// close returns when all who entered have left.
func (g *gate) close() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	g.inside.Wait()
}
