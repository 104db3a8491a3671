package textfile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
)

type Common struct {
	Version string `json:"version"`
}

type sample struct {
	Common `yaml:",inline"`
	Count  int `yaml:"count" min:"1"`
	On     *bool
	Wait   time.Duration   `yaml:"wait"`
	At     time.Time       `yaml:"at"`
	Raw    json.RawMessage `yaml:"raw"`
	Words  []oneOrMany     `yaml:"words"`
	Any    any             `yaml:"any"`
}

type oneOrMany []string

func (o *oneOrMany) UnmarshalYAML(decode func(any) error) error {
	var one string
	if decode(&one) == nil {
		*o = oneOrMany{one}
		return nil
	}
	return decode((*[]string)(o))
}

func YAML(name string, raw []byte, v any) error { return ReadYAML(name, raw, v, nil).Err() }

func TestYAML(t *testing.T) {
	got := sample{Count: 7}
	err := YAML("f", []byte(`%YAML 1.2
---
version: 1.10 # stays as written
on: false
wait: 1d12h
at: 2026-01-02T03:04:05Z
raw: &base {a: 1, b: [x, null]}
words: [one, [two, "three"]]
any:
  <<: *base
  a: -2.5
  text: |
    two
    lines
  kept: [007, no, "1", 123456789012345678901234567890]
`), &got)
	want := sample{
		Common: Common{"1.10"}, Count: 7, On: new(false), Wait: 36 * time.Hour, At: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
		Raw: json.RawMessage(`{"a":1,"b":["x",null]}`), Words: []oneOrMany{{"one"}, {"two", "three"}},
		Any: map[string]any{"a": -2.5, "b": []any{"x", nil}, "text": "two\nlines\n", "kept": []any{"007", "no", "1", "123456789012345678901234567890"}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
	}
}

func TestYAMLFaults(t *testing.T) {
	bomb := "any:\n  a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("  a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"cuont: 1\nwait: soon":              "f:1: unknown key \"cuont\"; did you mean \"count\"?\nf:2: wait: expected a duration",
		"zebra: 1":                          "the keys here are any, at, count,",
		"count: 1\r\n\r\ncount: 2":          `f:3: the key "count" is already on line 1`,
		"any: {a: 1, 'a': 2}":               "already on line 1",
		"any:\n\ta: 1":                      "f:2: a tab indents this line",
		"any:\n  a: 1\n\tb: 2":              "f:3: a tab indents this line",
		"any:\n\t- a":                       "f:2: a tab indents this line",
		"count:\u00a01\non: true":           "f:1: the line has a no-break space",
		"any:\n  a:\u00a0b":                 "f:2: the line has a no-break space",
		"any:\n\u00a0\u00a0a: b":            "f:2: the line has a no-break space",
		"any:\n  -\u00a0a":                  "f:2: the line has a no-break space",
		"any: [a,\u00a0b]":                  "f:1: the line has a no-break space",
		"```yaml\ncount: 1\n```":            "f:1: this line is a Markdown fence",
		"count: 1.5":                        "expected a whole number",
		"count: 0":                          "expected at least 1",
		"on: yes":                           "expected true or false",
		"wait: -1s":                         "expected a duration",
		"wait: 999999d":                     "expected a duration",
		"words:\n  - {a: b}":                "f:2: words[0]: expected a list",
		"version: [1]":                      "expected a single value, found a list",
		"- a":                               "expected keys and values",
		"count: 1\n---\ncount: 2":           "f:3: a second document",
		"count: 1\n---\n---\ncount: 2":      "f:4: a second document",
		"version: Note: a":                  `f:1: not valid YAML; put a value that has ": " in quotes`,
		"count: 1\nversion\non: true":       "f:2: not valid YAML",
		"any: [a,\n  b\ncount: 1":           "that starts on line 1",
		"any: {a:[b]}":                      "f:1: not valid YAML; put a space after each key's colon",
		"any: *a":                           "f:1: the alias has no anchor",
		"any:\n  a: &a {cuont: 1}\n<<: *a":  `f:2: unknown key "cuont"`,
		"any: !include x":                   "is not supported",
		"any: &a [*a]":                      "has no anchor",
		"any: {<<: x}":                      "<< merges",
		"any: [a":                           "f:1: not valid YAML",
		"\nany: caf\xe9":                    "f:2: the text is not UTF-8",
		"\"\\e[2J\": 1":                     `unknown key "\x1b[2J"`,
		bomb:                                "aliases expand",
		strings.Repeat("[", 50_000):         "nested more than 64 deep",
		strings.Repeat("- ", 50_000):        "nested more than 64 deep",
		strings.Repeat("k", 2000) + ": [a]": "longer than 1024 bytes",
		strings.Repeat(" ", MaxYAMLSize+1):  "larger than 1 MiB",
		"words: [" + strings.Repeat("{}, ", 30) + "]": "and 10 more",
	} {
		if err := YAML("f", []byte(text), new(sample)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q:\n got %.300v\nwant %s", text, err, want)
		}
	}
}

func TestANoBreakSpaceInTextIsKept(t *testing.T) {
	var got []any
	err := YAML("f", []byte("- 12\u00a0kg\n- a: Prix:\u00a012\n- '\u00a0'\n- | # why\n  Note:\u00a0x\n"), &got)
	if want := []any{"12\u00a0kg", map[string]any{"a": "Prix:\u00a012"}, "\u00a0", "Note:\u00a0x\n"}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestASecondDocumentChangesOnlyWhatItNames(t *testing.T) {
	type entry struct {
		A, B int
		List []int
	}
	type settings struct {
		Section entry
		Pointer *entry
		Entries map[string]entry
	}
	var got settings
	for _, text := range []string{
		"section: &e {a: 1, b: 1, list: [1, 1]}\npointer: *e\nentries: {x: *e, y: *e}",
		"section: &e {b: 2, list: [2]}\npointer: *e\nentries: {x: *e, z: *e}",
	} {
		if err := YAML("f", []byte(text), &got); err != nil {
			t.Fatal(err)
		}
	}
	both := entry{1, 2, []int{2}}
	if want := (settings{both, &both, map[string]entry{"x": both, "y": {1, 1, []int{1, 1}}, "z": {0, 2, []int{2}}}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestASchemaKeepsAHugeNumber(t *testing.T) {
	var got struct {
		Accepts json.RawMessage `schema:"true"`
	}
	err := YAML("f", []byte("accepts: {enum: [18446744073709551616, '18446744073709551616']}"), &got)
	if want := `{"enum":[18446744073709551616,"18446744073709551616"]}`; err != nil || string(got.Accepts) != want {
		t.Errorf("got %s, %v", got.Accepts, err)
	}
}

func FuzzYAML(f *testing.F) {
	f.Add([]byte("a: &x {b: [1, 2.5, ~]}\nc:\n  <<: *x\n  d: |\n    text\n  e:\n  - f: 'g'\n"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		var v any
		if YAML("f", raw, &v) != nil {
			return
		}
		if _, err := json.Marshal(v); err != nil {
			t.Errorf("%q gives a value that JSON cannot hold: %v", raw, err)
		}
	})
}
