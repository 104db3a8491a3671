package validate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/baton/baton/abi"
)

// Check names each part of data that does not suit the schema, with paths under field and the code
// invalid. A value that would take more than maxSchemaSteps is refused unchecked. A nil Schema
// accepts any JSON.
func (s *Schema) Check(data json.RawMessage, field string) []abi.Problem {
	c := checker{code: abi.CodeInvalid}
	if v, err := parse(data); err != nil {
		c.add(c.code, join(field, err.Field), err.Reason)
	} else if s != nil {
		c.addAll(field, s.faults(v))
	}
	return c.problems
}

func (c *checker) addAll(path string, faults []Error) {
	for _, fault := range faults[:min(len(faults), MaxProblems+1)] {
		c.add(c.code, join(path, fault.Field), fault.Reason)
	}
}

// conform checks f against s under the contract's rule that null is absent, and returns the value
// as it was checked, since that is what the reader was promised.
func (c *checker) conform(f field, s *Schema) value {
	v := f.value
	if s == nil {
		return v
	}
	if bytes.Contains(v, []byte(":null")) {
		if s.admitsAsIs(v) {
			return v
		}
		v = v.appendWithoutNulls(nil)
	}
	c.addAll(f.path(), s.faults(v))
	return v
}

// admitsAsIs reports whether the schema gives null a meaning of its own, and accepts v with it.
func (s *Schema) admitsAsIs(v value) bool { return s.speaksOfNull && len(s.faults(v)) == 0 }

func (s *Schema) faults(v value) (faults []Error) {
	defer func() {
		if r := recover(); r != nil {
			faults = []Error{{Reason: "could not be checked against its schema: " + clip(fmt.Sprint(r), 200)}}
		}
	}()
	tree := v.tree()
	var cost estimate
	if cost.walk(s.root, tree, 0); cost.over() {
		return []Error{{Reason: fmt.Sprintf(
			"would take more than %d steps to check against its schema: send less, or simplify the schema", maxSchemaSteps)}}
	}
	if err, ok := errors.AsType[*jsonschema.ValidationError](s.root.Validate(tree)); ok && (s.excused == nil || !s.excuse(err, tree)) {
		return faultsOf(err, tree)
	}
	return nil
}

// excuse takes out of an error the causes that concern an excused string, and reports whether that is all.
func (s *Schema) excuse(err *jsonschema.ValidationError, tree any) bool {
	causes := len(err.Causes)
	err.Causes = slices.DeleteFunc(err.Causes, func(cause *jsonschema.ValidationError) bool { return s.excuse(cause, tree) })
	switch err.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		return causes > 0 && len(err.Causes) == 0
	case *kind.AnyOf, *kind.OneOf:
		return len(err.Causes) < causes
	case *kind.Pattern, *kind.Format, *kind.MinLength, *kind.MaxLength:
		_, value := locate(tree, err.InstanceLocation)
		text, isText := value.(string)
		return isText && (*s.excused)(text)
	}
	return false
}

// faultsOf flattens the library's tree of errors, in an order that does not depend on its maps.
func faultsOf(root *jsonschema.ValidationError, tree any) []Error {
	// Wording a fault costs more than finding it, and only the first few are shown.
	const mostWorded = 20 * MaxProblems
	var faults []Error
	var collect func(*jsonschema.ValidationError)
	collect = func(err *jsonschema.ValidationError) {
		if len(faults) > mostWorded {
			return
		}
		path, _ := locate(tree, err.InstanceLocation)
		each := func(keys []string, reason string) {
			for _, key := range keys[:min(len(keys), mostWorded)] {
				faults = append(faults, Error{child(path, key), reason})
			}
		}
		switch k := err.ErrorKind.(type) {
		case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
			for _, cause := range err.Causes {
				collect(cause)
			}
		case *kind.Required:
			each(k.Missing, "is missing: the schema requires it")
		case *kind.DependentRequired:
			each(k.Missing, "is missing: the schema requires it along with "+quote(k.Prop))
		case *kind.Dependency:
			each(k.Missing, "is missing: the schema requires it along with "+quote(k.Prop))
		case *kind.AdditionalProperties:
			each(k.Properties, "is not in the schema: remove it")
		default:
			faults = append(faults, Error{path, reasonFor(err.ErrorKind)})
		}
	}
	if collect(root); len(faults) > mostWorded {
		return []Error{{Reason: fmt.Sprintf("breaks its schema in more than %d places: check it against the schema", mostWorded)}}
	}
	if len(faults) == 0 {
		return []Error{{Reason: "does not suit its schema"}}
	}
	slices.SortFunc(faults, func(a, b Error) int {
		return cmp.Or(strings.Compare(a.Field, b.Field), strings.Compare(a.Reason, b.Reason))
	})
	return slices.Compact(faults)
}

// locate writes a location as a path, and returns what is there. Only the value can tell an index from a key made of digits.
func locate(v any, location []string) (path string, _ any) {
	for _, token := range location {
		array, _ := v.([]any)
		if i, err := strconv.Atoi(token); err == nil && 0 <= i && i < len(array) {
			path, v = item(path, i), array[i]
		} else {
			object, _ := v.(map[string]any)
			path, v = child(path, token), object[token]
		}
	}
	return path, v
}

var english = message.NewPrinter(language.English)

// reasonFor words a fault without repeating the value, which may be a secret or very long.
func reasonFor(k jsonschema.ErrorKind) string {
	switch k := k.(type) {
	case *kind.Type:
		return fmt.Sprintf("must be of type %s, not %s", strings.Join(k.Want, " or "), k.Got)
	case *kind.Enum:
		return "must be one of " + show(k.Want[:min(len(k.Want), 30)])
	case *kind.Const:
		return "must be " + show(k.Want)
	case *kind.Pattern:
		return "must match the pattern " + clip(k.Want, 200)
	case *kind.Format:
		return fmt.Sprintf("must be a valid %s%s", clip(k.Want, 40), patternAdvice(k))
	case *kind.FalseSchema:
		return "is not allowed by the schema: remove it"
	case *kind.AnyOf:
		return "must suit one of the schema's alternatives (anyOf)"
	case *kind.OneOf:
		return "must suit exactly one of the schema's alternatives (oneOf)"
	case *kind.Not:
		return "is ruled out by the schema (not)"
	case *kind.PropertyNames:
		return "has the key " + quote(k.Property) + ", which the schema does not allow"
	case *kind.Minimum:
		return "must be at least " + showNumber(k.Want)
	case *kind.Maximum:
		return "must be at most " + showNumber(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + showNumber(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + showNumber(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + showNumber(k.Want)
	case *kind.MinLength:
		return fmt.Sprintf("must have a length of at least %d", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must have a length of at most %d", k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("must list at least %d, not %d", k.Want, k.Got)
	case *kind.MaxItems:
		return fmt.Sprintf("must list at most %d, not %d", k.Want, k.Got)
	}
	return "does not suit the schema: " + clip(k.LocalizedString(english), 200)
}

func patternAdvice(k *kind.Format) string {
	if k.Want != "regex" || k.Err == nil {
		return ""
	}
	return ": " + clip(k.Err.Error(), 200)
}

func show(v any) string {
	text, _ := json.Marshal(v) // it came from JSON
	return clip(string(text), 300)
}

func showNumber(n *big.Rat) string {
	f, _ := n.Float64()
	return strconv.FormatFloat(f, 'g', 15, 64)
}
