//go:build !wasm

package abi

import (
	"embed"
	"io/fs"
)

//go:embed abi.go attachment.go declaration.go envelope.go guard.go imports.go model.go turn.go
var source embed.FS

// Source holds the files of this package that a guest compiles, so that Baton can build plugins
// where there is no checkout. It does not exist in a guest.
func Source() fs.FS { return source }
