package registry

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// accepts compares two schemas for inputs. A schema tells other agents' models what to hand over,
// so one that asks for more widens, as does one that lets more through.
func (d *differ) accepts(from, to json.RawMessage) {
	d.area = AreaAccepts
	change := Change{Area: d.area, Kind: Changed, Subject: "accepts", Old: canonical(from), New: canonical(to)}
	if change.Old == change.New {
		return
	}
	if from == nil {
		change.Kind = Added
	} else if to == nil {
		change.Kind = Removed
	}
	before, after := decodeSchema(from), decodeSchema(to)
	switch asked := without(inputNames(after), inputNames(before)); {
	case asked != nil:
		change.Widens, change.Words = true, "asks senders for new inputs: "+excerpt(strings.Join(asked, ", "))
	case tighter(before, after):
		change.Words = "is stricter about its inputs, so some handoffs to it may be refused"
	default:
		change.Widens, change.Words = true, "may accept inputs that it did not before"
	}
	d.changes = append(d.changes, change)
}

// decodeSchema returns the schema that accepts anything for one that is absent.
func decodeSchema(raw json.RawMessage) (schema any) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&schema) != nil {
		return map[string]any{}
	}
	return schema
}

// canonical writes a schema so that spacing and the order of keys make no difference.
func canonical(raw json.RawMessage) string {
	if raw == nil {
		return ""
	}
	text, _ := json.Marshal(decodeSchema(raw)) // it came from JSON
	return string(text)
}

// inputNames lists the members that a schema names at its top level, sorted.
func inputNames(schema any) []string {
	object, _ := schema.(map[string]any)
	properties, _ := object["properties"].(map[string]any)
	names := slices.AppendSeq(requiredNames(object), maps.Keys(properties))
	slices.Sort(names)
	return names
}

func requiredNames(schema map[string]any) (names []string) {
	required, _ := schema["required"].([]any)
	for _, name := range required {
		if name, ok := name.(string); ok {
			names = append(names, name)
		}
	}
	return names
}

// Adding one of these keywords can only refuse more.
var restrictions = []string{
	"type", "required", "enum", "const", "pattern", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems",
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
}

// tighter reports whether the schema to is plainly from with restrictions added, and names no new member.
func tighter(from, to any) bool {
	before, isObject := from.(map[string]any)
	after, stillObject := to.(map[string]any)
	if !isObject || !stillObject {
		return to == false || from == true && to == true
	}
	if without(inputNames(after), inputNames(before)) != nil {
		return false
	}
	for keyword, value := range after {
		if _, had := before[keyword]; !had && !slices.Contains(restrictions, keyword) && (keyword != "additionalProperties" || value != false) {
			return false
		}
	}
	for keyword, value := range before {
		switch keyword {
		case "required":
			if without(requiredNames(before), requiredNames(after)) != nil {
				return false
			}
		case "properties":
			old, _ := value.(map[string]any)
			now, _ := after[keyword].(map[string]any)
			if !maps.EqualFunc(old, now, tighter) {
				return false
			}
		default:
			if now, kept := after[keyword]; !kept || !reflect.DeepEqual(value, now) {
				return false
			}
		}
	}
	return !hasReference(after)
}

// hasReference finds a $ref, through which a tighter part could loosen the whole, as under not.
func hasReference(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return v["$ref"] != nil || slices.ContainsFunc(slices.Collect(maps.Values(v)), hasReference)
	case []any:
		return slices.ContainsFunc(v, hasReference)
	}
	return false
}
