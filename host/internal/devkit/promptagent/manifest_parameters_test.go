package promptagent

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
)

func withParameter(schema string) []byte {
	return []byte(strings.Replace(withTools, "{type: integer}", schema, 1))
}

func nested(levels int) string {
	return strings.Repeat(`{"items":`, levels) + `{}` + strings.Repeat(`}`, levels)
}

func TestParametersAsGeneratorsWriteThem(t *testing.T) {
	for name, schema := range map[string]string{
		"lookahead":            `{"type":"string","pattern":"^(?!\\.)[a-z.]+@[a-z.]+$"}`,
		"backreference":        `{"pattern":"^(['\"]).*\\1$"}`,
		"long repeat":          `{"pattern":"^.{1,4096}$"}`,
		"another dialect":      `{"$schema":"https://spec.openapis.org/oas/3.1/dialect/base","$id":"#/properties/at"}`,
		"draft 7 tuple":        `{"type":"array","items":[{"type":"string"},{"type":"number"}],"additionalItems":false}`,
		"draft 4 bound":        `{"type":"number","minimum":0,"exclusiveMinimum":true,"nullable":true}`,
		"draft 3":              `{"type":"any","required":true}`,
		"Google's types":       `{"type":"ARRAY","items":{"type":"STRING"},"maxItems":"3"}`,
		"Go's empty fields":    `{"type":"","properties":null,"required":null,"enum":null,"description":null}`,
		"PHP's empty objects":  `{"type":"object","properties":[],"additionalProperties":[]}`,
		"reference to nothing": `{"$ref":"#/components/schemas/Order"}`,
		"dynamic reference":    `{"$dynamicAnchor":"a","items":{"$dynamicRef":"#a"}}`,
		"keywords as names":    `{"properties":{"type":{"const":"x"},"required":true},"default":{"type":"x"}}`,
		"Python's escapes":     `{"description": "\ud83d\ude00 \u00e9 \/", "minimum": 1e-07}`,
		"large":                `{"description":"` + strings.Repeat("a", 70_000) + `"}`,
		"deep":                 nested(57),
	} {
		a, warnings, err := read(FileName, withParameter(schema))
		if err != nil || warnings != nil {
			t.Errorf("%s: %v %v", name, err, warnings)
			continue
		}
		var request abi.ModelRequest
		if err := validate.Decode([]byte(a.RequestHead+a.RequestTail+"]}"), &request); err != nil {
			t.Fatalf("%s: the host would refuse the request: %v", name, err)
		}
		var sent struct{ Properties struct{ At any } }
		var want any
		err = errors.Join(json.Unmarshal(request.Tools[0].Function.Parameters, &sent), json.Unmarshal([]byte(schema), &want))
		if err != nil || !reflect.DeepEqual(sent.Properties.At, want) {
			t.Errorf("%s: the host would read %.300s, with %v", name, request.Tools[0].Function.Parameters, err)
		}
	}
}

func TestSlipsInParameters(t *testing.T) {
	for schema, want := range map[string]string{
		`integer`:                          "properties.at must be a schema",
		`{anyOf: [{type: [string, int]}]}`: "properties.at.anyOf[0].type must be object, array",
		`{items: string}`:                  "properties.at.items must be a schema",
		`{properties: [a, b]}`:             "properties.at.properties must give each name its schema",
		`{required: a}`:                    "properties.at.required must be a list",
		`{maxLength: ten}`:                 "properties.at.maxLength must be a number",
		nested(58):                         "deeper than 64",
	} {
		if _, _, err := Compile(FileName, withParameter(schema)); err == nil || !strings.HasPrefix(err.Error(), "agent.yaml:17: tools[0].parameters:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s: got %v, want %s", schema, err, want)
		}
	}
}
