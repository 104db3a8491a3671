package abi_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/wat"
)

func find(t *testing.T, path, pattern string) (found []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
		found = append(found, string(match[1]))
	}
	if len(found) == 0 {
		t.Fatalf("%s has nothing like %s", path, pattern)
	}
	return found
}

const reference = "../docs/abi.md"

func TestTheReferenceListsThePlaceholders(t *testing.T) {
	listed := strings.Split(strings.Join(find(t, reference, `(?m)^> (.*)$`), " "), ", ")
	if want := validate.Placeholders(); !slices.Equal(listed, want) {
		t.Errorf("it lists %q, want %q", listed, want)
	}
}

func TestTheReferenceNamesEveryFieldAndCode(t *testing.T) {
	named := find(t, reference, "[`\"]([a-z0-9_]+)\\b")
	// The shapes of Chat Completions are documented elsewhere.
	named = append(named, "tool_calls", "function", "parameters")
	for _, file := range []string{"abi.go", "attachment.go", "declaration.go", "envelope.go", "guard.go", "imports.go", "model.go", "turn.go"} {
		for _, name := range find(t, file, `(?:json:|Code = )"([a-z0-9_]+)`) {
			if !slices.Contains(named, name) {
				t.Errorf("it lacks %s, from %s", name, file)
			}
		}
	}
}

func TestTheReferencesExamplesAreValid(t *testing.T) {
	examples := find(t, reference, "(?s)```json\n(.*?)```")
	identity, identityReport := validate.Identity([]byte(examples[0]))
	scope, scopeReport := validate.Scope([]byte(examples[1]))
	_, tableReport := validate.Transfers([]byte(examples[2]), identity.Name, scope)
	for _, report := range []validate.Report{identityReport, scopeReport, tableReport} {
		if len(report.Problems)+len(report.Warnings) > 0 {
			t.Errorf("a declaration has %+v", report)
		}
	}
	_, inEnvelope := validate.Envelope([]byte(examples[3]), validate.Rules{})
	outcome, inOutcome := validate.Outcome([]byte(examples[4]))
	_, inResult := validate.Result(outcome.Result, nil)
	_, inAnswer := validate.GuardAnswer([]byte(examples[6]), abi.AtTool)
	if err := validate.Decode([]byte(examples[5]), new(abi.GuardInput)); err != nil {
		t.Error(err)
	}
	if problems := slices.Concat(inEnvelope, inOutcome, inResult, inAnswer); len(problems) > 0 {
		t.Error(problems)
	}
}

func TestTheReferencesPluginAnswers(t *testing.T) {
	runtime, err := sandbox.Open(sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer runtime.Close()
	wasm, err := wat.Assemble(find(t, reference, "(?s)```wat\n(.*?)```")[0])
	if err != nil {
		t.Fatal(err)
	}
	module, err := runtime.Load(t.Context(), wasm, sandbox.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	result, err := module.Call(t.Context(), sandbox.Call{Export: abi.ExportHandle})
	if outcome, problems := validate.Outcome(result.Answer); outcome.Text != "Hello." {
		t.Errorf("it answered %q: %v, %v", result.Answer, problems, err)
	}
}
