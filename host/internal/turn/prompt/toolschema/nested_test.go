package toolschema

import (
	"encoding/json"
	"strings"
	"testing"
)

var nestings = []struct{ name, schema, value, want string }{
	{"object", `{"properties":{"a":{"type":"object"}}}`, ` { "z" : "1", "a" : " {\"b\": 1} " } `, ` { "z" : "1", "a" : {"b": 1} } `},
	{"scalars", `{"prefixItems":[{"type":"integer"},{"type":"number"},{"type":"boolean"},{"type":["null","integer"]}]}`,
		`["12345678901234567890","1","false","null","5"]`, `[12345678901234567890,1,false,null,"5"]`},
	{"whole value, twice over", `{"type":"array"}`, quoted(quoted(`["1"]`)), `["1"]`},
	{"one within another", `{"additionalProperties":{"items":{"type":"integer"}}}`, quoted(`{"a":` + quoted(`["1",2]`) + `}`), `{"a":[1,2]}`},
	{"recursion", `{"$ref":"#/$defs/Node",` + defs + `}`, `{"kids":[{"kids":[{"kids":"[\"{}\"]"}]}]}`, `{"kids":[{"kids":[{"kids":[{}]}]}]}`},
	{"optional", `{"anyOf":[{"$ref":"#/$defs/Bank"},{"type":"null"}],` + defs + `}`, quoted(`{"iban":"1","days":"2"}`), `{"iban":"1","days":2}`},
	{"by tag", `{"items":{"oneOf":[{"properties":{"k":{"const":"n"},"v":{"type":"number"}}},{"properties":{"k":{"const":"s"},"v":{"type":"string"}}}]}}`,
		`[{"k":"n","v":"1"},{"k":"s","v":"1"},{"v":"1"}]`, `[{"k":"n","v":1},{"k":"s","v":"1"},{"v":"1"}]`},
	{"by what is required", `{"anyOf":[{"properties":{"a":{"type":"number"}},"required":["a"]},{"required":["b"]}]}`, `{"a":"1"}`, `{"a":1}`},
	{"intersection", `{"allOf":[{"type":["string","integer"]},{"type":"number"}]}`, `"1"`, `1`},
	{"mixed enum", `{"items":{"enum":["1",2]}}`, `["1","2"]`, `["1",2]`},
	{"map by pattern", `{"patternProperties":{"^a":{"type":"boolean"}}}`, `{"a":"true"}`, `{"a":true}`},

	{"no schema", ``, `{"a":"{}"}`, ``},
	{"anything", `{}`, `"{}"`, ``},
	{"string allowed", `{"anyOf":[{"type":"number"},{"type":"string"}]}`, `"1.10"`, ``},
	{"another type", `{"items":{"type":"integer"}}`, `["1.5","[1]","true","null","007","1 2",""]`, ``},
	{"malformed within", `{"items":{"type":"object"}}`, `["{\"a\":","{\"a\":1,\"a\":2}","{} x"]`, ``},
	{"malformed", `{"items":{"type":"integer"}}`, `["1",`, ``},
	{"repeated key", `{"additionalProperties":{"type":"integer"}}`, `{"a":"1","a":"2"}`, ``},
	{"too many layers", `{"type":"integer"}`, quoted(quoted(quoted(quoted(`"1"`)))), ``},
	{"too deep", `{"type":"array"}`, quoted(strings.Repeat("[", 200) + strings.Repeat("]", 200)), ``},
	{"too costly", hostile["product of unions"], `"{}"`, ``},
}

func TestDecodeNested(t *testing.T) {
	for _, c := range nestings {
		if c.want == "" {
			c.want = c.value
		}
		if got := DecodeNested([]byte(c.value), []byte(c.schema)); string(got) != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func FuzzDecodeNested(f *testing.F) {
	for _, c := range nestings {
		f.Add(c.value, c.schema)
	}
	f.Fuzz(func(t *testing.T, value, schema string) {
		got := DecodeNested([]byte(value), []byte(schema))
		if string(got) != value && (!json.Valid([]byte(value)) || !json.Valid(got) || len(got) >= len(value)) {
			t.Errorf("%s became %s", value, got)
		}
	})
}
