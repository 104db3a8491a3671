package wasm

import "slices"

// wazero's compiler translates each instruction as it stands, and Go's leaves much for it to do. So Optimise
// rewrites a metered module once more, into code that gives the same results and traps and uses the same fuel.
// The one difference is that a trap may come before some writes that it would have followed. Nothing can see
// that, since an instance that has trapped is thrown away.

// OptimiserVersion changes whenever Optimise does, so that what an older one made is compiled again.
const OptimiserVersion = 2

// Optimise takes the Binary of a Rewritten that has been validated. It changes only the bodies of functions,
// and returns as it is a module that metering took beyond the limits of Parse.
func Optimise(metered []byte) []byte {
	m, err := Parse(metered)
	if err != nil || len(m.bodies) == 0 {
		return metered
	}
	code := make(buffer, 0, m.codeSize()+m.codeSize()/4)
	code.count(len(m.bodies))
	for i, body := range m.bodies {
		code.sized(optimiseFunction(body, len(m.signature(uint32(len(m.Imports)+i)).Params)))
	}
	out := append(make(buffer, 0, len(metered)+len(code)-m.codeSize()), magic+version...)
	for r := (reader{data: metered, pos: len(out)}); r.left() > 0; {
		start := r.pos
		id := r.byte()
		if r.sized(); id == sectionCode {
			out.put(id)
			out.sized(code)
		} else {
			out.put(r.since(start)...)
		}
	}
	return out
}

// maxOptimised is the largest body that is optimised, since that takes about fifty times its size in memory.
const maxOptimised = 256 << 10

func optimiseFunction(body reader, params int) []byte {
	if body.left() > maxOptimised {
		return body.bytes(body.left())
	}
	r, locals := body, uint32(params)
	groups := r.u32()
	start := r.pos
	for range groups {
		locals += r.u32()
		r.valueType()
	}
	declared := r.since(start)
	code, err := decode(r)
	if err != nil {
		return body.bytes(body.left()) // It uses vectors, tables or segments.
	}
	for _, pass := range []func([]operation) []operation{foldNegations, testLikelyTargets, moveRefuellingOut} {
		code = pass(code)
	}
	code, added := shareBoundsChecks(code, locals)

	var out buffer
	out.u32(groups + 1)
	out.put(declared...)
	out.u32(added)
	out.put(byte(I32))
	for _, in := range code {
		out.put(in.encoding...)
	}
	return out
}

// An operation is an instruction with its encoding.
type operation struct {
	instruction
	encoding []byte
}

func decode(r reader) (code []operation, err error) {
	defer catch(&err)
	code = make([]operation, 0, r.left()/2)
	for r.left() > 0 {
		start := r.pos
		if in := readInstruction(&r); in.opcode != opNop {
			code = append(code, operation{in, r.since(start)})
		}
	}
	return code, nil
}

func bare(opcode byte) operation { return operation{instruction{opcode: opcode}, []byte{opcode}} }

// indexed makes an operation on a local, a global or a label.
func indexed(opcode byte, index int64) operation {
	var b buffer
	b.op(opcode, uint32(index))
	return operation{instruction{opcode, index}, b}
}

// signed makes a constant, or opens a block of the type noResult.
func signed(opcode byte, value int64) operation {
	b := buffer{opcode}
	b.signed(value)
	return operation{instruction{opcode, value}, b}
}

// noResult is the operand of a block, loop or if whose type is emptyBlock.
const noResult = emptyBlock - 0x80

// labels returns those of a br_table, the default last.
func (o operation) labels() []int64 {
	r := reader{data: o.encoding, pos: 1}
	labels := make([]int64, r.u32()+1)
	for i := range labels {
		labels[i] = int64(r.u32())
	}
	return labels
}

func branchTable(labels []int64) operation {
	var b buffer
	b.op(opBrTable, uint32(len(labels)-1))
	for _, label := range labels {
		b.u32(uint32(label))
	}
	return operation{instruction{opcode: opBrTable}, b}
}

func startsWith(code []operation, opcodes ...byte) bool {
	return len(code) >= len(opcodes) &&
		slices.EqualFunc(code[:len(opcodes)], opcodes, func(o operation, opcode byte) bool { return o.opcode == opcode })
}
