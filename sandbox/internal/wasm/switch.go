package wasm

import "slices"

// An engine builds a module's table anew for each instance. Go puts every
// function in it, which on wazero is a third of the memory of a waiting call. So
// a large table that is only ever called through becomes code, which instances
// share: each call_indirect calls an added function that switches on the index.

const (
	minSwitched = 256
	maxSwitched = 16_000
	// switchFrame is the native stack that the added function takes.
	switchFrame = 64
)

// A callSwitch stands in for a module's one table, through which the code calls one type.
type callSwitch struct {
	element
	typ uint32
	// unfit is set by an instruction that needs the real table.
	unfit bool
}

// switchForTable returns nil if the table must stay, whatever the code does.
func (m *Module) switchForTable() *callSwitch {
	if len(m.tableSizes) != 1 || len(m.elements) != 1 || !m.tableOfFunctions {
		return nil
	}
	e := m.elements[0]
	if !e.active || e.expressions || len(e.items) < minSwitched || len(e.items) > maxSwitched {
		return nil
	}
	s, counts := &callSwitch{element: e}, make([]int, len(m.types))
	for _, item := range e.items {
		typ := m.functions[item.function]
		if counts[typ]++; counts[typ] > counts[s.typ] {
			s.typ = typ
		}
	}
	if len(m.types[s.typ].Params) > 4 || len(m.types[s.typ].Results) > 1 {
		return nil
	}
	return s
}

func (w *rewriter) ofAnotherType(item constant) bool {
	return !w.signature(item.function).Equal(w.types[w.callSwitch.typ])
}

// switchTable returns the sections of what is left of the table: one entry, of
// another type if there was any. It is there to trap as the whole would have.
func (w *rewriter) switchTable() (tables, elements buffer) {
	items := w.callSwitch.items
	elements.put(1, 0, opI32Const, 0, opEnd, 1)
	elements.u32(w.function(items[max(slices.IndexFunc(items, w.ofAnotherType), 0)].function))
	return buffer{1, byte(funcRef), 0, 1}, elements
}

// needTable notes an instruction that a callSwitch cannot serve.
func (w *rewriter) needTable() {
	if w.callSwitch != nil {
		w.callSwitch.unfit = true
	}
}

// switchFunction is the added function's index: it comes last.
func (w *rewriter) switchFunction() uint32 { return uint32(len(w.functions) + hookCount) }

// switchType is the index of its type: the callees' own, and then the table index.
func (w *rewriter) switchType() uint32 { return uint32(len(w.types) + hookCount) }

func (w *rewriter) switchSignature() Signature {
	callee := w.types[w.callSwitch.typ]
	return Signature{Params: append(slices.Clone(callee.Params), I32), Results: callee.Results}
}

func (w *rewriter) switchBody() (b buffer) {
	s := w.callSwitch
	index := uint32(len(w.types[s.typ].Params))
	b.put(0) // no locals
	for range len(s.items) + 1 {
		b.put(opBlock, emptyBlock)
	}
	b.op(opLocalGet, index)
	b.put(opI32Const)
	b.signed(int64(int32(s.offset)))
	b.put(opI32Sub)
	b.op(opBrTable, uint32(len(s.items)))
	for label := range len(s.items) + 1 {
		b.count(label)
	}
	nextCase := func() {
		b.put(opEnd)
		for param := range index {
			b.op(opLocalGet, param)
		}
	}
	trap := func(entry byte) {
		b.put(opI32Const, entry)
		b.op(opCallIndirect, s.typ)
		b.put(0)
	}
	const wrongType, outside = 0, 1
	for _, item := range s.items {
		if nextCase(); w.ofAnotherType(item) {
			trap(wrongType)
		} else {
			b.op(opCall, w.function(item.function))
		}
		b.put(opReturn)
	}
	nextCase()
	trap(outside)
	b.put(opEnd)
	return b
}
