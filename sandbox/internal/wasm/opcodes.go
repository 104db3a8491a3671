package wasm

const (
	opUnreachable  = 0x00
	opNop          = 0x01
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opTry          = 0x06
	opCatch        = 0x07
	opThrow        = 0x08
	opRethrow      = 0x09
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDelegate     = 0x18
	opCatchAll     = 0x19
	opDrop         = 0x1a
	opSelect       = 0x1b
	opSelectTyped  = 0x1c
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opLocalTee     = 0x22
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opTableGet     = 0x25
	opTableSet     = 0x26
	opFirstAccess  = 0x28 // i32.load
	opI32Load8U    = 0x2d
	opFirstStore   = 0x36 // i32.store
	opLastAccess   = 0x3e // i64.store32
	opMemorySize   = 0x3f
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opFirstNumeric = 0x45 // i32.eqz
	opI32Eqz       = 0x45
	opI32Eq        = 0x46
	opI64Eqz       = 0x50
	opI64Eq        = 0x51
	opI64Ne        = 0x52
	opI64LtS       = 0x53
	opF32Eq        = 0x5b
	opF64Eq        = 0x61
	opI32Add       = 0x6a
	opI32Sub       = 0x6b
	opI32And       = 0x71
	opI64Add       = 0x7c
	opI64Sub       = 0x7d
	opI64And       = 0x83
	opI64ShrU      = 0x88
	opI32Wrap      = 0xa7
	opI64ExtendU   = 0xad
	opLastNumeric  = 0xc4 // i64.extend32_s
	opRefNull      = 0xd0
	opRefIsNull    = 0xd1
	opRefFunc      = 0xd2
	prefixBulk     = 0xfc
	prefixVector   = 0xfd

	emptyBlock = 0x40
)

// Opcodes after prefixBulk. Those below bulkMemoryInit are saturating conversions.
const (
	bulkMemoryInit = 8 + iota
	bulkDataDrop
	bulkMemoryCopy
	bulkMemoryFill
	bulkTableInit
	bulkElemDrop
	bulkTableCopy
	bulkTableGrow
	bulkTableSize
	bulkTableFill
)

// Opcodes after prefixVector.
const (
	vectorConst     = 0x0c
	vectorShuffle   = 0x0d
	vectorF32Eq     = 0x41
	vectorF64Eq     = 0x47
	vectorBitselect = 0x52
)

// accessSize returns how many bytes a load or a store moves.
func accessSize(opcode byte) int64 {
	return [...]int64{4, 8, 4, 8, 1, 1, 2, 2, 1, 1, 2, 2, 4, 4, 4, 8, 4, 8, 1, 2, 1, 2, 4}[opcode-opFirstAccess]
}

// pure reports whether an instruction does nothing but take so many operands and give one result.
func pure(opcode byte) (operands int, ok bool) {
	within := func(first, last byte) bool { return opcode >= first && opcode <= last }
	switch {
	case opcode == opGlobalGet, opcode == opF32Const, opcode == opF64Const:
		return 0, true
	case opcode == opSelect:
		return 3, true
	case !within(opFirstNumeric, opLastNumeric),
		within(0x6d, 0x70), within(0x7f, 0x82), within(0xa8, 0xab), within(0xae, 0xb1): // division and truncation may trap
		return 0, false
	case opcode == opI32Eqz, opcode == opI64Eqz, within(0x67, 0x69), within(0x79, 0x7b), // counts of bits
		within(0x8b, 0x91), within(0x99, 0x9f), opcode >= opI32Wrap: // abs to sqrt, and conversions
		return 1, true
	}
	return 2, true
}

// scalarNaN returns the type of the result if the opcode can make a NaN whose
// bits depend on the engine or the processor, and otherwise 0.
func scalarNaN(opcode byte) ValueType {
	switch {
	case opcode >= 0x8d && opcode <= 0x97, opcode == 0xb6: // f32.ceil to f32.max, demote
		return F32
	case opcode >= 0x9b && opcode <= 0xa5, opcode == 0xbb: // f64.ceil to f64.max, promote
		return F64
	}
	return 0
}

// vectorNaN is scalarNaN for the lanes of a vector.
func vectorNaN(opcode uint32) ValueType {
	switch {
	case opcode == 0x5e, opcode >= 0x67 && opcode <= 0x6a, opcode >= 0xe3 && opcode <= 0xe9:
		return F32
	case opcode == 0x5f, opcode == 0x74, opcode == 0x75, opcode == 0x7a, opcode == 0x94, opcode >= 0xef && opcode <= 0xf5:
		return F64
	}
	return 0
}

// laterFeature names the proposal that an opcode outside Wasm 2.0 belongs to.
func laterFeature(opcode byte) string {
	switch opcode {
	case opTry, opCatch, opThrow, opRethrow, 0x0a, opDelegate, opCatchAll, 0x1f:
		return "exception handling"
	case 0x12, 0x13:
		return "tail calls"
	case 0x14, 0x15, 0xd3, 0xd4, 0xd5, 0xd6, 0xfb:
		return "garbage collection or typed references"
	case 0xfe:
		return "atomics (threads)"
	}
	return ""
}
