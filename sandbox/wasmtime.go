//go:build wasmtime

package sandbox

import "github.com/baton/baton/sandbox/internal/engine/wasmtime"

// This is no init function, since the one that serves as a compiler would run first.
var _ = func() bool {
	engines["wasmtime"] = wasmtime.Kind
	return true
}()
