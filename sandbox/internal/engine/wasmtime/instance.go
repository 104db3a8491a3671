//go:build wasmtime

package wasmtime

import (
	"errors"
	"math"
	"regexp"
	"runtime/cgo"
	"strings"

	"github.com/bytecodealliance/wasmtime-go/v48"

	"github.com/baton/baton/sandbox/internal/engine"
	"github.com/baton/baton/sandbox/internal/memory"
	"github.com/baton/baton/sandbox/internal/wasm"
)

type module struct {
	engine   *runtimeEngine
	compiled *wasmtime.Module
	globals  []wasm.ValueType
}

func (m *module) Instantiate(region *memory.Region, host engine.Host) (engine.Instance, error) {
	in := &instance{
		host: host, region: region, handle: cgo.NewHandle(region),
		globalTypes: m.globals, functions: map[uint32]*wasmtime.Func{},
	}
	in.store = wasmtime.NewStoreWithData(m.engine.engine, in)
	var err error
	withRegion(in.handle, func() { in.instance, err = m.engine.linker.Instantiate(in.store, m.compiled) })
	if err != nil {
		in.Close()
		return nil, err
	}
	in.memory = in.instance.GetExport(in.store, wasm.MemoryExport).Memory()
	for n := range m.globals {
		in.globals = append(in.globals, in.instance.GetExport(in.store, wasm.GlobalExport(n)).Global())
	}
	return in, nil
}

func (m *module) Close() { m.compiled.Close() }

type instance struct {
	host        engine.Host
	region      *memory.Region
	handle      cgo.Handle // of the region
	store       *wasmtime.Store
	instance    *wasmtime.Instance
	memory      *wasmtime.Memory
	globals     []*wasmtime.Global
	globalTypes []wasm.ValueType
	functions   map[uint32]*wasmtime.Func
	stack       []uint64
}

func hostFunction(n int, returns bool) func(*wasmtime.Caller, []wasmtime.Val) ([]wasmtime.Val, *wasmtime.Trap) {
	return func(caller *wasmtime.Caller, args []wasmtime.Val) ([]wasmtime.Val, *wasmtime.Trap) {
		in := caller.Data().(*instance)
		in.stack = in.stack[:0]
		for _, arg := range args {
			in.stack = append(in.stack, bits(arg))
		}
		in.stack = append(in.stack, 0) // room for a result where there is no argument
		if !in.host.Import(n, in.stack) {
			return nil, wasmtime.NewTrap("stopped by the host")
		}
		if !returns {
			return nil, nil
		}
		return []wasmtime.Val{wasmtime.ValI32(int32(in.stack[0]))}, nil
	}
}

func (in *instance) Call(function uint32, args ...uint32) *engine.Trap {
	f := in.functions[function]
	if f == nil {
		f = in.instance.GetFunc(in.store, wasm.FunctionExport(function))
		in.functions[function] = f
	}
	boxed := make([]any, len(args))
	for i, arg := range args {
		boxed[i] = int32(arg)
	}
	if _, err := f.Call(in.store, boxed...); err != nil {
		return trap(err)
	}
	return nil
}

var (
	frame   = regexp.MustCompile(`<wasm function (\d+)>`)
	reasons = map[wasmtime.TrapCode]string{
		wasmtime.UnreachableCodeReached: engine.Unreachable,
		wasmtime.MemoryOutOfBounds:      engine.MemoryAccess,
		wasmtime.TableOutOfBounds:       engine.TableAccess,
		wasmtime.IndirectCallToNull:     engine.TableAccess,
		wasmtime.BadSignature:           engine.CallType,
		wasmtime.IntegerDivisionByZero:  engine.DivideByZero,
		wasmtime.IntegerOverflow:        engine.Overflow,
		wasmtime.BadConversionToInteger: engine.BadConversion,
		wasmtime.StackOverflow:          engine.StackExhausted,
	}
)

func trap(err error) *engine.Trap {
	text := strings.TrimSpace(err.Error())
	lastLine := strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
	t := &engine.Trap{Reason: lastLine, Stack: engine.Frames(frame.FindAllStringSubmatch(text, -1))}
	if own, ok := errors.AsType[*wasmtime.Trap](err); ok {
		if code := own.Code(); code != nil && reasons[*code] != "" {
			t.Reason = reasons[*code]
		}
	}
	return t
}

func bits(v wasmtime.Val) uint64 {
	switch v.Kind() {
	case wasmtime.KindI32:
		return uint64(uint32(v.I32()))
	case wasmtime.KindF32:
		return uint64(math.Float32bits(v.F32()))
	case wasmtime.KindF64:
		return math.Float64bits(v.F64())
	}
	return uint64(v.I64())
}

func (in *instance) Global(n int) uint64 { return bits(in.globals[n].Get(in.store)) }

func (in *instance) SetGlobal(n int, bits uint64) {
	var v wasmtime.Val
	switch in.globalTypes[n] {
	case wasm.I32:
		v = wasmtime.ValI32(int32(bits))
	case wasm.F32:
		v = wasmtime.ValF32(math.Float32frombits(uint32(bits)))
	case wasm.F64:
		v = wasmtime.ValF64(math.Float64frombits(bits))
	default:
		v = wasmtime.ValI64(int64(bits))
	}
	if err := in.globals[n].Set(in.store, v); err != nil {
		panic(err) // the rewriter exports only mutable globals, and gave their types
	}
}

// Shrunk grows the memory by nothing, which has wasmtime read its size again.
// Should that change, the check fails and the instance is not reused.
func (in *instance) Shrunk() error {
	if _, err := in.memory.Grow(in.store, 0); err != nil {
		return err
	}
	if int(in.memory.DataSize(in.store)) != len(in.region.Bytes()) {
		return errors.New("wasmtime kept the memory's old size")
	}
	return nil
}

func (in *instance) Close() {
	in.store.Close()
	in.handle.Delete()
}
