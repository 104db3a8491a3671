package toolschema

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	// maxCount is the largest length or count to pass on: servers unroll these into a grammar.
	maxCount = 256
	// safeInteger is the bound that zod gives every integer. Servers overflow not far beyond it.
	safeInteger = 1<<53 - 1
	// longPattern is the length from which a pattern beside a well-known format only spells it out.
	longPattern = 90
)

var (
	className    = regexp.MustCompile(`^[\w.\[\]]*$`)
	knownFormats = []string{"date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
)

// annotate tells what the parts say of the value as a whole.
func (w *writer) annotate(s *shape, parts []*node, constant bool) {
	for _, part := range parts {
		if !w.spend(len(part.children)/4 + len(part.name)/32) {
			return
		}
		for _, member := range part.children {
			switch member.name {
			case "description":
				if member.text != "" {
					w.tell(s, "", member.text)
				}
			case "title":
				// Generators make titles of the names of fields and classes.
				if w.spend(len(member.text)/32) && part.get("description") == nil && letters(member.text) != letters(part.name) &&
					(constant || !className.MatchString(member.text)) {
					w.tell(s, "", member.text)
				}
			case "required":
				if member.is('t') { // draft 3
					w.tell(s, member.name, "true")
				}
			case "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems":
				if member.is('"') { // Google's libraries quote counts
					w.tell(s, member.name, member.text)
				}
			case "default", "examples", "example", "deprecated", "readOnly", "not", "if", "then", "else":
				if !member.is('n') && (!member.is('f') || member.name == "default") && w.spend(len(member.raw)/32) {
					w.tell(s, member.name, literal(member))
				}
			}
		}
	}
}

func literal(value *node) string {
	if value.is('"') {
		return quoted(value.text)
	}
	return value.String()
}

func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// tellAll tells keywords that some provider refuses or drops.
func (w *writer) tellAll(s *shape, v variant, keywords ...string) {
	for _, keyword := range keywords {
		for _, value := range v.all(keyword) {
			if !value.is('f') && w.spend(len(value.raw)/32) {
				w.tell(s, keyword, value.String())
			}
		}
	}
}

func (w *writer) scalar(s *shape, v variant) {
	switch v.kind {
	case "integer", "number":
		w.bound(s, v, "minimum", "exclusiveMinimum", 1)
		w.bound(s, v, "maximum", "exclusiveMaximum", -1)
		w.tellAll(s, v, "multipleOf")
	case "string", "":
		format := v.first("format")
		if format != nil && format.text == "date-time" && v.kind == "string" {
			s.set("format", `"date-time"`)
		} else {
			w.tellAll(s, v, "format")
		}
		w.counts(s, v, "minLength", "maxLength")
		for _, pattern := range v.all("pattern") {
			if format == nil || len(pattern.text) < longPattern || !slices.Contains(knownFormats, format.text) {
				w.tell(s, "pattern", pattern.text)
			}
		}
		w.tellAll(s, v, "contentEncoding", "contentMediaType", "contentSchema")
	}
}

// bound writes the tightest bound on one side as an inclusive one. The sign points inwards.
func (w *writer) bound(s *shape, v variant, inclusive, exclusive string, sign float64) {
	var tightest *node
	limit, open := math.Inf(-1), false
	for _, part := range v.parts {
		for _, keyword := range []string{inclusive, exclusive} {
			// Draft 4 and OpenAPI 3.0 make a bound exclusive with a flag beside it.
			excludes := keyword == exclusive || part.get(exclusive).is('t')
			if f, ok := part.get(keyword).number(); ok && (f*sign > limit || f*sign == limit && excludes) {
				tightest, limit, open = part.get(keyword), f*sign, excludes
			}
		}
	}
	if tightest == nil || limit == -safeInteger {
		return
	}
	text := tightest.String()
	switch {
	case math.Abs(limit) > safeInteger && open:
		w.tell(s, exclusive, text)
	case math.Abs(limit) > safeInteger:
		w.tell(s, inclusive, text)
	case v.kind == "integer":
		whole := math.Ceil(limit)
		if open && whole == limit {
			whole++
		}
		s.set(inclusive, strconv.FormatInt(int64(whole*sign), 10))
	default:
		if s.set(inclusive, w.grow(text)); open {
			w.tell(s, exclusive, text)
		}
	}
}

// counts writes the tightest bounds on a length.
func (w *writer) counts(s *shape, v variant, least, most string) {
	for i, keyword := range []string{least, most} {
		var counts []float64
		for _, value := range v.all(keyword) {
			if f, ok := value.number(); ok && f >= 0 && f < safeInteger {
				counts = append(counts, f)
			}
		}
		if len(counts) == 0 {
			continue
		}
		count := int64(slices.Max(counts))
		if i == 1 {
			count = int64(slices.Min(counts))
		}
		if text := strconv.FormatInt(count, 10); count <= maxCount {
			s.set(keyword, text)
		} else {
			w.tell(s, keyword, text)
		}
	}
}

// array always writes items, without which OpenAI and Gemini refuse the request. A tuple becomes
// a list of any of its elements.
func (w *writer) array(s *shape, v variant) {
	prefix, rest := v.items()
	var variants []variant
	var order []string
	for i, element := range prefix {
		if !w.spend(1) {
			return
		}
		each := w.variants(element)
		variants, order = append(variants, each...), append(order, w.aside(each, s.path+"["+strconv.Itoa(i)+"]"))
	}
	if len(rest) > 0 || len(prefix) == 0 {
		variants = append(variants, w.variants(rest...)...)
	}
	if len(slices.Compact(slices.Clone(order))) > 1 || len(prefix) > 0 && len(rest) > 0 && !rest[0].is('f') {
		w.tell(s, "items in order", strings.Join(order, ", "))
	}
	s.set("items", w.write(variants, s.path+"[]"))
	w.counts(s, v, "minItems", "maxItems")
	if v.first("maxItems") == nil && len(prefix) <= maxCount && len(rest) > 0 && rest[0].is('f') {
		s.set("maxItems", strconv.Itoa(len(prefix)))
	}
	w.tellAll(s, v, "uniqueItems", "contains", "minContains", "maxContains")
}

// aside writes a subschema that is to be told, as a bare type where that says it all.
func (w *writer) aside(variants []variant, path string) string {
	size := w.size
	schema := w.write(variants, path)
	w.size = size // it is counted when it is told
	if len(variants) > 0 && schema == `{"type":"`+variants[0].kind+`"}` {
		return variants[0].kind
	}
	return schema
}
