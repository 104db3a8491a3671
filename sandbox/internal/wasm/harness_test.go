package wasm

import (
	"context"
	"errors"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

// A harness runs original and rewritten modules on a bare engine.
type harness struct {
	runtime wazero.Runtime
	maxima  map[api.Module]uint32 // of each instance's memory
	refuels int
	// plain leaves Optimise out, as wasmtime does.
	plain bool
}

var errNeedsImports = errors.New("the module needs imports")

func newHarness(tb testing.TB) *harness { return newHarnessOn(tb, wazero.NewRuntimeConfig()) }

func newHarnessOn(tb testing.TB, config wazero.RuntimeConfig) *harness {
	ctx := context.Background()
	h := &harness{runtime: wazero.NewRuntimeWithConfig(ctx, config), maxima: map[api.Module]uint32{}}
	tb.Cleanup(func() { h.runtime.Close(ctx) })
	// Fuel comes in small slices, so that the hook runs in all sorts of places.
	refuel := func(_ context.Context, m api.Module) {
		h.refuels++
		m.ExportedGlobal(GlobalExport(GlobalFuel)).(api.MutableGlobal).Set(2)
	}
	growMemory := func(_ context.Context, m api.Module, pages uint32) uint32 {
		if uint64(m.Memory().Size()/PageSize)+uint64(pages) > uint64(h.maxima[m]) {
			return 1<<32 - 1
		}
		return pages
	}
	_, err := h.runtime.NewHostModuleBuilder(HookModule).
		NewFunctionBuilder().WithFunc(refuel).Export(Hooks[HookRefuel].Name).
		NewFunctionBuilder().WithFunc(growMemory).Export(Hooks[HookGrowMemory].Name).
		NewFunctionBuilder().WithFunc(func(n uint32) uint32 { return n }).Export(Hooks[HookGrowTable].Name).
		Instantiate(ctx)
	if err != nil {
		tb.Fatal(err)
	}
	return h
}

func (h *harness) compile(binary []byte) (*Module, wazero.CompiledModule, error) {
	parsed, err := Parse(binary)
	if err != nil {
		return nil, nil, err
	}
	rewritten, err := parsed.Rewrite()
	if err != nil {
		return nil, nil, err
	}
	compiled, err := h.runtime.CompileModule(context.Background(), rewritten.Binary)
	if err == nil && !h.plain {
		compiled, err = h.runtime.CompileModule(context.Background(), Optimise(rewritten.Binary))
	}
	return parsed, compiled, err
}

type metered struct {
	api.Module
	parsed    *Module
	functions map[string]api.Function
}

// rewritten does what the host does before a snapshot.
func (h *harness) rewritten(binary []byte) (*metered, error) {
	ctx := context.Background()
	parsed, compiled, err := h.compile(binary)
	if err != nil {
		return nil, err
	}
	if len(parsed.Imports) > 0 {
		return nil, errNeedsImports
	}
	instance, err := h.runtime.InstantiateModule(ctx, compiled, wazero.NewModuleConfig().WithName(""))
	if err != nil {
		return nil, err
	}
	if parsed.Memory != nil {
		h.maxima[instance] = parsed.Memory.Max
	}
	for _, segment := range parsed.Data {
		if segment.Active {
			instance.Memory().Write(segment.Offset, segment.Bytes)
		}
	}
	if parsed.Start != nil {
		_, err = instance.ExportedFunction(FunctionExport(*parsed.Start)).Call(ctx)
	}
	return &metered{instance, parsed, map[string]api.Function{}}, err
}

func (m *metered) export(name string) api.Function {
	for _, e := range m.parsed.Exports {
		if e.Name == name && m.functions[name] == nil {
			m.functions[name] = m.ExportedFunction(FunctionExport(e.Function))
		}
	}
	return m.functions[name]
}

func (m *metered) get(global int) uint64 { return m.ExportedGlobal(GlobalExport(global)).Get() }

func (m *metered) set(global int, v uint64) {
	m.ExportedGlobal(GlobalExport(global)).(api.MutableGlobal).Set(v)
}

// validate type-checks a module without compiling it to machine code.
func validate(t *testing.T, binary []byte) (err error) {
	r := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer r.Close(t.Context())
	_, err = r.CompileModule(t.Context(), binary)
	return err
}
