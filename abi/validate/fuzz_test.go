package validate_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/baton/baton/abi/validate"
)

// FuzzDocuments checks that whatever a checker accepts is JSON, and is accepted again as it was kept.
func FuzzDocuments(f *testing.F) {
	for i, document := range documents {
		for _, v := range load(f, document) {
			f.Add(uint8(i), v.input())
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		document := documents[int(which)%len(documents)]
		kept, problems, _ := judge(t, document, vector{Document: data})
		for _, p := range problems {
			if p.Reason == "" || strings.ContainsFunc(p.Field+p.Reason, unicode.IsControl) {
				t.Fatalf("%s: unprintable problem %q", document, p)
			}
		}
		if problems != nil {
			return
		}
		if !json.Valid(data) {
			t.Fatalf("%s: accepted what is not JSON", document)
		}
		if _, problems, _ := judge(t, document, vector{Document: marshal(t, kept)}); problems != nil {
			t.Fatalf("%s: kept %s, which has %v", document, marshal(t, kept), problems)
		}
	})
}

// FuzzTokens checks that counting word by word gives the library's count of the whole.
func FuzzTokens(f *testing.F) {
	parts := []string{"a", "the", "Z", "I", "'", "'s", "'LL", "7", "1234", " ", "  ", "\n", "\t", `"`, `":"`, "/", "é", "\u0301", "語", "😀", "\xff", "@", "["}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var text strings.Builder
		for range 40 {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		f.Add(text.String())
	}
	whole := codec.NewO200kBase()
	f.Fuzz(func(t *testing.T, text string) {
		if want, err := whole.Count(text); err != nil || validate.Tokens(text) != want {
			t.Fatalf("%q: got %d, want %d (%v)", text, validate.Tokens(text), want, err)
		}
	})
}

// FuzzSchema checks that a verdict never comes from a panic, and never varies.
func FuzzSchema(f *testing.F) {
	for _, document := range documents {
		f.Add([]byte(validate.SchemaJSON(document)), load(f, document)[0].input())
	}
	f.Add([]byte(`{"items":{"anyOf":[{"$ref":"#"},{"multipleOf":0.5,"pattern":"a+"}]},"uniqueItems":true}`), []byte(`[[1e9],"a"]`))
	f.Fuzz(func(t *testing.T, source, data []byte) {
		schema, err := validate.CompileSchema(source)
		if err != nil {
			return
		}
		first, second := marshal(t, schema.Check(data, "")), marshal(t, schema.Check(data, ""))
		if string(first) != string(second) || strings.Contains(string(first), "could not be checked") {
			t.Fatalf("%s\n%s", first, second)
		}
	})
}
