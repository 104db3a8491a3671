package prompt

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The asking agent pays for each token of another vendor's schema, so these are bounded.
const (
	maxForeignBytes = 4 << 10
	maxForeignNodes = 200
	maxNotesBytes   = 2 << 10
	// maxCount is the largest length or count to pass on: servers unroll these into a grammar.
	maxCount = 256
)

var (
	// plainWord is an identifier, which leaves little room for an instruction.
	plainWord    = regexp.MustCompile(`^[\pL\pN_.:/@+-]{0,48}$`)
	pointerToken = strings.NewReplacer("~1", "/", "~0", "~")
)

// foreignSchema splits another vendor's JSON Schema in two. Chat templates print tools as system
// text, so only its shape goes in the tool; its prose, and whatever a model's server might choke on,
// comes back as notes to quote. The host checks values against the original, never against this.
func foreignSchema(raw json.RawMessage, path string, object bool) (schema string, notes []string) {
	s := splitter{}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	shape := map[string]any{}
	if len(raw) > 0 && decoder.Decode(&s.root) == nil {
		shape = s.shape(s.root, path)
	}
	if object {
		shape["type"] = "object"
	}
	if schema = encode(shape); len(schema) <= maxForeignBytes {
		return schema, s.notes
	}
	// Keep the outline. If the model guesses the rest wrongly, the repair names each field.
	outline := map[string]any{}
	for _, keyword := range []string{"type", "required"} {
		if value, ok := shape[keyword]; ok && len(encode(value)) <= maxForeignBytes/4 {
			outline[keyword] = value
		}
	}
	return encode(withItems(outline)), s.notes
}

type splitter struct {
	root       any
	nodes      int
	following  []string
	notes      []string
	notesBytes int
}

func (s *splitter) note(path, keyword string, value any) {
	if s.notesBytes >= maxNotesBytes {
		return
	}
	text, ok := value.(string)
	if !ok {
		text = encode(value)
	}
	if keyword != "description" {
		path += " (" + keyword + ")"
	}
	text = clip(path+": "+text, min(maxNotesBytes/4, maxNotesBytes-s.notesBytes))
	s.notes, s.notesBytes = append(s.notes, text), s.notesBytes+len(text)
}

func (s *splitter) shape(node any, path string) map[string]any {
	schema, _ := node.(map[string]any)
	if s.nodes++; s.nodes > maxForeignNodes {
		return map[string]any{}
	}
	out := s.referenced(schema, path)
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		switch value := schema[keyword]; keyword {
		case "properties":
			out[keyword] = s.properties(value, path)
		case "items", "additionalProperties":
			if allowed, ok := value.(bool); ok && keyword != "items" {
				out[keyword] = allowed
			} else {
				out[keyword] = s.shape(value, path+"[]")
			}
		case "anyOf", "oneOf", "allOf":
			branches, _ := value.([]any)
			var shapes []any
			for _, branch := range branches[:min(len(branches), maxForeignNodes)] {
				shapes = append(shapes, s.shape(branch, path))
			}
			if len(shapes) > 0 {
				out[keyword] = shapes
			}
		case "type", "required", "enum", "const", "format", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
			if plain(value) && fits(keyword, value) {
				out[keyword] = value
			} else {
				s.note(path, keyword, value)
			}
		case "minLength", "maxLength", "minItems", "maxItems":
			number, _ := value.(json.Number)
			if n, err := number.Int64(); err == nil && n >= 0 && n <= maxCount {
				out[keyword] = value
			} else {
				s.note(path, keyword, value)
			}
		case "description", "title", "pattern", "examples", "default", "multipleOf":
			s.note(path, keyword, value)
		}
	}
	return withItems(out)
}

func (s *splitter) properties(value any, path string) map[string]any {
	properties, _ := value.(map[string]any)
	out := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		switch {
		case properties[name] == false:
		case plainWord.MatchString(name):
			out[name] = s.shape(properties[name], path+"."+name)
		default:
			s.note(path, "property "+encode(name), properties[name])
		}
	}
	return out
}

// referenced returns the shape that a $ref points at. References are written out, since the schema
// is about to lose its root, and one that leads back to itself allows anything.
func (s *splitter) referenced(schema map[string]any, path string) map[string]any {
	ref, _ := schema["$ref"].(string)
	if !strings.HasPrefix(ref, "#/") || slices.Contains(s.following, ref) {
		return map[string]any{}
	}
	node := s.root
	pointer, _ := url.PathUnescape(ref[2:])
	for token := range strings.SplitSeq(pointer, "/") {
		list, _ := node.([]any)
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(list) {
			node = list[i]
			continue
		}
		members, _ := node.(map[string]any)
		node = members[pointerToken.Replace(token)]
	}
	s.following = append(s.following, ref)
	defer func() { s.following = s.following[:len(s.following)-1] }()
	return s.shape(node, path)
}

// withItems mends an array without items, over which OpenAI refuses the whole request.
func withItems(shape map[string]any) map[string]any {
	types, _ := shape["type"].([]any)
	if (shape["type"] == "array" || slices.Contains(types, any("array"))) && shape["items"] == nil {
		shape["items"] = map[string]any{}
	}
	return shape
}

// fits reports whether a value suits its keyword in today's JSON Schema, the only draft that
// providers read.
func fits(keyword string, value any) bool {
	list, isList := value.([]any)
	names := func(allowed ...string) bool {
		for i, item := range list {
			name, ok := item.(string)
			if !ok || slices.Contains(list[:i], item) || allowed != nil && !slices.Contains(allowed, name) {
				return false
			}
		}
		return true
	}
	switch keyword {
	case "type":
		if !isList {
			list = []any{value}
		}
		return names("object", "array", "string", "number", "integer", "boolean", "null")
	case "required":
		return isList && len(list) <= maxForeignNodes && names()
	case "enum":
		return len(list) > 0
	case "const":
		return true
	case "format":
		_, ok := value.(string)
		return ok
	}
	_, ok := value.(json.Number)
	return ok
}

// plain reports whether a value, or each in a list of them, is a number, a constant or an identifier.
func plain(value any) bool {
	switch value := value.(type) {
	case string:
		return plainWord.MatchString(value)
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool {
			_, nested := item.([]any)
			return nested || !plain(item)
		})
	case map[string]any:
		return false
	}
	return true
}
