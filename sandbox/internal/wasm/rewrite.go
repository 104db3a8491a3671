package wasm

import (
	"slices"
	"strconv"
)

// HookModule is the module from which a rewritten module imports its hooks.
const HookModule = "sandbox"

// The hooks, in the order in which they are imported.
const (
	// HookRefuel is called when the fuel global falls below zero.
	HookRefuel = iota
	// HookGrowMemory and HookGrowTable see the operand of a grow instruction
	// and return the one that it is to use.
	HookGrowMemory
	HookGrowTable
	hookCount
)

// Hooks are the imports that Rewrite adds.
var Hooks = [hookCount]Import{
	HookRefuel:     {HookModule, "refuel", Signature{}},
	HookGrowMemory: {HookModule, "grow_memory", Signature{[]ValueType{I32}, []ValueType{I32}}},
	HookGrowTable:  {HookModule, "grow_table", Signature{[]ValueType{I32}, []ValueType{I32}}},
}

// The globals that a rewritten module exports, by the number in GlobalExport.
const (
	// GlobalFuel is the fuel left before the next HookRefuel.
	GlobalFuel = iota
	// GlobalStack is what is left of StackBudget. The module traps when it
	// falls below zero.
	GlobalStack
	// GlobalTainted becomes 1 when the module changes something that the host
	// cannot copy: a table, a segment, or a global that is not a number.
	GlobalTainted
	// GlobalState is the first of the module's own mutable numbers.
	GlobalState
)

// MemoryExport is the name under which a rewritten module exports its memory.
const MemoryExport = "memory"

// GlobalExport is the name under which a rewritten module exports a global.
func GlobalExport(n int) string { return "g" + strconv.Itoa(n) }

// FunctionExport is the name under which a rewritten module exports the
// function that had this index in the original.
func FunctionExport(function uint32) string { return "f" + strconv.Itoa(int(function)) }

// Rewritten is a module that meters itself. No export name, and no custom
// section, of the original is in it.
//
// It neither copies its active data segments nor runs its start function: the
// host does both once, before it takes a snapshot. Its memory has no maximum,
// since HookGrowMemory decides.
type Rewritten struct {
	Binary  []byte
	Globals []ValueType // of the exported globals

	// CodeSize is the bytes in the original's functions, and Work the estimate
	// of what they cost a compiler beyond their size.
	CodeSize int
	Work     int64
}

// OriginalFunction turns a function index of the rewritten module into that of
// m, or reports false for an import or an added function.
func (m *Module) OriginalFunction(rewritten uint32) (uint32, bool) {
	return rewritten - hookCount, int(rewritten) >= len(m.Imports)+hookCount && int(rewritten) < len(m.functions)+hookCount
}

// A rewriter holds what the rewriting of one module adds. Types and globals go
// after the module's own, where its checked indices cannot reach. Hooks go
// after its imports, and function renumbers around them.
type rewriter struct {
	*Module
	allTypes       []Signature
	resultTypes    map[uint32]int // for a type with several results, the type that only returns them
	references     []uint32       // the functions that ref.func names, each kept in a global
	referenceOf    map[uint32]int
	mutableGlobals int
	work           int64
	unrolled       int
	callSwitch     *callSwitch // nil if the table stays
}

// Rewrite checks the module's instructions and returns it with metering added.
// An error is a refusal, worded for the module's author.
func (m *Module) Rewrite() (_ *Rewritten, err error) {
	defer catch(&err)
	rewritten, fit := m.rewrite(m.switchForTable())
	if !fit {
		rewritten, _ = m.rewrite(nil)
	}
	return rewritten, nil
}

// rewrite reports false if the code turns out to need the table that s replaces.
func (m *Module) rewrite(s *callSwitch) (*Rewritten, bool) {
	w := &rewriter{
		Module: m, callSwitch: s, allTypes: slices.Clone(m.types), mutableGlobals: GlobalState,
		resultTypes: map[uint32]int{}, referenceOf: map[uint32]int{},
	}
	for _, hook := range Hooks {
		w.allTypes = append(w.allTypes, hook.Signature)
	}
	if s != nil {
		w.allTypes = append(w.allTypes, w.switchSignature())
	}
	for _, g := range m.globals {
		if g.mutable {
			w.mutableGlobals++
		}
	}
	code := w.codeSection() // first, since it adds types and globals
	tables, elements := buffer(m.tableSection), w.elementSection()
	if s != nil {
		if s.unfit {
			return nil, false
		}
		tables, elements = w.switchTable()
	}
	exports, globals := w.exportSection()

	out := make(buffer, 0, len(code)+len(code)/8+1024)
	out.put([]byte(magic + version)...)
	section := func(id byte, content []byte) {
		if len(content) > 0 {
			out.put(id)
			out.sized(content)
		}
	}
	section(sectionType, w.typeSection())
	section(sectionImport, w.importSection())
	section(sectionFunction, w.functionSection())
	section(sectionTable, tables)
	section(sectionMemory, w.memorySection())
	section(sectionGlobal, w.globalSection())
	section(sectionExport, exports)
	section(sectionElement, elements)
	dataCount, data := w.dataSections()
	section(sectionDataCount, dataCount)
	section(sectionCode, code)
	section(sectionData, data)
	return &Rewritten{Binary: out, Globals: globals, CodeSize: m.codeSize(), Work: w.work}, true
}

func (w *rewriter) function(original uint32) uint32 {
	if int(original) < len(w.Imports) {
		return original
	}
	return original + hookCount
}

func (w *rewriter) hook(n int) uint32       { return uint32(len(w.Imports) + n) }
func (w *rewriter) hostGlobal(n int) uint32 { return uint32(len(w.globals) + n) }

// reference returns a constant global that holds a reference to the function.
// wazero allocates on each ref.func, for the life of the instance and outside
// any limit, so the code reads this global instead.
func (w *rewriter) reference(function uint32) uint32 {
	n, ok := w.referenceOf[function]
	if !ok {
		n = len(w.references)
		atMost(n+1, maxGlobals, "functions named by ref.func")
		w.referenceOf[function] = n
		w.references = append(w.references, function)
	}
	return w.hostGlobal(GlobalState + n)
}

// putResultType appends the type of a block that returns what typ returns.
func (w *rewriter) putResultType(b *buffer, typ uint32) {
	switch results := w.types[typ].Results; len(results) {
	case 0:
		b.put(emptyBlock)
	case 1:
		b.put(byte(results[0]))
	default:
		if _, ok := w.resultTypes[typ]; !ok {
			w.resultTypes[typ] = len(w.allTypes)
			w.allTypes = append(w.allTypes, Signature{Results: results})
		}
		b.signed(int64(w.resultTypes[typ]))
	}
}
