package main

import (
	"bytes"
	"context"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

// bareEngines run an export of the original module on one reused instance, with
// no limits: the fastest that each engine can be.
var bareEngines = map[string]func(binary []byte, export string) func(input []byte) []byte{"wazero": bareWazero}

func bareWazero(binary []byte, export string) func([]byte) []byte {
	ctx := context.Background()
	r := wazero.NewRuntime(ctx)
	wasi_snapshot_preview1.MustInstantiate(ctx, r)
	var pending, answer []byte
	must(r.NewHostModuleBuilder("baton_v1").
		NewFunctionBuilder().WithFunc(func(_ context.Context, m api.Module, p uint32) { m.Memory().Write(p, pending) }).Export("read").
		NewFunctionBuilder().WithFunc(func(_ context.Context, m api.Module, p, n uint32) { answer, _ = m.Memory().Read(p, n) }).Export("write").
		NewFunctionBuilder().WithFunc(func(_, _ uint32) uint32 { return 0 }).Export("model").
		Instantiate(ctx))
	m := must(r.InstantiateWithConfig(ctx, binary, wazero.NewModuleConfig().WithStartFunctions("_initialize")))
	f := m.ExportedFunction(export)
	return func(input []byte) []byte {
		pending = input
		must(f.Call(ctx, uint64(len(input))))
		return bytes.Clone(answer)
	}
}
