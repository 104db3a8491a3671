//go:build wasip1

// Guest is the puppet as a Wasm module, on the bare ABI.
package main

import (
	"unsafe"

	"github.com/baton/baton/host/internal/testkit/hosttest/puppet"
)

//go:wasmimport baton_v1 read
func read(unsafe.Pointer)

//go:wasmimport baton_v1 write
func write(unsafe.Pointer, int32)

//go:wasmimport baton_v1 log
func log(unsafe.Pointer, int32) int32

//go:wasmimport baton_v1 emit
func emit(unsafe.Pointer, int32) int32

//go:wasmimport baton_v1 match
func match(unsafe.Pointer, int32) int32

//go:wasmimport baton_v1 model
func model(unsafe.Pointer, int32) int32

//go:wasmimport baton_v1 http
func http(unsafe.Pointer, int32) int32

//go:wasmimport baton_v1 kv
func kv(unsafe.Pointer, int32) int32

//go:wasmimport baton_v1 tool
func tool(unsafe.Pointer, int32) int32

//go:wasmimport baton_v1 delegate
func delegate(unsafe.Pointer, int32) int32

//go:wasmimport baton_v1 attachment
func attachment(unsafe.Pointer, int32) int32

var imports = map[string]func(unsafe.Pointer, int32) int32{
	"log": log, "emit": emit, "match": match, "model": model, "http": http, "kv": kv, "tool": tool, "delegate": delegate,
	"attachment": attachment,
}

func pending(size int32) []byte {
	data := make([]byte, size+1)
	read(unsafe.Pointer(&data[0]))
	return data[:size]
}

func answer(data []byte) {
	if data != nil {
		write(unsafe.Pointer(unsafe.SliceData(data)), int32(len(data)))
	}
}

func call(name string, request []byte) []byte {
	return pending(imports[name](unsafe.Pointer(unsafe.SliceData(request)), int32(len(request))))
}

//go:wasmexport baton_handle
func handle(size int32) { answer(puppet.Handle(pending(size), call)) }

//go:wasmexport baton_accept
func accept(size int32) { answer(puppet.Accept(pending(size), call)) }

//go:wasmexport baton_guard
func guard(size int32) { answer(puppet.Guard(pending(size), call)) }

func main() {}
