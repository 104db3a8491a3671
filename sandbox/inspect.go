package sandbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/sandbox/internal/wasm"
)

// Info describes a module. Its strings are the module's own words.
type Info struct {
	Imports   []Import
	Exports   []string // functions
	Toolchain string   // "" if the module does not say
	Size      int
	Data      [][]byte // the data segments, pointing into the module's bytes
	Build     []byte   // the content of the custom section [BuildSection], or nil
}

// BuildSection names the custom section in which a module says what it was built from.
const BuildSection = wasm.BuildSection

// IsCommand reports whether the module is a WASI command. A command runs its constructors from _start,
// which the host never calls, since that also runs main and the destructors, and exits.
func (i Info) IsCommand() bool {
	return slices.Contains(i.Exports, "_start") && !slices.Contains(i.Exports, initializer)
}

// An Import names an imported function.
type Import struct{ Module, Name string }

// Inspect describes a module without compiling or running it. Load may still
// refuse a module that Inspect accepts.
func Inspect(binary []byte) (Info, error) {
	parsed, err := wasm.Parse(binary)
	if err != nil {
		return Info{}, err
	}
	return describe(parsed, len(binary)), nil
}

func describe(m *wasm.Module, size int) Info {
	info := Info{Toolchain: m.Toolchain, Size: size, Data: make([][]byte, len(m.Data)), Build: m.Build}
	for _, i := range m.Imports {
		info.Imports = append(info.Imports, Import{i.Module, i.Name})
	}
	for _, e := range m.Exports {
		info.Exports = append(info.Exports, e.Name)
	}
	for i, segment := range m.Data {
		info.Data[i] = segment.Bytes
	}
	return info
}

const initializer = "_initialize"

// callable is the signature of an export that Call can run.
var callable = wasm.Signature{Params: []wasm.ValueType{wasm.I32}}

// checkABI refuses a module that the host cannot link or call.
func checkABI(m *wasm.Module, limits Limits) error {
	for _, i := range m.Imports {
		if err := checkImport(i); err != nil {
			return err
		}
	}
	if strings.HasPrefix(m.Toolchain, "Go") && describe(m, 0).IsCommand() {
		return errors.New("this Go module was built as a program; build it with GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared")
	}
	if m.Memory == nil || !m.Memory.Exported {
		return errors.New(`the module does not export its memory; export it as "memory"`)
	}
	if size := int64(m.Memory.Min) * wasm.PageSize; size > limits.Memory {
		return fmt.Errorf("the module starts with %s of memory, and the limit is %s; raise its memory limit", byteSize(size), byteSize(limits.Memory))
	}
	if m.Start != nil && int(*m.Start) < len(m.Imports) {
		return errors.New("the start function is an import; define it in the module")
	}
	for _, e := range m.Exports {
		want := callable
		if e.Name == initializer {
			want = wasm.Signature{}
		} else if !strings.HasPrefix(e.Name, "baton_") {
			continue
		}
		if !e.Signature.Equal(want) {
			return fmt.Errorf("the export %q has the signature %s; it must be %s", e.Name, e.Signature, want)
		}
		if int(e.Function) < len(m.Imports) {
			return fmt.Errorf("the export %q is an import; define it in the module", e.Name)
		}
	}
	return nil
}

func checkImport(i wasm.Import) error {
	name := i.Module + "." + i.Name
	for _, f := range hostFunctions {
		if f.Module != i.Module || f.Name != i.Name || f.Module == wasm.HookModule {
			continue
		}
		if !f.Signature.Equal(i.Signature) {
			return fmt.Errorf("the import %q has the signature %s; it must be %s", name, i.Signature, f.Signature)
		}
		return nil
	}
	hint := "a plugin may import only from " + batonModule + " and " + wasiModule
	switch {
	case i.Module == batonModule:
		hint = batonModule + " has read, write, " + strings.Join(capabilities, ", ")
	case i.Module == wasiModule:
		hint = "WASI preview 1 has no such function"
	case strings.HasPrefix(i.Module, "baton_v"):
		hint = "this host speaks " + batonModule + ", so upgrade it or build for that version"
	case i.Module == "gojs":
		hint = "build with GOOS=wasip1, not GOOS=js"
	case name == "env.abort":
		hint = "with AssemblyScript, give a function of your own with --use abort="
	}
	return fmt.Errorf("the import %q is not one that the host provides; %s", name, hint)
}
