// Package wazero runs modules on wazero, which needs no cgo.
package wazero

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/baton/baton/sandbox/internal/engine"
	"github.com/baton/baton/sandbox/internal/wasm"
)

type runtime struct {
	wazero   wazero.Runtime
	cache    wazero.CompilationCache // nil without a cacheDir
	cacheDir string
	// compiling keeps two compilations of the same bytes apart. wazero shares a module that it
	// reads from its cache before that is ready to call, and a call then panics.
	compiling [256]sync.Mutex
}

// New returns the engine.
func New(config engine.Config) (engine.Engine, error) {
	ctx := context.Background()
	r := &runtime{cacheDir: config.CacheDir}
	options := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2).WithDebugInfoEnabled(false)
	if r.cacheDir != "" {
		cache, err := wazero.NewCompilationCacheWithDir(r.cacheDir)
		if err != nil {
			return nil, err
		}
		r.cache, options = cache, options.WithCompilationCache(cache)
	}
	r.wazero = wazero.NewRuntimeWithConfig(ctx, options)

	builders := map[string]wazero.HostModuleBuilder{}
	for n, i := range config.Imports {
		if builders[i.Module] == nil {
			builders[i.Module] = r.wazero.NewHostModuleBuilder(i.Module)
		}
		builders[i.Module].NewFunctionBuilder().
			WithGoFunction(hostFunction(n), valueTypes(i.Signature.Params), valueTypes(i.Signature.Results)).
			Export(i.Name)
	}
	for _, builder := range builders {
		if _, err := builder.Instantiate(ctx); err != nil {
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

func (r *runtime) Compile(m *wasm.Rewritten) (_ engine.Module, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the compiler failed: %v", p)
		}
	}()
	lock := &r.compiling[byte(crc32.ChecksumIEEE(m.Binary))]
	lock.Lock()
	defer lock.Unlock()
	compiled, err := r.wazero.CompileModule(context.Background(), m.Binary)
	if err != nil && r.cache != nil && strings.Contains(err.Error(), "compilationcache") {
		r.emptyCache()
		compiled, err = r.wazero.CompileModule(context.Background(), m.Binary)
	}
	if err != nil {
		return nil, err
	}
	globals := make([]string, len(m.Globals))
	for n := range globals {
		globals[n] = wasm.GlobalExport(n)
	}
	return &module{runtime: r.wazero, compiled: compiled, globals: globals}, nil
}

// emptyCache gets rid of a damaged entry. wazero does not say which it is.
func (r *runtime) emptyCache() {
	folders, _ := os.ReadDir(r.cacheDir)
	for _, folder := range folders {
		entries, _ := os.ReadDir(filepath.Join(r.cacheDir, folder.Name()))
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) != ".tmp" { // another compilation is writing it
				_ = os.Remove(filepath.Join(r.cacheDir, folder.Name(), entry.Name()))
			}
		}
	}
}

func (r *runtime) Close() error {
	err := r.wazero.Close(context.Background())
	if r.cache != nil {
		err = errors.Join(err, r.cache.Close(context.Background()))
	}
	return err
}
