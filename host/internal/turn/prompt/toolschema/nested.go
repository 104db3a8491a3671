package toolschema

import (
	"encoding/json"
	"slices"
	"strings"
)

const (
	// maxLayers is how many times over one value may have been put in a string.
	maxLayers = 4
	// stepsPerByte of a value are allowed for decoding it, beyond the steps for its schema.
	stepsPerByte = 4
)

// DecodeNested decodes the JSON that a model wrote inside a string, wherever the schema wants that
// JSON's type and does not allow the string. Every other byte is returned as it is, and so is the
// whole of a value that is malformed or beyond the limits.
func DecodeNested(value, schema json.RawMessage) json.RawMessage {
	r := &resolver{root: parse(schema), steps: stepsFor(len(schema)) + stepsPerByte*len(value)}
	if r.root == nil {
		return value
	}
	root := parse(value)
	if root == nil {
		return value
	}
	decoded := r.decode(root, r.variants(r.root), 0)
	if decoded == nil || r.steps < 0 {
		return value
	}
	return slices.Concat(value[:root.offset], decoded, value[root.offset+len(root.raw):])
}

// decode returns what is to stand for a value, or nil if it stays.
func (r *resolver) decode(value *node, wanted []variant, depth int) []byte {
	if !r.spend(len(wanted)) || depth > maxNesting {
		return nil
	}
	if value.is('"') {
		return r.unquote(value, wanted, depth)
	}
	candidates := r.candidates(value, wanted)
	var out []byte
	done := 0
	for i, child := range value.children {
		if len(candidates) == 0 || r.steps < 0 {
			break
		}
		if len(child.children) == 0 && !mayHoldJSON(child.text) {
			continue
		}
		var variants []variant
		for _, v := range candidates {
			r.spend(len(v.parts))
			if value.is('{') {
				variants = append(variants, r.member(v, child.name)...)
			} else if prefix, rest := v.items(); i < len(prefix) {
				variants = append(variants, r.variants(prefix[i])...)
			} else {
				variants = append(variants, r.variants(rest...)...)
			}
		}
		if decoded := r.decode(child, variants, depth+1); decoded != nil {
			start := child.offset - value.offset
			out, done = append(append(out, value.raw[done:start]...), decoded...), start+len(child.raw)
		}
	}
	if out == nil {
		return nil
	}
	return append(out, value.raw[done:]...)
}

func mayHoldJSON(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && strings.IndexByte(`{["-0123456789`, text[0]) >= 0 || text == "true" || text == "false" || text == "null"
}

func (r *resolver) unquote(value *node, wanted []variant, depth int) []byte {
	if slices.ContainsFunc(wanted, func(v variant) bool {
		return v.kind == "" || v.kind == "string" && (v.values == nil || r.among(v.values, value))
	}) {
		return nil
	}
	for layer := 0; layer < maxLayers && value.is('"') && r.spend(len(value.text)/4); layer++ {
		value = parse([]byte(value.text))
	}
	if value == nil || value.is('"') {
		return nil
	}
	if kind := value.kind(); !slices.ContainsFunc(wanted, func(v variant) bool { return v.kind == kind || v.kind == "number" && kind == "integer" }) {
		return nil
	}
	if decoded := r.decode(value, wanted, depth); decoded != nil {
		return decoded
	}
	return value.raw
}

// candidates returns the variants that an object or array may be meant for. An object's tag, or
// failing that the properties that it has, tell the branches of a union apart.
func (r *resolver) candidates(value *node, wanted []variant) []variant {
	kind := value.kind()
	found := slices.DeleteFunc(slices.Clone(wanted), func(v variant) bool { return v.kind != kind && v.kind != "" })
	for _, unfit := range []func(variant, *node) bool{r.contradicts, r.lacks} {
		if len(found) > 1 && kind == "object" {
			if fit := slices.DeleteFunc(slices.Clone(found), func(v variant) bool { return unfit(v, value) }); len(fit) > 0 {
				found = fit
			}
		}
	}
	return found
}

// contradicts reports whether an object has a member that a variant forbids, or gives other values.
func (r *resolver) contradicts(v variant, object *node) bool {
	return slices.ContainsFunc(object.children, func(member *node) bool {
		return !slices.ContainsFunc(r.member(v, member.name), func(v variant) bool {
			return v.values == nil || r.among(v.values, member) ||
				slices.ContainsFunc(v.values, func(value *node) bool { return string(value.raw) == member.text })
		})
	})
}

func (r *resolver) lacks(v variant, object *node) bool {
	return slices.ContainsFunc(v.all("required"), func(names *node) bool {
		return !r.spend(len(names.raw)/8) || slices.ContainsFunc(names.elements(), func(name *node) bool { return object.get(name.text) == nil })
	})
}

// member returns what an object's member may be. Patterns are not run, so a member without a schema
// of its own may suit that of any pattern.
func (r *resolver) member(v variant, name string) (variants []variant) {
	if !r.spend(len(v.parts) * (1 + len(name)/64)) {
		return nil
	}
	if schemas := v.property(name); schemas != nil {
		return r.variants(schemas...)
	}
	patterns, others := v.first("patternProperties").members(), v.all("additionalProperties")
	for _, pattern := range patterns {
		variants = append(variants, r.variants(pattern)...)
	}
	if isMap := len(patterns) > 0 && v.first("properties") == nil; others != nil || !isMap {
		variants = append(variants, r.variants(others...)...)
	}
	return variants
}
