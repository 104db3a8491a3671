package wasm

import "errors"

// An Instance is one core module of a component, and where the component gets its imports.
type Instance struct {
	Binary []byte
	// Arguments are by the module name of the imports that they serve.
	Arguments map[string]Exports
}

// Exports finds a name among what a component has made. It reports false for a name that is not
// there, or that stands for one of the component's own imports.
type Exports func(name string) (Origin, bool)

// An Origin is an export of an earlier Instance.
type Origin struct {
	Instance int
	Name     string
}

const componentVersion = "\x0d\x00\x01\x00"

// The sections of a component that bear on its core modules.
const (
	componentModule   = 1
	componentInstance = 2
	componentAlias    = 6
	componentCanon    = 8
)

// IsComponent reports whether data begins as a component does.
func IsComponent(data []byte) bool {
	return len(data) >= 8 && string(data[:8]) == magic+componentVersion
}

// ParseComponent returns the core instances of a component, in order. It reads none of its interfaces,
// and no component within it.
func ParseComponent(data []byte) (_ []Instance, err error) {
	defer catch(&err)
	if !IsComponent(data) {
		return nil, errors.New("not a WebAssembly component")
	}
	c := &component{items: map[byte][]*Origin{}}
	for r := (reader{data: data, pos: 8}); r.left() > 0; {
		switch id, section := r.byte(), r.sized(); id {
		case componentModule:
			c.modules = append(c.modules, section.bytes(section.left()))
		case componentInstance:
			section.each(maxSymbols, "instances", c.readInstance)
		case componentAlias:
			section.each(maxSymbols, "aliases", c.readAlias)
		case componentCanon:
			section.each(maxSymbols, "canonical functions", c.readCanon)
		}
	}
	return c.instances, nil
}

type component struct {
	modules   [][]byte
	instances []Instance
	// exports is the index space of core instances, which also has those that are only lists of names.
	exports []Exports
	// items has the index space of each core sort. A function that no core module defines is nil.
	items map[byte][]*Origin
}

const (
	sortCore         = 0x00
	sortCoreInstance = 0x12
	maxInstances     = 100
)

func (c *component) readInstance(r *reader) {
	const ofModule = 0
	if r.index(2, "form of instance") != ofModule {
		listed := map[string]*Origin{}
		r.each(maxSymbols, "exports", func(r *reader) {
			name, sort := r.name(), r.byte()
			listed[name] = c.items[sort][r.index(len(c.items[sort]), "item")]
		})
		c.exports = append(c.exports, func(name string) (Origin, bool) {
			if origin := listed[name]; origin != nil {
				return *origin, true
			}
			return Origin{}, false
		})
		return
	}
	n, instance := len(c.instances), Instance{c.modules[r.index(len(c.modules), "module")], map[string]Exports{}}
	atMost(n+1, maxInstances, "instances")
	r.each(maxSymbols, "arguments", func(r *reader) {
		name := r.name()
		if r.byte() != sortCoreInstance {
			r.malformed("an argument is not an instance")
		}
		instance.Arguments[name] = c.exports[r.index(len(c.exports), "instance")]
	})
	c.instances = append(c.instances, instance)
	c.exports = append(c.exports, func(name string) (Origin, bool) { return Origin{n, name}, true })
}

func (c *component) readAlias(r *reader) {
	const ofInstance, ofCoreInstance, ofOuter = 0, 1, 2
	var sort byte
	if r.byte() == sortCore {
		sort = r.byte()
	}
	switch r.index(3, "form of alias") {
	case ofInstance:
		r.u32()
		r.name()
	case ofOuter:
		r.u32()
		r.u32()
	case ofCoreInstance:
		var item *Origin
		if origin, ok := c.exports[r.index(len(c.exports), "instance")](r.name()); ok {
			item = &origin
		}
		c.items[sort] = append(c.items[sort], item)
	}
}

// readCanon counts the core functions that stand for the component's imports.
func (c *component) readCanon(r *reader) {
	const lift, lower, lastOnResource = 0, 1, 4
	form := r.byte()
	switch {
	case form <= lower:
		r.byte()
		r.u32()
		r.each(16, "options", func(r *reader) {
			const memory, postReturn = 3, 5
			if option := r.byte(); option >= memory && option <= postReturn {
				r.u32()
			}
		})
	case form > lastOnResource:
		unlinkable("an asynchronous function")
	}
	if form != lower {
		r.u32()
	}
	if form != lift {
		c.items[kindFunction] = append(c.items[kindFunction], nil)
	}
}
