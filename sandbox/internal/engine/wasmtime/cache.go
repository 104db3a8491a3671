//go:build wasmtime

package wasmtime

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bytecodealliance/wasmtime-go/v48"
	"github.com/moby/sys/atomicwriter"
)

// A cache is a folder of compiled modules, or "" for none. Each file is a
// checksum and then the code, since wasmtime would run a damaged one. It does
// refuse code from another version, configuration or processor.
type cache string

func (c cache) compile(engine *wasmtime.Engine, binary []byte) (*wasmtime.Module, error) {
	if c == "" {
		return wasmtime.NewModule(engine, binary)
	}
	path := filepath.Join(string(c), fmt.Sprintf("%x", sha256.Sum256(binary)))
	if entry, err := os.ReadFile(path); err == nil && len(entry) > sha256.Size {
		code := entry[sha256.Size:]
		if sum := sha256.Sum256(code); bytes.HasPrefix(entry, sum[:]) {
			if compiled, err := wasmtime.NewModuleDeserialize(engine, code); err == nil {
				return compiled, nil
			}
		}
	}
	compiled, err := wasmtime.NewModule(engine, binary)
	if err == nil {
		_ = c.store(path, compiled) // the next load compiles again
	}
	return compiled, err
}

func (c cache) store(path string, compiled *wasmtime.Module) error {
	code, err := compiled.Serialize()
	if err != nil {
		return err
	}
	sum := sha256.Sum256(code)
	return atomicwriter.WriteFile(path, append(sum[:], code...), 0o600)
}
