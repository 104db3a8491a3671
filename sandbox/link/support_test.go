package link_test

import (
	"context"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/baton/baton/sandbox/link"
	"github.com/baton/baton/sandbox/wat"
)

var assemble = wat.MustAssemble

func sized(parts ...[]byte) []byte {
	content := slices.Concat(parts...)
	return append(binary.AppendUvarint(nil, uint64(len(content))), content...)
}

// library is a shared library that takes so many bytes and slots.
func library(size, slots byte, fields string) []byte {
	return link.AppendSection(assemble(fields), "dylink.0", []byte{1, 4, size, 2, slots, 0})
}

// component writes the sections of a component that bear on its core modules.
type component []byte

func newComponent() *component { return new(component("\x00asm\x0d\x00\x01\x00")) }

func (c *component) section(id byte, content ...[]byte) *component {
	*c = append(append(*c, id), sized(content...)...)
	return c
}

func (c *component) module(fields string) *component { return c.section(1, assemble(fields)) }

// instantiate gives a module one instance, if name is not "-", as the imports of that name.
func (c *component) instantiate(module byte, name string, instance byte) *component {
	if name == "-" {
		return c.section(2, []byte{1, 0, module, 0})
	}
	return c.section(2, []byte{1, 0, module, 1}, sized([]byte(name)), []byte{0x12, instance})
}

func (c *component) aliasFunction(instance byte, name string) *component {
	return c.section(6, []byte{1, 0, 0, 1, instance}, sized([]byte(name)))
}

// lower makes a core function of one of the component's own imports.
func (c *component) lower() *component { return c.section(8, []byte{1, 1, 0, 0, 1, 3, 0}) }

// list makes an instance of functions, whose names are one letter each.
func (c *component) list(functions map[byte]byte) *component {
	content := []byte{1, 1, byte(len(functions))}
	for name, index := range functions {
		content = append(content, 1, name, 0, index)
	}
	return c.section(2, content)
}

// start links a program and instantiates it on the bare engine, which validates it. The host has host.double.
func start(t *testing.T, p link.Program) api.Module {
	t.Helper()
	p.Host = []string{"host"}
	linked, err := link.Link(p)
	if err != nil {
		t.Fatal(err)
	}
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	t.Cleanup(func() { _ = runtime.Close(context.Background()) })
	double := func(n uint32) uint32 { return 2 * n }
	if _, err := runtime.NewHostModuleBuilder("host").NewFunctionBuilder().WithFunc(double).Export("double").Instantiate(t.Context()); err != nil {
		t.Fatal(err)
	}
	module, err := runtime.Instantiate(t.Context(), linked)
	if err != nil {
		t.Fatal(err)
	}
	return module
}

func call(t *testing.T, m api.Module, export string, args ...uint64) uint32 {
	t.Helper()
	results, err := m.ExportedFunction(export).Call(t.Context(), args...)
	if err != nil {
		t.Fatalf("%s: %v", export, err)
	}
	return uint32(results[0])
}
