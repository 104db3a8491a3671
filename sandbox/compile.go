package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/baton/baton/sandbox/internal/child"
	"github.com/baton/baton/sandbox/internal/engine"
	"github.com/baton/baton/sandbox/internal/wasm"
)

// A copy of the program that was started as a compiler ends here, before its main.
func init() {
	child.Serve(func(name string, binary []byte, code io.Writer) error { return engines[name].Compile(binary, code) })
}

// Within these a compiler can spend little, and a process would cost more than it.
const (
	smallSize = 16 << 10
	smallWork = 50_000
)

// quickLimits suit an ordinary plugin, such as 4 MB of Go. More code than quickSize would not fit.
var quickLimits = child.Limits{Memory: 96 << 20, CPU: 10 * time.Second}

const quickSize = 3 << 20

// compileLimits grow with the code, as the needs of real plugins do.
func compileLimits(engine string, codeSize int64) child.Limits {
	return child.Limits{
		Memory: min(max(128, 64+engines[engine].MemoryPerByte*codeSize>>20), 1536) << 20,
		CPU:    time.Duration(30+15*codeSize>>20) * time.Second,
	}
}

// A compiler turns rewritten modules into an engine's, through the cache.
type compiler struct {
	name   string
	engine engine.Engine
	cache  cache

	// A child runs in one of two lanes, which bounds their sum. The quick one has
	// low limits, so that a costly module cannot keep ordinary ones waiting.
	full, quick chan struct{}
	limits      func(engine string, codeSize int64) child.Limits
	quickLimits child.Limits
	// here has a place for each module that is compiled in this process.
	here chan struct{}

	// allowed is the memory that the running children may take.
	allowed    atomic.Int64
	background atomic.Bool
	warn       sync.Once
}

func newCompiler(name string, e engine.Engine, c cache) *compiler {
	return &compiler{
		name: name, engine: e, cache: c, limits: compileLimits, quickLimits: quickLimits,
		full: make(chan struct{}, 1), quick: make(chan struct{}, 1), here: make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
}

// CompileInBackground gives compiling a low priority from now on. Call it once
// there are calls to serve: until then, somebody is waiting for the compiler.
func (r *Runtime) CompileInBackground() { r.compiler.background.Store(true) }

// CompilerMemory returns how many bytes the compilers that are running may take, outside this process.
func (r *Runtime) CompilerMemory() int64 { return r.compiler.allowed.Load() }

func (c *compiler) compile(ctx context.Context, m *wasm.Rewritten) (engine.Module, error) {
	j := &compilation{compiler: c, module: m, entry: c.cache.nameOf(m.Binary)}
	if j.cached() {
		return j.loaded, nil
	}
	err := j.inAnyLane(ctx)
	switch {
	case err == nil:
		return j.loaded, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	if over, ok := errors.AsType[*child.Exceeded](err); ok {
		return nil, fmt.Errorf("compiling the module takes %w, which is the limit for its size; split its largest functions, or build with optimisation", over)
	}
	if errors.Is(err, child.ErrDied) {
		return nil, fmt.Errorf("%s did not finish compiling the module: %w", c.name, err)
	}
	return nil, fmt.Errorf("%s cannot compile the module; check it with wasm-validate: %w", c.name, err)
}

// A compilation is one module on its way.
type compilation struct {
	*compiler
	module *wasm.Rewritten
	entry  string
	loaded engine.Module
}

func (j *compilation) load(code *io.SectionReader) (err error) {
	j.loaded, err = j.engine.Load(j.module, code)
	return err
}

func (j *compilation) cached() bool { return j.cache.read(j.entry, j.load) == nil }

func (j *compilation) inAnyLane(ctx context.Context) error {
	if len(j.module.Binary) <= smallSize && j.module.Work <= smallWork {
		j.here <- struct{}{}
		return j.in(j.here, j.inProcess)
	}
	limits, quick := j.limits(j.name, int64(j.module.CodeSize)), j.quick
	if j.module.CodeSize > quickSize {
		quick = nil
	}
	select {
	case j.full <- struct{}{}: // first, since there nothing is done twice
		return j.in(j.full, j.inChild(ctx, limits))
	default:
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case j.full <- struct{}{}:
			return j.in(j.full, j.inChild(ctx, limits))
		case quick <- struct{}{}:
			err := j.in(quick, j.inChild(ctx, j.quickLimits))
			if _, over := errors.AsType[*child.Exceeded](err); !over {
				return err
			}
			quick = nil
		}
	}
}

// in compiles and loads the module, and then leaves the lane.
func (j *compilation) in(lane chan struct{}, compile func(code io.Writer) error) error {
	defer func() { <-lane }()
	if j.cached() { // by another, while this one waited
		return nil
	}
	if err := j.cache.write(j.entry, compile); err != nil || j.cached() {
		return err
	}
	// There is no cache, or its disk is full.
	var code bytes.Buffer
	if err := compile(&code); err != nil {
		return err
	}
	return j.load(io.NewSectionReader(bytes.NewReader(code.Bytes()), 0, int64(code.Len())))
}

func (j *compilation) inProcess(code io.Writer) error {
	return engines[j.name].Compile(j.module.Binary, code)
}

func (j *compilation) inChild(ctx context.Context, limits child.Limits) func(io.Writer) error {
	return func(code io.Writer) error {
		j.allowed.Add(limits.Memory)
		defer j.allowed.Add(-limits.Memory)
		err := child.Run(ctx, child.Job{Name: j.name, Input: j.module.Binary, Output: code, Limits: limits, Background: j.background.Load()})
		if !errors.Is(err, child.ErrUnsupported) {
			return err
		}
		j.warn.Do(func() {
			slog.Warn("plugins are compiled in this process, with no limit on memory or time", "reason", err)
		})
		return j.inProcess(code)
	}
}
