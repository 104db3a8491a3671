package promptagent

import (
	"embed"
	"fmt"
	"strings"
	"text/template"

	"github.com/baton/baton/sandbox/wat"
)

// FileName is the manifest's name in a project.
const FileName = "agent.yaml"

// The module's code is a template. {{text "…"}} gives the address and the length of a constant.
//
//go:embed *.wat
var source embed.FS

const (
	pageSize = 64 << 10
	// firstAddress leaves zero free to mean "not found".
	firstAddress = 8
	// producers is the custom section from which `baton inspect` reads the toolchain.
	producers = "\x00\x28\x09producers\x01\x0cprocessed-by\x01\x0cbaton-prompt\x011"
)

// Compile makes a plugin of a manifest whose path is file, and of the files that it lists beside that. They always
// give the same bytes, whatever their encoding and line ends.
// The error joins a *textfile.Fault for each mistake.
func Compile(file string, manifest []byte) (module []byte, warnings []string, err error) {
	a, warnings, err := read(file, manifest)
	if err != nil {
		return nil, warnings, err
	}
	module, err = assemble("agent.wat", a)
	return module, warnings, err
}

// assemble fills in one of the templates, and makes a module of it.
func assemble(name string, values any) (module []byte, err error) {
	var pool constants
	var code strings.Builder
	parts, err := template.New(name).Funcs(template.FuncMap{"text": pool.place, "json": encode, "escape": escape}).ParseFS(source, "*.wat")
	if err == nil {
		err = parts.Execute(&code, values)
	}
	if err == nil {
		module, err = wat.Assemble(code.String() + pool.memory())
	}
	if err != nil {
		return nil, fmt.Errorf("assemble the plugin: %w", err)
	}
	return append(module, producers...), nil
}

// constants is the module's data.
type constants struct {
	data      []byte
	addresses map[string]int
}

func (c *constants) place(text string) string {
	if c.addresses == nil {
		c.addresses = map[string]int{}
	}
	if c.addresses[text] == 0 {
		c.addresses[text] = firstAddress + len(c.data)
		// The zero keeps neighbouring constants apart for whoever searches the data for URLs.
		c.data = append(append(c.data, text...), 0)
	}
	return fmt.Sprintf("(i32.const %d) (i32.const %d)", c.addresses[text], len(text))
}

// memory declares the memory, with the constants at its start and the heap after them.
func (c *constants) memory() string {
	var escaped strings.Builder
	for _, b := range c.data {
		fmt.Fprintf(&escaped, `\%02x`, b)
	}
	end := firstAddress + len(c.data)
	return fmt.Sprintf(`(memory (export "memory") %d) (global $heap (mut i32) (i32.const %d)) (data (i32.const %d) "%s")`,
		end/pageSize+1, end, firstAddress, escaped.String())
}
