package link

import (
	"cmp"

	"github.com/baton/baton/sandbox/internal/wasm"
)

// A definition is a *function or a *global.
type definition any

type function struct {
	wasm.Function
	signature wasm.Signature
	// owner gives the indices in its code their meaning. It is nil if the code has none.
	owner *instance
	// from is the module of an import of the result, which has no code.
	from    string
	reached bool
	index   uint32
}

type global struct {
	// first gives its first value.
	first   func() wasm.Integer
	written bool
	index   uint32
}

func constant(value wasm.Integer) *global {
	return &global{first: func() wasm.Integer { return value }}
}

// An instance is an object among the others. Imports are resolved when they are first used, since
// they run in both directions.
type instance struct {
	*wasm.Object
	linker  *linker
	resolve func(wasm.Symbol) definition
	spaces  map[wasm.Kind][]*late[definition]
	exports map[string]wasm.Definition
	// types has the result's index for each of the object's types, plus one.
	types []uint32
}

// A late value is worked out once, when it is first wanted.
type late[T any] struct {
	make  func() T
	value T
	done  bool
}

func (l *late[T]) get() T {
	if !l.done {
		work := l.make
		l.make = func() (none T) {
			refuse("an import or a constant refers to itself")
			return none
		}
		l.value, l.done = work(), true
	}
	return l.value
}

func newInstance(l *linker, o *wasm.Object, resolve func(wasm.Symbol) definition) *instance {
	in := &instance{
		Object: o, linker: l, resolve: resolve, types: make([]uint32, len(o.Types)),
		spaces: map[wasm.Kind][]*late[definition]{}, exports: map[string]wasm.Definition{},
	}
	add := func(kind wasm.Kind, work func() definition) {
		in.spaces[kind] = append(in.spaces[kind], &late[definition]{make: work})
	}
	for _, s := range o.Imports {
		if s.Kind == wasm.KindTag {
			refuse("the module imports the exception %q, and exceptions cannot be linked", s.Name)
		}
		add(s.Kind, func() definition { return in.imported(s) })
	}
	exportedAs := map[uint32]string{}
	for _, e := range o.Exports {
		if in.exports[e.Name] = e; e.Kind == wasm.KindFunction {
			exportedAs[e.Index] = e.Name
		}
	}
	for _, f := range o.Functions {
		f.Name = cmp.Or(f.Name, exportedAs[uint32(len(in.spaces[wasm.KindFunction]))])
		add(wasm.KindFunction, func() definition { return &function{Function: f, signature: o.Types[f.Type], owner: in} })
	}
	for _, g := range o.Globals {
		first := &late[wasm.Integer]{make: func() wasm.Integer { return in.evaluate(g.Value) }}
		add(wasm.KindGlobal, func() definition { return &global{first: first.get} })
	}
	return in
}

func (in *instance) imported(s wasm.Symbol) definition {
	found := in.resolve(s)
	if f, ok := found.(*function); ok && s.Kind == wasm.KindFunction {
		if want := in.Types[s.Type]; !f.signature.Equal(want) {
			refuse("the import %s.%s has the signature %s, and its definition %s", s.Module, s.Name, want, f.signature)
		}
		return f
	}
	if g, ok := found.(*global); ok && s.Kind == wasm.KindGlobal && g.first().Type == s.Global.Type {
		return g
	}
	refuse("nothing of its type defines the import %s.%s", s.Module, s.Name)
	return nil
}

func (in *instance) at(kind wasm.Kind, index uint32) definition {
	space := in.spaces[kind]
	if uint64(index) >= uint64(len(space)) {
		refuse("the code names a function or a global, %d, that does not exist", index)
	}
	return space[index].get()
}

func (in *instance) function(index uint32) *function {
	return in.at(wasm.KindFunction, index).(*function)
}

func (in *instance) global(index uint32) *global { return in.at(wasm.KindGlobal, index).(*global) }

// export returns nil if there is none of that name and kind.
func (in *instance) export(name string, kind wasm.Kind) definition {
	if e, ok := in.exports[name]; ok && e.Kind == kind {
		return in.at(kind, e.Index)
	}
	return nil
}

// defines reports whether it exports the name and does not merely pass on an import.
func (in *instance) defines(name string, kind wasm.Kind) bool {
	own := len(in.Functions)
	if kind == wasm.KindGlobal {
		own = len(in.Globals)
	}
	e, ok := in.exports[name]
	return ok && e.Kind == kind && int(e.Index) >= len(in.spaces[kind])-own
}

func (in *instance) evaluate(expression wasm.Code) wasm.Integer {
	return must(expression.Evaluate(func(index uint32) wasm.Integer { return in.global(index).first() }))
}
