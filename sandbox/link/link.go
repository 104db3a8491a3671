// Package link merges WebAssembly modules that share one memory and one table into one core module.
// It keeps only the functions that can be reached, so the result imports only what it can call.
//
// It checks structure and the signatures of what it joins, and leaves the rest to whoever loads the result.
//
// This package is internal to Baton and makes no promise of compatibility.
package link

import (
	"fmt"
	"slices"

	"github.com/baton/baton/sandbox/internal/wasm"
)

// A Program is what [Link] merges. The same Program gives the same bytes.
//
// An import of Main or of a library is, of these, the first that exists: what a component or dynamic
// linking wires it to; Glue's export named "MODULE#NAME", where MODULE is without any "@version"; and
// an import of the result, if its module is among Host. Any other is weak: a function traps, and an
// address is zero.
//
// Glue imports what Main and the libraries export from the module "program", and from the module "link"
// the global "payload", which is the address of Payload, and the function "start", which runs the start
// functions of Main and the libraries, and the libraries' constructors. All its imports must exist.
type Program struct {
	// Main is a core module that defines the memory, or a component whose core modules share one.
	Main []byte
	// Libraries are shared libraries, which are placed after Main's memory and table.
	Libraries [][]byte
	Glue      []byte
	// Payload becomes the last data segment. It changes no code, and the memory's size only by whole
	// MiB, so that a cache of compiled code still serves when it changes.
	Payload []byte
	// Host names the modules from which the result may import.
	Host []string
	// Exports are those of Glue's functions that the result exports, beside its memory.
	Exports []string
	// StackPointer, if it is set, names the program's global for its C stack. Each function then takes at
	// least as much of that stack as of the sandbox's, which a guest cannot see. So an interpreter's own
	// check on its stack can come first.
	StackPointer string
}

const (
	maxMemory  = 2 << 30
	memoryStep = 1 << 20
)

// Link merges the program.
func Link(p Program) (_ []byte, err error) {
	defer catch(&err)
	l := &linker{host: p.Host, imports: map[[2]string]*function{}, table: map[uint32]*function{}, typeOf: map[string]uint32{}}
	if wasm.IsComponent(p.Main) {
		l.addComponent(p.Main)
	} else {
		l.add(must(wasm.ParseObject(p.Main)), nil)
	}
	for _, library := range p.Libraries {
		l.addLibrary(library)
	}
	payload := l.reserve(uint64(len(p.Payload)), 16)
	l.addGlue(p.Glue, payload)

	var exports []*function
	for _, name := range p.Exports {
		f, _ := l.glue.export(name, wasm.KindFunction).(*function)
		if f == nil {
			refuse("the glue exports no function %q", name)
		}
		exports = append(exports, l.reach(f))
	}
	out := l.merge(p.StackPointer)
	out.Data = append(out.Data, wasm.Data{Offset: address(payload).Code(), Bytes: p.Payload})
	out.Exports = []wasm.Definition{{Name: "memory", Kind: wasm.KindMemory}}
	for n, f := range exports {
		out.Exports = append(out.Exports, wasm.Definition{Name: p.Exports[n], Index: f.index})
	}
	return out.Encode(), nil
}

// AppendSection adds a custom section to the end of a module.
func AppendSection(module []byte, name string, content []byte) []byte {
	return wasm.AppendCustom(module, name, content)
}

type linker struct {
	host      []string
	instances []*instance // the glue last
	glue      *instance
	imports   map[[2]string]*function
	// memory and slots are how much of the memory and the table is taken.
	memory uint64
	slots  uint32
	table  map[uint32]*function

	reached []*function
	written []*global
	types   []wasm.Signature
	typeOf  map[string]uint32
}

// add takes an object whose imports are wired by wire, which may be nil and may return nil.
func (l *linker) add(o *wasm.Object, wire func(wasm.Symbol) definition) *instance {
	if o.Pages != nil {
		if slices.ContainsFunc(l.instances, func(in *instance) bool { return in.Pages != nil }) {
			refuse("two modules define a memory")
		}
		l.reserve(uint64(*o.Pages)*wasm.PageSize, 1)
	}
	if o.Slots != nil {
		l.slots = max(l.slots, *o.Slots)
	}
	in := newInstance(l, o, func(s wasm.Symbol) definition {
		if wire != nil {
			if found := wire(s); found != nil {
				return found
			}
		}
		return l.fromOutside(o, s)
	})
	l.instances = append(l.instances, in)
	return in
}

// reserve returns the address of so many bytes of memory.
func (l *linker) reserve(size, alignment uint64) uint32 {
	start := roundUp(l.memory, alignment)
	if l.memory = start + size; l.memory >= maxMemory {
		refuse("the program needs more than 2 GiB of memory")
	}
	return uint32(start)
}

func roundUp(n, step uint64) uint64 { return (n + step - 1) / step * step }

func address(n uint32) wasm.Integer { return wasm.Integer{Type: wasm.I32, Value: int64(n)} }

// A refusal ends the link. Link turns it into its error.
type refusal struct{ error }

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(refusal{err})
	}
	return value
}

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case refusal:
		*err = r.error
	default:
		panic(r)
	}
}
