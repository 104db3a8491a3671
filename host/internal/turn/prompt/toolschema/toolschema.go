// Package toolschema brings JSON Schemas, as generators write them, into the form that every
// provider takes, and mends the arguments that models write for them.
//
// That form has no references, one type to a subschema, and anyOf with nothing beside it. Its other
// keywords are description, properties, required, items, enum for strings, the format date-time,
// inclusive bounds and small counts. Whatever else bears on a value is told in words. Nothing is
// checked against this form, so it may allow more than the original does.
package toolschema

import (
	"encoding/json"
	"strings"
)

const (
	// The asking agent pays for each token of another vendor's schema.
	maxForeignBytes = 4 << 10
	maxForeignNodes = 200
	maxNotesBytes   = 2 << 10
	// maxGrowth is what an agent's own schema may gain, beyond twice its size, by being written out.
	maxGrowth = 16 << 10
	// maxDepth is how many objects and arrays are written out within one another.
	maxDepth = 15
	// A step is about one keyword read.
	baseSteps = 8 << 10
	maxSteps  = 128 << 10
)

// stepsFor is the work allowed for a schema of some bytes. Padding must not buy more without end.
func stepsFor(size int) int { return min(baseSteps+size/2, maxSteps) }

// Portable rewrites the parameters of an agent's own tool. What it drops, it tells in descriptions.
// A schema that needs no change, or is beyond the limits, is returned as it is.
func Portable(raw json.RawMessage) json.RawMessage {
	root := parse(raw)
	if !root.is('{') {
		return raw
	}
	schema, _ := fit(writer{asObject: true, maxBytes: 2*len(raw) + maxGrowth, maxNodes: maxValues}, root, "parameters")
	if schema == "" || root.equal(parse([]byte(schema))) {
		return raw
	}
	return json.RawMessage(schema)
}

// Foreign splits another vendor's schema in two. Chat templates print tools as system text, so only
// its shape goes in the tool, and the rest comes back as notes to quote, each under a path that
// starts with the one given. With object set, the shape is that of one object.
func Foreign(raw json.RawMessage, path string, object bool) (schema string, notes []string) {
	w := writer{foreign: true, asObject: object, maxBytes: maxForeignBytes, maxNodes: maxForeignNodes}
	root := parse(raw)
	schema, told := fit(w, root, path)
	if schema == "" {
		// If the model guesses the rest wrongly, the repair names each field.
		w.requiredOnly = true
		schema, told = fit(w, root, path)
	}
	if schema == "" {
		if schema = `{}`; object {
			schema = `{"type":"object"}`
		}
	}
	room, said := maxNotesBytes, map[string]bool{}
	for _, note := range told {
		text := strings.ToValidUTF8(note[:min(len(note), maxNotesBytes/4, room)], "")
		if text != "" && !said[text] {
			notes, room, said[text] = append(notes, text), room-len(text), true
		}
	}
	return schema, notes
}

// fit writes out as many levels as the limits allow, and returns no schema if that is none.
func fit(blank writer, root *node, path string) (schema string, notes []string) {
	r := &resolver{root: root}
	try := func(depth int) bool {
		w := blank
		w.resolver, w.depth = r, depth
		written := w.top(path)
		if r.steps < 0 || len(written) > w.maxBytes {
			return false
		}
		schema, notes = written, w.notes
		return true
	}
	steps := baseSteps
	if root != nil {
		steps = stepsFor(len(root.raw))
	}
	if r.steps = steps; !try(maxDepth) {
		r.steps = steps
		for depth := 1; depth < maxDepth && try(depth); depth++ {
		}
	}
	return schema, notes
}
