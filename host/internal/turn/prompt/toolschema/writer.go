package toolschema

import (
	"regexp"
	"slices"
	"strings"
)

// plainWord is an identifier, which leaves little room for an instruction.
var plainWord = regexp.MustCompile(`^[\pL\pN_.:/@+-]{0,48}$`)

// writer makes one try at writing a schema in the portable form.
type writer struct {
	*resolver
	foreign      bool // prose goes in notes, not in descriptions
	asObject     bool
	requiredOnly bool
	depth        int
	maxBytes     int
	maxNodes     int // that are left
	size         int // at least this much has been written
	open         []ancestor
	notes        []string
}

// ancestor is a value whose members or elements are being written.
type ancestor struct {
	path      string
	structure []*node
}

// shape is a subschema that is being written.
type shape struct {
	path, kind string
	values     []*node
	keywords   []string // each as "name":value
	remarks    []remark
}

// remark is something to tell in words. A description has no keyword.
type remark struct{ keyword, text string }

func (s *shape) set(keyword, value string) { s.keywords = append(s.keywords, `"`+keyword+`":`+value) }

func (w *writer) tell(s *shape, keyword, text string) {
	if w.spend(1 + len(text)/32) {
		s.remarks = append(s.remarks, remark{keyword, text})
	}
}

// grow counts bytes of the result as they are made, so that a try ends before it has made too many.
func (w *writer) grow(text string) string {
	if w.size += len(text); w.size > w.maxBytes {
		w.steps = -1
	}
	return text
}

func (w *writer) top(path string) string {
	variants := w.variants(w.root)
	if !w.asObject {
		return w.write(variants, path)
	}
	// No provider takes a union at the top of a tool.
	variants = slices.DeleteFunc(variants, func(v variant) bool { return v.kind != "object" && v.kind != "" })
	s := &shape{path: path, kind: "object"}
	shared := w.sharedParts(variants)
	if len(variants) > 0 {
		w.annotate(s, variants[0].partsThat(shared, true), false)
	}
	w.open = []ancestor{{path, w.structure(variants)}}
	w.object(s, variants, shared)
	return w.finish(s)
}

// write returns the subschema for a value that may be any of the variants.
func (w *writer) write(variants []variant, path string) string {
	if w.maxNodes -= max(1, len(slices.DeleteFunc(slices.Clone(variants), isConstant))); w.maxNodes < 0 {
		w.steps = -1
	}
	if !w.spend(1+len(path)/64) || len(variants) == 0 {
		return `{}`
	}
	variants = w.distinct(variants)
	shared, structure := w.sharedParts(variants), w.structure(variants)
	repeats := slices.IndexFunc(w.open, func(a ancestor) bool { return len(structure) > 0 && slices.Equal(a.structure, structure) })
	cut := repeats >= 0 || len(w.open) >= w.depth
	w.open = append(w.open, ancestor{path, structure})
	defer func() { w.open = w.open[:len(w.open)-1] }()

	var shapes []*shape
	lists := map[string]*shape{} // constants of one type make one enum
	for i, v := range variants {
		if w.steps < 0 {
			return `{}`
		}
		s := lists[v.kind]
		if s == nil || v.values == nil {
			s = &shape{path: path, kind: v.kind}
			shapes = append(shapes, s)
		}
		// Vertex refuses anything beside anyOf, so the first branch speaks for the union.
		if i == 0 {
			w.annotate(s, v.partsThat(shared, true), false)
		}
		if i == 0 && !cut && w.differInRequired(variants, shared) {
			w.object(s, variants, shared)
			break
		}
		told := len(s.remarks)
		w.annotate(s, v.partsThat(shared, false), len(v.values) == 1)
		switch {
		case v.values != nil:
			for j := told; j < len(s.remarks) && len(v.values) == 1; j++ {
				s.remarks[j].keyword = strings.TrimSpace(string(v.values[0].raw) + " " + s.remarks[j].keyword)
				w.spend(len(v.values[0].raw) / 32)
			}
			s.values, lists[v.kind] = append(s.values, v.values...), s
			if v.kind == "array" && len(s.keywords) == 0 {
				s.set("items", `{}`)
			}
		case v.kind != "object" && v.kind != "array":
			w.scalar(s, v)
		case cut:
			if repeats >= 0 {
				w.tell(s, "same shape as", w.open[repeats].path)
			}
			if v.kind == "array" {
				s.set("items", `{}`)
			}
		case v.kind == "array":
			w.array(s, v)
		default:
			w.object(s, variants[i:i+1], nil)
		}
	}
	var branches []string
	written := map[string]bool{}
	for _, s := range shapes {
		for _, branch := range w.typed(s) {
			if !written[branch] {
				branches, written[branch] = append(branches, branch), true
			}
		}
	}
	if len(branches) == 1 {
		return branches[0]
	}
	return `{"anyOf":[` + strings.Join(branches, ",") + `]}`
}

// typed writes a shape as branches of a union. llama.cpp refuses a description without a type, so a
// value that may be anything, and has one, is given every type.
func (w *writer) typed(s *shape) []string {
	if s.kind != "" || len(s.remarks) == 0 || w.foreign {
		return []string{w.finish(s)}
	}
	s.kind = "string"
	return []string{w.finish(s), `{"type":"number"}`, `{"type":"boolean"}`, `{"type":"object"}`, `{"type":"array","items":{}}`, `{"type":"null"}`}
}

func isConstant(v variant) bool { return v.values != nil }

// distinct drops repeats, and puts null last.
func (w *writer) distinct(variants []variant) []variant {
	if len(variants) == 1 {
		return variants
	}
	type key struct {
		kind string
		last *node
	}
	seen := map[key][]*node{}
	var others, nulls []variant
	for _, v := range variants {
		k := key{kind: v.kind}
		if len(v.parts) > 0 {
			k.last = v.parts[len(v.parts)-1]
		}
		switch parts, ok := seen[k]; {
		case ok && slices.Equal(parts, v.parts):
		case v.kind == "null":
			nulls = append(nulls, v)
		default:
			others = append(others, v)
		}
		seen[k] = v.parts
	}
	return append(others, nulls...)
}

// sharedParts returns the parts that every variant has, such as the one that holds their union.
func (w *writer) sharedParts(variants []variant) map[*node]bool {
	counts, shared := map[*node]int{}, map[*node]bool{}
	for _, v := range variants {
		w.spend(len(v.parts))
		for _, part := range v.parts {
			if counts[part]++; counts[part] >= len(variants) {
				shared[part] = true
			}
		}
	}
	return shared
}

// partsThat returns the parts that are shared, or those that are not.
func (v variant) partsThat(shared map[*node]bool, are bool) []*node {
	return slices.DeleteFunc(slices.Clone(v.parts), func(part *node) bool { return shared[part] != are })
}

// structure returns the parts that describe members or elements. Where they recur, so does the schema.
func (w *writer) structure(variants []variant) (parts []*node) {
	for _, v := range variants {
		for _, part := range v.parts {
			if slices.ContainsFunc([]string{"properties", "additionalProperties", "patternProperties", "items", "prefixItems"},
				func(keyword string) bool { return part.get(keyword) != nil }) {
				parts = append(parts, part)
			}
		}
	}
	return slices.Compact(parts)
}

// finish writes a shape, with its remarks where they belong.
func (w *writer) finish(s *shape) string {
	enum := w.enum(s)
	var keywords, prose, asides []string
	if s.kind != "" {
		keywords = append(keywords, `"type":"`+s.kind+`"`)
	}
	said := map[remark]bool{}
	for _, r := range s.remarks {
		switch {
		case said[r]:
		case w.foreign && !w.spend(len(s.path)/32):
		case w.foreign && r.keyword == "":
			w.notes = append(w.notes, s.path+": "+r.text)
		case w.foreign:
			w.notes = append(w.notes, s.path+" ("+r.keyword+"): "+r.text)
		case r.keyword == "":
			prose = append(prose, r.text)
		default:
			asides = append(asides, r.keyword+": "+r.text)
		}
		said[r] = true
	}
	if len(asides) > 0 {
		prose = append(prose, "("+strings.Join(asides, "; ")+")")
	}
	if len(prose) > 0 {
		keywords = append(keywords, `"description":`+w.grow(quoted(strings.Join(prose, " "))))
	}
	if enum != "" {
		keywords = append(keywords, `"enum":`+w.grow(enum))
	}
	return "{" + strings.Join(append(keywords, s.keywords...), ",") + "}"
}

// enum returns a shape's values if they may stand in the schema, and otherwise tells them. Gemini
// takes only strings there, and no empty one.
func (w *writer) enum(s *shape) string {
	if s.values == nil || s.kind == "null" {
		return ""
	}
	var values []string
	listed, portable := map[string]bool{}, s.kind == "string"
	for _, value := range s.values {
		if !w.spend(len(value.raw) / 32) {
			return ""
		}
		text := value.String()
		if value.is('"') {
			portable = portable && text != "" && (!w.foreign || plainWord.MatchString(text))
			text = quoted(text)
		} else {
			portable = false
		}
		if !listed[text] {
			values, listed[text] = append(values, text), true
		}
	}
	enum := "[" + strings.Join(values, ",") + "]"
	if portable && (!w.foreign || len(enum) <= maxForeignBytes*3/4) {
		return enum
	}
	w.tell(s, "enum", enum)
	return ""
}
