package wasm

// A function rewrites one body at a time, and reuses its buffers for the next.
type function struct {
	*rewriter
	r    reader
	out  buffer // the instructions
	body buffer // the finished body

	locals  int         // parameters included
	scratch []ValueType // the locals that rewriting adds
	frames  []frame

	// stretch is the most instructions, on any path to here, since fuel was
	// last charged.
	stretch int
	// entryUnpaid is set until the charge for entering the function is placed.
	entryUnpaid bool
	// known describes the last one or two instructions, if they were
	// i32.const and then local.set.
	known knownValue

	candidate candidate
	added     addedBlocks

	instructions, calls, blocks, values int64
}

type knownValue struct {
	value, local   uint32
	pushed, stored bool
}

func (f *function) rewrite(index uint32, body reader) []byte {
	*f = function{
		rewriter: f.rewriter, r: body, out: f.out[:0], body: f.body[:0],
		scratch: f.scratch[:0], frames: append(f.frames[:0], frame{opcode: opBlock}),
		locals: len(f.signature(index).Params), entryUnpaid: true,
	}
	groups := f.r.count(maxLocals, "groups of locals")
	start := f.r.pos
	for range groups {
		n := f.r.u32()
		if n > maxLocals {
			refuse("the module declares %d locals in one function, and the limit is %d", n, maxLocals)
		}
		f.locals += int(n)
		atMost(f.locals, maxLocals, "locals in one function")
		f.r.valueType()
	}
	declared := f.r.since(start)
	for len(f.frames) > 0 {
		f.instruction()
	}
	f.r.end("a function")
	f.checkWork(index)

	b := &f.body
	b.count(groups + len(f.scratch))
	b.put(declared...)
	for _, t := range f.scratch {
		b.put(1, byte(t))
	}
	// The code goes in a block of its own, so that each way out of it passes
	// the place where the frame is given back.
	f.enterFrame(b)
	b.put(opBlock)
	f.putResultType(b, f.functions[index])
	b.put(f.out...)
	f.leaveFrame(b)
	b.put(opEnd)
	return *b
}

func (f *function) checkWork(index uint32) {
	work := (f.blocks+1)*int64(f.locals) + (f.calls+f.blocks)*int64(f.mutableGlobals) + f.values
	f.work += work
	if work > maxFunctionWork {
		refuse("the function %s is too complex to compile, with %d blocks, %d calls, %d locals and %d mutable globals; split it, or build with optimisation",
			f.FunctionName(index), f.blocks, f.calls, f.locals, f.mutableGlobals-GlobalState)
	}
	if f.work > maxModuleWork {
		refuse("the module is too complex to compile; split it, or build with optimisation")
	}
}

// instruction checks one instruction, and appends it with whatever it needs.
func (f *function) instruction() {
	r := &f.r
	start := r.pos
	opcode := r.byte()
	f.meter(opcode)
	known := f.known
	f.known = knownValue{}

	switch opcode {
	case opBlock, opLoop, opIf, opElse, opEnd, opBr, opBrIf, opBrTable, opReturn, opUnreachable:
		f.control(opcode, start, known)
		return
	case opCall:
		callee := r.index(len(f.functions), "function")
		f.noteCall(f.signature(callee))
		f.out.op(opCall, f.function(callee))
		return
	case opCallIndirect:
		typ := r.index(len(f.types), "type")
		f.noteCall(f.types[typ])
		r.index(len(f.tableSizes), "table")
		if f.callSwitch != nil && f.callSwitch.typ == typ {
			f.out.op(opCall, f.switchFunction())
			return
		}
		f.needTable()
	case opLocalGet, opLocalTee:
		r.index(f.locals, "local")
	case opLocalSet:
		f.known = knownValue{value: known.value, local: r.index(f.locals, "local"), stored: known.pushed}
	case opGlobalGet:
		r.index(len(f.globals), "global")
	case opGlobalSet:
		if !f.globals[r.index(len(f.globals), "global")].typ.isNumber() {
			f.taint()
		}
	case opTableGet:
		f.needTable()
		r.index(len(f.tableSizes), "table")
	case opTableSet:
		f.needTable()
		r.index(len(f.tableSizes), "table")
		f.taint()
	case opMemorySize:
		f.readMemoryIndex()
	case opMemoryGrow:
		f.readMemoryIndex()
		f.callHook(HookGrowMemory)
	case opI32Const:
		f.known = knownValue{value: uint32(r.signed(32)), pushed: true}
	case opI64Const:
		r.signed(64)
	case opF32Const:
		r.bytes(4)
	case opF64Const:
		r.bytes(8)
	case opSelectTyped:
		if r.byte() != 1 {
			r.malformed("select has more than one type")
		}
		r.valueType()
	case opRefNull:
		r.referenceType()
	case opRefFunc:
		f.out.op(opGlobalGet, f.reference(r.index(len(f.functions), "function")))
		return
	case prefixBulk:
		f.bulk(known)
	case prefixVector:
		f.vector(start)
		return
	case opNop, opDrop, opSelect, opRefIsNull:
	default:
		f.plain(opcode, start)
		return
	}
	f.out.put(r.since(start)...)
}

// plain handles loads, stores and arithmetic.
func (f *function) plain(opcode byte, start int) {
	switch {
	case opcode >= opFirstAccess && opcode <= opLastAccess:
		f.readAccess()
		f.out.put(f.r.since(start)...)
	case opcode >= opFirstNumeric && opcode <= opLastNumeric:
		f.out.put(opcode)
		if t := scalarNaN(opcode); t != 0 {
			f.canonicalScalar(t)
		}
	case laterFeature(opcode) != "":
		unsupported(laterFeature(opcode))
	default:
		f.r.malformed("unknown opcode %#x", opcode)
	}
}

func (f *function) noteCall(callee Signature) {
	f.calls++
	f.noteValues(len(callee.Params) + len(callee.Results))
}

// noteValues counts the values that one instruction moves, which are work for
// the compiler and again each time that the instruction runs.
func (f *function) noteValues(n int) {
	f.values += int64(n)
	f.stretch += n / 4
}

func (f *function) readMemoryIndex() {
	if f.r.byte() != 0 {
		unsupported("several memories")
	}
}

func (f *function) readAccess() {
	if alignment := f.r.u32(); alignment >= 64 {
		unsupported("several memories")
	} else if alignment > 4 {
		f.r.malformed("alignment too large")
	}
	f.r.u32()
}

// bulk reads an instruction with prefixBulk, and appends what goes before it.
func (f *function) bulk(length knownValue) {
	r := &f.r
	segments := 0
	if f.hasDataCount {
		segments = len(f.Data)
	}
	opcode := r.u32()
	if opcode >= bulkTableInit {
		f.needTable()
	}
	switch opcode {
	case bulkMemoryInit:
		r.index(segments, "data segment")
		f.readMemoryIndex()
	case bulkDataDrop:
		r.index(segments, "data segment")
	case bulkMemoryCopy:
		f.readMemoryIndex()
		f.readMemoryIndex()
	case bulkMemoryFill:
		f.readMemoryIndex()
	case bulkTableInit:
		r.index(len(f.elements), "element segment")
		r.index(len(f.tableSizes), "table")
	case bulkElemDrop:
		r.index(len(f.elements), "element segment")
	case bulkTableCopy:
		r.index(len(f.tableSizes), "table")
		r.index(len(f.tableSizes), "table")
	case bulkTableGrow, bulkTableSize, bulkTableFill:
		r.index(len(f.tableSizes), "table")
	default:
		if opcode > bulkTableFill {
			r.malformed("unknown opcode 0xfc %d", opcode)
		}
	}
	switch opcode {
	case bulkMemoryInit, bulkMemoryCopy, bulkMemoryFill:
		f.chargeLength(bytesPerFuelShift, length)
	case bulkTableInit, bulkTableCopy, bulkTableFill:
		f.chargeLength(0, length)
		f.taint()
	case bulkTableGrow:
		f.callHook(HookGrowTable)
		f.taint()
	case bulkDataDrop, bulkElemDrop:
		f.taint()
	}
}

func (f *function) vector(start int) {
	r := &f.r
	opcode := r.u32()
	switch {
	case opcode > 0xff:
		unsupported("relaxed SIMD")
	case opcode < vectorConst, opcode == 0x5c, opcode == 0x5d: // loads and stores
		f.readAccess()
	case opcode == vectorConst, opcode == vectorShuffle:
		r.bytes(16)
	case opcode >= 0x15 && opcode <= 0x22: // a lane's extraction or replacement
		r.byte()
	case opcode >= 0x54 && opcode <= 0x5b: // a lane's load or store
		f.readAccess()
		r.byte()
	}
	// The opcode is written in its shortest form. wazero reads only its first
	// byte, and would take the rest of a padded one for another instruction.
	operands := reader{data: r.data, pos: start + 1}
	operands.u32()
	f.out.op(prefixVector, opcode)
	f.out.put(r.since(operands.pos)...)
	if t := vectorNaN(opcode); t != 0 {
		f.canonicalLanes(t)
	}
}
