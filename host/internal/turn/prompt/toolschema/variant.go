package toolschema

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxChain bounds the references and combinations that are followed for one value.
const maxChain = 32

var (
	kinds = []string{"object", "array", "string", "number", "integer", "boolean", "null"}
	// impliedKind is the type that a keyword's author had in mind, where the schema names none.
	impliedKind = map[string]string{
		"properties": "object", "required": "object", "additionalProperties": "object", "patternProperties": "object",
		"items": "array", "prefixItems": "array", "minItems": "array", "maxItems": "array",
		"pattern": "string", "minLength": "string", "maxLength": "string",
		"minimum": "number", "maximum": "number", "exclusiveMinimum": "number", "exclusiveMaximum": "number",
	}
)

// variant is one way to suit a schema, with no reference, union or list of types left at its top.
// A schema is a list of them, and one that allows nothing is the empty list.
type variant struct {
	kind   string  // empty for any
	parts  []*node // the subschemas that all apply
	values []*node // nil for any
}

// all returns what each part has for a keyword.
func (v variant) all(keyword string) (found []*node) {
	for _, part := range v.parts {
		if value := part.get(keyword); value != nil {
			found = append(found, value)
		}
	}
	return found
}

// first prefers the outermost part, which overrides what it refers to.
func (v variant) first(keyword string) *node {
	for _, part := range v.parts {
		if value := part.get(keyword); value != nil {
			return value
		}
	}
	return nil
}

// property returns the subschemas that name a property.
func (v variant) property(name string) []*node { return variant{parts: v.all("properties")}.all(name) }

// items returns the subschemas of an array's first elements and of the rest, in any draft.
func (v variant) items() (prefix, rest []*node) {
	for _, part := range v.parts {
		first, others := part.get("prefixItems"), part.get("items")
		if others.is('[') {
			first, others = others, part.get("additionalItems")
		}
		if prefix == nil {
			prefix = first.elements()
		}
		if others != nil {
			rest = append(rest, others)
		}
	}
	return prefix, rest
}

// resolver finds variants one level at a time, so that a recursive schema costs only as much as is
// asked of it. Once its steps are spent its answers mean nothing.
type resolver struct {
	root  *node
	named map[string]*node // by $id and $anchor
	steps int
}

func (r *resolver) spend(steps int) bool {
	r.steps -= steps
	return r.steps >= 0
}

// variants returns the ways to suit all of the schemas at once.
func (r *resolver) variants(schemas ...*node) (found []variant) {
	ways := [][]*node{nil}
	for _, schema := range schemas {
		ways = r.cross(ways, r.flatten(schema, nil))
	}
	for _, parts := range ways {
		found = append(found, r.byKind(variant{parts: parts})...)
	}
	return found
}

// flatten multiplies out a schema's references and combinations.
func (r *resolver) flatten(schema *node, chain []*node) [][]*node {
	switch not := schema.get("not"); {
	case !r.spend(1 + len(schema.members())), schema.is('f'), not.is('t'), not.is('{') && len(not.children) == 0:
		return nil
	case !schema.is('{'), len(chain) == maxChain, slices.Contains(chain, schema):
		return [][]*node{nil}
	}
	ways := [][]*node{{schema}}
	for _, member := range schema.children {
		switch member.name {
		case "$ref", "$dynamicRef", "$recursiveRef":
			ways = r.cross(ways, r.flatten(r.target(member.text), append(chain, schema)))
		case "allOf":
			for _, part := range member.elements() {
				ways = r.cross(ways, r.flatten(part, append(chain, schema)))
			}
		case "anyOf", "oneOf":
			var branches [][]*node
			for _, branch := range member.elements() {
				branches = append(branches, r.flatten(branch, append(chain, schema))...)
			}
			if len(member.elements()) > 0 {
				ways = r.cross(ways, branches)
			}
		}
	}
	if schema.get("nullable").is('t') && len(ways) > 0 {
		ways = append(ways, []*node{nullSchema})
	}
	return ways
}

var nullSchema = parse([]byte(`{"type":"null"}`))

func (r *resolver) cross(left, right [][]*node) (ways [][]*node) {
	if len(left) == 1 && len(left[0]) == 0 {
		return right
	}
	for _, a := range left {
		for _, b := range right {
			if !r.spend(1 + len(a) + len(b)) {
				return nil
			}
			ways = append(ways, slices.Concat(a, b))
		}
	}
	return ways
}

// target returns what a reference points at, or nil if that is not in the schema.
func (r *resolver) target(ref string) *node {
	if !r.spend(len(ref) / 8) {
		return nil
	}
	base, fragment, _ := strings.Cut(ref, "#")
	fragment, _ = url.PathUnescape(fragment)
	at := r.root
	if fragment != "" && fragment[0] != '/' {
		return r.find("#" + fragment)
	} else if base != "" {
		at = r.find(base)
	}
	for token := range jsontext.Pointer(fragment).Tokens() {
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(at.elements()) {
			at = at.children[i]
		} else {
			at = at.get(token)
		}
	}
	return at
}

func (r *resolver) find(name string) *node {
	if r.named == nil {
		r.named = map[string]*node{}
		for pending := []*node{r.root}; len(pending) > 0; pending = append(pending[1:], pending[0].children...) {
			for _, member := range pending[0].members() {
				switch member.name {
				case "$id", "id":
					r.named[member.text] = cmp.Or(r.named[member.text], pending[0])
				case "$anchor", "$dynamicAnchor":
					r.named["#"+member.text] = pending[0]
				}
			}
		}
	}
	return r.named[name]
}

// byKind splits a variant by the types and values that all its parts allow.
func (r *resolver) byKind(v variant) (split []variant) {
	allowed, stated := kinds, false
	for _, types := range v.all("type") {
		var both []string
		if !r.spend(len(types.raw) / 8) {
			return nil
		}
		for _, name := range append([]*node{types}, types.elements()...) {
			kind := strings.ToLower(name.text) // Google's libraries write STRING
			if kind == "number" && !slices.Contains(allowed, kind) {
				kind = "integer"
			}
			if (slices.Contains(allowed, kind) || kind == "integer" && slices.Contains(allowed, "number")) && !slices.Contains(both, kind) {
				both = append(both, kind)
			}
		}
		// A type that JSON Schema does not know says nothing.
		if len(both) > 0 || stated {
			allowed, stated = both, true
		}
	}
	values, listed := r.values(v)
	switch {
	case !r.spend(1):
	case listed:
		for _, value := range values {
			kind := value.kind()
			if kind == "integer" && slices.Contains(allowed, "number") && (stated || slices.ContainsFunc(split, ofKind("number"))) {
				kind = "number"
			}
			if i := slices.IndexFunc(split, ofKind(kind)); i >= 0 {
				split[i].values = append(split[i].values, value)
			} else if slices.Contains(allowed, kind) {
				split = append(split, variant{kind, v.parts, []*node{value}})
			}
		}
		// A slip such as {type: string, enum: [1, 2]} must not take the property away.
		if len(split) == 0 && len(v.parts) == 1 {
			split = []variant{{allowed[0], v.parts, values}}
		}
	case stated:
		for _, kind := range allowed {
			split = append(split, variant{kind: kind, parts: v.parts})
		}
	default:
		for _, part := range v.parts {
			r.spend(len(part.children))
			for _, member := range part.children {
				if !member.is('n') && (member.name != "required" || member.is('[')) {
					v.kind = cmp.Or(v.kind, impliedKind[member.name])
				}
			}
		}
		split = append(split, v)
	}
	return split
}

func ofKind(kind string) func(variant) bool { return func(v variant) bool { return v.kind == kind } }

// values returns what every enum and const of a variant allows, and whether it has any.
func (r *resolver) values(v variant) (values []*node, listed bool) {
	for _, part := range v.parts {
		own := part.get("enum").elements()
		if constant := part.get("const"); constant != nil {
			own = []*node{constant}
		}
		switch {
		case len(own) == 0 || !r.spend(len(own)):
		case listed:
			values = slices.DeleteFunc(slices.Clone(values), func(value *node) bool { return !r.among(own, value) })
		default:
			values, listed = own, true
		}
	}
	return values, listed
}

func (r *resolver) among(values []*node, value *node) bool {
	return r.spend(1+len(values)*(1+len(value.raw)/16)/4) && slices.ContainsFunc(values, value.equal)
}
