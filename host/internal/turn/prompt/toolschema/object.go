package toolschema

import (
	"slices"
	"strings"
)

// field is a property of one or more variants of an object.
type field struct {
	name     string
	variants []variant
	// in and requiredBy count the variants of the object.
	in, requiredBy int
}

// differInRequired reports whether a union is of objects with the same properties, which are then
// written once.
func (w *writer) differInRequired(variants []variant, shared map[*node]bool) bool {
	return len(variants) > 1 && !slices.ContainsFunc(variants, func(v variant) bool {
		return !w.spend(len(v.parts)) || v.kind != "object" || v.values != nil ||
			slices.ContainsFunc(v.partsThat(shared, false), func(part *node) bool { return part.get("required") == nil || part.get("properties") != nil })
	})
}

// object writes one object that allows each of the variants, and tells how they differ. What the
// shared parts say of it has been told.
func (w *writer) object(s *shape, variants []variant, shared map[*node]bool) {
	var fields []*field
	var required []string
	byName, each := map[string]*field{}, make([][]field, len(variants))
	for i, v := range variants {
		each[i] = w.fields(v)
		for _, f := range each[i] {
			merged := byName[f.name]
			if merged == nil {
				merged = &field{name: f.name}
				fields, byName[f.name] = append(fields, merged), merged
			}
			merged.variants = append(merged.variants, f.variants...)
			merged.in, merged.requiredBy = merged.in+1, merged.requiredBy+f.requiredBy
		}
	}
	if len(variants) > 1 {
		w.tellChoice(s, variants, shared, each, byName)
	}

	var properties []string
	written, open := map[string]bool{}, false
	for _, f := range fields {
		needed := f.requiredBy == len(variants)
		switch {
		case !w.spend(len(f.name) / 32):
			return
		case w.requiredOnly && !needed:
			open = true
		case w.foreign && !plainWord.MatchString(f.name):
			open = true
			if text := w.aside(f.variants, s.path+"."+f.name); needed {
				w.tell(s, "required property "+quoted(f.name), text)
			} else {
				w.tell(s, "property "+quoted(f.name), text)
			}
		default:
			properties = append(properties, w.grow(quoted(f.name))+":"+w.write(f.variants, s.path+"."+f.name))
			written[f.name] = needed
		}
	}
	var listsProperties, listsRequired bool
	for _, v := range variants {
		if open = w.tellOthers(s, v) || open; w.steps < 0 {
			return
		}
		listsProperties = listsProperties || v.first("properties") != nil
		for _, names := range v.all("required") {
			listsRequired = listsRequired || names.is('[') && len(names.children) == 0
			for _, name := range names.elements() {
				if written[name.text] {
					required, written[name.text] = append(required, quoted(name.text)), false
				}
			}
		}
	}
	// OpenAI wants properties at the top of a tool. Wherever they stand, llama.cpp allows no others
	// unless it is told to.
	if len(properties) > 0 || listsProperties && !open || !w.foreign && len(w.open) == 1 {
		s.set("properties", "{"+strings.Join(properties, ",")+"}")
		if len(required) > 0 || listsRequired {
			s.set("required", "["+strings.Join(required, ",")+"]")
		}
		if open {
			s.set("additionalProperties", "true")
		}
	}
}

// fields returns a variant's properties in the order in which they were written. Those that are only
// required, or only named under a condition, come last: a grammar would not let the model write them.
func (w *writer) fields(v variant) (fields []field) {
	if !w.spend(len(v.parts)) {
		return nil
	}
	var names []string
	required, conditional := map[string]bool{}, map[string][]*node{}
	for _, properties := range v.all("properties") {
		if !w.spend(len(properties.children)) {
			return nil
		}
		for _, property := range properties.members() {
			names = append(names, property.name)
		}
	}
	for _, list := range v.all("required") {
		if !w.spend(len(list.raw) / 8) {
			return nil
		}
		for _, name := range list.elements() {
			if name.is('"') {
				names, required[name.text] = append(names, name.text), true
			}
		}
	}
	for _, branch := range slices.Concat(v.all("then"), v.all("else"), v.first("dependentSchemas").members(), v.first("dependencies").members()) {
		for _, property := range branch.get("properties").members() {
			if !w.spend(1) {
				return nil
			}
			names, conditional[property.name] = append(names, property.name), append(conditional[property.name], property)
		}
		w.spend(1)
	}
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] || !w.spend(len(v.parts)/2+len(name)/32) {
			continue
		}
		seen[name] = true
		f, schemas := field{name: name}, v.property(name)
		switch {
		case schemas != nil:
			f.variants = w.variants(schemas...)
		case conditional[name] != nil:
			for _, schema := range conditional[name] {
				f.variants = append(f.variants, w.variants(schema)...)
			}
		default:
			if f.variants = w.member(v, name); len(f.variants) == 0 {
				f.variants = w.variants()
			}
		}
		if required[name] {
			f.requiredBy = 1
		} else if (variant{parts: schemas}).first("default").is('n') && slices.ContainsFunc(f.variants, func(v variant) bool { return v.kind != "null" }) {
			// To leave it out is to write null.
			f.variants = slices.DeleteFunc(f.variants, ofKind("null"))
		}
		if len(f.variants) > 0 {
			fields = append(fields, f)
		}
	}
	return fields
}

// tellChoice tells which properties go together, as in {kind="card", last4} or {kind="bank", iban, bic?}.
func (w *writer) tellChoice(s *shape, variants []variant, shared map[*node]bool, each [][]field, merged map[string]*field) {
	var choices []string
	for i, fields := range each {
		var marks []string
		for _, f := range fields {
			switch all := merged[f.name]; {
			case len(f.variants) == 1 && len(f.variants[0].values) == 1 && w.spend(len(f.variants[0].values[0].raw)/32):
				marks = append(marks, f.name+"="+literal(f.variants[0].values[0]))
			case f.requiredBy > 0 && all.requiredBy < len(variants):
				marks = append(marks, f.name)
			case all.in < len(variants):
				marks = append(marks, f.name+"?")
			}
		}
		choice, own := []string{"{" + strings.Join(marks, ", ") + "}"}, &shape{}
		w.annotate(own, variants[i].partsThat(shared, false), false)
		for _, r := range own.remarks {
			choice = append(choice, strings.TrimPrefix(r.keyword+": "+r.text, ": "))
		}
		choices = append(choices, strings.Join(choice, " "))
	}
	if choices = slices.Compact(choices); len(choices) > 1 {
		w.tell(s, "one of", strings.Join(choices, " or "))
	}
}

// tellOthers tells of the properties that a variant does not name, and reports whether it expects any.
func (w *writer) tellOthers(s *shape, v variant) (open bool) {
	if others := slices.Concat(v.all("additionalProperties"), v.all("unevaluatedProperties")); len(others) > 0 {
		variants := w.variants(others...)
		if open = len(variants) > 0; open {
			if text := w.aside(variants, s.path+".*"); text != `{}` {
				w.tell(s, "additionalProperties", text)
			}
		}
	}
	for _, patterns := range v.all("patternProperties") {
		for _, pattern := range patterns.members() {
			if open = true; !w.spend(1 + len(pattern.name)/32) {
				return open
			}
			w.tell(s, "properties matching "+pattern.name, w.aside(w.variants(pattern), s.path+".*"))
		}
	}
	if names := v.all("propertyNames"); len(names) > 0 {
		if text := w.aside(w.variants(names...), s.path+" keys"); text != "string" {
			w.tell(s, "propertyNames", text)
		}
	}
	w.tellAll(s, v, "minProperties", "maxProperties", "dependentRequired", "dependentSchemas", "dependencies")
	return open
}
