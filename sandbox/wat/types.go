package wat

// space is an index space: the functions of a module, say, or the locals of a function.
type space struct {
	count uint32
	names map[string]uint32
}

// declare takes the next index, under a name unless id is empty.
func (s *space) declare(line int, id string) uint32 {
	if _, taken := s.names[id]; taken {
		fail(line, "%s is declared twice", id)
	}
	if id != "" {
		if s.names == nil {
			s.names = map[string]uint32{}
		}
		s.names[id] = s.count
	}
	s.count++
	return s.count - 1
}

func (s *space) resolve(kind string, c *cursor) uint32 {
	id := c.id()
	if id == "" {
		return c.u32()
	}
	index, ok := s.names[id]
	if !ok {
		fail(c.line, "unknown %s %s", kind, id)
	}
	return index
}

// signature holds encoded value types, one byte each.
type signature struct{ params, results string }

func valueType(c *cursor) byte {
	name := c.atom("a type")
	if valueTypes[name] == 0 {
		fail(c.line, "unknown type %q", name)
	}
	return valueTypes[name]
}

// readValues reads a run of (param), (result) or (local) lists, declaring each in names if given.
func readValues(outer *cursor, keyword string, names *space) string {
	var types []byte
	for outer.atList(keyword) {
		c := outer.list(keyword)
		for id := c.id(); id != "" || c.more(); id = "" {
			types = append(types, valueType(c))
			if names != nil {
				names.declare(c.line, id)
			}
			if id != "" {
				c.end()
			}
		}
	}
	return string(types)
}

func readSignature(c *cursor, locals *space) signature {
	return signature{readValues(c, "param", locals), readValues(c, "result", nil)}
}

// typeOf returns the first type with that signature, adding one if there is none.
func (m *module) typeOf(sig signature) uint32 {
	if _, ok := m.typeIndex[sig]; !ok {
		m.addType(0, "", sig)
	}
	return m.typeIndex[sig]
}

func (m *module) addType(line int, id string, sig signature) {
	index := m.spaces["type"].declare(line, id)
	if _, ok := m.typeIndex[sig]; !ok {
		m.typeIndex[sig] = index
	}
	m.types = append(m.types, sig)
	m.sections[typeSection].add(appendSized(appendSized([]byte{0x60}, sig.params), sig.results))
}

// typeUse reads a reference to a type, a signature, or both.
func (m *module) typeUse(c *cursor, locals *space) uint32 {
	if !c.atList("type") {
		return m.typeOf(readSignature(c, locals))
	}
	index := m.reference("type", c)
	written := readSignature(c, locals)
	switch {
	case uint64(index) >= uint64(len(m.types)):
		fail(c.line, "unknown type %d", index)
	case written == signature{} && locals != nil:
		locals.count = uint32(len(m.types[index].params))
	case written != signature{} && written != m.types[index]:
		fail(c.line, "the signature differs from its type")
	}
	return index
}

func appendLimits(out []byte, c *cursor) []byte {
	least := c.u32()
	if !c.atIndex() {
		return appendUnsigned(append(out, 0), least)
	}
	most, flags := c.u32(), byte(1)
	if c.take("shared") {
		flags |= 2
	}
	return appendUnsigned(appendUnsigned(append(out, flags), least), most)
}

func exactLimits(size uint32) []byte { return appendUnsigned(appendUnsigned([]byte{1}, size), size) }

func tableType(c *cursor) []byte {
	limits := appendLimits(nil, c)
	return append([]byte{valueType(c)}, limits...)
}

func globalType(c *cursor) []byte {
	if mutable := c.list("mut"); mutable != nil {
		encoded := []byte{valueType(mutable), 1}
		mutable.end()
		return encoded
	}
	return []byte{valueType(c), 0}
}
