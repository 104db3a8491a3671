package validate_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
)

func envelopeWith(task, inputs string) []byte {
	return fmt.Appendf(nil, `{"version":1,"task":"%s","inputs":%s,"constraints":[],"done_criteria":["It is answered."]}`, task, inputs)
}

// repeat joins n copies of format, in which %d stands for the copy's number, with commas.
func repeat(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "%d", fmt.Sprint(i))
	}
	return strings.Join(parts, ",")
}

func TestDecodeRefuses(t *testing.T) {
	for input, want := range map[string]string{
		``:                              "is empty",
		`{"url":"a"`:                    "ends too soon",
		`{"url":"a"} x`:                 "is not JSON",
		"{\"url\":\"\xff\"}":            "invalid UTF-8",
		`{"url":"a","url":"b"}`:         "url: is repeated",
		`{"other":[{"a":1,"a":2}]}`:     "other[0].a: is repeated",
		`{"url":5}`:                     "url: must be a string",
		`{"headers":{"a\u001b[2J":[]}}`: `headers["a\x1b[2J"]: must be a string`,
		`{"body_base64":"!"}`:           "body_base64: must be a string of padded standard base64",
		`[]`:                            "must be an object",
		`{"n":1e401}`:                   "exponent is over 400",
		strings.Repeat("7", 401):        "length or exponent",
		strings.Repeat("[", 1<<20):      "nests deeper than 64",
	} {
		if err := validate.Decode([]byte(input), new(abi.HTTPRequest)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", input, err, want)
		}
	}
}

func TestDecodeTreatsNullAsAbsentButForState(t *testing.T) {
	var outcome abi.Outcome
	err := validate.Decode([]byte(`{"kind":"reply","KIND":"x","text":"[[1e999","data":null,"state":null}`), &outcome)
	if err != nil || outcome.Kind != abi.KindReply || outcome.Data != nil || string(outcome.State) != "null" {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestOutcomeKeepsOnlyItsKindsFields(t *testing.T) {
	data := []byte(`{"kind":"reply","text":"a","to":"x","envelope":{},"result":{},"message":"m","state":{"k": 1}}`)
	outcome, _ := validate.Outcome(data)
	clear(data)
	wantSameJSON(t, outcome, []byte(`{"kind":"reply","text":"a","state":{"k":1}}`))
}

func TestTokensAreO200k(t *testing.T) {
	for text, want := range map[string]int{"": 0, "hello world": 2, "antidisestablishmentarianism": 6, "お誕生日おめでとう": 8} {
		if got := validate.Tokens(text); got != want {
			t.Errorf("%q is %d tokens, want %d", text, got, want)
		}
	}
}

func TestBudgetIsExact(t *testing.T) {
	data := envelopeWith("Résumé <the> invoices.", "{}")
	size := validate.Tokens(string(data))
	var padded bytes.Buffer
	spelled := strings.NewReplacer("é", `\u00e9`, "<", `\u003c`, `{"version"`, `{"provenance":{"id":"x"},"claims":null,"version"`)
	if err := json.Indent(&padded, []byte(spelled.Replace(string(data))), "", "        "); err != nil {
		t.Fatal(err)
	}
	checked, problems := validate.Envelope(padded.Bytes(), validate.Rules{TokenBudget: size})
	if problems != nil || checked.Tokens != size || checked.Envelope.Provenance != nil {
		t.Errorf("at the budget of %d: %+v, %v", size, checked, problems)
	}
	_, problems = validate.Envelope(data, validate.Rules{TokenBudget: size - 1})
	if len(problems) != 1 || !strings.Contains(problems[0].Reason, "split the task, or pass an id or URL") {
		t.Errorf("one over: %v", problems)
	}
}

func TestCountingStopsSoonAfterTheBudget(t *testing.T) {
	for _, unit := range []string{"a", "A", " ", "-", "7", "語", "\u0301", `\n `} {
		checked, problems := validate.Envelope(envelopeWith("Read"+strings.Repeat(unit, 1<<20/len(unit)), "{}"), validate.Rules{TokenBudget: 200})
		if len(problems) != 1 || problems[0].Code != abi.CodeEnvelopeTooLarge || checked.Tokens > 400+4096 {
			t.Errorf("a megabyte of %q: counted %d, %v", unit, checked.Tokens, problems)
		}
	}
	// Few tokens in many bytes are still within the budget.
	if _, problems := validate.Envelope(envelopeWith("Read"+strings.Repeat(" ", 40_000), "{}"), validate.Rules{}); problems != nil {
		t.Error(problems)
	}
}

func TestEveryPlaceholderIsVague(t *testing.T) {
	for _, phrase := range validate.Placeholders() {
		for _, task := range []string{phrase, " <" + strings.ToUpper(phrase) + ">. "} {
			if _, problems := validate.Envelope(envelopeWith(task, "{}"), validate.Rules{}); len(problems) != 1 || problems[0].Code != abi.CodeEnvelopeVague {
				t.Errorf("%q: %v", task, problems)
			}
		}
	}
}

func TestInputsAreDeliveredAsChecked(t *testing.T) {
	accepts := compile(t, []byte(`{"properties":{"note":{"type":"string"}}}`))
	checked, problems := validate.Envelope(envelopeWith("Look.", `{"note":null,"a":[null,{"b":null,"c":1}]}`), validate.Rules{Accepts: accepts})
	if got := string(checked.Envelope.Inputs); problems != nil || got != `{"a":[null,{"c":1}]}` {
		t.Errorf("got %s, %v", got, problems)
	}
}

func TestFaultsAreCapped(t *testing.T) {
	_, problems := validate.Result([]byte("{"+repeat(50_000, `"k%d":1`)+"}"), nil)
	if len(problems) != validate.MaxProblems+1 || !strings.Contains(problems[validate.MaxProblems].Reason, "more faults") {
		t.Errorf("%d problems", len(problems))
	}
}

func TestDeclarationsKeepWhatWasValid(t *testing.T) {
	id, _ := validate.Identity([]byte(`{"name":"router","vendor":"Acme","needs":{"kv":true,"model":1,
		"http":["x","https://a.example/","https://a.example/"]},"config":7}`))
	wantSameJSON(t, id, []byte(`{"name":"","vendor":"Acme","needs":{"kv":true,"http":["https://a.example/"]}}`))
	scope, _ := validate.Scope([]byte(`{"topics":[7,{"topic":"tax","examples":["vat?",""]}],"accepts":{"$ref":"x"}}`))
	wantSameJSON(t, scope, []byte(`{"topics":[{"topic":"tax","description":"","examples":["vat?"]}]}`))
	table, _ := validate.Transfers([]byte(`{"transfers":[{"when":"a","to":"me"},{"when":"b","examples":["VAT","keys"],"to":"you"}],
		"otherwise":"me"}`), "me", scope)
	wantSameJSON(t, table, []byte(`{"transfers":[{"when":"b","examples":["keys"],"to":"you"}],"otherwise":"","done":""}`))
}

func TestDeclarationLimits(t *testing.T) {
	scope := func(topics, examples, length int) []byte {
		return fmt.Appendf(nil, `{"topics":[{"topic":"t","description":"%s","examples":[%s]},%s]}`,
			strings.Repeat("é", length), repeat(examples, `"example %d"`), repeat(topics-1, `{"topic":"t%d","description":"d"}`))
	}
	if _, report := validate.Scope(scope(validate.MaxTopics, validate.MaxExamples, validate.MaxDescription)); report.Problems != nil {
		t.Errorf("at the limits: %v", report.Problems)
	}
	kept, report := validate.Scope(scope(validate.MaxTopics+1, validate.MaxExamples+9, validate.MaxDescription+1))
	if len(report.Problems) != 3 || len(kept.Topics) != validate.MaxTopics || len(kept.Topics[0].Examples) != validate.MaxExamples {
		t.Errorf("over the limits: %d topics, %v", len(kept.Topics), report.Problems)
	}
}

func ExampleEnvelope() {
	_, problems := validate.Envelope([]byte(`{"version":1,"task":"TBD","inputs":{},"doneCriteria":["It is sent."]}`), validate.Rules{})
	for _, p := range problems {
		fmt.Println(p.Code, p.Field, p.Reason)
	}
	// Output:
	// envelope_invalid doneCriteria is not a known field: write "done_criteria"
	// envelope_vague task is only the placeholder "TBD": say what the receiver must do
	// envelope_invalid constraints is missing: write [] if there are none
	// envelope_invalid done_criteria is missing: say how the receiver can tell that the task is done
}
