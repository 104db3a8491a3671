package wasm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

var sectionOrder = []byte{
	sectionType, sectionImport, sectionFunction, sectionTable, sectionMemory, sectionGlobal,
	sectionExport, sectionStart, sectionElement, sectionDataCount, sectionCode, sectionData,
}

// Parse reads all of a module but its instructions, which Rewrite reads. An
// error is a refusal, worded for the module's author.
func Parse(data []byte) (_ *Module, err error) {
	defer catch(&err)
	if err := checkHeader(data); err != nil {
		return nil, err
	}
	m := new(Module)
	readSections(data, m.readCustom, m.readSection)
	end := reader{data: data, pos: len(data)}
	if defined := len(m.functions) - len(m.Imports); defined != len(m.bodies) {
		end.malformed("%d functions have %d bodies", defined, len(m.bodies))
	}
	if m.hasDataCount && m.dataCount != len(m.Data) {
		end.malformed("%d data segments are declared and %d given", m.dataCount, len(m.Data))
	}
	return m, nil
}

func readSections(data []byte, custom func(reader), read func(id byte, r *reader)) {
	last := -1
	for r := (reader{data: data, pos: 8}); r.left() > 0; {
		id := r.byte()
		section := r.sized()
		if id == sectionCustom {
			custom(section)
			continue
		}
		if id == sectionTag {
			unsupported("exception handling")
		}
		place := slices.Index(sectionOrder, id)
		if place <= last {
			section.malformed("section %d is unknown, repeated or out of order", id)
		}
		last = place
		read(id, &section)
		section.end("a section")
	}
}

func checkHeader(data []byte) error {
	switch {
	case len(data) > MaxSize:
		return fmt.Errorf("the module is %d bytes, and the limit is %d MiB; strip or split it", len(data), MaxSize>>20)
	case len(data) == 0:
		return errors.New("not a WebAssembly module: the file is empty")
	case bytes.HasPrefix(bytes.TrimSpace(data), []byte("(module")):
		return errors.New("not a WebAssembly binary but its text format; assemble it first, with wat2wasm for one")
	case len(data) < 8 || string(data[:4]) != magic:
		return errors.New(`not a WebAssembly module: it does not begin with "\0asm"; build it for a Wasm target`)
	case data[6] == 1:
		return errors.New("this is a WebAssembly component, and a plugin is a core module; build for wasip1 or wasm32-unknown-unknown, not wasip2")
	case string(data[4:8]) != version:
		return fmt.Errorf("unknown WebAssembly binary version %x; build a version 1 core module", data[4:8])
	}
	return nil
}

func (m *Module) readSection(id byte, r *reader) {
	each := r.each
	switch id {
	case sectionType:
		each(maxTypes, "types", func(r *reader) { m.types = append(m.types, readType(r)) })
	case sectionImport:
		each(maxImports, "imports", m.readImport)
	case sectionFunction:
		each(maxFunctions, "functions", func(r *reader) {
			m.functions = append(m.functions, r.index(len(m.types), "type"))
		})
	case sectionTable:
		start := r.pos
		each(maxTables, "tables", m.readTable)
		m.tableSection = r.since(start)
	case sectionMemory:
		each(1, "memories", m.readMemory)
	case sectionGlobal:
		each(maxGlobals, "globals", m.readGlobal)
	case sectionExport:
		seen := map[string]bool{}
		each(maxExports, "exports", func(r *reader) { m.readExport(r, seen) })
	case sectionStart:
		m.Start = new(r.index(len(m.functions), "function"))
		if !m.signature(*m.Start).Equal(Signature{}) {
			r.malformed("the start function takes or returns values")
		}
	case sectionElement:
		total := 0
		each(maxElements, "element segments", func(r *reader) {
			total += m.readElement(r)
			atMost(total, MaxTableEntries, "table elements")
		})
	case sectionDataCount:
		m.hasDataCount, m.dataCount = true, int(r.u32())
	case sectionCode:
		each(maxFunctions, "functions", func(r *reader) {
			body := r.sized()
			atMost(body.left(), maxBody, "bytes in one function")
			m.bodies = append(m.bodies, body)
		})
	case sectionData:
		n := r.count(maxDataSegments, "data segments")
		m.Data = make([]Segment, n)
		for i := range m.Data {
			m.Data[i] = m.readData(r)
		}
	}
}

func (m *Module) signature(function uint32) Signature { return m.types[m.functions[function]] }

func readType(r *reader) Signature {
	if r.byte() != 0x60 {
		unsupported("garbage-collected types")
	}
	list := func(what string) []ValueType {
		types := make([]ValueType, r.count(maxArity, what))
		for i := range types {
			types[i] = r.valueType()
		}
		return types
	}
	return Signature{list("parameters of one function"), list("results of one function")}
}

func (m *Module) readImport(r *reader) {
	module, name := r.name(), r.name()
	if r.byte() != kindFunction {
		refuse("the import %q is not a function; a plugin defines its own memory, tables and globals", module+"."+name)
	}
	typ := r.index(len(m.types), "type")
	m.functions = append(m.functions, typ)
	m.Imports = append(m.Imports, Import{module, name, m.types[typ]})
}

// readLimits reads a minimum and a maximum, which is ceiling if none is given.
func readLimits(r *reader, ceiling uint32) (low, high uint32) {
	flags := r.byte()
	switch {
	case flags&2 != 0:
		unsupported("shared memory (threads)")
	case flags > 1:
		unsupported("64-bit memory or tables")
	}
	low, high = r.u32(), ceiling
	if flags == 1 {
		high = r.u32()
	}
	if low > high || high > ceiling {
		r.malformed("sizes from %d to %d are out of range", low, high)
	}
	return low, high
}

func (m *Module) readTable(r *reader) {
	r.referenceType()
	m.tableOfFunctions = ValueType(r.data[r.pos-1]) == funcRef
	size, _ := readLimits(r, 1<<32-1)
	if size > MaxTableEntries {
		refuse("the module declares %d table entries, and the limit is %d", size, MaxTableEntries)
	}
	m.tableSizes = append(m.tableSizes, size)
	m.TableEntries += int(size)
	atMost(m.TableEntries, MaxTableEntries, "table entries")
}

func (m *Module) readMemory(r *reader) {
	m.Memory = new(Memory)
	m.Memory.Min, m.Memory.Max = readLimits(r, 1<<16)
}

func (m *Module) memories() int {
	if m.Memory == nil {
		return 0
	}
	return 1
}

func (m *Module) readGlobal(r *reader) {
	typ, mutable := r.valueType(), r.byte()
	if mutable > 1 {
		unsupported("shared globals")
	}
	m.globals = append(m.globals, global{typ, mutable == 1, m.readConstant(r)})
}

// readConstant refuses global.get: in a constant it may name only an imported
// global, and there are none.
func (m *Module) readConstant(r *reader) (c constant) {
	start := r.pos
	opcode := r.byte()
	switch opcode {
	case opI32Const:
		r.signed(32)
	case opI64Const:
		r.signed(64)
	case opF32Const:
		r.bytes(4)
	case opF64Const:
		r.bytes(8)
	case opRefNull:
		r.referenceType()
	case opRefFunc:
		c.function = r.index(len(m.functions), "function")
	case prefixVector:
		if r.u32() != vectorConst {
			r.malformed("not a constant")
		}
		r.bytes(16)
	default:
		unsupported("extended constant expressions")
	}
	if opcode != opRefFunc {
		c.instruction = r.since(start)
	}
	if r.byte() != opEnd {
		unsupported("extended constant expressions")
	}
	return c
}

func (m *Module) readOffset(r *reader) uint32 {
	c := m.readConstant(r)
	if len(c.instruction) == 0 || c.instruction[0] != opI32Const {
		r.malformed("a segment's offset is not an i32")
	}
	value := reader{data: c.instruction, pos: 1}
	return uint32(value.signed(32))
}

func (m *Module) readExport(r *reader, seen map[string]bool) {
	name := r.name()
	if seen[name] {
		r.malformed("%q is exported twice", name)
	}
	seen[name] = true
	switch r.byte() {
	case kindFunction:
		f := r.index(len(m.functions), "function")
		m.Exports = append(m.Exports, Export{name, f, m.signature(f)})
	case kindTable:
		r.index(len(m.tableSizes), "table")
	case kindMemory:
		r.index(m.memories(), "memory")
		m.Memory.Exported = m.Memory.Exported || name == "memory"
	case kindGlobal:
		r.index(len(m.globals), "global")
	default:
		r.malformed("the export %q is of an unknown kind", name)
	}
}

// readElement returns the number of items in the segment.
func (m *Module) readElement(r *reader) int {
	const notActive, namesTable, expressions = 1, 2, 4
	start := r.pos
	mode := r.index(8, "element mode")
	var table, offset uint32
	if mode&notActive == 0 {
		if mode&namesTable != 0 {
			table = r.index(len(m.tableSizes), "table")
		}
		offset = m.readOffset(r)
	}
	e := element{expressions: mode&expressions != 0, active: mode&notActive == 0, offset: offset}
	if mode&(notActive|namesTable) != 0 {
		if e.expressions {
			r.referenceType()
		} else if r.byte() != 0 {
			r.malformed("unknown element kind")
		}
	}
	e.header = r.since(start)
	e.items = make([]constant, r.count(MaxTableEntries, "table elements"))
	for i := range e.items {
		if e.expressions {
			e.items[i] = m.readConstant(r)
		} else {
			e.items[i].function = r.index(len(m.functions), "function")
		}
	}
	// wazero would leave such a table half filled, where wasmtime refuses it.
	if mode&notActive == 0 && (len(m.tableSizes) == 0 || uint64(offset)+uint64(len(e.items)) > uint64(m.tableSizes[table])) {
		r.malformed("an element segment lies outside its table")
	}
	m.elements = append(m.elements, e)
	return len(e.items)
}

func (m *Module) readData(r *reader) (s Segment) {
	const passive, namesMemory = 1, 2
	mode := r.index(3, "data mode")
	if mode == namesMemory {
		r.index(m.memories(), "memory")
	}
	if mode != passive {
		s.Active, s.Offset = true, m.readOffset(r)
	}
	s.Bytes = r.bytes(int(r.u32()))
	if s.Active && (m.Memory == nil || uint64(s.Offset)+uint64(len(s.Bytes)) > uint64(m.Memory.Min)*PageSize) {
		r.malformed("a data segment lies outside the memory")
	}
	return s
}
