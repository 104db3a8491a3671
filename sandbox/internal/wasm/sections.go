package wasm

import "slices"

func (w *rewriter) typeSection() (b buffer) {
	b.count(len(w.allTypes))
	for _, t := range w.allTypes {
		b.signature(t)
	}
	return b
}

func (w *rewriter) importSection() (b buffer) {
	put := func(i Import, typ uint32) {
		b.sized([]byte(i.Module))
		b.sized([]byte(i.Name))
		b.op(kindFunction, typ)
	}
	b.count(len(w.Imports) + hookCount)
	for n, i := range w.Imports {
		if i.Module == HookModule {
			refuse("the import %q is not one that the host provides", i.Module+"."+i.Name)
		}
		put(i, w.functions[n])
	}
	for n, hook := range Hooks {
		put(hook, uint32(len(w.types)+n))
	}
	return b
}

func (w *rewriter) functionSection() (b buffer) {
	types := w.functions[len(w.Imports):]
	if w.callSwitch != nil {
		types = append(slices.Clone(types), w.switchType())
	}
	b.count(len(types))
	for _, typ := range types {
		b.u32(typ)
	}
	return b
}

func (w *rewriter) memorySection() (b buffer) {
	if w.Memory != nil {
		b.put(1, 0)
		b.u32(w.Memory.Min)
	}
	return b
}

func (w *rewriter) putConstant(b *buffer, c constant) {
	if c.instruction == nil {
		b.op(opRefFunc, w.function(c.function))
	}
	b.put(c.instruction...)
	b.put(opEnd)
}

func (w *rewriter) globalSection() (b buffer) {
	b.count(len(w.globals) + GlobalState + len(w.references))
	for _, g := range w.globals {
		b.put(byte(g.typ), 0)
		if g.mutable {
			b[len(b)-1] = 1
		}
		w.putConstant(&b, g.init)
	}
	for _, initial := range [GlobalState]int64{GlobalStack: StackBudget} {
		b.put(byte(I64), 1)
		b.i64(initial)
		b.put(opEnd)
	}
	for _, function := range w.references {
		b.put(byte(funcRef), 0)
		w.putConstant(&b, constant{function: function})
	}
	return b
}

func (w *rewriter) exportSection() (b buffer, globals []ValueType) {
	var entries buffer
	count := 0
	export := func(name string, kind byte, index uint32) {
		count++
		entries.sized([]byte(name))
		entries.op(kind, index)
	}
	exportGlobal := func(typ ValueType, index uint32) {
		export(GlobalExport(len(globals)), kindGlobal, index)
		globals = append(globals, typ)
	}
	for n := range GlobalState {
		exportGlobal(I64, w.hostGlobal(n))
	}
	for i, g := range w.globals {
		if g.mutable && g.typ.isNumber() {
			exportGlobal(g.typ, uint32(i))
		}
	}
	if w.Memory != nil {
		export(MemoryExport, kindMemory, 0)
	}
	var functions []uint32
	for _, e := range w.Exports {
		functions = append(functions, e.Function)
	}
	if w.Start != nil {
		functions = append(functions, *w.Start)
	}
	slices.Sort(functions)
	for _, f := range slices.Compact(functions) {
		export(FunctionExport(f), kindFunction, w.function(f))
	}
	b.count(count)
	b.put(entries...)
	return b, globals
}

func (w *rewriter) elementSection() (b buffer) {
	b.count(len(w.elements))
	for _, e := range w.elements {
		b.put(e.header...)
		b.count(len(e.items))
		for _, item := range e.items {
			if e.expressions {
				w.putConstant(&b, item)
			} else {
				b.u32(w.function(item.function))
			}
		}
	}
	return b
}

// dataSections keeps the segments only if instructions may name them. An active
// one becomes passive and empty, which is how it looks once it has been copied.
func (w *rewriter) dataSections() (count, data buffer) {
	if !w.hasDataCount {
		return nil, nil
	}
	count.count(len(w.Data))
	data.count(len(w.Data))
	for _, s := range w.Data {
		if s.Active {
			s.Bytes = nil
		}
		data.put(1)
		data.sized(s.Bytes)
	}
	return count, data
}

func (m *Module) codeSize() (size int) {
	for _, body := range m.bodies {
		size += body.left()
	}
	return size
}

func (w *rewriter) codeSection() buffer {
	size := w.codeSize()
	b := make(buffer, 0, size+size/4+16)
	if w.callSwitch != nil {
		b.count(len(w.bodies) + 1)
	} else {
		b.count(len(w.bodies))
	}
	f := &function{rewriter: w}
	for i, body := range w.bodies {
		b.sized(f.rewrite(uint32(len(w.Imports)+i), body))
		if len(b) > 2*size+maxGrowth {
			refuse("the module is too complex to compile, since metering would more than double its code; split it, or build with optimisation")
		}
	}
	if w.callSwitch != nil {
		b.sized(w.switchBody())
	}
	return b
}
