package wat

import (
	"math/bits"
	"slices"
	"strings"
)

// body encodes the instructions of one function or constant expression.
type body struct {
	module *module
	locals space
	labels []string // innermost last
	code   []byte
}

// expression encodes all that is left of c, and the closing end.
func (b *body) expression(c *cursor) []byte {
	b.sequence(c)
	return append(b.code, opEnd)
}

func (b *body) sequence(c *cursor) {
	outer := len(b.labels)
	for c.more() {
		if c.at(listNode) {
			b.folded(c)
			continue
		}
		switch name := c.atom("an instruction"); name {
		case "block", "loop", "if":
			b.enter(b.blockHeader(name, c))
		case "else", "end":
			if len(b.labels) == outer {
				fail(c.line, "%s is outside any block", name)
			}
			if id := c.id(); id != "" && id != b.labels[len(b.labels)-1] {
				fail(c.line, "%s is not the label of this block", id)
			}
			if name == "end" {
				b.leave()
			} else {
				b.code = append(b.code, opElse)
			}
		default:
			b.code = b.appendPlain(b.code, name, c)
		}
	}
	if len(b.labels) != outer {
		fail(c.line, "a block has no end")
	}
}

// folded encodes the next list of c: its operands, then itself.
func (b *body) folded(outer *cursor) {
	name, c := outer.anyList("an instruction in parentheses")
	switch name {
	case "block", "loop":
		b.enter(b.blockHeader(name, c))
		b.sequence(c)
		b.leave()
	case "if":
		label, header := b.blockHeader(name, c)
		for !c.atList("then") {
			if !c.more() {
				fail(c.line, "expected (then ...)")
			}
			b.folded(c)
		}
		b.enter(label, header)
		b.sequence(c.list("then"))
		if otherwise := c.list("else"); otherwise != nil && otherwise.more() {
			b.code = append(b.code, opElse)
			b.sequence(otherwise)
		}
		c.end()
		b.leave()
	default:
		instruction := b.appendPlain(nil, name, c)
		for c.more() {
			b.folded(c)
		}
		b.code = append(b.code, instruction...)
	}
}

func (b *body) blockHeader(name string, c *cursor) (label string, header []byte) {
	label, header = c.id(), []byte{blockOpcodes[name]}
	if c.atList("type") {
		return label, appendSigned(header, int64(b.module.typeUse(c, nil)))
	}
	switch sig := readSignature(c, nil); {
	case sig.params != "" || len(sig.results) > 1:
		return label, appendSigned(header, int64(b.module.typeOf(sig)))
	case sig.results != "":
		return label, append(header, sig.results...)
	}
	return label, append(header, 0x40)
}

func (b *body) enter(label string, header []byte) {
	b.labels = append(b.labels, label)
	b.code = append(b.code, header...)
}

func (b *body) leave() {
	b.labels = b.labels[:len(b.labels)-1]
	b.code = append(b.code, opEnd)
}

func (b *body) label(c *cursor) uint32 {
	id := c.id()
	if id == "" {
		return c.u32()
	}
	for i, label := range slices.Backward(b.labels) {
		if label == id {
			return uint32(len(b.labels) - 1 - i)
		}
	}
	fail(c.line, "unknown label %s", id)
	return 0
}

// appendPlain encodes an instruction that opens no block, reading its immediates from c.
func (b *body) appendPlain(out []byte, name string, c *cursor) []byte {
	op, ok := opcodes[name]
	if !ok {
		fail(c.line, "unknown instruction %q", name)
	}
	if op.immediate == selectTypes && c.atList("result") {
		return appendSized(append(out, 0x1c), readSignature(c, nil).results)
	}
	m := b.module
	out = append(out, op.code...)
	switch op.immediate {
	case labelIndex:
		return appendUnsigned(out, b.label(c))
	case labelTable:
		var targets vector
		last := b.label(c)
		for c.atIndex() {
			targets.add(appendUnsigned(nil, last))
			last = b.label(c)
		}
		return appendUnsigned(targets.appendTo(out), last)
	case funcIndex:
		return appendUnsigned(out, m.index("func", c))
	case indirectCall:
		table := m.optionalTable(c)
		return appendUnsigned(appendUnsigned(out, m.typeUse(c, nil)), table)
	case localIndex:
		return appendUnsigned(out, b.locals.resolve("local", c))
	case globalIndex:
		return appendUnsigned(out, m.index("global", c))
	case tableIndex:
		return appendUnsigned(out, m.optionalTable(c))
	case tablePair:
		return appendUnsigned(appendUnsigned(out, m.optionalTable(c)), m.optionalTable(c))
	case tableInit:
		var table uint32
		if c.more() && (&cursor{items: c.items[1:]}).atIndex() {
			table = m.index("table", c)
		}
		return appendUnsigned(appendUnsigned(out, m.index("elem", c)), table)
	case elemIndex:
		return appendUnsigned(out, m.index("elem", c))
	case dataIndex, memoryInit:
		m.needsDataCount = true
		out = appendUnsigned(out, m.index("data", c))
		if op.immediate == memoryInit {
			out = append(out, 0)
		}
		return out
	case memoryArgument:
		return appendMemoryArgument(out, op.alignment, c)
	}
	return appendLiteral(out, op.immediate, c)
}

func appendLiteral(out []byte, kind immediate, c *cursor) []byte {
	switch kind {
	case i32Constant:
		return appendSigned(out, c.integer(32))
	case i64Constant:
		return appendSigned(out, c.integer(64))
	case f32Constant:
		return appendLittleEndian(out, c.float(32), 32)
	case f64Constant:
		return appendLittleEndian(out, c.float(64), 64)
	case v128Constant:
		return appendVector(out, c)
	case laneIndex:
		return append(out, byte(c.integer(8)))
	case heapType:
		name := c.atom("func or extern")
		if valueTypes[name+"ref"] == 0 {
			fail(c.line, "expected func or extern, found %q", name)
		}
		return append(out, valueTypes[name+"ref"])
	}
	return out
}

func appendMemoryArgument(out []byte, alignment uint32, c *cursor) []byte {
	var offset uint64
	if text, ok := strings.CutPrefix(c.peek(), "offset="); ok {
		offset = parseUnsigned(c.next(atomNode, "").line, text, 32)
	}
	if text, ok := strings.CutPrefix(c.peek(), "align="); ok {
		size := parseUnsigned(c.next(atomNode, "").line, text, 32)
		if bits.OnesCount64(size) != 1 {
			fail(c.line, "the alignment %d is not a power of two", size)
		}
		alignment = uint32(bits.TrailingZeros64(size))
	}
	return appendUnsigned(appendUnsigned(out, alignment), uint32(offset))
}
