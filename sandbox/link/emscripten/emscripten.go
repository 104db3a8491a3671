// Package emscripten adapts a shared library that Emscripten built to WASI's C library. The two agree
// on most layouts and nobody promises that they do, so try each library before relying on it.
//
// This package is internal to Baton and makes no promise of compatibility.
package emscripten

import (
	"slices"

	"github.com/baton/baton/sandbox/internal/wasm"
	"github.com/baton/baton/sandbox/wat"
)

// Adapt returns the library without exceptions: a throw, such as Rust's panic, traps. It must be
// linked with [Support].
func Adapt(library []byte) ([]byte, error) {
	o, err := wasm.ParseObject(library)
	if err != nil {
		return nil, err
	}
	if _, _, _, err := o.LibrarySize(); err != nil {
		return nil, err
	}
	o.Imports = slices.DeleteFunc(o.Imports, func(s wasm.Symbol) bool { return s.Kind == wasm.KindTag })
	for n, s := range o.Imports {
		if s.Name == "clock_gettime" {
			o.Imports[n].Name = "emscripten_clock_gettime"
		}
	}
	for n, f := range o.Functions {
		if o.Functions[n].Code, err = f.Code.WithoutExceptions(); err != nil {
			return nil, err
		}
	}
	return o.Encode(), nil
}

// A clock is a number to Emscripten, and a pointer to WASI's C library.
const support = `
(import "env" "clock_gettime" (func $clock_gettime (param i32 i32) (result i32)))
(import "GOT.mem" "_CLOCK_REALTIME" (global $realtime (mut i32)))
(import "GOT.mem" "_CLOCK_MONOTONIC" (global $monotonic (mut i32)))
(import "env" "memory" (memory 0))
(func (export "emscripten_clock_gettime") (param $clock i32) (param $time i32) (result i32)
  (call $clock_gettime (select (global.get $monotonic) (global.get $realtime) (local.get $clock)) (local.get $time)))
(func (export "_Unwind_RaiseException") (param i32) (result i32) unreachable)
(func (export "_Unwind_DeleteException") (param i32) unreachable)`

// Support returns the shared library that adapted ones need.
func Support() []byte {
	o, err := wasm.ParseObject(wat.MustAssemble(support))
	if err != nil {
		panic("emscripten: " + err.Error())
	}
	o.Library = []byte{1, 4, 0, 0, 0, 0} // It takes no memory and no slots.
	return o.Encode()
}
