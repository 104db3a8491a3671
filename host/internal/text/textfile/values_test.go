package textfile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
)

// These tests hold the values that people's files have, where YAML libraries disagree.

// refused stands for a value that is a fault.
type refused struct{}

// checkValues reads each text as the value of a key whose type is T.
func checkValues[T any](t *testing.T, cases map[string]any) {
	t.Helper()
	for text, want := range cases {
		var got struct{ V T }
		err := YAML("f", []byte("v: "+text+"\n"), &got)
		if want == (refused{}) {
			if err == nil {
				t.Errorf("%.80q as %T: got %#v, want a fault", text, got.V, got.V)
			}
		} else if err != nil || !reflect.DeepEqual(any(got.V), want) {
			t.Errorf("%.80q as %T: got %#v, %v, want %#v", text, got.V, got.V, err, want)
		}
	}
}

func TestTypedScalars(t *testing.T) {
	no := refused{}
	checkValues[bool](t, map[string]any{
		"true": true, "True": true, "TRUE": true, "false": false, `"true"`: true, "'false'": false,
		"yes": no, "no": no, "on": no, "off": no, "y": no, "1": no, "tRUE": no, `""`: no,
	})
	checkValues[int64](t, map[string]any{
		"10": int64(10), "010": int64(10), "08": int64(8), "+5": int64(5), "-0": int64(0), "1_000": int64(1000), `"7"`: int64(7),
		"9223372036854775807": int64(1<<63 - 1), "9223372036854775808": no,
		"0x10": no, "0o10": no, "0b1": no, "1e3": no, "1.0": no, "1,000": no, "1:30": no, "true": no,
	})
	checkValues[float64](t, map[string]any{
		"1": 1.0, "0.5": 0.5, ".5": 0.5, "5.": 5.0, "010": 10.0, "1e-3": 0.001, "1_0.5": 10.5, `"0.5"`: 0.5,
		".inf": no, ".nan": no, "inf": no, "NaN": no, "1e999": no, "0,5": no, "50%": no,
	})
	checkValues[time.Duration](t, map[string]any{
		"0": time.Duration(0), "90s": 90 * time.Second, "1h30m": 90 * time.Minute, `"5m"`: 5 * time.Minute,
		"30d": 720 * time.Hour, "1.5d": 36 * time.Hour, "1d12h": 36 * time.Hour,
		"30": no, "-1s": no, "1w": no, "5 m": no, "1:30": no, "999999d": no,
	})
	checkValues[string](t, map[string]any{
		"1.10": "1.10", "007": "007", "0x1F": "0x1F", "1e3": "1e3", "1_000": "1_000", "no": "no", "True": "True", ".inf": ".inf",
		"2026-01-02": "2026-01-02", "12:30": "12:30", ":80": ":80", "<<": "<<", "=": "=", "30d": "30d", "${NAME}": "${NAME}",
		`"null"`: "null", "'~'": "~", "a # b": "a", "a#b": "a#b", "'it''s'": "it's", "a\n  b": "a b",
		`"\u00e9\t\/\x41"`: "é\t/A", `"\ud83d\ude00"`: "😀", `"\\ud83d"`: `\ud83d`,
		"|\n  a\n   b\n": "a\n b\n", "|-\n  a  ": "a", ">\n  a\n  b\n\n  c": "a b\nc\n", "|\n  a\n  \tb": "a\n\tb\n",
		"|\n  a\u2028b\fc": "a\u2028b\fc\n", "\"a\u0085\uffff\x7f\"": "a\u0085\uffff\x7f", `'\ud83d\ude00'`: `\ud83d\ude00`,
		"[a]": no, "{a: b}": no, "! a": no, "!!str a": no, "!secret a": no,
	})
}

func TestUntypedScalarsAreReadAsJSONWould(t *testing.T) {
	cases := map[string]any{
		"true": true, "FALSE": false, "~": nil, "null": nil, "Null": nil, "NULL": nil, "": nil,
		"1": int64(1), "-0": int64(0), "9223372036854775807": int64(1<<63 - 1), "1.0": 1.0, "1e3": 1000.0, "-2.5E-1": -0.25,
		`"1"`: "1", "'true'": "true", `""`: "", "|-\n  1": "1",
		"{1: a, true: b, null: c, 010: d, 1.0: e}": map[string]any{"1": "a", "true": "b", "null": "c", "010": "d", "1.0": "e"},
		"[a, ~, [], {}]":                      []any{"a", nil, []any{}, map[string]any{}},
		"[https://a.test/b?c=d&e=f, really?]": []any{"https://a.test/b?c=d&e=f", "really?"},
		"{a:1, b:c, d:'e'}":                   map[string]any{"a": int64(1), "b": "c", "d": "e"},
		`{"a":1,"b":[true]}`:                  map[string]any{"a": int64(1), "b": []any{true}},
	}
	for _, text := range strings.Fields("yes no on off 007 010 0x1F 0o17 0b1 +1 1_000 .5 5. .inf .nan 1e999 12:30 2026-01-02 9223372036854775808 123456789012345678901234567890") {
		cases[text] = text
	}
	checkValues[any](t, cases)
	checkValues[json.RawMessage](t, map[string]any{
		"{b: 1.0, a: [007, no, ~, 1e3, '<']}": json.RawMessage(`{"a":["007","no",null,1000,"\u003c"],"b":1}`),
		"text":                                json.RawMessage(`"text"`),
		"9400111899223197428490":              json.RawMessage(`"9400111899223197428490"`),
		"~":                                   json.RawMessage(nil),
	})
}

func TestANullChangesNothing(t *testing.T) {
	type section struct{ A int }
	type settings struct {
		Text    string
		Number  *int
		List    []string
		Map     map[string]int
		Section section
		Present *section
	}
	for _, null := range []string{"", "~", "null"} {
		got := settings{"a", new(1), []string{"b"}, map[string]int{"c": 2}, section{3}, nil}
		want := settings{"a", new(1), []string{"b"}, map[string]int{"c": 2}, section{3}, &section{}}
		text := strings.ReplaceAll("text: _\nnumber: _\nlist: _\nmap: _\nsection: _\npresent: _\n", "_", null)
		if err := YAML("f", []byte(text), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", null, got, err)
		}
	}
	checkValues[[]string](t, map[string]any{"[a, ~, b]": []string{"a", "", "b"}, "[]": []string{}, "a": refused{}})
	checkValues[map[string]section](t, map[string]any{"{a: ~}": map[string]section{"a": {}}})
}

func TestAliasesMergesAndRepeatedKeys(t *testing.T) {
	type table = map[string]any
	checkValues[[]map[string]string](t, map[string]any{
		"[&a {x: 1, y: 1}, {y: 2, <<: *a}, {<<: *a, y: ~}]": []map[string]string{{"x": "1", "y": "1"}, {"x": "1", "y": "2"}, {"x": "1", "y": ""}},
		"[{<<: [{x: 1}, {x: 2, y: 2}]}]":                    []map[string]string{{"x": "1", "y": "2"}},
		"[{<<: {x: 1}, <<: {x: 2, y: 2}}]":                  []map[string]string{{"x": "1", "y": "2"}},
		"[{<<: {<<: {x: 1, y: 1}, y: 2}}]":                  []map[string]string{{"x": "1", "y": "2"}},
		"[{'<<': a}]":                                       []map[string]string{{"<<": "a"}},
	})
	checkValues[any](t, map[string]any{
		"[&l [{x: a}], {<<: *l}]":       []any{[]any{table{"x": "a"}}, table{"x": "a"}},
		"{<<: {x: {a: b}}, x: {c: d}}":  table{"x": table{"c": "d"}},
		"[&a b, *a, &a c, *a]":          []any{"b", "b", "c", "c"},
		"{a: b, A: c}":                  table{"a": "b", "A": "c"},
		"{a: b, a: b}":                  refused{},
		`{1: b, "1": c}`:                refused{},
		"{<<: {a: b, a: c}}":            refused{},
		"{<<: ~}":                       refused{},
		"{<<: [a]}":                     refused{},
		"[*a, &a b]":                    refused{},
		"&a {<<: *a}":                   refused{},
		"{[a]: b}":                      refused{},
		"a\n---\n# nothing follows\n":   "a",
		"a\n...\n":                      "a",
		"\n  a:\n  - b\n  c: [d,\n e,]": table{"a": []any{"b"}, "c": []any{"d", "e"}},
	})

	// One anchor may serve values of several types.
	var got struct {
		Text   string
		Number int
		Any    any
	}
	if err := YAML("f", []byte("text: &a 010\nnumber: *a\nany: *a"), &got); err != nil || got.Text != "010" || got.Number != 10 || got.Any != "010" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestLimitsFromBothSides(t *testing.T) {
	nested := func(depth int, inner string) string {
		return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
	}
	repeated := func(value string, times int) string { return "[&a " + value + strings.Repeat(", *a", times-1) + "]" }
	numbered := func(first, format string, count int) string {
		text := []byte(first)
		for i := range count {
			text = fmt.Appendf(text, format, i+1, i)
		}
		return string(text)
	}
	long, key := strings.Repeat("x", 64<<10), strings.Repeat("k", 500)
	for name, c := range map[string]struct{ within, beyond string }{
		"size":            {strings.Repeat("a", MaxYAMLSize), strings.Repeat("a", MaxYAMLSize+1)},
		"depth":           {nested(64, "a"), nested(65, "a")},
		"depth by alias":  {"[&a " + nested(32, "a") + ", " + nested(31, "*a") + "]", "[&a " + nested(32, "a") + ", " + nested(32, "*a") + "]"},
		"text by alias":   {repeated(long, 127), repeated(long, 129)},
		"values by alias": {repeated("["+strings.Repeat("a, ", 1000)+"]", 250), repeated("["+strings.Repeat("a, ", 1000)+"]", 270)},
		"merges": {
			numbered("- &a0 {x: y}\n", "- &a%d {<<: *a%d}\n", 100),
			numbered("- &a0 {x: y}\n", "- &a%d {<<: [*a%d, *a%[2]d]}\n", 40),
		},
		"keys":      {"{" + key + ": {" + key + ": a}}", "{" + key + ": {" + key + ": {" + key + ": a}}}"},
		"many keys": {numbered("", "k%d: %d\n", 5000), "[" + strings.Repeat("a,", 300_000) + "]"},
	} {
		if err := YAML("f", []byte(c.within), new(any)); err != nil {
			t.Errorf("%s, within the limit: %v", name, err)
		}
		if YAML("f", []byte(c.beyond), new(any)) == nil {
			t.Errorf("%s, beyond the limit: no fault", name)
		}
	}
}
