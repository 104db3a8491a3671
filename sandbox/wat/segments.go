package wat

const pageSize = 1 << 16

var zeroOffset = []byte{0x41, 0, opEnd}

func (m *module) defineMemory(index uint32, c *cursor) {
	inline := c.list("data")
	if inline == nil {
		m.sections[memorySection].add(appendLimits(nil, c))
		return
	}
	content := inline.strings()
	m.sections[memorySection].add(exactLimits(uint32((len(content) + pageSize - 1) / pageSize)))
	m.addData(index, zeroOffset, content)
}

func (m *module) defineData(c *cursor) {
	memory := m.reference("memory", c)
	var offset []byte
	if c.at(listNode) {
		offset = m.wrappedConstant("offset", c)
	}
	m.addData(memory, offset, c.strings())
}

// addData adds a segment, which is passive if it has no offset.
func (m *module) addData(memory uint32, offset []byte, content string) {
	header := []byte{0}
	if offset == nil {
		header[0] = 1
	} else if memory != 0 {
		header = appendUnsigned([]byte{2}, memory)
	}
	m.sections[dataSection].add(appendSized(append(header, offset...), content))
}

// wrappedConstant reads (keyword instructions...) or one folded instruction.
func (m *module) wrappedConstant(keyword string, c *cursor) []byte {
	if inner := c.list(keyword); inner != nil {
		return m.constant(inner)
	}
	n := c.next(listNode, "an expression in parentheses")
	return m.constant(&cursor{items: []node{n}, line: n.line})
}

// The flags of an element segment.
const (
	elemNotActive   = 1
	elemNamesTable  = 2
	elemDeclarative = 3
	elemExpressions = 4
)

type elemSegment struct {
	flags   byte
	table   uint32
	offset  []byte
	refType byte
}

func (m *module) defineTable(index uint32, c *cursor) {
	if c.atIndex() {
		m.sections[tableSection].add(tableType(c))
		return
	}
	refType := valueType(c)
	inline := c.list("elem")
	if inline == nil {
		fail(c.line, "a table needs a size before its type, or (elem ...) after it")
	}
	m.sections[tableSection].add(append([]byte{refType}, exactLimits(uint32(len(inline.items)))...))
	m.addElem(elemSegment{table: index, offset: zeroOffset, refType: refType}, inline)
}

func (m *module) defineElem(c *cursor) {
	segment := elemSegment{refType: funcref, table: m.reference("table", c)}
	switch {
	case c.take("declare"):
		segment.flags = elemDeclarative
	case c.at(listNode):
		segment.offset = m.wrappedConstant("offset", c)
	default:
		segment.flags = elemNotActive
	}
	if !c.take("func") && valueTypes[c.peek()] != 0 {
		segment.refType = valueType(c)
	}
	m.addElem(segment, c)
}

// addElem reads the items, and encodes them as function indices if they all are such.
func (m *module) addElem(s elemSegment, c *cursor) {
	var expressions, indices vector
	for c.more() {
		var item []byte
		if c.at(listNode) {
			item = m.wrappedConstant("item", c)
		} else {
			item = append(appendUnsigned([]byte{opRefFunc}, m.index("func", c)), opEnd)
		}
		expressions.add(item)
		if item[0] == opRefFunc {
			indices.add(item[1 : len(item)-1])
		}
	}
	items, kind := indices, byte(0)
	if s.refType != funcref || indices.count != expressions.count {
		items, kind = expressions, s.refType
		s.flags |= elemExpressions
	}
	entry := []byte{s.flags}
	if s.offset != nil && (s.table != 0 || s.refType != funcref) {
		s.flags |= elemNamesTable
		entry = appendUnsigned([]byte{s.flags}, s.table)
	}
	entry = append(entry, s.offset...)
	if s.flags&^elemExpressions != 0 {
		entry = append(entry, kind)
	}
	m.sections[elemSection].add(items.appendTo(entry))
}
