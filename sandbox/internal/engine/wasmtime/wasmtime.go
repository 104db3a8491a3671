//go:build wasmtime

package wasmtime

import (
	"errors"
	"io"

	"github.com/bytecodealliance/wasmtime-go/v48"

	"github.com/baton/baton/sandbox/internal/engine"
	"github.com/baton/baton/sandbox/internal/wasm"
)

// nativeStack leaves room above the sandbox's own estimate, and fits in the
// 2 MiB that is the least a thread has on the supported systems.
const nativeStack = wasm.StackBudget * 3 / 2

// Kind is the engine.
var Kind = engine.Kind{New: newEngine, Compile: compile, MemoryPerByte: 64}

type runtimeEngine struct {
	engine *wasmtime.Engine
	linker *wasmtime.Linker
}

func configured() *wasmtime.Engine {
	options := wasmtime.NewConfig()
	options.SetMaxWasmStack(nativeStack)
	options.SetParallelCompilation(false) // or memory would grow with the processors
	useRegions(options)
	return wasmtime.NewEngineWithConfig(options)
}

func compile(binary []byte, code io.Writer) error {
	e := configured()
	defer e.Close()
	compiled, err := wasmtime.NewModule(e, binary)
	if err != nil {
		return err
	}
	defer compiled.Close()
	serialized, err := compiled.Serialize()
	if err == nil {
		_, err = code.Write(serialized)
	}
	return err
}

func newEngine(imports []wasm.Import) (engine.Engine, error) {
	e := &runtimeEngine{engine: configured()}
	e.linker = wasmtime.NewLinker(e.engine)
	for n, i := range imports {
		typ := wasmtime.NewFuncType(valueTypes(i.Signature.Params), valueTypes(i.Signature.Results))
		if err := e.linker.FuncNew(i.Module, i.Name, typ, hostFunction(n, len(i.Signature.Results) > 0)); err != nil {
			return nil, errors.Join(err, e.Close())
		}
	}
	return e, nil
}

func valueTypes(types []wasm.ValueType) []*wasmtime.ValType {
	converted := make([]*wasmtime.ValType, len(types))
	for i, t := range types {
		kind := wasmtime.KindI32
		if t == wasm.I64 {
			kind = wasmtime.KindI64
		}
		converted[i] = wasmtime.NewValType(kind)
	}
	return converted
}

// MaxCalls keeps well inside Go's limit of 10,000 threads: each call holds one,
// also while it waits.
func (e *runtimeEngine) MaxCalls() int { return 6_000 }

func (e *runtimeEngine) Load(m *wasm.Rewritten, code *io.SectionReader) (engine.Module, error) {
	serialized := make([]byte, code.Size())
	if _, err := io.ReadFull(code, serialized); err != nil {
		return nil, err
	}
	compiled, err := wasmtime.NewModuleDeserialize(e.engine, serialized)
	if err != nil {
		return nil, err
	}
	return &module{engine: e, compiled: compiled, globals: m.Globals}, nil
}

func (e *runtimeEngine) Close() error {
	e.linker.Close()
	e.engine.Close()
	return nil
}
