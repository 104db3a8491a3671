package wasm

import "slices"

// An Object is a module as a linker sees it. Unlike a Module it may import its memory, its table and
// globals, and place its segments by them. It has one memory and one table at most.
type Object struct {
	Types []Signature
	// Imports come first in the index space of their kind.
	Imports   []Symbol
	Functions []Function
	Globals   []Global
	// Pages and Slots are the sizes of the memory and the table that it defines, or nil.
	Pages, Slots *uint32
	Exports      []Definition
	Start        *uint32
	Elements     []Elements
	Data         []Data
	// Library is the content of the section dylink.0, which a shared library has.
	Library []byte
}

// A Kind is what an import or an export is.
type Kind byte

// The kinds.
const (
	KindFunction Kind = kindFunction
	KindTable    Kind = kindTable
	KindMemory   Kind = kindMemory
	KindGlobal   Kind = kindGlobal
	KindTag      Kind = kindTag
)

// A Symbol is an import of any kind.
type Symbol struct {
	Module, Name string
	Kind         Kind
	Type         uint32 // of a function or a tag
	Global       Global // without its Value
	Min          uint32 // of a memory or a table
}

// A Function is one that an object defines. Locals and Code are the two parts of its body.
type Function struct {
	Name   string
	Type   uint32
	Locals []byte
	Code   Code
}

// A Global is a variable, with the expression for its first value.
type Global struct {
	Type    ValueType
	Mutable bool
	Value   Code
}

// A Definition is an export of any kind.
type Definition struct {
	Name  string
	Kind  Kind
	Index uint32
}

// Elements is a run of the table.
type Elements struct {
	Offset    Code
	Functions []uint32
}

// Data is a run of the memory.
type Data struct {
	Offset Code
	Bytes  []byte
}

const librarySection = "dylink.0"

// ParseObject reads all of an object but its instructions. The result points into data.
func ParseObject(data []byte) (_ *Object, err error) {
	defer catch(&err)
	if err := checkHeader(data); err != nil {
		return nil, err
	}
	o := &objectReader{Object: new(Object)}
	readSections(data, o.readCustom, o.readSection)
	if o.bodies != len(o.Functions) {
		refuse("malformed module: %d functions have %d bodies", len(o.Functions), o.bodies)
	}
	o.readNames()
	return o.Object, nil
}

// LibrarySize returns how many bytes of memory and slots of the table a shared library takes, and
// the alignment of the first.
func (o *Object) LibrarySize() (bytes, alignment, slots uint32, err error) {
	defer catch(&err)
	const memoryInfo = 1
	for r := (reader{data: o.Library}); r.left() > 0; {
		if id, content := r.byte(), r.sized(); id == memoryInfo {
			return content.u32(), 1 << content.index(17, "alignment"), content.u32(), nil
		}
	}
	refuse("the module is not a shared library: it has no section %s", librarySection)
	return
}

type objectReader struct {
	*Object
	defined [KindTag + 1]int // the size of each index space
	bodies  int
	names   reader
}

func (o *objectReader) readCustom(r reader) {
	switch r.name() {
	case librarySection:
		o.Library = r.bytes(r.left())
	case "name":
		findFunctionNames(r, &o.names)
	}
}

func (o *objectReader) readNames() {
	if o.names.left() == 0 {
		return
	}
	imported := o.defined[KindFunction] - len(o.Functions)
	o.names.each(maxFunctions+maxSymbols, "names", func(r *reader) {
		index, name := int(r.index(o.defined[KindFunction], "function")), r.bytes(int(r.u32()))
		if index >= imported {
			o.Functions[index-imported].Name = printable(string(name))
		}
	})
}

func (o *objectReader) readSection(id byte, r *reader) {
	switch id {
	case sectionType:
		r.each(maxTypes, "types", func(r *reader) { o.Types = append(o.Types, readType(r)) })
	case sectionImport:
		r.each(maxSymbols, "imports", o.readImport)
	case sectionFunction:
		r.each(maxFunctions, "functions", func(r *reader) {
			o.Functions = append(o.Functions, Function{Type: r.index(len(o.Types), "type")})
			o.defined[KindFunction]++
		})
	case sectionTable:
		r.each(1, "tables", func(r *reader) { o.Slots = new(o.readSize(KindTable, r)) })
	case sectionMemory:
		r.each(1, "memories", func(r *reader) { o.Pages = new(o.readSize(KindMemory, r)) })
	case sectionGlobal:
		r.each(maxGlobals, "globals", func(r *reader) {
			o.Globals = append(o.Globals, Global{r.valueType(), r.index(2, "mutability") == 1, readExpression(r)})
			o.defined[KindGlobal]++
		})
	case sectionExport:
		r.each(maxSymbols, "exports", func(r *reader) {
			name, kind := r.name(), Kind(r.index(len(o.defined), "kind"))
			o.Exports = append(o.Exports, Definition{name, kind, r.index(o.defined[kind], "export")})
		})
	case sectionStart:
		o.Start = new(r.index(o.defined[KindFunction], "function"))
	case sectionElement:
		r.each(maxElements, "element segments", o.readElements)
	case sectionDataCount:
		r.u32()
	case sectionCode:
		r.each(len(o.Functions), "function bodies", o.readBody)
	case sectionData:
		r.each(maxDataSegments, "data segments", func(r *reader) {
			if r.u32() != 0 {
				unlinkable("a passive data segment")
			}
			o.Data = append(o.Data, Data{readExpression(r), r.bytes(int(r.u32()))})
		})
	}
}

func unlinkable(what string) { refuse("the module has %s, which cannot be linked", what) }

func (o *objectReader) readImport(r *reader) {
	s := Symbol{Module: r.name(), Name: r.name(), Kind: Kind(r.index(len(o.defined), "kind"))}
	switch s.Kind {
	case KindTable, KindMemory:
		s.Min = o.readSize(s.Kind, r)
	case KindGlobal:
		s.Global = Global{Type: r.valueType(), Mutable: r.index(2, "mutability") == 1}
		o.defined[s.Kind]++
	case KindTag:
		r.index(1, "attribute")
		fallthrough
	case KindFunction:
		s.Type = r.index(len(o.Types), "type")
		o.defined[s.Kind]++
	}
	o.Imports = append(o.Imports, s)
}

func (o *objectReader) readSize(kind Kind, r *reader) (size uint32) {
	if o.defined[kind]++; o.defined[kind] > 1 {
		unlinkable("a second memory or table")
	}
	if kind == KindMemory {
		size, _ = readLimits(r, 1<<16)
		return size
	}
	if r.referenceType() != funcRef {
		unlinkable("a table of anything but functions")
	}
	size, _ = readLimits(r, 1<<32-1)
	atMost(int(size), MaxTableEntries, "table entries")
	return size
}

func (o *objectReader) readElements(r *reader) {
	const namesTable = 2
	mode := r.u32()
	if !slices.Contains([]uint32{0, namesTable}, mode) {
		unlinkable("an element segment that is passive or has expressions")
	}
	if mode == namesTable {
		r.index(1, "table")
	}
	e := Elements{Offset: readExpression(r)}
	if mode == namesTable {
		r.index(1, "element kind")
	}
	r.each(MaxTableEntries, "table elements", func(r *reader) {
		e.Functions = append(e.Functions, r.index(o.defined[KindFunction], "function"))
	})
	o.Elements = append(o.Elements, e)
}

func (o *objectReader) readBody(r *reader) {
	body, f := r.sized(), &o.Functions[o.bodies]
	start := body.pos
	body.each(maxLocals, "groups of locals", func(r *reader) {
		r.u32()
		r.valueType()
	})
	f.Locals, f.Code = body.since(start), body.bytes(body.left())
	o.bodies++
}

func readExpression(r *reader) Code {
	start := r.pos
	for readInstruction(r).opcode != opEnd { //nolint:revive // Reading is the work.
	}
	return r.since(start)
}
