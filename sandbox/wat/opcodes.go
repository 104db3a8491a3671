package wat

import "strings"

// immediate says what follows an instruction's name.
type immediate int

const (
	noImmediate immediate = iota
	labelIndex
	labelTable
	funcIndex
	indirectCall
	localIndex
	globalIndex
	tableIndex
	tablePair
	tableInit
	elemIndex
	dataIndex
	memoryInit
	memoryArgument
	i32Constant
	i64Constant
	f32Constant
	f64Constant
	v128Constant
	laneIndex
	heapType
	selectTypes
)

type opcode struct {
	code      []byte
	immediate immediate
	alignment uint32 // the natural alignment of a memory access, as a power of two
}

const (
	opElse    = 0x05
	opEnd     = 0x0b
	opRefFunc = 0xd2

	miscPrefix = 0xfc
	simdPrefix = 0xfd

	funcref = 0x70
)

var blockOpcodes = map[string]byte{"block": 0x02, "loop": 0x03, "if": 0x04}

var valueTypes = map[string]byte{
	"i32": 0x7f, "i64": 0x7e, "f32": 0x7d, "f64": 0x7c, "v128": 0x7b, "funcref": funcref, "externref": 0x6f,
}

var opcodes = buildOpcodes()

func buildOpcodes() map[string]opcode {
	table := map[string]opcode{}
	// run gives consecutive codes to the names.
	run := func(prefix byte, code uint32, kind immediate, names string) {
		for name := range strings.FieldsSeq(names) {
			op := opcode{code: []byte{byte(code)}, immediate: kind, alignment: naturalAlignment(name)}
			if prefix != 0 {
				op.code = appendUnsigned([]byte{prefix}, code)
			}
			table[name] = op
			code++
		}
	}
	of := func(valueType, names string) string {
		return " " + valueType + "." + strings.ReplaceAll(names, " ", " "+valueType+".")
	}
	const (
		intTests   = "eqz eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u"
		floatTests = "eq ne lt gt le ge"
		intMaths   = "clz ctz popcnt add sub mul div_s div_u rem_s rem_u and or xor shl shr_s shr_u rotl rotr"
		floatMaths = "abs neg ceil floor trunc nearest sqrt add sub mul div min max copysign"
		truncs     = "trunc_f32_s trunc_f32_u trunc_f64_s trunc_f64_u"
		converts   = "convert_i32_s convert_i32_u convert_i64_s convert_i64_u"
		saturating = "trunc_sat_f32_s trunc_sat_f32_u trunc_sat_f64_s trunc_sat_f64_u"
		narrow     = "load8_s load8_u load16_s load16_u"
	)
	run(0, 0x00, noImmediate, "unreachable nop")
	run(0, 0x0c, labelIndex, "br br_if")
	run(0, 0x0e, labelTable, "br_table")
	run(0, 0x0f, noImmediate, "return")
	run(0, 0x10, funcIndex, "call")
	run(0, 0x11, indirectCall, "call_indirect")
	run(0, 0x1a, noImmediate, "drop")
	run(0, 0x1b, selectTypes, "select")
	run(0, 0x20, localIndex, "local.get local.set local.tee")
	run(0, 0x23, globalIndex, "global.get global.set")
	run(0, 0x25, tableIndex, "table.get table.set")
	run(0, 0x28, memoryArgument, "i32.load i64.load f32.load f64.load"+
		of("i32", narrow)+of("i64", narrow+" load32_s load32_u")+
		" i32.store i64.store f32.store f64.store i32.store8 i32.store16 i64.store8 i64.store16 i64.store32")
	run(0, 0x41, i32Constant, "i32.const")
	run(0, 0x42, i64Constant, "i64.const")
	run(0, 0x43, f32Constant, "f32.const")
	run(0, 0x44, f64Constant, "f64.const")
	run(0, 0x45, noImmediate, of("i32", intTests)+of("i64", intTests)+of("f32", floatTests)+of("f64", floatTests)+
		of("i32", intMaths)+of("i64", intMaths)+of("f32", floatMaths)+of("f64", floatMaths)+
		of("i32", "wrap_i64 "+truncs)+of("i64", "extend_i32_s extend_i32_u "+truncs)+
		of("f32", converts+" demote_f64")+of("f64", converts+" promote_f32")+
		" i32.reinterpret_f32 i64.reinterpret_f64 f32.reinterpret_i32 f64.reinterpret_i64"+
		of("i32", "extend8_s extend16_s")+of("i64", "extend8_s extend16_s extend32_s"))
	run(0, 0xd0, heapType, "ref.null")
	run(0, 0xd1, noImmediate, "ref.is_null")
	run(0, opRefFunc, funcIndex, "ref.func")

	run(miscPrefix, 0, noImmediate, of("i32", saturating)+of("i64", saturating))
	run(miscPrefix, 8, memoryInit, "memory.init")
	run(miscPrefix, 9, dataIndex, "data.drop")
	run(miscPrefix, 12, tableInit, "table.init")
	run(miscPrefix, 13, elemIndex, "elem.drop")
	run(miscPrefix, 14, tablePair, "table.copy")
	run(miscPrefix, 15, tableIndex, "table.grow table.size table.fill")
	// These end in the index of the only memory.
	table["memory.size"] = opcode{code: []byte{0x3f, 0}}
	table["memory.grow"] = opcode{code: []byte{0x40, 0}}
	table["memory.copy"] = opcode{code: []byte{miscPrefix, 10, 0, 0}}
	table["memory.fill"] = opcode{code: []byte{miscPrefix, 11, 0}}

	run(simdPrefix, 0, memoryArgument, "v128.load")
	run(simdPrefix, 11, memoryArgument, "v128.store")
	run(simdPrefix, 12, v128Constant, "v128.const")
	run(simdPrefix, 15, noImmediate, "i8x16.splat i16x8.splat i32x4.splat i64x2.splat f32x4.splat f64x2.splat")
	run(simdPrefix, 27, laneIndex, "i32x4.extract_lane i32x4.replace_lane i64x2.extract_lane i64x2.replace_lane")
	run(simdPrefix, 77, noImmediate, of("v128", "not and andnot or xor bitselect any_true"))
	run(simdPrefix, 110, noImmediate, "i8x16.add")
	run(simdPrefix, 174, noImmediate, "i32x4.add")
	run(simdPrefix, 181, noImmediate, "i32x4.mul")
	run(simdPrefix, 206, noImmediate, "i64x2.add")
	return table
}

// naturalAlignment reads the width of a load or store from its name.
func naturalAlignment(name string) uint32 {
	valueType, access, _ := strings.Cut(name, ".")
	for _, part := range []string{access, valueType} {
		for power, width := range []string{"8", "16", "32", "64", "128"} {
			if strings.TrimFunc(part, func(r rune) bool { return r > '9' }) == width {
				return uint32(power)
			}
		}
	}
	return 0
}
