// Package wat assembles the WebAssembly text format, so that tests and generated plugins need no
// toolchain but Go. It is internal to Baton and makes no promise of compatibility.
//
// It covers WebAssembly 2.0, apart from most SIMD instructions. It resolves names and does not check
// types, so a test can assemble a module that an engine must refuse.
package wat

import "fmt"

// Error is a fault in the source.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Assemble turns a module, or its fields without the enclosing (module), into the binary format.
// The names of functions go into a name section. Any error is an [*Error].
func Assemble(source string) (wasm []byte, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			err = r
		default:
			panic(r)
		}
	}()
	return assemble(source).encode(true), nil
}

// MustAssemble is [Assemble] for sources known to be right. It panics on an error.
func MustAssemble(source string) []byte {
	wasm, err := Assemble(source)
	if err != nil {
		panic("wat: " + err.Error())
	}
	return wasm
}

// fail abandons the assembly; Assemble turns the panic into its error.
func fail(line int, format string, args ...any) {
	panic(&Error{Line: line, Message: fmt.Sprintf(format, args...)})
}
