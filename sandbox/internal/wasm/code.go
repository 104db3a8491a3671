package wasm

// Code is a run of instructions, with the end that closes it.
type Code []byte

// NoLocals is the Locals of a function that has none.
var NoLocals = []byte{0}

// Trap is code that traps.
func Trap() Code { return Code{opUnreachable, opEnd} }

// Calls is code that calls each function in turn.
func Calls(functions ...uint32) Code {
	var b buffer
	for _, f := range functions {
		b.op(opCall, f)
	}
	return append(Code(b), opEnd)
}

// An Integer is a value of type I32 or I64.
type Integer struct {
	Type  ValueType
	Value int64
}

// Code is the expression that gives the value.
func (i Integer) Code() Code {
	var b buffer
	b.integer(i)
	return append(Code(b), opEnd)
}

func (b *buffer) integer(i Integer) {
	if i.Type == I64 {
		b.i64(i.Value)
		return
	}
	b.put(opI32Const)
	b.signed(int64(int32(i.Value)))
}

// Evaluate works out a constant expression of integers. It asks global for those that it names.
func (c Code) Evaluate(global func(index uint32) Integer) (_ Integer, err error) {
	defer catch(&err)
	var stack []Integer
	for r := (reader{data: c}); ; {
		switch in, n := readInstruction(&r), len(stack); {
		case in.opcode == opI32Const:
			stack = append(stack, Integer{I32, in.operand})
		case in.opcode == opI64Const:
			stack = append(stack, Integer{I64, in.operand})
		case in.opcode == opGlobalGet:
			stack = append(stack, global(uint32(in.operand)))
		case in.opcode == opI32Add && n >= 2:
			stack = append(stack[:n-2], Integer{I32, int64(int32(stack[n-2].Value + stack[n-1].Value))})
		case in.opcode == opEnd && n == 1:
			return stack[0], nil
		default:
			unlinkable("a constant that is not a sum of integers")
		}
	}
}

// A Relocator says what each index in an object's code becomes.
type Relocator interface {
	Function(index uint32) uint32
	Type(index uint32) uint32
	// Global returns the global's value if it never changes, and otherwise its index.
	Global(index uint32, written bool) (uint32, *Integer)
}

// Relocate appends the code to out, with its indices changed.
func (c Code) Relocate(out Code, to Relocator) (_ Code, err error) {
	defer catch(&err)
	b, copied := buffer(out), 0
	for r := (reader{data: c}); r.left() > 0; {
		start := r.pos
		in := readInstruction(&r)
		index := uint32(in.operand)
		replace := func() { b, copied = append(b, c[copied:start]...), r.pos }
		switch in.opcode {
		case opBlock, opLoop, opIf:
			if in.operand >= 0 {
				replace()
				b.put(in.opcode)
				b.signed(int64(to.Type(index)))
			}
		case opCall:
			replace()
			b.op(opCall, to.Function(index))
		case opCallIndirect:
			replace()
			b.op(opCallIndirect, to.Type(index))
			b.put(0)
		case opGlobalGet, opGlobalSet:
			replace()
			if moved, value := to.Global(index, in.opcode == opGlobalSet); value != nil {
				b.integer(*value)
			} else {
				b.op(in.opcode, moved)
			}
		case opTry, opCatch, opThrow, opRethrow, opDelegate, opCatchAll:
			unsupported("exception handling")
		}
	}
	return append(Code(b), c[copied:]...), nil
}

// WithoutExceptions returns the code with each try a block, its handlers left out, and each throw a trap.
func (c Code) WithoutExceptions() (_ Code, err error) {
	defer catch(&err)
	out := make(Code, 0, len(c))
	depth, handler := 1, 0 // handler is the depth of the outermost one that is open
	for r := (reader{data: c}); r.left() > 0; {
		start := r.pos
		in := readInstruction(&r)
		kept := r.since(start)
		switch in.opcode {
		case opTry:
			kept = append([]byte{opBlock}, kept[1:]...)
			depth++
		case opBlock, opLoop, opIf:
			depth++
		case opCatch, opCatchAll:
			if handler == 0 {
				handler = depth
			}
		case opEnd, opDelegate:
			if kept = []byte{opEnd}; handler == depth {
				handler = 0
			}
			depth--
		case opThrow, opRethrow:
			kept = []byte{opUnreachable}
		}
		if handler == 0 {
			out = append(out, kept...)
		}
	}
	return out, nil
}

// An instruction's operand is an index, an integer, an access's offset, or a block's type, which is negative unless it is an index.
type instruction struct {
	opcode  byte
	operand int64
}

// readInstruction reads those that compilers for C and Rust write by default.
func readInstruction(r *reader) instruction {
	in := instruction{opcode: r.byte()}
	switch in.opcode {
	case opUnreachable, opNop, opElse, opEnd, opReturn, opDrop, opSelect, opCatchAll:
	case opBlock, opLoop, opIf, opTry:
		in.operand = r.signed(33)
	case opBr, opBrIf, opCall, opLocalGet, opLocalSet, opLocalTee, opGlobalGet, opGlobalSet,
		opMemorySize, opMemoryGrow, opCatch, opThrow, opRethrow, opDelegate:
		in.operand = int64(r.u32())
	case opCallIndirect:
		in.operand = int64(r.u32())
		r.index(1, "table")
	case opBrTable:
		for range r.count(maxBranchTable, "targets of one br_table") + 1 {
			r.u32()
		}
	case opSelectTyped:
		r.bytes(2)
	case opI32Const:
		in.operand = r.signed(32)
	case opI64Const:
		in.operand = r.signed(64)
	case opF32Const:
		r.bytes(4)
	case opF64Const:
		r.bytes(8)
	case prefixBulk:
		switch opcode := r.u32(); {
		case opcode == bulkMemoryCopy:
			r.bytes(2)
		case opcode == bulkMemoryFill:
			r.bytes(1)
		case opcode >= bulkMemoryInit:
			unlinkable("an instruction on a table or a segment")
		}
	default:
		if in.opcode >= opFirstAccess && in.opcode <= opLastAccess {
			r.u32()
			in.operand = int64(r.u32())
		} else if in.opcode < opFirstNumeric || in.opcode > opLastNumeric {
			refuse("the module has the opcode %#x, which cannot be linked", in.opcode)
		}
	}
	return in
}
