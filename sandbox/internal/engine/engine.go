// Package engine is what the sandbox asks of a WebAssembly engine: to compile a
// rewritten module and run it in a memory that the sandbox owns. Limits, WASI
// and snapshots are not an engine's business, so they cannot differ by engine.
package engine

import (
	"io"
	"strconv"

	"github.com/baton/baton/sandbox/internal/memory"
	"github.com/baton/baton/sandbox/internal/wasm"
)

// A Kind is one make of engine. Compiling stands apart from running, so that
// another process can do it.
type Kind struct {
	// New returns an engine whose modules may import these functions. They
	// take and return only integers.
	New func(imports []wasm.Import) (Engine, error)
	// Compile validates a rewritten module and writes its native code.
	Compile func(binary []byte, code io.Writer) error
	// MemoryPerByte is what Compile may hold for each byte of a module's code: a
	// little more than it needs for CPython, which needs more than Go does.
	MemoryPerByte int64
}

// An Engine is safe for concurrent use. Close it after its modules.
type Engine interface {
	// Load takes what Compile wrote for the module, which must be undamaged.
	// It never compiles: code for another version or processor is an error.
	Load(m *wasm.Rewritten, code *io.SectionReader) (Module, error)
	// MaxCalls is how many calls the process can bear to have in progress.
	MaxCalls() int
	Close() error
}

// A Module is safe for concurrent use. Close it after its instances.
type Module interface {
	// Instantiate returns an instance whose memory is the region, which may
	// be larger than the module declares. The caller closes the region after it.
	Instantiate(*memory.Region, Host) (Instance, error)
	Close()
}

// An Instance is for one goroutine at a time.
type Instance interface {
	// Call runs a function that takes no or one i32 and returns nothing.
	Call(function uint32, args ...uint32) *Trap
	// Global and SetGlobal access the bits of an exported global, also from
	// within a Host.
	Global(n int) uint64
	SetGlobal(n int, bits uint64)
	// Shrunk tells the engine that the region has become smaller.
	Shrunk() error
	Close()
}

// A Host serves an instance's imports.
type Host interface {
	// Import runs the nth of the imports given to New. The stack holds the
	// arguments and takes the result. False ends the call with a Trap.
	Import(n int, stack []uint64) bool
}

// A Trap is the abnormal end of a call.
type Trap struct {
	Reason string
	Stack  []uint32 // function indices, innermost first
}

// The reasons for a trap, worded alike for all engines.
const (
	Unreachable    = "unreachable code ran"
	MemoryAccess   = "memory access out of bounds"
	TableAccess    = "table access out of bounds, or a call to a null entry"
	CallType       = "indirect call to a function of another type"
	DivideByZero   = "integer division by zero"
	Overflow       = "integer overflow"
	BadConversion  = "invalid conversion to an integer"
	StackExhausted = "call stack exhausted"
)

// MaxFrames is the most frames in a Trap's stack: as many as every engine keeps.
const MaxFrames = 20

// Frames turns the first groups of a pattern's matches into function indices.
// Both engines give a stack only as text.
func Frames(matches [][]string) []uint32 {
	var stack []uint32
	for _, match := range matches[:min(len(matches), MaxFrames)] {
		if index, err := strconv.ParseUint(match[1], 10, 32); err == nil {
			stack = append(stack, uint32(index))
		}
	}
	return stack
}
