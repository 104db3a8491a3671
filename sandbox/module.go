package sandbox

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/baton/baton/sandbox/internal/engine"
	"github.com/baton/baton/sandbox/internal/wasm"
)

// A Module is a compiled and initialised module. It is safe for concurrent use.
// Close it, or its Runtime, to free it.
type Module struct {
	runtime  *Runtime
	parsed   *wasm.Module
	size     int
	limits   Limits
	exports  map[string]uint32 // those that Call can run
	compiled engine.Module
	globals  int
	snapshot snapshot
	pool     pool

	slots     *semaphore.Weighted // one for each call in progress that has no Share
	calls     gate
	closeOnce sync.Once
}

// Load checks, rewrites and compiles a module, runs its start function and
// _initialize, and keeps the resulting state for every call to start from.
// The Module keeps binary, which must not change afterwards.
//
// An error other than ErrClosed or the context's is a refusal that names its
// cause. If initialisation failed, it is an *InitError, which wraps a *Failure.
func (r *Runtime) Load(ctx context.Context, binary []byte, limits Limits) (*Module, error) {
	if !r.loads.enter() {
		return nil, ErrClosed
	}
	defer r.loads.leave()
	limits, err := limits.withDefaults()
	if err != nil {
		return nil, err
	}
	parsed, err := wasm.Parse(binary)
	if err != nil {
		return nil, err
	}
	if err := checkABI(parsed, limits); err != nil {
		return nil, err
	}
	rewritten, err := parsed.Rewrite()
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	compiled, err := r.compiler.compile(ctx, rewritten)
	if err != nil {
		return nil, err
	}
	m := &Module{
		runtime: r, parsed: parsed, size: len(binary), limits: limits, exports: map[string]uint32{},
		compiled: compiled, globals: len(rewritten.Globals), pool: pool{idleTime: r.idleTime, allBytes: &r.idleBytes},
		slots: semaphore.NewWeighted(int64(limits.Concurrency)),
	}
	for _, e := range parsed.Exports {
		if e.Signature.Equal(callable) && int(e.Function) >= len(parsed.Imports) {
			m.exports[e.Name] = e.Function
		}
	}
	if err := m.takeSnapshot(ctx); err != nil {
		compiled.Close()
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.modules[m] = true
	return m, nil
}

// Info describes the module.
func (m *Module) Info() Info { return describe(m.parsed, m.size) }

// Has reports whether the module has this export, as a function that Call can run.
func (m *Module) Has(export string) bool {
	_, ok := m.exports[export]
	return ok
}

// Close waits for the calls in flight and frees the module. Later calls get
// ErrClosed. It may be called more than once, but not from a call's World.
// A nil module has nothing to free.
func (m *Module) Close() error {
	if m == nil {
		return nil
	}
	m.closeOnce.Do(func() {
		m.calls.close()
		m.pool.close()
		m.snapshot.image.Close()
		m.compiled.Close()
		m.runtime.mu.Lock()
		defer m.runtime.mu.Unlock()
		delete(m.runtime.modules, m)
	})
	return nil
}

// Engine returns the name of the engine that runs the module.
func (m *Module) Engine() string { return m.runtime.name }
