package validate_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi/validate"
)

func TestReferencesAreNeverFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a schema was fetched") }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, url := range []string{server.URL, "file://" + filepath.ToSlash(file), filepath.ToSlash(file)} {
		for _, keyword := range []string{"$ref", "$schema"} {
			if _, err := validate.CompileSchema(fmt.Appendf(nil, `{%q:%q}`, keyword, url)); err == nil || !strings.Contains(err.Error(), "never fetched") {
				t.Errorf("%s %s: %v", keyword, url, err)
			}
		}
	}
}

func TestCompileSchemaRefuses(t *testing.T) {
	doubling := `"d0":{"type":"string"}`
	for i := 1; i <= 60; i++ {
		doubling += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i-1)
	}
	for _, c := range [][2]string{
		{`null`, "must be a JSON Schema"},
		{`{"required":"id"}`, "required: is not valid in a JSON Schema: it must be of type array"},
		{`{"$ref":"#/$defs/gone"}`, "not found"},
		{`{"properties":{"a":{"not":{"$ref":"#/properties/a"}}}}`, "refers to itself"},
		{`{"items":{"$ref":"#/$defs/d60"},"$defs":{` + doubling + `}}`, "expands to more than"},
		{`{"$dynamicAnchor":"a","items":{"$dynamicRef":"#a"}}`, "$dynamicRef"},
		{`{"$ref":"http://json-schema.org/draft-07/schema#"}`, "outside the schema"},
		{`{"multipleOf":1e-1000000000}`, "exponent"},
		{`{"anyOf":[` + repeat(2001, "{}") + `]}`, "more than 2000 subschemas"},
		{strings.Repeat(`{"not":`, 40) + "{}" + strings.Repeat("}", 40), "deeper than 32"},
		{`{"title":"` + strings.Repeat("a", 1<<16) + `"}`, "more than 65536 bytes"},
		{`{"properties":{"` + strings.Repeat("a", 257) + `":{}}}`, "key of more than"},
		{`{"pattern":"(a)\\1"}`, "backreference"},
		{`{"pattern":"(?=(?<a>b))\\k<a>"}`, "backreference"},
		{`{"pattern":"(?=a"}`, "missing closing )"},
		{`{"pattern":"(?=a)[b"}`, "missing closing ]"},
		{`{"pattern":"(?=.{1,1001})"}`, "above 1000"},
		{`{"pattern":"` + strings.Repeat("(?=a{1000})", 20) + `"}`, "too large"},
		{`{"pattern":"(?i)\\p{Extended_Pictographic}"}`, "ASCII"},
		{`{"pattern":"` + strings.Repeat("a{1000}", 100) + `"}`, "too large"},
		{`{"pattern":"` + strings.Repeat(`\\pL`, 101) + `"}`, "too large"},
		{`{"pattern":"(?i)[B-\\x{1E942}]"}`, "ASCII"},
	} {
		if _, err := validate.CompileSchema([]byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.60s: got %v, want %q", c[0], err, c[1])
		}
	}
}

func TestCostlyChecksAreRefused(t *testing.T) {
	arrays := strings.Repeat("[", 60) + strings.Repeat("]", 60)
	objects := strings.Repeat(`{"a":`, 60) + "1" + strings.Repeat("}", 60)
	const twice = `{"allOf":[{"$ref":"#"},{"$ref":"#"}]}`
	for _, c := range [][2]string{
		{`{"items":` + twice + `}`, arrays},
		{`{"contains":` + twice + `}`, arrays},
		{`{"prefixItems":[` + twice + `]}`, arrays},
		{`{"unevaluatedItems":` + twice + `}`, arrays},
		{`{"$schema":"http://json-schema.org/draft-07/schema#","items":[` + twice + `]}`, arrays},
		{`{"properties":{"a":{"$ref":"#"}},"patternProperties":{"a":{"$ref":"#"}}}`, objects},
		{`{"additionalProperties":` + twice + `}`, objects},
		{`{"dependentSchemas":{"a":{"unevaluatedProperties":` + twice + `}}}`, objects},
		{`{"items":{"enum":[` + repeat(5000, "%d") + `]}}`, "[" + repeat(5000, "4999") + "]"},
		{`{"uniqueItems":true}`, "[" + repeat(5000, "[%d]") + "]"},
		{`{"pattern":"(?=[ab]{1000}c)"}`, `"` + strings.Repeat("a", 1<<20) + `"`},
		{`{"items":{"pattern":"(a?){1000}"}}`, "[" + repeat(10_000, `""`) + "]"},
		{`{"pattern":"[ab]{1000}c"}`, `"` + strings.Repeat("a", 1<<20) + `"`},
	} {
		problems := compile(t, []byte(c[0])).Check([]byte(c[1]), "v")
		if len(problems) != 1 || !strings.Contains(problems[0].Reason, "steps") {
			t.Errorf("%.70s: %v", c[0], problems)
		}
	}
}

func TestOrdinarySchemasPass(t *testing.T) {
	for _, c := range [][2]string{
		{`{"properties":{"children":{"items":{"$ref":"#"}}}}`, strings.Repeat(`{"children":[`, 30) + strings.Repeat("]}", 30)},
		{`{"$id":"https://example.com/order","items":{"$ref":"#/$defs/line"},"$defs":{"line":{"required":["sku"],
			"properties":{"sku":{"pattern":"^[A-Z]\\d+$"},"price":{"minimum":0,"multipleOf":0.01}}}}}`,
			"[" + repeat(10_000, `{"sku":"A%d","price":19.99}`) + "]"},
		{`{"uniqueItems":true}`, "[" + repeat(10_000, "%d") + "]"},
		{`{"pattern":"^[\\u00e0-\\u00ff]\\\\u0041$"}`, `"é\\u0041"`},
		{`true`, `null`},
	} {
		if problems := compile(t, []byte(c[0])).Check([]byte(c[1]), ""); problems != nil {
			t.Errorf("%.70s: %v", c[0], problems)
		}
	}
}

func TestCheckNamesEachField(t *testing.T) {
	schema := compile(t, []byte(`{"required":["id"],"additionalProperties":false,"properties":{"id":{},
		"7":{"items":{"maximum":2.5}},"plan":{"enum":["free","pro"]},"key":{"pattern":"^k-"}}}`))
	var got []string
	for _, p := range schema.Check([]byte(`{"7":[1,3],"plan":"gold","key":"s3cret","x\n":1}`), "config") {
		got = append(got, p.Field+" "+p.Reason)
	}
	want := []string{
		`config.7[1] must be at most 2.5`,
		`config["x\n"] is not in the schema: remove it`,
		`config.id is missing: the schema requires it`,
		`config.key must match the pattern ^k-`,
		`config.plan must be one of ["free","pro"]`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
