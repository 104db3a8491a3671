package wasm

import (
	"fmt"
	"strings"
	"unicode"
)

// BuildSection is the custom section in which a module says what it was built from.
const BuildSection = "baton.build"

// readCustom notes what the custom sections say. One has no meaning to the
// program, so a fault in its content only loses that.
func (m *Module) readCustom(r reader) {
	name := r.name()
	var ignored error
	defer catch(&ignored)
	switch name {
	case "name":
		findFunctionNames(r, &m.names)
	case "go:buildid":
		if m.Toolchain == "" {
			m.Toolchain = "Go"
		}
	case "producers":
		m.readProducers(r)
	case BuildSection:
		if m.Build == nil {
			m.Build = r.bytes(r.left())
		}
	}
}

const subsectionFunctionNames = 1

func findFunctionNames(r reader, names *reader) {
	for r.left() > 0 {
		if id, content := r.byte(), r.sized(); id == subsectionFunctionNames {
			*names = content
		}
	}
}

// readProducers prefers a compiler's name to a language's.
func (m *Module) readProducers(r reader) {
	for range r.count(8, "producer fields") {
		field := r.name()
		for range r.count(32, "producers") {
			name, version := r.name(), r.name()
			first := m.Toolchain == "" || m.Toolchain == "Go"
			if field == "language" && first || field == "processed-by" && (first || name == "rustc" || name == "TinyGo") {
				m.Toolchain = printable(strings.TrimSpace(name + " " + version))
			}
		}
	}
}

// FunctionName names a function for a stack trace: by the name section, by its
// export, or by its index. The result is short and printable.
func (m *Module) FunctionName(function uint32) string {
	if name := m.debugName(function); name != "" {
		return printable(name)
	}
	for _, e := range m.Exports {
		if e.Function == function {
			return printable(e.Name)
		}
	}
	return fmt.Sprintf("func[%d]", function)
}

func (m *Module) debugName(function uint32) string {
	var ignored error
	defer catch(&ignored)
	r := m.names
	for range r.count(maxFunctions+maxImports, "names") {
		if index, name := r.u32(), r.bytes(int(r.u32())); index == function {
			return string(name[:min(len(name), maxName)])
		}
	}
	return ""
}

func printable(s string) string {
	const longest = 200
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, s[:min(len(s), longest)])
}
