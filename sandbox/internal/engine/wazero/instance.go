package wazero

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/baton/baton/sandbox/internal/engine"
	"github.com/baton/baton/sandbox/internal/memory"
	"github.com/baton/baton/sandbox/internal/wasm"
)

type module struct {
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
	globals  []string
}

var anonymous = wazero.NewModuleConfig().WithName("").WithStartFunctions()

func (m *module) Instantiate(region *memory.Region, host engine.Host) (engine.Instance, error) {
	in := &instance{
		ctx:       context.WithValue(context.Background(), hostKey{}, host),
		memory:    linearMemory{region: region},
		functions: map[uint32]api.Function{},
	}
	allocator := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return &in.memory })
	var err error
	in.module, err = m.runtime.InstantiateModule(experimental.WithMemoryAllocator(in.ctx, allocator), m.compiled, anonymous)
	if err != nil {
		return nil, err
	}
	in.globals = make([]api.MutableGlobal, len(m.globals))
	for n, name := range m.globals {
		in.globals[n] = in.module.ExportedGlobal(name).(api.MutableGlobal)
	}
	return in, nil
}

func (m *module) Close() { _ = m.compiled.Close(context.Background()) }

type instance struct {
	ctx       context.Context // carries the Host: all instances share the host functions
	module    api.Module
	memory    linearMemory
	globals   []api.MutableGlobal
	functions map[uint32]api.Function
	stack     [1]uint64
}

type hostKey struct{}

var errStopped = errors.New("stopped by the host")

func hostFunction(n int) api.GoFunc {
	return func(ctx context.Context, stack []uint64) {
		if !ctx.Value(hostKey{}).(engine.Host).Import(n, stack) {
			panic(errStopped) // wazero's way to unwind a guest
		}
	}
}

func (in *instance) Call(function uint32, args ...uint32) *engine.Trap {
	f := in.functions[function]
	if f == nil {
		f = in.module.ExportedFunction(wasm.FunctionExport(function))
		in.functions[function] = f
	}
	for i, arg := range args {
		in.stack[i] = uint64(arg)
	}
	if err := f.CallWithStack(in.ctx, in.stack[:len(args)]); err != nil {
		return trap(err)
	}
	return nil
}

var (
	frame   = regexp.MustCompile(`\n\t\.\$(\d+)\(`)
	reasons = map[string]string{
		"unreachable":                   engine.Unreachable,
		"out of bounds memory access":   engine.MemoryAccess,
		"invalid table access":          engine.TableAccess,
		"indirect call type mismatch":   engine.CallType,
		"integer divide by zero":        engine.DivideByZero,
		"integer overflow":              engine.Overflow,
		"invalid conversion to integer": engine.BadConversion,
		"stack overflow":                engine.StackExhausted,
	}
)

func trap(err error) *engine.Trap {
	reason, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "wasm error: "), "\n")
	if known, ok := reasons[reason]; ok {
		reason = known
	}
	return &engine.Trap{Reason: reason, Stack: engine.Frames(frame.FindAllStringSubmatch(err.Error(), -1))}
}

func (in *instance) Global(n int) uint64          { return in.globals[n].Get() }
func (in *instance) SetGlobal(n int, bits uint64) { in.globals[n].Set(bits) }

// Shrunk asks wazero to grow the memory, and answers with the smaller one.
// wazero has no call to shrink a memory, but takes its bounds from whatever the
// allocator returns. Should that change, the check fails and the instance is
// not reused.
func (in *instance) Shrunk() error {
	in.memory.frozen = true
	in.module.Memory().Grow(1)
	in.memory.frozen = false
	if int(in.module.Memory().Size()) != len(in.memory.region.Bytes()) {
		return errors.New("wazero kept the memory's old size")
	}
	return nil
}

func (in *instance) Close() { _ = in.module.Close(in.ctx) }

type linearMemory struct {
	region *memory.Region
	frozen bool
}

func (m *linearMemory) Reallocate(size uint64) []byte {
	if !m.frozen && m.region.Grow(int(size)) != nil {
		return nil
	}
	return m.region.Bytes()
}

// Free leaves the region to its owner.
func (m *linearMemory) Free() {}
