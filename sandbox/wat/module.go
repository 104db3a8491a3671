package wat

import "slices"

// externalKinds is in the order of the kinds' codes.
var externalKinds = []string{"func", "table", "memory", "global"}

type module struct {
	spaces         map[string]*space
	types          []signature
	typeIndex      map[signature]uint32
	sections       [sectionCount]vector
	start          []byte
	funcNames      vector
	needsDataCount bool
	hasDefinition  bool
}

// assemble reads the fields twice, since a name may be used before it is declared.
func assemble(source string) *module {
	m := &module{spaces: map[string]*space{}, typeIndex: map[signature]uint32{}}
	for _, kind := range append([]string{"type", "elem", "data"}, externalKinds...) {
		m.spaces[kind] = &space{}
	}
	c := &cursor{items: parse(source).items, line: 1}
	if inner := c.list("module"); inner != nil {
		c.end()
		c = inner
		c.id()
	}
	var definitions []func()
	for c.more() {
		definitions = append(definitions, m.declare(c.anyList("a field, such as (func ...)")))
	}
	for _, define := range definitions {
		define()
	}
	return m
}

// declare gives a field its index, and returns the function that encodes it.
func (m *module) declare(kind string, c *cursor) (define func()) {
	switch kind {
	case "type":
		id := c.id()
		inner := c.list("func")
		if inner == nil {
			fail(c.line, "expected (func ...)")
		}
		m.addType(c.line, id, readSignature(inner, nil))
		inner.end()
		return c.end
	case "import":
		name := importName(c)
		kind, inner := externalList(c)
		c.end()
		m.declareExternal(kind, inner, true)
		return func() { m.defineImport(name, kind, inner) }
	case "export":
		return func() {
			name := c.str()
			kind, inner := externalList(c)
			m.export(name, kind, m.index(kind, inner))
			inner.end()
			c.end()
		}
	case "start":
		return func() {
			if m.start != nil {
				fail(c.line, "a module has one start function")
			}
			m.start = appendUnsigned(nil, m.index("func", c))
			c.end()
		}
	case "elem":
		m.spaces[kind].declare(c.line, c.id())
		return func() { m.defineElem(c) }
	case "data":
		m.spaces[kind].declare(c.line, c.id())
		return func() { m.defineData(c) }
	case "func", "table", "memory", "global":
		has := func(head string) bool {
			return slices.ContainsFunc(c.items, func(n node) bool { return n.head() == head })
		}
		if kind == "table" && has("elem") {
			m.spaces["elem"].declare(c.line, "")
		}
		if kind == "memory" && has("data") {
			m.spaces["data"].declare(c.line, "")
		}
		index := m.declareExternal(kind, c, has("import"))
		return func() { m.defineExternal(kind, index, c) }
	}
	fail(c.line, "unknown field %q", kind)
	return nil
}

func externalList(c *cursor) (string, *cursor) {
	const wanted = "(func), (table), (memory) or (global)"
	kind, inner := c.anyList(wanted)
	if !slices.Contains(externalKinds, kind) {
		fail(c.line, "expected %s, found %q", wanted, kind)
	}
	return kind, inner
}

func importName(c *cursor) []byte { return appendSized(appendSized(nil, c.str()), c.str()) }

func (m *module) declareExternal(kind string, c *cursor, imported bool) uint32 {
	if imported && m.hasDefinition {
		fail(c.line, "an import must come before every func, table, memory and global that is defined")
	}
	m.hasDefinition = !imported
	id := c.id()
	index := m.spaces[kind].declare(c.line, id)
	if kind == "func" && id != "" {
		m.funcNames.add(appendSized(appendUnsigned(nil, index), id[1:]))
	}
	return index
}

func (m *module) defineExternal(kind string, index uint32, c *cursor) {
	for c.atList("export") {
		inner := c.list("export")
		m.export(inner.str(), kind, index)
		inner.end()
	}
	if inner := c.list("import"); inner != nil {
		m.defineImport(importName(inner), kind, c)
		inner.end()
		return
	}
	switch kind {
	case "func":
		m.defineFunc(c)
	case "table":
		m.defineTable(index, c)
	case "memory":
		m.defineMemory(index, c)
	case "global":
		m.sections[globalSection].add(append(globalType(c), m.constant(c)...))
	}
	c.end()
}

func (m *module) defineImport(name []byte, kind string, c *cursor) {
	entry := append(name, byte(slices.Index(externalKinds, kind)))
	switch kind {
	case "func":
		entry = appendUnsigned(entry, m.typeUse(c, nil))
	case "table":
		entry = append(entry, tableType(c)...)
	case "memory":
		entry = appendLimits(entry, c)
	case "global":
		entry = append(entry, globalType(c)...)
	}
	c.end()
	m.sections[importSection].add(entry)
}

func (m *module) export(name, kind string, index uint32) {
	entry := append(appendSized(nil, name), byte(slices.Index(externalKinds, kind)))
	m.sections[exportSection].add(appendUnsigned(entry, index))
}

func (m *module) defineFunc(c *cursor) {
	b := &body{module: m}
	m.sections[funcSection].add(appendUnsigned(nil, m.typeUse(c, &b.locals)))
	var runs vector
	for types := readValues(c, "local", &b.locals); types != ""; {
		n := 1
		for n < len(types) && types[n] == types[0] {
			n++
		}
		runs.add(append(appendUnsigned(nil, uint32(n)), types[0]))
		types = types[n:]
	}
	b.code = runs.appendTo(nil)
	m.sections[codeSection].add(appendSized(nil, b.expression(c)))
}

func (m *module) constant(c *cursor) []byte { return (&body{module: m}).expression(c) }

func (m *module) index(kind string, c *cursor) uint32 { return m.spaces[kind].resolve(kind, c) }

// reference reads an index written as (kind x) or as x. With neither it is zero.
func (m *module) reference(kind string, c *cursor) uint32 {
	if inner := c.list(kind); inner != nil {
		index := m.index(kind, inner)
		inner.end()
		return index
	}
	if c.atIndex() {
		return m.index(kind, c)
	}
	return 0
}

func (m *module) optionalTable(c *cursor) uint32 { return m.reference("table", c) }
