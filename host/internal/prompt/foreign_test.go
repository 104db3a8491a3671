package prompt

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi/validate"
)

func TestForeignSchema(t *testing.T) {
	var wide []string
	for i := range 1000 {
		wide = append(wide, fmt.Sprintf(`"property_%d":{"type":"string"}`, i))
	}
	for _, c := range []struct {
		schema, want string
		notes        []string
	}{
		{``, `{"type":"object"}`, nil},
		{`true`, `{"type":"object"}`, nil},
		{`{"properties":{"id":{"type":"string","description":"The id.","pattern":"a-\\d+","maxLength":9999,"minLength":2}}}`,
			`{"properties":{"id":{"minLength":2,"type":"string"}},"type":"object"}`, []string{"inputs.id: The id.", "inputs.id (maxLength): 9999", `inputs.id (pattern): a-\d+`}},
		{`{"properties":{"title":{"enum":["a",1,null]},"city":{"enum":["New York"]},"tags":{"type":"array"}}}`,
			`{"properties":{"city":{},"tags":{"items":{},"type":"array"},"title":{"enum":["a",1,null]}},"type":"object"}`, []string{`inputs.city (enum): ["New York"]`}},
		{`{"$ref":"#/$defs/a~1b","$defs":{"a/b":{"properties":{"next":{"$ref":"#/$defs/a~1b"},"n":{"maximum":12345678901234567890}}}}}`,
			`{"properties":{"n":{"maximum":12345678901234567890},"next":{}},"type":"object"}`, nil},
		{`{"required":["property_1"],"properties":{` + strings.Join(wide, ",") + `}}`, `{"required":["property_1"],"type":"object"}`, nil},
	} {
		if got, notes := foreignSchema(json.RawMessage(c.schema), "inputs", true); got != c.want || !slices.Equal(notes, c.notes) {
			t.Errorf("%.200s: got %.200s and %q", c.schema, got, notes)
		}
	}
}

// One vendor's schema must not be able to break or bloat another's calls.
func FuzzForeignSchema(f *testing.F) {
	f.Add(accountAccepts)
	f.Add(`{"anyOf":[{"$ref":"#/$defs/a"},true],"$defs":{"a":{"type":["array","null"],"items":{"$ref":"#/anyOf/0"},"description":"a b"}}}`)
	f.Add(`{"$schema":"http://json-schema.org/draft-04/schema#","minimum":1,"exclusiveMinimum":true}`)
	f.Add(`{"$ref":"#/x","x":{"type":"string"},"maxItems":1.0}`)
	f.Fuzz(func(t *testing.T, raw string) {
		schema, notes := foreignSchema(json.RawMessage(raw), "value", false)
		if len(schema) > maxForeignBytes || len(strings.Join(notes, "")) > maxNotesBytes || strings.Contains(schema, " ") {
			t.Errorf("got %s and %q", schema, notes)
		}
		if _, err := validate.CompileSchema(json.RawMessage(raw)); err == nil {
			if _, err := validate.CompileSchema(json.RawMessage(schema)); err != nil {
				t.Errorf("%s is no schema: %v", schema, err)
			}
		}
	})
}
