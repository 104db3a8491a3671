package link

import (
	"slices"
	"strings"

	"github.com/baton/baton/sandbox/internal/wasm"
)

// addComponent takes a component's core modules, but for the two that route its imports through a
// table of their own. Those imports are left to the glue.
func (l *linker) addComponent(binary []byte) {
	var added []*instance
	for _, part := range must(wasm.ParseComponent(binary)) {
		o := must(wasm.ParseObject(part.Binary))
		if _, fillsShim := part.Arguments[""]; fillsShim || o.Slots != nil && o.Pages == nil {
			added = append(added, nil)
			continue
		}
		added = append(added, l.add(o, func(s wasm.Symbol) definition {
			if argument := part.Arguments[s.Module]; argument != nil {
				if origin, ok := argument(s.Name); ok && added[origin.Instance] != nil {
					return added[origin.Instance].export(origin.Name, s.Kind)
				}
			}
			return nil
		}))
	}
}

// addLibrary follows WebAssembly's convention for dynamic linking. A library sees its own symbols, and then Main's.
func (l *linker) addLibrary(binary []byte) {
	o := must(wasm.ParseObject(binary))
	size, alignment, slots, err := o.LibrarySize()
	memoryBase := l.reserve(uint64(must(size, err)), uint64(alignment))
	tableBase := l.takeSlots(slots)
	var in *instance
	find := func(name string, kind wasm.Kind) definition {
		if in.defines(name, kind) {
			return in.export(name, kind)
		}
		return l.find(name, kind, func(other *instance) bool { return other.Library == nil })
	}
	in = l.add(o, func(s wasm.Symbol) definition {
		switch {
		case s.Module == "env" && s.Name == "__memory_base":
			return constant(address(memoryBase))
		case s.Module == "env" && s.Name == "__table_base":
			return constant(address(tableBase))
		case s.Module == "env":
			return find(s.Name, s.Kind)
		case s.Module == "GOT.mem" && in.defines(s.Name, wasm.KindGlobal):
			return constant(address(memoryBase + uint32(find(s.Name, wasm.KindGlobal).(*global).first().Value)))
		case s.Module == "GOT.mem":
			return find(s.Name, wasm.KindGlobal)
		case s.Module == "GOT.func":
			if f, ok := find(s.Name, wasm.KindFunction).(*function); ok {
				slot := l.takeSlots(1)
				l.table[slot] = l.reach(f)
				return constant(address(slot))
			}
		}
		return nil
	})
}

func (l *linker) takeSlots(n uint32) uint32 {
	first := max(l.slots, 1) // Slot 0 is the null pointer.
	if uint64(first)+uint64(n) > wasm.MaxTableEntries {
		refuse("the program needs more than %d table entries", wasm.MaxTableEntries)
	}
	l.slots = first + n
	return first
}

// find returns the first definition of a name among the instances that pass, or nil.
func (l *linker) find(name string, kind wasm.Kind, among func(*instance) bool) definition {
	for _, in := range l.instances {
		if in != l.glue && among(in) && in.defines(name, kind) {
			return in.export(name, kind)
		}
	}
	return nil
}

func (l *linker) addGlue(binary []byte, payload uint32) {
	o := must(wasm.ParseObject(binary))
	if o.Start != nil || len(o.Data) > 0 || len(o.Elements) > 0 {
		refuse("the glue has a start function or a segment, and no place of its own for one")
	}
	l.glue = newInstance(l, o, func(s wasm.Symbol) definition {
		switch {
		case s.Module == "program":
			return l.find(s.Name, s.Kind, func(*instance) bool { return true })
		case s.Module == "link" && s.Name == "payload":
			return constant(address(payload))
		case s.Module == "link" && s.Name == "start":
			return l.start()
		}
		return l.fromHost(o, s)
	})
	l.instances = append(l.instances, l.glue)
}

// start makes a function that calls what must run before the program does.
func (l *linker) start() *function {
	caller := &instance{Object: new(wasm.Object), linker: l, spaces: map[wasm.Kind][]*late[definition]{}}
	var calls []uint32
	call := func(found definition) {
		if f, ok := found.(*function); ok {
			if !f.signature.Equal(wasm.Signature{}) {
				refuse("the start function %s takes or returns values", f.Name)
			}
			calls = append(calls, uint32(len(calls)))
			caller.spaces[wasm.KindFunction] = append(caller.spaces[wasm.KindFunction], &late[definition]{value: f, done: true})
		}
	}
	for _, in := range l.instances {
		if in.Start != nil {
			call(in.function(*in.Start))
		}
		if in.Library != nil {
			call(in.export("__wasm_apply_data_relocs", wasm.KindFunction))
			call(in.export("__wasm_call_ctors", wasm.KindFunction))
		}
	}
	return &function{Function: wasm.Function{Name: "start", Locals: wasm.NoLocals, Code: wasm.Calls(calls...)}, owner: caller}
}

// fromOutside resolves an import that nothing within the program is wired to.
func (l *linker) fromOutside(o *wasm.Object, s wasm.Symbol) definition {
	module, _, _ := strings.Cut(s.Module, "@")
	if found := l.glue.export(module+"#"+s.Name, s.Kind); found != nil {
		return found
	}
	if found := l.fromHost(o, s); found != nil {
		return found
	}
	if s.Kind == wasm.KindGlobal {
		return constant(address(0))
	}
	missing := wasm.Function{Name: "missing " + s.Name, Locals: wasm.NoLocals, Code: wasm.Trap()}
	return &function{Function: missing, signature: o.Types[s.Type]}
}

func (l *linker) fromHost(o *wasm.Object, s wasm.Symbol) definition {
	if s.Kind != wasm.KindFunction || s.Module == "" || !slices.Contains(l.host, s.Module) {
		return nil
	}
	key := [2]string{s.Module, s.Name}
	if l.imports[key] == nil {
		l.imports[key] = &function{Function: wasm.Function{Name: s.Name}, signature: o.Types[s.Type], from: s.Module}
	}
	return l.imports[key]
}
