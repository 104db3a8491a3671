package wat

const (
	customSection = iota
	typeSection
	importSection
	funcSection
	tableSection
	memorySection
	globalSection
	exportSection
	startSection
	elemSection
	codeSection
	dataSection
	dataCountSection
	sectionCount
)

// vector is a counted run of encoded entries.
type vector struct {
	count   uint32
	entries []byte
}

func (v *vector) add(entry []byte) {
	v.count++
	v.entries = append(v.entries, entry...)
}

func (v *vector) appendTo(out []byte) []byte {
	return append(appendUnsigned(out, v.count), v.entries...)
}

func (m *module) encode(withNames bool) []byte {
	out := []byte("\x00asm\x01\x00\x00\x00")
	section := func(id int, content []byte) { out = appendSized(append(out, byte(id)), content) }
	for id := typeSection; id <= dataSection; id++ {
		if id == startSection && m.start != nil {
			section(id, m.start)
		}
		if id == codeSection && m.needsDataCount {
			section(dataCountSection, appendUnsigned(nil, m.sections[dataSection].count))
		}
		if m.sections[id].count > 0 {
			section(id, m.sections[id].appendTo(nil))
		}
	}
	if withNames && m.funcNames.count > 0 {
		const functionNames = 1
		section(customSection, appendSized(append(appendSized(nil, "name"), functionNames), m.funcNames.appendTo(nil)))
	}
	return out
}
