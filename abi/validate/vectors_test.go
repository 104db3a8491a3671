package validate_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/abi/vectors"
)

type vector struct {
	Name     string
	Document json.RawMessage
	Text     string
	Problems []abi.Problem
	Warnings []string
	Self, At string
	Scope    abi.Scope
	Format   json.RawMessage
	Rules    struct {
		Accepts     json.RawMessage
		Require     []string
		TokenBudget int `json:"token_budget"`
		Delegation  bool
	}
	BeyondSchema bool `json:"beyond_schema"`
	Import       string
	Expect       json.RawMessage
	Outcome      json.RawMessage
}

func (v vector) input() []byte {
	if v.Document != nil {
		return v.Document
	}
	return []byte(v.Text)
}

var documents = []string{"identity", "scope", "transfers", "envelope", "outcome", "acceptance", "result", "guard-answer"}

func load(tb testing.TB, file string) []vector {
	tb.Helper()
	data, err := vectors.Files.ReadFile(file + ".json")
	var cases []vector
	if err == nil {
		err = json.Unmarshal(data, &cases)
	}
	if err != nil || len(cases) == 0 {
		tb.Fatalf("%s: %d cases, %v", file, len(cases), err)
	}
	return cases
}

func compile(tb testing.TB, raw []byte) *validate.Schema {
	tb.Helper()
	if raw == nil {
		return nil
	}
	schema, err := validate.CompileSchema(raw)
	if err != nil {
		tb.Fatal(err)
	}
	return schema
}

// judge runs the checker of one document, and returns what it kept, its problems and its warnings.
func judge(tb testing.TB, document string, v vector) (kept any, problems []abi.Problem, warnings []string) {
	var report validate.Report
	switch document {
	case "identity":
		kept, report = validate.Identity(v.input())
	case "scope":
		kept, report = validate.Scope(v.input())
	case "transfers":
		kept, report = validate.Transfers(v.input(), v.Self, v.Scope)
	case "envelope":
		var checked validate.Checked
		checked, problems = validate.Envelope(v.input(), validate.Rules{Accepts: compile(tb, v.Rules.Accepts),
			Require: v.Rules.Require, TokenBudget: v.Rules.TokenBudget, Delegation: v.Rules.Delegation})
		kept = checked.Envelope
	case "outcome":
		kept, problems = validate.Outcome(v.input())
	case "acceptance":
		kept, problems = validate.Acceptance(v.input())
	case "result":
		kept, problems = validate.Result(v.input(), compile(tb, v.Format))
	case "guard-answer":
		kept, problems = validate.GuardAnswer(v.input(), cmp.Or(v.At, abi.AtMessage))
	}
	for _, p := range report.Problems {
		problems = append(problems, abi.Problem{Field: p.Field, Reason: p.Message})
	}
	for _, w := range report.Warnings {
		warnings = append(warnings, w.Field)
	}
	return kept, problems, warnings
}

func places(problems []abi.Problem) []string {
	var out []string
	for _, p := range problems {
		out = append(out, string(p.Code)+" at "+p.Field)
	}
	slices.Sort(out)
	return out
}

// suits applies a published schema with the library alone, as an outside tool would.
func suits(t *testing.T, name string, data []byte) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(validate.SchemaJSON(name)))
	if err != nil {
		t.Fatal(name, err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("test:///schema", document); err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("test:///schema").Validate(value)
}

func marshal(tb testing.TB, v any) []byte {
	tb.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func wantSameJSON(t *testing.T, got any, want []byte) {
	t.Helper()
	var a, b any
	if json.Unmarshal(marshal(t, got), &a) != nil || json.Unmarshal(want, &b) != nil || !reflect.DeepEqual(a, b) {
		t.Errorf("got  %s\nwant %s", marshal(t, got), want)
	}
}

func TestHostVectors(t *testing.T) {
	for _, document := range documents {
		for _, v := range load(t, document) {
			t.Run(document+"/"+v.Name, func(t *testing.T) {
				_, problems, warnings := judge(t, document, v)
				for _, p := range problems {
					t.Logf("%s %s", p.Field, p.Reason)
				}
				if got, want := places(problems), places(v.Problems); !slices.Equal(got, want) {
					t.Errorf("problems %q, want %q", got, want)
				}
				if !slices.Equal(warnings, v.Warnings) {
					t.Errorf("warnings %q, want %q", warnings, v.Warnings)
				}
				if v.Document == nil {
					return
				}
				err := suits(t, document, v.Document)
				if agree := (err == nil) == (len(problems) == 0); agree == v.BeyondSchema {
					t.Errorf("beyond_schema is %v, but the schema says: %v", v.BeyondSchema, err)
				}
			})
		}
	}
}

func TestInputVectors(t *testing.T) {
	for file, document := range map[string]string{"turns": "turn", "guard-inputs": "guard-input"} {
		for _, v := range load(t, file) {
			t.Run(document+"/"+v.Name, func(t *testing.T) {
				input := reflect.New(types[document]).Interface()
				if err := validate.Decode(v.input(), input); err != nil {
					t.Fatal(err)
				}
				wantSameJSON(t, input, v.Expect)
				if err := suits(t, document, v.Expect); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

func TestReplyVectors(t *testing.T) {
	for _, v := range load(t, "replies") {
		t.Run(v.Import+"/"+v.Name, func(t *testing.T) {
			var reply abi.Reply
			if err := validate.Decode(v.input(), &reply); err != nil {
				t.Fatal(err)
			}
			if typ, ok := types[v.Import+"-reply"]; ok && reply.OK != nil {
				value := reflect.New(typ).Interface()
				if err := validate.Decode(reply.OK, value); err != nil {
					t.Fatal(err)
				}
				reply.OK = marshal(t, value)
				if err := suits(t, v.Import+"-reply", reply.OK); err != nil {
					t.Error(err)
				}
			}
			wantSameJSON(t, reply, v.Expect)
			if err := suits(t, "reply", v.Expect); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestWriteVectorsSurviveTheHost(t *testing.T) {
	for _, v := range load(t, "writes") {
		t.Run(v.Name, func(t *testing.T) {
			outcome, problems := validate.Outcome(v.Outcome)
			if outcome.Envelope != nil {
				checked, more := validate.Envelope(outcome.Envelope, validate.Rules{})
				outcome.Envelope, problems = marshal(t, checked.Envelope), append(problems, more...)
			}
			if outcome.Result != nil {
				result, more := validate.Result(outcome.Result, nil)
				outcome.Result, problems = marshal(t, result), append(problems, more...)
			}
			if problems != nil {
				t.Error(problems)
			}
			wantSameJSON(t, outcome, v.Outcome)
		})
	}
}
