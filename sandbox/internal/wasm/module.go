// Package wasm reads untrusted WebAssembly 2.0 modules within fixed bounds, and
// rewrites them to meter themselves. Call Parse, then Rewrite. For a linker,
// ParseObject and ParseComponent read what is not yet a whole module.
//
// It checks structure, counts and indices. Type checking is left to the
// engine, which validates the rewritten module.
package wasm

import (
	"slices"
	"strings"
)

// A ValueType is a type of the binary format.
type ValueType byte

// The value types.
const (
	I32       ValueType = 0x7f
	I64       ValueType = 0x7e
	F32       ValueType = 0x7d
	F64       ValueType = 0x7c
	v128      ValueType = 0x7b
	funcRef   ValueType = 0x70
	externRef ValueType = 0x6f
)

var typeNames = map[ValueType]string{
	I32: "i32", I64: "i64", F32: "f32", F64: "f64", v128: "v128", funcRef: "funcref", externRef: "externref",
}

func (t ValueType) String() string { return typeNames[t] }

func (t ValueType) isNumber() bool { return t >= F64 }

// A Signature is the type of a function.
type Signature struct{ Params, Results []ValueType }

// Equal reports whether the two signatures are the same.
func (s Signature) Equal(t Signature) bool {
	return slices.Equal(s.Params, t.Params) && slices.Equal(s.Results, t.Results)
}

func (s Signature) String() string {
	list := func(types []ValueType) string {
		names := make([]string, len(types))
		for i, t := range types {
			names[i] = t.String()
		}
		return "(" + strings.Join(names, ", ") + ")"
	}
	return list(s.Params) + " -> " + list(s.Results)
}

// A Module is a parsed module. It points into the bytes given to Parse.
type Module struct {
	Imports   []Import // functions; any other kind is refused
	Exports   []Export // functions
	Memory    *Memory  // nil if there is none
	Data      []Segment
	Start     *uint32
	Toolchain string // as the module itself says; may be empty

	// Build is the content of the first BuildSection, or nil.
	Build []byte

	// TableEntries is the initial size of all tables together.
	TableEntries int

	types            []Signature
	functions        []uint32 // the type of each, imports first
	tableSizes       []uint32
	tableOfFunctions bool // of the last table
	tableSection     []byte
	globals          []global
	elements         []element
	hasDataCount     bool
	dataCount        int
	bodies           []reader
	names            reader // the function names of the name section, unchecked
}

// An Import is an imported function.
type Import struct {
	Module, Name string
	Signature    Signature
}

// An Export is an exported function.
type Export struct {
	Name      string
	Function  uint32
	Signature Signature
}

// Memory describes a module's memory, in pages.
type Memory struct {
	Min, Max uint32
	Exported bool // as "memory"
}

// A Segment is a data segment.
type Segment struct {
	Active bool
	Offset uint32
	Bytes  []byte
}

type global struct {
	typ     ValueType
	mutable bool
	init    constant
}

// A constant is a constant expression: a function, or else one instruction.
type constant struct {
	function    uint32
	instruction []byte
}

type element struct {
	header      []byte // up to the items: mode, table, offset and type
	expressions bool
	active      bool
	offset      uint32
	items       []constant
}

const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
	sectionTag
)

const (
	kindFunction = iota
	kindTable
	kindMemory
	kindGlobal
	kindTag
)

const (
	magic   = "\x00asm"
	version = "\x01\x00\x00\x00"
)
