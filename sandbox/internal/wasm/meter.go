package wasm

import "slices"

// Fuel is charged one unit at a time: on entering a function, at the head of a
// loop, and wherever else a path would run maxStretch instructions unpaid. Bulk
// operations pay by length as well.

// bytesPerFuelShift makes 64 bytes of a bulk operation cost one unit.
const bytesPerFuelShift = 6

// meter places a charge before an instruction, if one is due.
func (f *function) meter(opcode byte) {
	f.instructions++
	if opcode == opBlock || opcode == opLoop {
		return // a block runs nothing, and a loop is charged inside
	}
	// A few moves may go first, so that a function that opens with a loop pays once.
	move := opcode >= opLocalGet && opcode <= opGlobalGet
	if f.stretch >= maxStretch || f.entryUnpaid && !move {
		f.charge()
	}
	f.stretch++
}

func (f *function) charge() {
	f.out.op(opGlobalGet, f.hostGlobal(GlobalFuel))
	f.out.i64(1)
	f.spend()
	f.stretch, f.entryUnpaid = 0, false
}

// chargeLength pays for the length on top of the stack, and leaves it there.
func (f *function) chargeLength(shift int64, known knownValue) {
	const instructionsPerFuel = 8
	if known.pushed && known.value>>shift < 8 {
		f.stretch += instructionsPerFuel * int(1+known.value>>shift)
		return
	}
	length := f.scratchLocal(I32)
	f.out.op(opLocalTee, length)
	f.out.op(opGlobalGet, f.hostGlobal(GlobalFuel))
	f.out.op(opLocalGet, length)
	f.out.put(opI64ExtendU)
	f.out.i64(shift)
	f.out.put(opI64ShrU)
	f.spend()
	f.stretch += instructionsPerFuel
}

// spend takes the fuel and a cost from the stack, and stores the difference.
func (f *function) spend() {
	b, fuel := &f.out, f.hostGlobal(GlobalFuel)
	b.put(opI64Sub)
	b.op(opGlobalSet, fuel)
	b.op(opGlobalGet, fuel)
	b.i64(0)
	b.put(opI64LtS, opIf, emptyBlock)
	b.op(opCall, f.hook(HookRefuel))
	b.put(opEnd)
	f.blocks++
}

func (f *function) callHook(hook int) {
	f.out.op(opCall, f.hook(hook))
	f.blocks++
}

func (f *function) taint() {
	f.out.i64(1)
	f.out.op(opGlobalSet, f.hostGlobal(GlobalTainted))
}

func estimateFrame(locals, instructions int64) int64 { return 96 + 16*locals + instructions/32 }

// frameSize estimates the native stack that the function takes.
func (f *function) frameSize() int64 {
	size := estimateFrame(int64(f.locals), f.instructions)
	if f.callSwitch != nil {
		size += switchFrame
	}
	return size
}

// enterFrame and leaveFrame skip a function that calls no other: it can be on
// the stack only once.
func (f *function) enterFrame(b *buffer) {
	if f.calls > 0 {
		f.moveStack(b, opI64Sub)
		b.op(opGlobalGet, f.hostGlobal(GlobalStack))
		b.i64(0)
		b.put(opI64LtS, opIf, emptyBlock, opUnreachable, opEnd)
	}
}

func (f *function) leaveFrame(b *buffer) {
	if f.calls > 0 {
		f.moveStack(b, opI64Add)
	}
}

func (f *function) moveStack(b *buffer, opcode byte) {
	b.op(opGlobalGet, f.hostGlobal(GlobalStack))
	b.i64(f.frameSize())
	b.put(opcode)
	b.op(opGlobalSet, f.hostGlobal(GlobalStack))
}

func (f *function) scratchLocal(t ValueType) uint32 {
	n := slices.Index(f.scratch, t)
	if n < 0 {
		n = len(f.scratch)
		f.scratch = append(f.scratch, t)
	}
	return uint32(f.locals + n)
}

var (
	nan32 = []byte{0, 0, 0xc0, 0x7f}
	nan64 = []byte{0, 0, 0, 0, 0, 0, 0xf8, 0x7f}
)

// canonicalScalar turns x, on top of the stack, into x == x ? x : NaN.
func (f *function) canonicalScalar(t ValueType) {
	constant, nan, equal := byte(opF32Const), nan32, byte(opF32Eq)
	if t == F64 {
		constant, nan, equal = opF64Const, nan64, opF64Eq
	}
	b, x := &f.out, f.scratchLocal(t)
	b.op(opLocalTee, x)
	b.put(constant)
	b.put(nan...)
	b.op(opLocalGet, x)
	b.op(opLocalGet, x)
	b.put(equal, opSelect)
}

// canonicalLanes is canonicalScalar for each lane of a vector.
func (f *function) canonicalLanes(t ValueType) {
	nan, equal := nan32, byte(vectorF32Eq)
	if t == F64 {
		nan, equal = nan64, vectorF64Eq
	}
	b, x := &f.out, f.scratchLocal(v128)
	b.op(opLocalTee, x)
	b.put(prefixVector, vectorConst)
	for range 16 / len(nan) {
		b.put(nan...)
	}
	b.op(opLocalGet, x)
	b.op(opLocalGet, x)
	b.put(prefixVector, equal, prefixVector, vectorBitselect)
}
