//go:build wasmtime

package sandbox

import "github.com/baton/baton/sandbox/internal/engine/wasmtime"

func init() { engines["wasmtime"] = wasmtime.New }
