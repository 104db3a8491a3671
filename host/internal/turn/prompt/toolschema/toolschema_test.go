package toolschema

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi/validate"
)

// refusal returns the first thing in a written schema that some provider refuses or drops.
func refusal(schema *node) string {
	if !schema.is('{') {
		return "a subschema that is no object"
	}
	kind := schema.get("type").String()
	if kind == "" && schema.get("anyOf") == nil && len(schema.children) > 0 {
		return "keywords without a type"
	}
	if kind == "array" && schema.get("items") == nil {
		return "an array without items"
	}
	for _, member := range schema.children {
		var below []*node
		var ok bool
		switch f, isNumber := member.number(); member.name {
		case "type":
			ok = slices.Contains(kinds, member.text)
		case "description":
			ok = member.is('"')
		case "anyOf":
			ok, below = len(schema.children) == 1 && len(member.children) > 1, member.children
		case "properties":
			ok, below = kind == "object", member.children
		case "additionalProperties":
			ok = member.is('t') && schema.get("properties") != nil
		case "required":
			ok = !slices.ContainsFunc(member.children, func(name *node) bool { return schema.get("properties").get(name.text) == nil })
		case "items":
			ok, below = kind == "array", []*node{member}
		case "enum":
			ok = kind == "string" && !slices.ContainsFunc(member.children, func(value *node) bool { return value.text == "" })
		case "format":
			ok = kind == "string" && member.text == "date-time"
		case "minimum", "maximum":
			ok = isNumber && max(f, -f) <= 1<<53
		case "minLength", "maxLength", "minItems", "maxItems":
			ok = isNumber && f <= maxCount
		}
		if !ok {
			return member.name + ": " + member.String()
		}
		for _, sub := range below {
			if reason := refusal(sub); reason != "" {
				return reason
			}
		}
	}
	return ""
}

func repeat(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("@", fmt.Sprint(i), "~", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(parts, ",")
}

const (
	card     = `{"type":"object","properties":{"kind":{"const":"card"},"last4":{"type":"string"}},"required":["kind","last4"]}`
	bank     = `{"type":"object","properties":{"kind":{"const":"bank"},"iban":{"type":"string"},"days":{"type":"integer"}},"required":["kind","iban"]}`
	wantCard = `{"type":"object","properties":{"kind":{"type":"string","enum":["card"]},"last4":{"type":"string"}},"required":["kind","last4"]}`
	wantBank = `{"type":"object","properties":{"kind":{"type":"string","enum":["bank"]},"iban":{"type":"string"},"days":{"type":"integer"}},"required":["kind","iban"]}`
	defs     = `"$defs":{"Card":` + card + `,"Bank":` + bank + `,"Tier":{"title":"Tier","enum":["free","pro"]},"a/b c":{"$anchor":"flag","type":"boolean"},
		"Node":{"$id":"Node","type":"object","properties":{"kids":{"type":"array","items":{"$ref":"#/$defs/Node"}}}},"Loop":{"$ref":"#/$defs/Loop"}}`
	wantAny  = `{"anyOf":[{"type":"string","description":"A value."},{"type":"number"},{"type":"boolean"},{"type":"object"},{"type":"array","items":{}},{"type":"null"}]}`
	wantNode = `{"type":"object","properties":{"kids":{"type":"array","items":{"type":"object","description":"(same shape as: parameters.user_id)"}}}}`
)

// habits are properties as pydantic, zod and their like write them. An empty want leaves it out.
var habits = []struct{ name, schema, want string }{
	{"tagged union", `{"oneOf":[{"$ref":"#/$defs/Card"},{"$ref":"#/$defs/Bank"}],"discriminator":{"propertyName":"kind"}}`, `{"anyOf":[` + wantCard + `,` + wantBank + `]}`},
	{"words beside a union", `{"description":"How many.","anyOf":[{"type":"integer"},{"type":"string"}]}`, `{"anyOf":[{"type":"integer","description":"How many."},{"type":"string"}]}`},
	{"properties beside a union", `{"properties":{"n":{"type":"number"}},"oneOf":[{"properties":{"a":true}},{"properties":{"b":true}}]}`,
		`{"anyOf":[{"type":"object","properties":{"n":{"type":"number"},"a":{}}},{"type":"object","properties":{"n":{"type":"number"},"b":{}}}]}`},
	{"union of requirements", `{"properties":{"a":{},"b":{}},"anyOf":[{"required":["a"]},{"required":["b"]}]}`, `{"type":"object","description":"(one of: {a} or {b})","properties":{"a":{},"b":{}}}`},
	{"union of constants", `{"oneOf":[{"const":"s","title":"Small"},{"const":"l"},{"enum":["xl","l"]}]}`, `{"type":"string","description":"(\"s\": Small)","enum":["s","l","xl"]}`},
	{"words beside a reference", `{"$ref":"#/$defs/Tier","description":"The plan.","default":"free"}`, `{"type":"string","description":"The plan. (default: \"free\")","enum":["free","pro"]}`},
	{"wrapped reference", `{"allOf":[{"$ref":"#/$defs/Card"}]}`, wantCard},
	{"escaped reference", `{"$ref":"#/$defs/a~1b%20c"}`, `{"type":"boolean"}`},
	{"anchor", `{"$ref":"#flag"}`, `{"type":"boolean"}`},
	{"recursion", `{"$ref":"#/$defs/Node"}`, wantNode},
	{"recursion by id", `{"$ref":"Node"}`, wantNode},
	{"reference to itself", `{"$ref":"#/$defs/Loop"}`, `{}`},
	{"reference to nothing", `{"$ref":"https://example.com/a.json","type":"string"}`, `{"type":"string"}`},
	{"intersection", `{"allOf":[{"properties":{"z":{"type":"number","minimum":1}},"required":["z"]},{"properties":{"a":{},"z":{"type":"integer","minimum":3}},"required":["a"]}]}`,
		`{"type":"object","properties":{"z":{"type":"integer","minimum":3},"a":{}},"required":["z","a"]}`},
	{"intersection of enums", `{"allOf":[{"enum":["a","b"]},{"enum":["b","c"]}]}`, `{"type":"string","enum":["b"]}`},
	{"optional", `{"anyOf":[{"type":"string"},{"type":"null"}],"default":null,"title":"User Id"}`, `{"type":"string"}`},
	{"optional in zod 3", `{"anyOf":[{"anyOf":[{"not":{}},{"type":"string"}]},{"type":"null"}]}`, `{"anyOf":[{"type":"string"},{"type":"null"}]}`},
	{"list of types", `{"type":["null","array"],"items":{"type":"STRING"}}`, `{"anyOf":[{"type":"array","items":{"type":"string"}},{"type":"null"}]}`},
	{"nullable", `{"type":"string","nullable":true}`, `{"anyOf":[{"type":"string"},{"type":"null"}]}`},
	{"enum of numbers", `{"enum":[1,2]}`, `{"type":"integer","description":"(enum: [1,2])"}`},
	{"mixed enum", `{"enum":[null,"a",true]}`, `{"anyOf":[{"type":"string","enum":["a"]},{"type":"boolean","description":"(enum: [true])"},{"type":"null"}]}`},
	{"enum with an empty string", `{"enum":["","a"]}`, `{"type":"string","description":"(enum: [\"\",\"a\"])"}`},
	{"enum of the wrong type", `{"type":"string","enum":[1]}`, `{"type":"string","description":"(enum: [1])"}`},
	{"pair", `{"type":"array","prefixItems":[{"type":"number"},{"type":"number"}],"items":false}`, `{"type":"array","items":{"type":"number"},"maxItems":2}`},
	{"tuple", `{"type":"array","items":[{"type":"string"},{"type":"integer"}],"minItems":2}`,
		`{"type":"array","description":"(items in order: string, integer)","items":{"anyOf":[{"type":"string"},{"type":"integer"}]},"minItems":2}`},
	{"set of anything", `{"type":"array","uniqueItems":true}`, `{"type":"array","description":"(uniqueItems: true)","items":{}}`},
	{"map", `{"type":"object","properties":{},"propertyNames":{"type":"string"},"additionalProperties":{"type":"number"}}`, `{"type":"object","description":"(additionalProperties: number)"}`},
	{"map by pattern", `{"patternProperties":{"^x":{"type":"string"}}}`, `{"type":"object","description":"(properties matching ^x: string)"}`},
	{"open object", `{"properties":{"a":{}},"additionalProperties":{}}`, `{"type":"object","properties":{"a":{}},"additionalProperties":true}`},
	{"required but not named", `{"required":["a"],"additionalProperties":false}`, `{"type":"object","properties":{"a":{}},"required":["a"]}`},
	{"map with required keys", `{"additionalProperties":{"type":"number"},"required":["a"]}`,
		`{"type":"object","description":"(additionalProperties: number)","properties":{"a":{"type":"number"}},"required":["a"],"additionalProperties":true}`},
	{"condition", `{"type":"object","if":{"required":["a"]},"then":{"properties":{"b":{"type":"null"}}}}`,
		`{"type":"object","description":"(if: {\"required\":[\"a\"]}; then: {\"properties\":{\"b\":{\"type\":\"null\"}}})","properties":{"b":{"type":"null"}}}`},
	{"anything, described", `{"description":"A value.","title":"User Id"}`, wantAny},
	{"anything or null, described", `{"description":"A value.","anyOf":[{},{"type":"null"}]}`, wantAny},
	{"draft 3", `{"type":"string","required":true}`, `{"type":"string","description":"(required: true)"}`},
	{"Google's counts", `{"type":"ARRAY","items":{"type":"STRING"},"maxItems":"3"}`, `{"type":"array","description":"(maxItems: 3)","items":{"type":"string"}}`},
	{"Go's empty fields", `{"type":"","properties":null,"required":null,"enum":null,"description":null}`, `{}`},
	{"PHP's empty objects", `{"type":"object","properties":[]}`, `{"type":"object","properties":{}}`},
	{"empty description", `{"title":"User Id","description":""}`, `{}`},
	{"true", `true`, `{}`},
	{"false", `false`, ``},
	{"never", `{"not":{}}`, ``},
	{"safe integer", `{"type":"integer","minimum":-9007199254740991,"maximum":9007199254740991}`, `{"type":"integer"}`},
	{"vast bound", `{"type":"integer","maximum":18446744073709551615,"format":"uint64"}`, `{"type":"integer","description":"(maximum: 18446744073709551615)"}`},
	{"exclusive integer", `{"type":"integer","exclusiveMinimum":0,"exclusiveMaximum":9.5}`, `{"type":"integer","minimum":1,"maximum":9}`},
	{"draft 4 bounds", `{"type":"number","minimum":0,"exclusiveMinimum":true,"maximum":1,"exclusiveMaximum":false}`, `{"type":"number","description":"(exclusiveMinimum: 0)","minimum":0,"maximum":1}`},
	{"long string", `{"type":"string","format":"uri","minLength":1,"maxLength":2083}`, `{"type":"string","description":"(format: uri; maxLength: 2083)","minLength":1}`},
	{"lookahead", `{"description":"A name.","pattern":"^(?!\\.)"}`, `{"type":"string","description":"A name. (pattern: ^(?!\\.))"}`},
	{"format spelt out", `{"type":"string","format":"uuid","pattern":"` + strings.Repeat("[0-9a-f]", 32) + `"}`, `{"type":"string","description":"(format: uuid)"}`},
	{"title in words", `{"type":"string","title":"Who is asking","$comment":"x","x-order":1}`, `{"type":"string","description":"Who is asking"}`},
}

func withProperty(schema string) string {
	return `{"$schema":"https://json-schema.org/draft/2020-12/schema","title":"Args","type":"object","properties":{"user_id":` + schema + `},` + defs + `}`
}

func TestPortableProperties(t *testing.T) {
	for _, c := range habits {
		want := `{"type":"object","properties":{"user_id":` + c.want + `}}`
		if c.want == "" {
			want = `{"type":"object","properties":{}}`
		}
		if got := Portable([]byte(withProperty(c.schema))); string(got) != want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.name, got, want)
		}
	}
}

func TestTopOfAToolIsOneObject(t *testing.T) {
	for schema, want := range map[string]string{
		`{}`:                                   `{"type":"object","properties":{}}`,
		`{"type":["object","null"]}`:           `{"type":"object","properties":{}}`,
		`{"$ref":"#/$defs/Card",` + defs + `}`: wantCard,
		`{"description":"Pay.","oneOf":[` + card + `,` + bank + `]}`: `{"type":"object","description":"Pay. (one of: {kind=\"card\", last4} or {kind=\"bank\", iban, days?})","properties":` +
			`{"kind":{"type":"string","enum":["card","bank"]},"last4":{"type":"string"},"iban":{"type":"string"},"days":{"type":"integer"}},"required":["kind"]}`,
		`{"properties":{"next":{"$ref":"#"}}}`: `{"type":"object","properties":{"next":{"type":"object","description":"(same shape as: parameters)"}}}`,
	} {
		if got := Portable([]byte(schema)); string(got) != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

const plain = ` { "required": ["b"], "properties": {"b": {"description": "<é\u00e9>", "type": "string", "format": "date-time"},
	"a": {"items": {"maximum": 1.50, "type": "number"}, "type": "array"}, "title": {"enum": ["x y"], "type": "string"}}, "type": "object" }`

func TestPlainAndUnreadableSchemasStay(t *testing.T) {
	for _, schema := range []string{
		plain, `{"type":"object","properties":{},"required":[]}`, `{"type":"object","properties":{` + repeat(5000, `"p@":{"type":"string"}`) + `}}`,
		``, `null`, `{"type":`, `{"a":1,"a":2}`, strings.Repeat(`{"not":`, 200) + `{}` + strings.Repeat(`}`, 200),
	} {
		if got := Portable([]byte(schema)); string(got) != schema {
			t.Errorf("%.100s became %.100s", schema, got)
		}
	}
}

// hostile schemas are small, and vast when written out.
var hostile = map[string]string{
	"doubling properties": `{"$ref":"#/$defs/0","$defs":{` + repeat(60, `"@":{"properties":{"a":{"$ref":"#/$defs/~"},"b":{"$ref":"#/$defs/~"}}}`) + `}}`,
	"doubling parts":      `{"$ref":"#/$defs/0","$defs":{` + repeat(60, `"@":{"allOf":[{"$ref":"#/$defs/~"},{"$ref":"#/$defs/~"}]}`) + `}}`,
	"doubling tuples":     `{"properties":{"a":{"$ref":"#/$defs/0"}},"$defs":{` + repeat(60, `"@":{"prefixItems":[{"$ref":"#/$defs/~"},{"$ref":"#/$defs/~"}]}`) + `}}`,
	"product of unions":   `{"allOf":[` + repeat(200, `{"anyOf":[{"required":["a@"]},{"required":["b@"]}]}`) + `]}`,
	"repeated prose":      `{"d":{"description":"` + strings.Repeat("a ", 4000) + `"},"properties":{` + repeat(300, `"p@":{"$ref":"#/d"}`) + `}}`,
	"repeated enum":       `{"d":{"enum":[` + repeat(1000, `@e-99`) + `]},"properties":{` + repeat(300, `"p@":{"$ref":"#/d","allOf":[{"$ref":"#/d"}]}`) + `}}`,
	"maps of maps":        strings.Repeat(`{"description":"\"","additionalProperties":`, 100) + `{}` + strings.Repeat(`}`, 100),
	"wide union":          `{"properties":{` + repeat(500, `"p@":{}`) + `},"anyOf":[` + repeat(500, `{"required":["p@"]}`) + `]}`,
}

func TestDeepLevelsAreCutFirst(t *testing.T) {
	schema := hostile["doubling properties"]
	foreign, _ := Foreign([]byte(schema), "inputs", true)
	for _, got := range []string{string(Portable([]byte(schema))), foreign} {
		if !strings.HasPrefix(got, strings.Repeat(`{"type":"object","properties":{"a":`, 4)) || !strings.Contains(got, `"b":{"type":"object"}`) {
			t.Errorf("got %.400s", got)
		}
	}
}

func TestPaddingBuysLimitedWork(t *testing.T) {
	padded := func(size int) string {
		return string(Portable([]byte(`{"x":"` + strings.Repeat("a", size) + `",` + hostile["doubling properties"][1:])))
	}
	if some, more := padded(2*maxSteps), padded(8*maxSteps); some != more {
		t.Errorf("%d bytes were written out, and with more padding %d", len(some), len(more))
	}
}

func TestForeign(t *testing.T) {
	for _, c := range []struct {
		schema, want string
		notes        []string
	}{
		{``, `{"type":"object"}`, nil},
		{`true`, `{"type":"object"}`, nil},
		{`{"properties":{"id":{"type":"string","description":"The id.","pattern":"a-\\d+","maxLength":9999,"minLength":2}}}`,
			`{"type":"object","properties":{"id":{"type":"string","minLength":2}}}`, []string{"inputs.id: The id.", "inputs.id (maxLength): 9999", `inputs.id (pattern): a-\d+`}},
		{`{"properties":{"title":{"enum":["a"]},"city":{"enum":["New York"]},"tags":{"type":"array"}}}`,
			`{"type":"object","properties":{"title":{"type":"string","enum":["a"]},"city":{"type":"string"},"tags":{"type":"array","items":{}}}}`, []string{`inputs.city (enum): ["New York"]`}},
		{`{"$ref":"#/$defs/a~1b","$defs":{"a/b":{"properties":{"next":{"$ref":"#/$defs/a~1b"},"n":{"maximum":12345678901234567890}}}}}`,
			`{"type":"object","properties":{"next":{"type":"object"},"n":{"type":"number"}}}`, []string{"inputs.next (same shape as): inputs", "inputs.n (maximum): 12345678901234567890"}},
		{`{"properties":{"pay":{"oneOf":[` + card + `,` + bank + `]}}}`, `{"type":"object","properties":{"pay":{"anyOf":[` + wantCard + `,` + wantBank + `]}}}`, nil},
		{`{"oneOf":[{"required":["a"]},{"required":["b"],"description":"Or this."}]}`, `{"type":"object","properties":{"a":{},"b":{}}}`, []string{"inputs (one of): {a} or {b} Or this."}},
		{`{"properties":{"a":{},"full name":{"type":"string"}},"required":["full name","a"]}`,
			`{"type":"object","properties":{"a":{}},"required":["a"],"additionalProperties":true}`, []string{`inputs (required property "full name"): string`}},
		{`{"required":["p1"],"properties":{` + repeat(1000, `"p@":{"type":"string"}`) + `}}`, `{"type":"object","properties":{"p1":{"type":"string"}},"required":["p1"],"additionalProperties":true}`, nil},
		{`{"required":[` + repeat(1000, `"p@"`) + `]}`, `{"type":"object"}`, nil},
	} {
		if got, notes := Foreign(json.RawMessage(c.schema), "inputs", true); got != c.want || !slices.Equal(notes, c.notes) {
			t.Errorf("%.200s: got %.300s and %q", c.schema, got, notes)
		}
	}
}

// One vendor's schema must not be able to break or bloat another's calls, nor a plugin's the host.
func FuzzSchema(f *testing.F) {
	for _, c := range habits {
		f.Add(withProperty(c.schema))
		f.Add(c.schema)
	}
	for _, schema := range hostile {
		f.Add(schema)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		for _, object := range []bool{false, true} {
			schema, notes := Foreign(json.RawMessage(raw), "value", object)
			if len(schema) > maxForeignBytes || len(strings.Join(notes, "")) > maxNotesBytes || strings.Contains(schema, " ") {
				t.Errorf("got %s and %q", schema, notes)
			}
			if reason := refusal(parse([]byte(schema))); reason != "" {
				t.Errorf("%s has %s", schema, reason)
			}
			if _, err := validate.CompileSchema(json.RawMessage(schema)); err != nil && !strings.Contains(err.Error(), "nests deeper") { // only the host limits depth
				t.Errorf("%s is no schema: %v", schema, err)
			}
		}
		own := Portable([]byte(raw))
		if string(own) == raw {
			return
		}
		root := parse(own)
		if reason := refusal(root); reason != "" || root.get("properties") == nil || len(own) > 2*len(raw)+maxGrowth {
			t.Errorf("%s has %s", own, reason)
		}
	})
}

func BenchmarkPortable(b *testing.B) {
	run := func(name, schema string) {
		b.Run(name, func(b *testing.B) {
			for raw := []byte(schema); b.Loop(); {
				Portable(raw)
			}
		})
	}
	run("plain", plain)
	for name, schema := range hostile {
		run(name, schema)
	}
}
