package validate

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Limits on a JSON Schema.
const (
	maxSchemaBytes = 64 << 10
	maxSchemaDepth = 32
	// maxSubschemas bounds the objects and booleans in a schema, and how many subschemas its
	// references and combinations may apply to one value.
	maxSubschemas = 2000
	maxSchemaKey  = 256
)

// schemaURL is the base of a vendor's references. Nothing is ever fetched from it.
const schemaURL = "baton:///schema.json"

// Schema is a compiled JSON Schema from a source that is not trusted. It is immutable.
type Schema struct {
	root *jsonschema.Schema
	// speaksOfNull is set when some type, enum or const in the schema names null.
	speaksOfNull bool
	// excused, if set, picks the strings that need not suit a pattern, a format or a length. A pointer keeps Schema comparable.
	excused *func(text string) bool
}

// Excusing returns a schema like s, which may be nil, under which the strings that standsIn picks need not
// suit any pattern, format or length. That is for placeholders, whose values the schema's author may not learn.
func (s *Schema) Excusing(standsIn func(text string) bool) *Schema {
	if s == nil || standsIn == nil {
		return s
	}
	excusing := *s
	excusing.excused = &standsIn
	return &excusing
}

// CompileSchema compiles a JSON Schema, of draft 2020-12 unless its $schema names an earlier one.
// It refuses a reference to anything outside the schema, a dynamic reference, a reference that
// leads back to itself without descending into the value, a pattern that cannot run in linear time,
// and whatever is over the limits. The error is an [*Error].
func CompileSchema(raw json.RawMessage) (*Schema, error) {
	v, err := parse(raw)
	if err != nil {
		return nil, err
	}
	schema, err := compileCached(v)
	if err != nil {
		return nil, err
	}
	return schema, nil
}

// An agent sends the same return_format with each delegation, and compiling costs far more than checking.
var recentSchemas, _ = lru.New[string, *Schema](64)

func compileCached(v value) (*Schema, *Error) {
	const largestCached = 4 << 10
	if len(v) > largestCached {
		return compile(v)
	}
	if schema, ok := recentSchemas.Get(string(v)); ok {
		return schema, nil
	}
	schema, err := compile(v)
	if err == nil {
		recentSchemas.Add(string(v), schema)
	}
	return schema, err
}

func compile(v value) (schema *Schema, fault *Error) {
	if !v.isObject() && !v.isBool() {
		return nil, &Error{Reason: `must be a JSON Schema, such as {"type":"object"}, not ` + v.kind()}
	}
	if len(v) > maxSchemaBytes {
		return nil, &Error{Reason: fmt.Sprintf("is a schema of more than %d bytes: shorten it", maxSchemaBytes)}
	}
	if err := checkSchemaSize(v, 1, new(int)); err != nil {
		return nil, err
	}
	defer func() {
		// The library was not written for hostile schemas, and no vendor may bring the host down.
		if r := recover(); r != nil {
			schema, fault = nil, &Error{Reason: "is not a usable JSON Schema: " + clip(fmt.Sprint(r), 200)}
		}
	}()
	document := v.tree()
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(nil)
	compiler.UseRegexpEngine((&patterns{}).compile)
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, explainSchema(err, document)
	}
	root, err := compiler.Compile(schemaURL)
	if err != nil {
		return nil, explainSchema(err, document)
	}
	schema = &Schema{root: root}
	if err := schema.survey(); err != nil {
		return nil, err
	}
	return schema, nil
}

// checkSchemaSize runs first because compiling is quadratic in the number of subschemas, and each
// of them stores its whole path.
func checkSchemaSize(v value, depth int, count *int) *Error {
	if v.isObject() || v.isBool() {
		if *count++; *count > maxSubschemas {
			return &Error{Reason: fmt.Sprintf("has more than %d subschemas: simplify it", maxSubschemas)}
		}
	}
	if depth > maxSchemaDepth {
		return &Error{Reason: fmt.Sprintf("nests deeper than %d levels: move parts to $defs", maxSchemaDepth)}
	}
	switch {
	case v.isObject():
		for key, member := range v.members() {
			if len(key)-2 > maxSchemaKey {
				return &Error{Reason: fmt.Sprintf("has a key of more than %d bytes: shorten it", maxSchemaKey)}
			}
			if string(key) == `"$id"` && member.isString() && len(member)-2 > maxSchemaKey {
				return &Error{Reason: fmt.Sprintf("has an $id of more than %d bytes: shorten it", maxSchemaKey)}
			}
			if err := checkSchemaSize(member, depth+1, count); err != nil {
				return err
			}
		}
	case v.isArray():
		for _, element := range v.items() {
			if err := checkSchemaSize(element, depth+1, count); err != nil {
				return err
			}
		}
	}
	return nil
}

func outsideReference(url string) *Error {
	return &Error{Reason: "refers to " + quote(strings.TrimPrefix(url, "baton:///")) +
		", which is outside the schema and is never fetched: copy it into $defs"}
}

func explainSchema(err error, document any) *Error {
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return outsideReference(load.URL)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if cause, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			if faults := faultsOf(cause, document); len(faults) > 0 {
				return &Error{faults[0].Field, "is not valid in a JSON Schema: it " + faults[0].Reason}
			}
		}
	}
	return &Error{Reason: "is not a valid JSON Schema: " + clip(strings.ReplaceAll(err.Error(), schemaURL, ""), 300)}
}

// survey visits every subschema once, and refuses what [estimate] could not bound.
func (s *Schema) survey() *Error {
	const visiting = -1
	expansions := map[*jsonschema.Schema]int{} // how many subschemas each applies to one value
	pending := []*jsonschema.Schema{s.root}
	var visit func(*jsonschema.Schema) *Error
	visit = func(sub *jsonschema.Schema) *Error {
		switch n := expansions[sub]; {
		case n == visiting:
			return &Error{Reason: "refers to itself without end, at " + quote(strings.TrimPrefix(sub.Location, schemaURL)) +
				": recurse only under properties or items"}
		case n > 0:
			return nil
		case !strings.HasPrefix(sub.Location, schemaURL+"#"):
			return outsideReference(sub.Location)
		case sub.DynamicRef != nil || sub.RecursiveRef != nil:
			return &Error{Reason: "uses $dynamicRef or $recursiveRef, which are not supported: use $ref"}
		}
		if sub.Format != nil && sub.Format.Name == "regex" {
			sub.Format = nil // older drafts would compile the value being checked
		}
		s.speaksOfNull = s.speaksOfNull || namesNull(sub)
		expansions[sub] = visiting
		total := 1
		for _, next := range inPlace(sub) {
			if err := visit(next); err != nil {
				return err
			}
			if total += expansions[next]; total > maxSubschemas {
				return &Error{Reason: fmt.Sprintf("expands to more than %d subschemas for one value: simplify its references", maxSubschemas)}
			}
		}
		expansions[sub] = total
		pending = append(pending, below(sub)...)
		return nil
	}
	for i := 0; i < len(pending); i++ {
		if err := visit(pending[i]); err != nil {
			return err
		}
	}
	return nil
}
