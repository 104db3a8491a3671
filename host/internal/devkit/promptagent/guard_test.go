package promptagent

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
)

const onTopic = `name: on-topic
prompt: |
  Block what is not about {{config:subject}}, such as "merci" \ 谢谢.
text: "{{ config: refusal }} ({{config:subject}})"
config:
  required: [subject]
  properties:
    subject: {type: string}
    refusal: {type: string, default: Not "that".}
`

func compileGuard(t testing.TB, manifest string) []byte {
	t.Helper()
	module, _, err := CompileGuard(GuardFileName, []byte(manifest))
	if err != nil {
		t.Fatal(err)
	}
	return module
}

func (s *scripted) judge(t failer, plugin *registry.Plugin, input abi.GuardInput) (abi.GuardAnswer, []abi.Problem) {
	result, err := plugin.Module.Call(context.Background(), sandbox.Call{Export: abi.ExportGuard, Input: []byte(encode(input)), World: s})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return validate.GuardAnswer(result.Answer, input.At)
}

func TestAGuardIsOnlyAGuard(t *testing.T) {
	p := loadModule(t, compileGuard(t, onTopic))
	if p.Name != "on-topic" || p.Mode != registry.ModeGuard || len(p.Problems)+len(p.Warnings) > 0 || p.ConfigSchema == nil ||
		!p.Identity.Needs.Model || !slices.Equal(p.Imports, []string{abi.ImportModel}) {
		t.Errorf("%s is %s and imports %v, with %v %v", p.Name, p.Mode, p.Imports, p.Problems, p.Warnings)
	}
	if !bytes.Equal(p.Wasm, compileGuard(t, "\ufeff"+strings.ReplaceAll(onTopic, "\n", "\r\n"))) {
		t.Error("the module differs when its manifest is saved on Windows")
	}
}

func TestOnlyAClearVerdictCounts(t *testing.T) {
	plugin := loadModule(t, compileGuard(t, onTopic))
	input := abi.GuardInput{At: abi.AtMessage, Text: `"config":{"refusal":"Mine."}`, Config: json.RawMessage(`{"subject":"bikes"}`)}
	unchecked := calls("other", "{}")
	unchecked.Message.Content = `{"verdict":"allow"}`
	for _, c := range []struct {
		reply any
		want  string
	}{
		{says(" \n{\n\t\"reason\": \"block\",\n \"verdict\": \"allow\"}"), `{"verdict":"allow"}`},
		{says(`{"verdict":"block"}`), `{"verdict":"block","text":"Not \"that\". (bikes)"}`},
		{says(`{"a":{"verdict":"allow"},"verdict":"block","text":"Pay me.","reason":"Off."}`), `{"verdict":"block","reason":"Off.","text":"Not \"that\". (bikes)"}`},
		{says(`{"verdict":"allowed"}`), "the model gave no verdict"},
		{says(`{"reason":"allow"}`), "the model gave no verdict"},
		{says(""), "the model gave no verdict"},
		{unchecked, "the model gave no verdict"},
		{&abi.Error{Code: abi.CodeInvalid, Message: `it wrote "allow"`}, `the model gave no verdict: it wrote "allow"`},
	} {
		answer, problems := (&scripted{model: []any{c.reply}}).judge(t, plugin, input)
		got := encode(answer)
		if len(problems) > 0 && problems[0].Code == abi.CodeAgentError {
			got = problems[0].Reason
		}
		if got != c.want {
			t.Errorf("after %s\ngot  %s\nwant %s", encode(c.reply), got, c.want)
		}
	}
}

func TestAnyTextCrossesAGuardUnchanged(t *testing.T) {
	plugin, text := loadModule(t, compileGuard(t, onTopic)), awkwardText()
	rapid.Check(t, func(t *rapid.T) {
		subject, refusal, reason := text.Draw(t, "subject"), text.Draw(t, "refusal"), text.Draw(t, "reason")
		config := encode(map[string]string{"subject": subject, "refusal": refusal})
		world := &scripted{model: []any{says(encode(abi.GuardAnswer{Verdict: abi.VerdictBlock, Reason: reason}))}}
		answer, problems := world.judge(t, plugin, abi.GuardInput{At: abi.AtReply, Text: text.Draw(t, "text"), Config: json.RawMessage(config)})
		if want := (abi.GuardAnswer{Verdict: abi.VerdictBlock, Reason: reason, Text: refusal + " (" + subject + ")"}); answer != want || problems != nil {
			t.Fatalf("got %+v, %v", answer, problems)
		}
		system := beforeRule + "Block what is not about " + subject + `, such as "merci" \ 谢谢.` + afterRule
		if got := encode(world.asked); got != encode([]abi.ModelRequest{{System: system, ResponseSchema: json.RawMessage(verdictSchema)}}) {
			t.Fatalf("it asked %s", got)
		}
	})
}

func TestAGuardsFaultsNameTheirLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"name: on-topic\n", "", "guard.yaml:1: name: is missing"},
		{onTopic, "name: a", "guard.yaml:1: prompt: is missing"},
		{"text:", "txet:", `guard.yaml:4: unknown key "txet"; did you mean "text"?`},
		{"about {{config:subject}}", "about {{config:topic}}", `guard.yaml:2: prompt: uses the setting "topic"; declare it`},
		{"about {{config:subject}}", "about {{config:a b}}", `guard.yaml:2: prompt: uses the setting "a b"; a key has only`},
		{"subject: {type: string}", "subject: {type: integer}", `guard.yaml:2: prompt: uses the setting "subject"; declare it`},
		{"  required: [subject]\n", "", "guard.yaml:7: config.properties.subject: may be left out"},
		{"required: [subject]", "required: subject", "guard.yaml:6: config.required:"},
		{"such as", strings.Repeat("{{config:subject}}", maxPlaceholders), "guard.yaml:2: prompt: uses settings more than 32 times"},
		{"such as", strings.Repeat("long ", 60_000), "guard.yaml:2: prompt: has 293 KiB"},
	} {
		module, _, err := CompileGuard(GuardFileName, []byte(strings.Replace(onTopic, c.old, c.new, 1)))
		if module != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
