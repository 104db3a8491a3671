package link

import (
	"maps"
	"slices"

	"github.com/baton/baton/sandbox/internal/wasm"
)

func (l *linker) reach(f *function) *function {
	if !f.reached {
		f.reached, l.reached = true, append(l.reached, f)
	}
	return f
}

func (l *linker) write(g *global) {
	if !g.written {
		g.first() // which may reach a function, so it cannot wait until they are numbered
		g.written, g.index, l.written = true, uint32(len(l.written)), append(l.written, g)
	}
}

// merge returns all that has been reached and all that the table holds, with what those reach.
func (l *linker) merge(stackPointer string) *wasm.Object {
	out := &wasm.Object{Pages: new(uint32(roundUp(l.memory, memoryStep) / wasm.PageSize))}
	for _, in := range l.instances {
		l.placeSegments(in, out)
	}
	stack, _ := l.find(stackPointer, wasm.KindGlobal, func(*instance) bool { return stackPointer != "" }).(*global)
	if stack != nil {
		l.write(stack)
	} else if stackPointer != "" {
		refuse("the program exports no global %q", stackPointer)
	}
	// The first pass finds what is reached and which globals are written, and the second has their numbers.
	var scratch wasm.Code
	for n := 0; n < len(l.reached); n++ {
		scratch = l.reached[n].relocate(scratch[:0])
	}
	var defined []*function
	for _, f := range l.reached {
		if f.from == "" {
			defined = append(defined, f)
			continue
		}
		f.index = uint32(len(out.Imports))
		out.Imports = append(out.Imports, wasm.Symbol{Module: f.from, Name: f.Name, Type: l.typeIndex(f.signature)})
	}
	for n, f := range defined {
		f.index = uint32(len(out.Imports) + n)
	}
	for _, f := range defined {
		code := f.relocate(make(wasm.Code, 0, len(f.Code)+len(f.Code)/8))
		merged := wasm.Function{Name: f.Name, Type: l.typeIndex(f.signature), Locals: f.Locals, Code: code}
		if stack != nil {
			must(merged, merged.Pad(f.signature, stack.index))
		}
		out.Functions = append(out.Functions, merged)
	}
	for _, g := range l.written {
		out.Globals = append(out.Globals, wasm.Global{Type: g.first().Type, Mutable: true, Value: g.first().Code()})
	}
	out.Types, out.Slots, out.Elements = l.types, &l.slots, l.elements()
	return out
}

func (l *linker) placeSegments(in *instance, out *wasm.Object) {
	within := func(offset wasm.Code, length int, size uint64) uint32 {
		start := in.evaluate(offset)
		if start.Type != wasm.I32 || start.Value < 0 || uint64(start.Value)+uint64(length) > size {
			refuse("a segment lies outside the memory or the table")
		}
		return uint32(start.Value)
	}
	for _, d := range in.Data {
		out.Data = append(out.Data, wasm.Data{Offset: address(within(d.Offset, len(d.Bytes), l.memory)).Code(), Bytes: d.Bytes})
	}
	for _, e := range in.Elements {
		first := within(e.Offset, len(e.Functions), uint64(l.slots))
		for n, index := range e.Functions {
			l.table[first+uint32(n)] = l.reach(in.function(index))
		}
	}
}

// elements returns the table as runs of filled slots.
func (l *linker) elements() (runs []wasm.Elements) {
	for _, slot := range slices.Sorted(maps.Keys(l.table)) {
		if l.table[slot-1] == nil {
			runs = append(runs, wasm.Elements{Offset: address(slot).Code()})
		}
		run := &runs[len(runs)-1]
		run.Functions = append(run.Functions, l.table[slot].index)
	}
	return runs
}

func (l *linker) typeIndex(s wasm.Signature) uint32 {
	key := s.String()
	index, ok := l.typeOf[key]
	if !ok {
		index = uint32(len(l.types))
		l.typeOf[key], l.types = index, append(l.types, s)
	}
	return index
}

func (f *function) relocate(out wasm.Code) wasm.Code {
	if f.owner == nil {
		return append(out, f.Code...)
	}
	return must(f.Code.Relocate(out, relocator{f.owner}))
}

// A relocator turns an instance's indices into the result's.
type relocator struct{ *instance }

func (r relocator) Function(index uint32) uint32 { return r.linker.reach(r.function(index)).index }

func (r relocator) Type(index uint32) uint32 {
	if uint64(index) >= uint64(len(r.Types)) {
		refuse("the code names a type, %d, that does not exist", index)
	}
	if r.types[index] == 0 {
		r.types[index] = r.linker.typeIndex(r.Types[index]) + 1
	}
	return r.types[index] - 1
}

// Global makes a constant of one that no code writes. Shared libraries have hundreds, and a compiler
// would reload each after every call.
func (r relocator) Global(index uint32, written bool) (uint32, *wasm.Integer) {
	g := r.global(index)
	if written {
		r.linker.write(g)
	}
	if g.written {
		return g.index, nil
	}
	return 0, new(g.first())
}
