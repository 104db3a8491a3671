//go:build wasmtime

package main

import (
	"bytes"

	"github.com/bytecodealliance/wasmtime-go/v48"
)

func init() { bareEngines["wasmtime"] = bareWasmtime }

func bareWasmtime(binary []byte, export string) func([]byte) []byte {
	engine := wasmtime.NewEngine()
	store, linker := wasmtime.NewStore(engine), wasmtime.NewLinker(engine)
	store.SetWasi(wasmtime.NewWasiConfig())
	check(linker.DefineWasi())
	var pending, answer []byte
	memory := func(c *wasmtime.Caller) []byte { return c.GetExport("memory").Memory().UnsafeData(c) }
	check(linker.FuncWrap("baton_v1", "read", func(c *wasmtime.Caller, p int32) { copy(memory(c)[p:], pending) }))
	check(linker.FuncWrap("baton_v1", "write", func(c *wasmtime.Caller, p, n int32) { answer = bytes.Clone(memory(c)[p : p+n]) }))
	check(linker.FuncWrap("baton_v1", "model", func(_, _ int32) int32 { return 0 }))
	instance := must(linker.Instantiate(store, must(wasmtime.NewModule(engine, binary))))
	if initialize := instance.GetFunc(store, "_initialize"); initialize != nil {
		must(initialize.Call(store))
	}
	f := instance.GetFunc(store, export)
	return func(input []byte) []byte {
		pending = input
		must(f.Call(store, int32(len(input))))
		return answer
	}
}
