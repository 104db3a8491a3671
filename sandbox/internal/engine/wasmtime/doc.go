// Package wasmtime runs modules on wasmtime. It needs cgo, and is empty without
// the build tag wasmtime.
package wasmtime
