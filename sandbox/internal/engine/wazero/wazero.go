// Package wazero runs modules on wazero, which needs no cgo.
package wazero

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/baton/baton/sandbox/internal/engine"
	"github.com/baton/baton/sandbox/internal/wasm"
)

// Kind is the engine.
var Kind = engine.Kind{New: newEngine, Compile: compile, MemoryPerByte: 32}

type runtime struct {
	wazero wazero.Runtime
	cache  wazero.CompilationCache
	offers offers
	// loading keeps two loads of the same bytes apart. wazero shares a module that it
	// reads from its cache before that is ready to call, and a call then panics.
	loading [256]sync.Mutex
}

func (r *runtime) open(store codeStore) (err error) {
	if r.cache, err = cacheOn(store); err != nil {
		return err
	}
	options := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2).WithDebugInfoEnabled(false)
	r.wazero = wazero.NewRuntimeWithConfig(context.Background(), options.WithCompilationCache(r.cache))
	return nil
}

func compile(binary []byte, code io.Writer) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the compiler failed: %v", p)
		}
	}()
	// The code is filed under the module as it was given, so that loading it needs no optimiser.
	if err := compileTo(captureKey{captureCode{code}}, binary); !errors.Is(err, errCaptured) {
		return err // The module is invalid, or wazero only interprets here.
	}
	return compileTo(captureCode{code}, wasm.Optimise(binary))
}

func compileTo(store codeStore, binary []byte) error {
	r := new(runtime)
	if err := r.open(store); err != nil {
		return err
	}
	defer r.Close()
	_, err := r.wazero.CompileModule(context.Background(), binary)
	return err
}

func newEngine(imports []wasm.Import) (engine.Engine, error) {
	r := new(runtime)
	if err := r.open(&r.offers); err != nil {
		return nil, err
	}
	builders := map[string]wazero.HostModuleBuilder{}
	for n, i := range imports {
		if builders[i.Module] == nil {
			builders[i.Module] = r.wazero.NewHostModuleBuilder(i.Module)
		}
		builders[i.Module].NewFunctionBuilder().
			WithGoFunction(hostFunction(n), valueTypes(i.Signature.Params), valueTypes(i.Signature.Results)).
			Export(i.Name)
	}
	for _, builder := range builders {
		if _, err := builder.Instantiate(context.Background()); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r, nil
}

func valueTypes(types []wasm.ValueType) []api.ValueType {
	converted := make([]api.ValueType, len(types))
	for i, t := range types {
		converted[i] = api.ValueType(t)
	}
	return converted
}

// MaxCalls keeps well inside Linux's default of 65,530 mappings, at two a call.
func (r *runtime) MaxCalls() int { return 20_000 }

func (r *runtime) Load(m *wasm.Rewritten, code *io.SectionReader) (engine.Module, error) {
	// There is no code where wazero only interprets.
	var key codeKey
	if _, err := io.ReadFull(code, key[:]); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	lock := &r.loading[key[0]]
	lock.Lock()
	defer lock.Unlock()
	r.offers.Store(key, code)
	defer r.offers.Map.Delete(key)
	compiled, err := r.wazero.CompileModule(context.Background(), m.Binary)
	if err != nil {
		return nil, err
	}
	globals := make([]string, len(m.Globals))
	for n := range globals {
		globals[n] = wasm.GlobalExport(n)
	}
	return &module{runtime: r.wazero, compiled: compiled, globals: globals}, nil
}

func (r *runtime) Close() error {
	return errors.Join(r.wazero.Close(context.Background()), r.cache.Close(context.Background()))
}
