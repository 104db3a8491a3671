package toolschema

import (
	"encoding/json"
	"testing"

	"github.com/baton/baton/abi/validate"
)

func TestArgumentsInStringsComeToSuitTheirSchema(t *testing.T) {
	original := json.RawMessage(`{"properties":{"lines":{"items":{"$ref":"#/$defs/line"}}},
		"$defs":{"line":{"properties":{"sku":{"type":"string"},"count":{"type":"integer","exclusiveMinimum":0}}}}}`)
	schema, err := validate.CompileSchema(original)
	if err != nil {
		t.Fatal(err)
	}
	foreign, _ := Foreign(original, "inputs", true)
	for _, form := range []json.RawMessage{original, Portable(original), json.RawMessage(foreign)} {
		got := DecodeNested(json.RawMessage(`{"lines":"[{\"sku\":\"7\",\"count\":\"2\"}]"}`), form)
		if problems := schema.Check(got, ""); problems != nil || string(got) != `{"lines":[{"sku":"7","count":2}]}` {
			t.Errorf("by %s: got %s, with %v", form, got, problems)
		}
	}
}
