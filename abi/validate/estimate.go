package validate

import (
	"encoding/json"
	"math/big"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// maxSchemaSteps bounds the work of checking one value against one schema. A step is about one
// subschema applied to one part of the value.
const maxSchemaSteps = 250_000

// estimate is an upper bound on the work of a validation. The library cannot be stopped once it has
// started, and a recursive schema can make it exponential in a value's depth, so its walk is first
// made here, taking every branch, and given up at the limit. Unlike a time-out, that gives the
// same verdict on every machine.
type estimate struct{ steps int }

func (e *estimate) over() bool { return e.steps > maxSchemaSteps }

// walk adds the cost of applying s to v, under depth other subschemas.
func (e *estimate) walk(s *jsonschema.Schema, v any, depth int) {
	if s == nil || e.over() {
		return
	}
	e.steps += 1 + depth/8 // the library copies its path into each error, and searches it for cycles
	if s.Const != nil {
		e.steps += comparison(*s.Const, v)
	}
	if s.Enum != nil {
		total := 0
		for _, option := range s.Enum.Values {
			total += comparison(option, v)
		}
		e.steps += total + len(s.Enum.Values)/32
	}
	switch v := v.(type) {
	case string:
		e.steps += len(v) / 256
		if s.Format != nil {
			e.steps += len(v) / 8
		}
		e.match(s.Pattern, v)
	case json.Number:
		for _, bound := range [...]*big.Rat{s.Minimum, s.Maximum, s.ExclusiveMinimum, s.ExclusiveMaximum, s.MultipleOf} {
			if bound != nil {
				e.steps += 2*weight(v) + (bound.Num().BitLen()+bound.Denom().BitLen())/128
			}
		}
		e.steps += weight(v) - 1
	case map[string]any:
		e.object(s, v, depth+1)
	case []any:
		e.array(s, v, depth+1)
	}
	for _, next := range inPlace(s) {
		e.walk(next, v, depth+1)
	}
}

func (e *estimate) match(re jsonschema.Regexp, text string) {
	if p, ok := re.(*pattern); ok {
		e.steps += 1 + int(min(int64(p.size)*int64(len(text)+1)/64, maxSchemaSteps))
	}
}

func (e *estimate) object(s *jsonschema.Schema, v map[string]any, depth int) {
	names := len(v) + len(s.Required) + len(s.Dependencies) + len(s.DependentRequired)
	for _, required := range s.DependentRequired {
		names += len(required)
	}
	for _, dependency := range s.Dependencies {
		required, _ := dependency.([]string)
		names += len(required)
	}
	e.steps += names / 2
	additional, _ := s.AdditionalProperties.(*jsonschema.Schema)
	for key, member := range v {
		e.steps += len(key) / 256
		named := s.Properties[key]
		if named == nil {
			named = additional
		}
		e.walk(named, member, depth)
		e.walk(s.UnevaluatedProperties, member, depth)
		if s.PropertyNames != nil {
			e.walk(s.PropertyNames, key, depth)
		}
		for re, sub := range s.PatternProperties {
			if e.match(re, key); !e.over() && re.MatchString(key) {
				e.walk(sub, member, depth)
			}
		}
		if e.over() {
			return
		}
	}
}

func (e *estimate) array(s *jsonschema.Schema, v []any, depth int) {
	e.steps += len(v) / 4
	if s.UniqueItems {
		// Scalars are hashed apart. Nested values can be made to collide, and are then compared in pairs.
		pairs := min(len(v), 20) / 4
		if slices.ContainsFunc(v, composite) {
			pairs = len(v) / 4
		}
		e.steps += int(min(int64(weight(v))*int64(1+pairs), maxSchemaSteps+1))
	}
	prefix, rest := itemSchemas(s)
	for i, element := range v {
		if i < len(prefix) {
			e.walk(prefix[i], element, depth)
		} else {
			e.walk(rest, element, depth)
		}
		e.walk(s.Contains, element, depth)
		e.walk(s.UnevaluatedItems, element, depth)
		if e.over() {
			return
		}
	}
}

func composite(v any) bool {
	switch v.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

// comparison is the cost of comparing v with a constant. Numbers are compared as exact fractions.
func comparison(constant, v any) int {
	if _, ok := constant.(string); ok {
		return 0
	}
	if n, ok := v.(json.Number); ok {
		return weight(constant) + weight(n)
	}
	if composite(constant) {
		return weight(constant) * 8 // v may hold the longest of numbers wherever constant holds one
	}
	return 1
}

// weight is the cost of reading all of v.
func weight(v any) int {
	total := 1
	switch v := v.(type) {
	case string:
		total += len(v) / 256
	case json.Number:
		total += len(v) / 24
		if slices.ContainsFunc([]byte(v), func(c byte) bool { return c == 'e' || c == 'E' }) {
			total += 4
		}
	case []any:
		for _, element := range v {
			total += weight(element)
		}
	case map[string]any:
		for key, member := range v {
			total += len(key)/256 + weight(member)
		}
	}
	return total
}

// inPlace lists the subschemas that s may apply to the same value as itself.
func inPlace(s *jsonschema.Schema) []*jsonschema.Schema {
	out := present(slices.Concat(s.AllOf, s.AnyOf, s.OneOf), s.Ref, s.Not, s.If, s.Then, s.Else)
	for _, sub := range s.DependentSchemas {
		out = append(out, sub)
	}
	for _, dependency := range s.Dependencies {
		if sub, ok := dependency.(*jsonschema.Schema); ok {
			out = append(out, sub)
		}
	}
	return out
}

// below lists the subschemas that s may apply to the parts of a value.
func below(s *jsonschema.Schema) []*jsonschema.Schema {
	prefix, rest := itemSchemas(s)
	additional, _ := s.AdditionalProperties.(*jsonschema.Schema)
	out := present(slices.Clone(prefix), rest, additional, s.Contains, s.UnevaluatedItems, s.UnevaluatedProperties, s.PropertyNames)
	for _, sub := range s.Properties {
		out = append(out, sub)
	}
	for _, sub := range s.PatternProperties {
		out = append(out, sub)
	}
	return out
}

func present(out []*jsonschema.Schema, subs ...*jsonschema.Schema) []*jsonschema.Schema {
	for _, sub := range subs {
		if sub != nil {
			out = append(out, sub)
		}
	}
	return out
}

// itemSchemas returns the schemas of an array's first elements and of the rest, in any draft.
func itemSchemas(s *jsonschema.Schema) (prefix []*jsonschema.Schema, rest *jsonschema.Schema) {
	switch items := s.Items.(type) {
	case *jsonschema.Schema:
		return nil, items
	case []*jsonschema.Schema:
		rest, _ = s.AdditionalItems.(*jsonschema.Schema)
		return items, rest
	}
	return s.PrefixItems, s.Items2020
}

func namesNull(s *jsonschema.Schema) bool {
	return s.Types != nil && slices.Contains(s.Types.ToStrings(), "null") ||
		s.Const != nil && *s.Const == nil ||
		s.Enum != nil && slices.ContainsFunc(s.Enum.Values, func(v any) bool { return v == nil })
}
