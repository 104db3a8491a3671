package store

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzEscape(f *testing.F) {
	for _, seed := range []string{"", "plain é", "\x00", "\x0100", "\x01", "a\xc3", "\ufffd\xff", "\xed\xa0\x80"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		escaped := escape(text)
		if !utf8.ValidString(escaped) || strings.Contains(escaped, "\x00") || unescape(escaped) != text {
			t.Errorf("%q became %q", text, escaped)
		}
		if len(unescape(text)) > len(text) {
			t.Errorf("%q grew when it was read back", text)
		}
	})
}

// Each class holds ways of writing one value.
var valueClasses = [][]string{
	{`0`, `-0`, `0.0e5`}, {`1`, `1.0`, `10e-1`, `0.01E+2`}, {`-1`, `-1.00`}, {`100`, `1e2`}, {`0.5`, `5e-1`},
	{`9007199254740992`}, {`9007199254740993`}, {`1e999999999`}, {`1e99999999999999999999`},
	{`"1e0"`}, {`"é<"`, `"\u00e9\u003c"`}, {`null`}, {`[]`}, {`{}`}, {`[1,2]`}, {`[2,1]`},
	{`{"a":[1],"b":null}`, ` { "b": null, "a": [1.0] } `}, {`{"a":[1]}`},
}

func TestValuesAreComparedByMeaning(t *testing.T) {
	classOf := map[string]int{}
	for i, class := range valueClasses {
		for _, text := range class {
			digest, err := valueDigest([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			classOf[string(digest)] = i
		}
		if len(classOf) != i+1 {
			t.Fatalf("%v is not one value of its own", class)
		}
	}
}

func FuzzValueDigest(f *testing.F) {
	for _, class := range valueClasses {
		f.Add([]byte(class[len(class)-1]))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		digest, err := valueDigest(text)
		var compact bytes.Buffer
		if valid := json.Compact(&compact, text) == nil; valid != (err == nil) {
			t.Fatalf("%q: valid is %v, and the error %v", text, valid, err)
		} else if again, _ := valueDigest(compact.Bytes()); valid && !bytes.Equal(digest, again) {
			t.Errorf("spacing changed the digest of %q", text)
		}
	})
}
