package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/storage/record"
)

// expectation is what must hold after a scripted turn. What it leaves out is not checked, except
// that any defect must be listed.
type expectation struct {
	Status string  `yaml:"status" enum:"ok,unrouted,failed,pending_approval"`
	Agent  *string `yaml:"agent"`
	Active *string `yaml:"active"`
	// To is the role to which the plugin transfers.
	To *string `yaml:"to"`

	// Verdict and Reason are a guard's, and so then is Text.
	Verdict string  `yaml:"verdict" enum:"allow,block,rewrite"`
	Reason  phrases `yaml:"reason"`

	Text    phrases        `yaml:"text"`
	NotText phrases        `yaml:"not_text"`
	Matches string         `yaml:"matches"`
	Data    any            `yaml:"data"`
	Share   map[string]any `yaml:"share"`
	// Attachments has parts of the references to the user's files, or their names.
	Attachments []any `yaml:"attachments"`

	// Envelope is part of one that the plugin sent.
	Envelope any `yaml:"envelope"`
	// Call is part of the one that waits for the user's yes.
	Call       any     `yaml:"call"`
	ModelCalls *int    `yaml:"model_calls" min:"0"`
	Prompt     phrases `yaml:"prompt"`
	Defects    phrases `yaml:"defects"`
}

// phrases is written as one string, or as a list of them.
type phrases []string

func (p *phrases) UnmarshalYAML(decode func(any) error) error {
	var one string
	if decode(&one) == nil {
		*p = phrases{one}
		return nil
	}
	return decode((*[]string)(p))
}

func (p phrases) missingFrom(text string) []string {
	return slices.DeleteFunc(slices.Clone(p), func(phrase string) bool { return strings.Contains(text, phrase) })
}

// complain reports a key of the script that did not hold.
type complain func(key, format string, args ...any)

func (e expectation) check(seen *witness, prompts string, fail complain) {
	result := seen.result
	for _, field := range []struct {
		key  string
		want *string
		got  string
	}{
		{"status", new(cmp.Or(e.Status, result.Status)), result.Status},
		{"verdict", new(cmp.Or(e.Verdict, seen.verdict.Verdict)), seen.verdict.Verdict},
		{"agent", e.Agent, result.Agent}, {"active", e.Active, result.Active}, {"to", e.To, seen.transferred()},
	} {
		if field.want != nil && *field.want != field.got {
			fail(field.key, "expected %s, got %s", quote(*field.want), quote(field.got))
		}
	}
	for _, phrase := range e.Reason.missingFrom(seen.verdict.Reason) {
		fail("reason", "%s is not in %s", quote(phrase), quote(seen.verdict.Reason))
	}
	e.checkText(result.Text, fail)
	if difference := differs("data", e.Data, generic(result.Data)); difference != "" {
		fail("data", "%s", difference)
	}
	checkShare(e.Share, seen.shared, fail)
	e.checkAttachments(result.Attachments, fail)
	if e.Call != nil && result.Approval == nil {
		fail("call", "no call waits; list its tool or URL under the conversation's `confirm`")
	} else if e.Call != nil {
		held, _ := json.Marshal(result.Approval.Call) // The host has encoded it before.
		if difference := differs("call", e.Call, generic(held)); difference != "" {
			fail("call", "%s", difference)
		}
	}
	if e.Envelope != nil {
		e.checkEnvelope(seen.envelopes, fail)
	}
	if calls := result.Usage.ModelCalls; e.ModelCalls != nil && *e.ModelCalls != calls {
		fail("model_calls", "expected %d, got %d", *e.ModelCalls, calls)
	}
	for _, phrase := range e.Prompt.missingFrom(prompts) {
		fail("prompt", "the model was never sent %s", quote(phrase))
	}
	e.checkDefects(result, fail)
}

func (e expectation) checkText(text string, fail complain) {
	for _, phrase := range e.Text.missingFrom(text) {
		fail("text", "%s is not in %s", quote(phrase), quote(text))
	}
	for _, phrase := range e.NotText {
		if strings.Contains(text, phrase) {
			fail("not_text", "%s is in %s", quote(phrase), quote(text))
		}
	}
	if !regexp.MustCompile(e.Matches).MatchString(text) { // It was checked with its file.
		fail("matches", "%s does not match", quote(text))
	}
}

func (e expectation) checkAttachments(sent []abi.Attachment, fail complain) {
	if e.Attachments == nil {
		return
	}
	want := slices.Clone(e.Attachments)
	for i, item := range want {
		if name, isName := item.(string); isName {
			want[i] = map[string]any{"name": name}
		}
	}
	got := []any{}
	for _, file := range sent {
		got = append(got, map[string]any{"name": file.Name, "type": file.Type, "size": file.Size})
	}
	if difference := differs("attachments", want, got); difference != "" {
		fail("attachments", "%s", difference)
	}
}

func (e expectation) checkEnvelope(sent []record.Envelope, fail complain) {
	difference := "the plugin sent no valid envelope"
	for _, event := range sent {
		encoded, _ := json.Marshal(event.Envelope) // It was read from JSON.
		if difference = differs("envelope", e.Envelope, generic(encoded)); difference == "" {
			return
		}
	}
	fail("envelope", "%s", difference)
}

func (e expectation) checkDefects(result record.Result, fail complain) {
	var codes, unexpected []string
	for _, defect := range result.Defects {
		codes = append(codes, string(defect.Code))
		if !slices.Contains(e.Defects, string(defect.Code)) && (e.Status != record.StatusFailed || e.Defects != nil) {
			unexpected = appendNew(unexpected, describe(defect.Code, defect.Field, defect.Message))
		}
	}
	for _, defect := range unexpected {
		fail("defects", "unexpected %s", defect)
	}
	for _, code := range e.Defects {
		if !slices.Contains(codes, code) {
			fail("defects", "expected %s, got %q", quote(code), codes)
		}
	}
}

// differs says where got fails to include want, or returns "". An object includes some of its keys,
// a list some of its items, and a string any part of itself. An empty list or string asks for an empty one.
func differs(path string, want, got any) string {
	switch want := want.(type) {
	case nil:
		return ""
	case map[string]any:
		if object, ok := got.(map[string]any); ok {
			for _, key := range slices.Sorted(maps.Keys(want)) {
				if difference := differs(path+"."+key, want[key], object[key]); difference != "" {
					return difference
				}
			}
			return ""
		}
	case []any:
		list, ok := got.([]any)
		lacks := func(item any) bool {
			return !slices.ContainsFunc(list, func(other any) bool { return differs("", item, other) == "" })
		}
		if ok && (len(want) > 0 || len(list) == 0) && !slices.ContainsFunc(want, lacks) {
			return ""
		}
	case string:
		if text, ok := got.(string); ok && strings.Contains(text, want) && (want != "" || text == "") {
			return ""
		}
	default:
		if show(want) == show(got) {
			return ""
		}
	}
	return fmt.Sprintf("%s is %s, which does not include %s", path, show(got), show(want))
}

// generic reads JSON that the host has checked. Nothing is nil.
func generic(data json.RawMessage) (value any) {
	_ = json.Unmarshal(data, &value)
	return value
}

func show(value any) string {
	encoded, _ := record.Encode(value) // It came from JSON or YAML.
	return validate.Shorten(string(encoded), 200)
}
