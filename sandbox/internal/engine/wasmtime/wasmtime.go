//go:build wasmtime

package wasmtime

import (
	"errors"

	"github.com/bytecodealliance/wasmtime-go/v48"

	"github.com/baton/baton/sandbox/internal/engine"
	"github.com/baton/baton/sandbox/internal/wasm"
)

// nativeStack leaves room above the sandbox's own estimate, and fits in the
// 2 MiB that is the least a thread has on the supported systems.
const nativeStack = wasm.StackBudget * 3 / 2

type runtimeEngine struct {
	engine *wasmtime.Engine
	linker *wasmtime.Linker
	cache  cache
}

// New returns the engine.
func New(config engine.Config) (engine.Engine, error) {
	options := wasmtime.NewConfig()
	options.SetMaxWasmStack(nativeStack)
	useRegions(options)
	e := &runtimeEngine{engine: wasmtime.NewEngineWithConfig(options), cache: cache(config.CacheDir)}
	e.linker = wasmtime.NewLinker(e.engine)
	for n, i := range config.Imports {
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

func (e *runtimeEngine) Compile(m *wasm.Rewritten) (engine.Module, error) {
	compiled, err := e.cache.compile(e.engine, m.Binary)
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
