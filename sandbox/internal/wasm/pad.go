package wasm

import "slices"

// Pad makes the function lower a C stack pointer, while it runs, by as much as it takes of StackBudget.
// It leaves one alone that calls no other, as the budget does, or that has several results.
func (f *Function) Pad(s Signature, pointer uint32) (err error) {
	defer catch(&err)
	locals := int64(len(s.Params))
	(&reader{data: f.Locals}).each(maxLocals, "groups of locals", func(r *reader) {
		locals += int64(r.u32())
		r.valueType()
	})
	// The code goes in a block, which each return leaves in place of the function.
	body := buffer{opBlock, emptyBlock}
	var instructions, calls int64
	depth, copied := 0, 0
	for r := (reader{data: f.Code}); r.left() > 0; instructions++ {
		switch readInstruction(&r).opcode {
		case opBlock, opLoop, opIf:
			depth++
		case opEnd:
			depth--
		case opCall, opCallIndirect:
			calls++
		case opReturn:
			body.put(f.Code[copied : r.pos-1]...)
			body.op(opBr, uint32(depth))
			copied = r.pos
		}
	}
	if calls == 0 || len(s.Results) > 1 {
		return nil
	}
	if len(s.Results) == 1 {
		body[1] = byte(s.Results[0])
	}
	const alignment = 16
	move := func(opcode byte) (b buffer) {
		b.op(opGlobalGet, pointer)
		b.integer(Integer{I32, (estimateFrame(locals, instructions) + alignment - 1) / alignment * alignment})
		b.put(opcode)
		b.op(opGlobalSet, pointer)
		return b
	}
	f.Code = Code(slices.Concat(move(opI32Sub), body, buffer(f.Code[copied:]), move(opI32Add), buffer{opEnd}))
	return nil
}
