package wasm

import "slices"

// Encode returns the object in the binary format. Its memory and table have no maximum.
func (o *Object) Encode() []byte {
	size := 0
	for _, f := range o.Functions {
		size += len(f.Locals) + len(f.Code) + len(f.Name) + 16
	}
	for _, d := range o.Data {
		size += len(d.Bytes) + 16
	}
	out := append(make(buffer, 0, size+1<<16), magic+version...)
	if o.Library != nil {
		out = AppendCustom(out, librarySection, o.Library)
	}
	putVector(&out, sectionType, o.Types, (*buffer).signature)
	putVector(&out, sectionImport, o.Imports, (*buffer).symbol)
	putVector(&out, sectionFunction, o.Functions, func(b *buffer, f Function) { b.u32(f.Type) })
	putVector(&out, sectionTable, present(o.Slots), (*buffer).table)
	putVector(&out, sectionMemory, present(o.Pages), (*buffer).limits)
	putVector(&out, sectionGlobal, o.Globals, (*buffer).global)
	putVector(&out, sectionExport, o.Exports, func(b *buffer, e Definition) {
		b.sized([]byte(e.Name))
		b.op(byte(e.Kind), e.Index)
	})
	if o.Start != nil {
		var start buffer
		start.u32(*o.Start)
		out.put(sectionStart)
		out.sized(start)
	}
	putVector(&out, sectionElement, o.Elements, func(b *buffer, e Elements) {
		b.put(0)
		b.put(e.Offset...)
		b.count(len(e.Functions))
		for _, f := range e.Functions {
			b.u32(f)
		}
	})
	putVector(&out, sectionCode, o.Functions, func(b *buffer, f Function) {
		b.count(len(f.Locals) + len(f.Code))
		b.put(f.Locals...)
		b.put(f.Code...)
	})
	putVector(&out, sectionData, o.Data, func(b *buffer, d Data) {
		b.put(0)
		b.put(d.Offset...)
		b.sized(d.Bytes)
	})
	return AppendCustom(out, "name", o.names())
}

// AppendCustom adds a custom section to the end of a module.
func AppendCustom(module []byte, name string, content []byte) []byte {
	var named buffer
	named.sized([]byte(name))
	out := append(buffer(module), sectionCustom)
	out.count(len(named) + len(content))
	return append(append(out, named...), content...)
}

func (o *Object) names() (b buffer) {
	index := 0
	for _, s := range o.Imports {
		if s.Kind == KindFunction {
			index++
		}
	}
	var named [][]byte
	for n, f := range o.Functions {
		if f.Name != "" {
			var entry buffer
			entry.count(index + n)
			entry.sized([]byte(f.Name))
			named = append(named, entry)
		}
	}
	putVector(&b, subsectionFunctionNames, named, func(b *buffer, entry []byte) { b.put(entry...) })
	return b
}

func present(size *uint32) []uint32 {
	if size == nil {
		return nil
	}
	return []uint32{*size}
}

// putVector appends a section, unless it would be empty.
func putVector[T any](out *buffer, id byte, items []T, put func(*buffer, T)) {
	if len(items) == 0 {
		return
	}
	out.put(id)
	start := len(*out)
	out.count(len(items))
	for _, item := range items {
		put(out, item)
	}
	var size buffer
	size.count(len(*out) - start)
	*out = slices.Insert(*out, start, size...)
}

func (b *buffer) limits(size uint32) { b.op(0, size) }

func (b *buffer) table(size uint32) {
	b.put(byte(funcRef))
	b.limits(size)
}

func (b *buffer) global(g Global) {
	b.put(byte(g.Type), 0)
	if g.Mutable {
		(*b)[len(*b)-1] = 1
	}
	b.put(g.Value...)
}

func (b *buffer) symbol(s Symbol) {
	b.sized([]byte(s.Module))
	b.sized([]byte(s.Name))
	b.put(byte(s.Kind))
	switch s.Kind {
	case KindFunction:
		b.u32(s.Type)
	case KindTable:
		b.table(s.Min)
	case KindMemory:
		b.limits(s.Min)
	case KindGlobal:
		b.global(s.Global)
	case KindTag:
		b.op(0, s.Type)
	}
}
