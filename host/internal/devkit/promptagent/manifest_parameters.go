package promptagent

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/abi/validate"
)

// typeNames are JSON Schema's, then those of its third draft and of Swagger.
var typeNames = []string{"object", "array", "string", "number", "integer", "boolean", "null", "any", "file"}

// checkParameters looks only for slips of the pen. Parameters are shown to a model and nothing is checked
// against them, so they may be of any draft, with any pattern.
func (r *reader) checkParameters(path string, raw json.RawMessage) {
	if raw[0] != '{' {
		r.faultf(path, "must be a JSON Schema for an object, such as {type: object}")
		return
	}
	// The host reads it four levels down in a request.
	var nested [][][][]any
	if err := validate.Decode(fmt.Appendf(nil, "[[[[%s]]]]", raw), &nested); err != nil {
		r.faultf(path, "is not a usable JSON Schema: %v", err)
		return
	}
	findSlips(nested[0][0][0][0], "", func(at, advice string) {
		r.faultf(path, "is not a usable JSON Schema: %s %s", strings.TrimPrefix(at, "."), advice)
	})
}

// findSlips passes over a null or an empty list wherever it stands, since Go and PHP write these for nothing.
func findSlips(value any, path string, slip func(at, advice string)) {
	schema, ok := value.(map[string]any)
	if !ok && !isBoolOrNothing(value) {
		slip(path, "must be a schema, such as {type: string}")
	}
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		value, at := schema[keyword], path+"."+keyword
		list, isList := value.([]any)
		switch keyword {
		case "type":
			if !isList {
				list = []any{value}
			}
			for _, each := range list {
				if name, _ := each.(string); each != nil && each != "" && !slices.Contains(typeNames, strings.ToLower(name)) {
					slip(at, "must be object, array, string, number, integer, boolean or null")
				}
			}
		case "required", "enum":
			if !isList && !isBoolOrNothing(value) {
				slip(at, "must be a list")
			}
		case "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems":
			if _, err := strconv.ParseFloat(fmt.Sprint(value), 64); err != nil && value != nil {
				slip(at, "must be a number")
			}
		case "properties", "patternProperties", "$defs", "definitions":
			members, ok := value.(map[string]any)
			if !ok && !isBoolOrNothing(value) {
				slip(at, "must give each name its schema")
			}
			for _, name := range slices.Sorted(maps.Keys(members)) {
				findSlips(members[name], at+"."+name, slip)
			}
		case "items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf":
			if !isList {
				findSlips(value, at, slip)
			}
			for i, each := range list {
				findSlips(each, fmt.Sprintf("%s[%d]", at, i), slip)
			}
		}
	}
}

func isBoolOrNothing(value any) bool {
	list, isList := value.([]any)
	return value == nil || value == true || value == false || isList && len(list) == 0
}
