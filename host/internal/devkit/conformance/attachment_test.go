package conformance

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/devkit/promptagent"
	"github.com/baton/baton/host/internal/testkit/must"
)

func checkIn(t *testing.T) []byte {
	wasm, _, err := promptagent.Compile("agent.yaml", []byte(`
name: check-in
prompt: Check passengers in.
scope: [{topic: check-in, description: Checking in, examples: [check me in, my boarding pass, when can I check in]}]
done: They have a boarding pass.
context: [booking, tier]
share: {booking: The booking number}
data: {required: [seat]}
attachments: [image/*, text/*, application/pdf]
tools: [{name: air/pass, files_to: user}, {name: air/map}]
`))
	must.OK(t, err)
	return wasm
}

func TestScriptsWithFactsDataAndFiles(t *testing.T) {
	report := check(t, checkIn(t), "", `conversations:
  - name: facts
    context: {tier: gold}
    shared: {seats: {booking: A1}, tips: {tier: platinum}}
    turns:
      - user: hello
        model: [{text: Hello.}]
        expect: {agent: check-in, share: {}, attachments: [], prompt: ['from="seats">{"booking":"A1"}', '{"tier":"gold"}']}
      - data: {clicked: 14A}
        model: [{call: share_facts, arguments: {booking: B2}}, {call: show_data, arguments: {seat: 14A}}, {text: Done.}]
        expect: {share: {booking: B2}, data: {seat: 14A}, prompt: '"clicked":"14A"'}
      - user: forget it
        model: [{call: share_facts, arguments: {booking: ""}}, {text: Done.}]
        expect: {share: {booking: null}, prompt: 'from="check-in">{"booking":"B2"}'}
  - name: files
    describe: {air/pass: {description: Prints a pass., parameters: {properties: {surname: {type: string}}}}}
    turns:
      - attachments: [s.yaml, {sample: a.png}, {sample: b.JPG}, {sample: c.gif}, {text: Row 14., name: note.txt}]
        model: [{call: air_map}, {call: air_pass}, {text: Here.}]
        tools:
          - {name: air/map, attachments: [{text: The exit is at row 12.}]}
          - {name: air/pass, content: Printed., attachments: [{sample: pass.pdf}]}
        expect:
          attachments: [pass.pdf, {type: application/pdf}]
          prompt: ["name: mislabelled", image/jpeg, Row 14., exit is at row 12, Prints a pass., surname]
  - name: denied
    deny: [attachment, share]
    turns:
      - attachments: [{sample: a.png}]
        model: [{call: share_facts, arguments: {booking: B2}}, {text: Sorry.}]
        expect: {share: {}, defects: share_refused, prompt: cannot open}
  - name: wrong
    turns:
      - user: hello
        model: [{call: share_facts, arguments: {booking: B2}}, {text: Done.}]
        expect: {share: {booking: null, tier: gold}, attachments: [pass.pdf]}
  - name: mislabelled
    turns: [{attachments: [{text: Words., name: a.png, type: image/png}], model: [{text: Hello.}]}]
`)
	for _, name := range []string{"facts", "files", "denied"} {
		expect(t, report, name, Passed)
	}
	expect(t, report, "wrong", Failed, `"booking" is "B2", and was not withdrawn`, `did not share "tier"`, "attachments is []")
	expect(t, report, "mislabelled", Failed, "s.yaml:38:", "a.png")
}

func TestAGuardsScriptHasDataAndFiles(t *testing.T) {
	wasm, _, err := promptagent.CompileGuard("guard.yaml", []byte("{name: cats, prompt: Block cats., attachments: [image/*]}"))
	must.OK(t, err)
	expect(t, check(t, wasm, "", `conversations:
  - name: sees
    turns:
      - guard: {at: message, data: {pet: 1}, attachments: [{sample: cat.png}, {sample: other.pdf}]}
        model: [{text: '{"verdict":"block"}'}]
        expect: {verdict: block, prompt: [cat.png, '"pet":1', "cannot open: 1"]}
`), "sees", Passed)
}

func TestMistakesWithFactsAndFiles(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "secret.txt")
	must.OK(t, os.WriteFile(outside, []byte("Secret."), 0o600))
	for conversation, want := range map[string]string{
		"turns: [{attachments: [a.png]}]":                                      `turns[0].attachments[0]: there is no file "a.png"`,
		"turns: [{attachments: [s.yaml]}]":                                     "(attachments.size); use a smaller file",
		"turns: [{attachments: [.]}]":                                          "is no ordinary file",
		"turns: [{attachments: ['" + outside + "']}]":                          "keep it in the script's folder",
		"turns: [{attachments: [../001/secret.txt]}]":                          "keep it in the script's folder",
		"turns: [{attachments: [{name: a.png}]}]":                              "give one of `file`, `text` and `sample`",
		"turns: [{attachments: [{sampel: a.png}]}]":                            `did you mean "sample"?`,
		"turns: [{user: a, tools: [{name: a/b, attachments: [{sample: a}]}]}]": "tools[0].attachments[0]: a sample's name must end in",
		"{shared: {booking: A1}, turns: [{user: a}]}":                          "shared.booking:",
		"{shared: {seats: {seat: 1}}, turns: [{user: a}]}":                     "shared.seats.seat: the plugin would never get it",
		"{shared: {check-in: {tier: 1}}, turns: [{user: a}]}":                  "this name is taken",
		"{describe: {air/other: {}}, turns: [{user: a}]}":                      "give a tool from needs.tools",
	} {
		_, err := tryCheck(t, checkIn(t), "attachments: {size: 10}", "conversations:\n- "+conversation)
		if !errors.As(err, new(ScriptError)) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "s.yaml:2:") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
