package conformance

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/devkit/promptagent"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/sandbox/wat"
)

const allow = `{"verdict":"allow"}`

func alwaysAnswers(answer string) []byte {
	return hosttest.Constant(map[string]string{"describe": `{"name":"door"}`, "guard": answer})
}

// guardThat runs code, which finds request at 0x2000 and its size in $n, and then allows.
func guardThat(needs, code, request string) []byte {
	identity := `{"name":"door","needs":` + needs + `}`
	return wat.MustAssemble(fmt.Sprintf(`(import "baton_v1" "write" (func $write (param i32 i32)))
		(import "baton_v1" "http" (func $http (param i32 i32) (result i32))) (import "baton_v1" "emit" (func (param i32 i32) (result i32)))
		(import "baton_v1" "kv" (func $kv (param i32 i32) (result i32))) (import "baton_v1" "read" (func $read (param i32)))
		(memory (export "memory") 1) (data (i32.const 0) %q) (data (i32.const 0x1000) %q) (data (i32.const 0x2000) %q)
		(func (export "baton_describe") (param i32) (call $write (i32.const 0) (i32.const %d)))
		(func $judge (export "baton_guard") (param $size i32) (local $n i32) (local.set $n (i32.const %d)) %s (call $write (i32.const 0x1000) (i32.const %d)))`,
		identity, allow, request, len(identity), len(request), code, len(allow)))
}

func promptedGuard(t *testing.T) []byte {
	wasm, _, err := promptagent.CompileGuard("guard.yaml", []byte(`
name: door
prompt: Block what is not about {{config:subject}}.
text: Only {{config:subject}}, please.
config: {properties: {subject: {type: string, default: bikes}}}`))
	must.OK(t, err)
	return wasm
}

func TestAGuardGetsOnlyAGuardsChecks(t *testing.T) {
	report := check(t, guardThat(`{"context":["plan"]}`, "", ""), "", "")
	expect(t, report, "declaration", Passed, "the identity is valid", "imports emit, which a guard may not call", "context, which a guard is never given")
	expect(t, report, "verdicts", Passed, "message allow, reply allow, envelope allow, tool allow, http allow")
	expect(t, report, "guard limits", Passed, "13 calls")
	if len(report.Checks) != 3 {
		t.Errorf("got %+v", report.Checks)
	}
}

func TestAnAgentThatGuardsGetsBoth(t *testing.T) {
	wasm := hosttest.Constant(map[string]string{
		"describe": `{"name":"orders"}`, "scope": deliveries, "transfers": toBilling, "handle": reply, "guard": `{"verdict":"block"}`,
	})
	report := check(t, wasm, "", `conversations:
  - name: both
    turns:
      - {user: hello, expect: {status: ok, text: Three days}}
      - {guard: {at: message, text: hello}, expect: {verdict: block}}`)
	for _, name := range []string{"scope", "limits", "verdicts", "guard limits", "both"} {
		expect(t, report, name, Passed)
	}
}

func TestFailsAGuardWithNoVerdict(t *testing.T) {
	for answer, phrases := range map[string][]string{
		`{"verdict":"rewrite","text":"Other."}`: {"on an envelope", `cannot be "rewrite"`, "on a tool call", "on an HTTP request"},
		`{"verdict":"yes"}`:                     {"on a message", `cannot be "yes"`},
		`{"verdict":"error","reason":"lost"}`:   {"on a message", "agent_error: lost"},
	} {
		expect(t, check(t, alwaysAnswers(answer), "", ""), "verdicts", Failed, phrases...)
	}
	report := check(t, alwaysAnswers(`{"verdict":"error","reason":"lost"}`), "", "")
	expect(t, report, "guard limits", Passed, "a tool call with no arguments would pass unjudged")
}

func TestFailsAGuardThatBreaksALimit(t *testing.T) {
	const onLong = `(if (i32.gt_u (local.get $size) (i32.const 30000)) (then %s))`
	for code, phrases := range map[string][]string{
		`(loop (br 0))`: {"out_of_fuel", "endless loop"},
		`unreachable`:   {"baton_guard ended with trap", "at judge", "Mend the crash"},
		`return`:        {"without writing an answer", "with a verdict"},
	} {
		report := check(t, guardThat(`{}`, fmt.Sprintf(onLong, code), ""), "defaults: {limits: {cpu: 10ms}}", "")
		expect(t, report, "verdicts", Passed)
		expect(t, report, "guard limits", Failed, append(phrases, "on a message of the largest size")...)
	}
}

func TestAGuardThatAsksAModel(t *testing.T) {
	const script = "conversations: [{name: script, turns: [{guard: {at: message, text: hello}, expect: {verdict: allow}}]}]"
	report := check(t, promptedGuard(t), "", script)
	for _, name := range []string{"verdicts", "guard limits", "script"} {
		expect(t, report, name, Skipped, "none is configured")
	}
	for said, status := range map[string]string{allow: Passed, "It looks fine to me.": Failed} {
		server := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Text(said) })
		report = check(t, promptedGuard(t), "model: {name: m, base_url: "+server.URL+"}", script)
		expect(t, report, "verdicts", status)
		expect(t, report, "script", status)
	}
}

func TestScriptsForAGuard(t *testing.T) {
	report := check(t, promptedGuard(t), "", `conversations:
  - name: wrong
    turns:
      - guard: {at: message, text: hello}
        model: [{text: '{"verdict":"block","reason":"A greeting."}'}]
        expect:
          verdict: allow
          reason: football
          text: boats
  - name: every place
    config: {subject: boats}
    turns:
      - guard: {at: reply, agent: billing, text: Buy a bike.}
        model: [{text: '{"verdict":"block","reason":"A bike."}'}]
        expect: {verdict: block, reason: bike, text: Only boats, prompt: [about boats, billing, Buy a bike.], model_calls: 1}
      - guard: {at: envelope, to: sales, envelope: {task: Sell a canoe.}}
        model: [&allow {text: '{"verdict":"allow"}'}]
        expect: {verdict: allow, prompt: [sales, canoe]}
      - {guard: {at: tool, request: {name: shop/buy, arguments: {item: oar}}}, model: [*allow], expect: {prompt: oar}}
      - {guard: {at: http, request: {url: "https://example.com/sail"}}, model: [*allow], expect: {prompt: sail}}
  - name: unclear
    turns: [{guard: {at: message, text: hi}, model: [{text: allow}], expect: {status: failed, defects: agent_error}}]
  - name: unexpected
    turns: [{guard: {at: message, text: hi}, model: [{text: allow}], expect: {verdict: block}}]
`)
	expect(t, report, "wrong", Failed, `s.yaml:7: turns[0].expect.verdict: expected "allow", got "block"`,
		`s.yaml:8: turns[0].expect.reason: "football" is not in "A greeting."`, `"boats" is not in "Only bikes, please."`)
	expect(t, report, "every place", Passed)
	expect(t, report, "unclear", Passed)
	expect(t, report, "unexpected", Failed, "unexpected agent_error: the model gave no verdict")
}

func TestAGuardsRequestsGoToTheScript(t *testing.T) {
	wasm := guardThat(`{"http":["https://lists.example/"],"secrets":["key"]}`, `(drop (call $http (i32.const 0x2000) (local.get $n)))`,
		`{"url":"https://lists.example/a","headers":{"Authorization":"{{secret:key}}"}}`)
	report := check(t, wasm, "", `conversations:
  - {name: answered, turns: [{guard: {at: message, text: hi}, http: [{url: "https://lists.example/"}]}]}
  - {name: unanswered, turns: [{guard: {at: message, text: hi}}]}`)
	expect(t, report, "answered", Passed)
	expect(t, report, "unanswered", Failed, "s.yaml:3: turns[0].guard: the script has no reply to GET")
}

func TestAConversationsGuardTurnsShareStorage(t *testing.T) {
	// It claims a key, and writes "block" over its "allow" if the reply starts with {"er.
	const claim = `(drop (call $kv (i32.const 0x2000) (local.get $n))) (call $read (i32.const 0x3000))
		(if (i32.eq (i32.load8_u (i32.const 0x3003)) (i32.const 0x72)) (then (i32.store (i32.const 0x100c) (i32.const 0x636f6c62))
			(i32.store8 (i32.const 0x1010) (i32.const 0x6b))))`
	const once = `turns: [{guard: {at: message, text: a}, expect: {verdict: allow}}, {guard: {at: message, text: b}, expect: {verdict: block}}]`
	report := check(t, guardThat(`{"kv":true}`, claim, `{"op":"set","key":"k","value":1,"expect_absent":true}`), "",
		"conversations: [{name: first, "+once+"}, {name: second, "+once+"}]")
	expect(t, report, "first", Passed)
	expect(t, report, "second", Passed)
}

func TestTheExampleOnTopic(t *testing.T) {
	read := func(path string) []byte {
		data, err := os.ReadFile("../../../../plugins/examples/airline/on-topic/" + path)
		must.OK(t, err)
		return data
	}
	settings := "agents: {on-topic: {config: {subject: flights}}}"
	wasm, warnings, err := promptagent.CompileGuard("guard.yaml", read("guard.yaml"))
	must.OK(t, err)
	report := check(t, wasm, settings, string(read("tests/scripted.yaml")))
	if len(warnings)+len(report.Failed()) > 0 || len(report.Checks)-len(report.Skipped()) != 3 {
		t.Errorf("got %q and %+v", warnings, report.Checks)
	}
	report = check(t, wasm, settings, string(read("tests/judgement.yaml")))
	expect(t, report, "allows greetings and short follow-ups", Skipped, "none is configured")
}

func TestMistakesInAGuardsScript(t *testing.T) {
	for turn, want := range map[string]string{
		"{user: hi}":                                          "turns[0]: the plugin only guards",
		"{guard: {text: hi}}":                                 "guard.at: is missing",
		"{guard: {at: mesage}}":                               "guard.at:",
		"{guard: {at: reply}}":                                "guard.text: is missing",
		"{guard: {at: tool, text: hi}}":                       "guard.text: a guard at tool gets `request`",
		"{guard: {at: tool, request: {url: a}}}":              "guard.request: give the tool's `name`",
		"{guard: {at: http}}":                                 "guard.request: give the `url`",
		"{guard: {at: envelope, envelope: {task: TBD}}}":      "guard.envelope: the host would refuse it before any guard: task",
		"{guard: {at: reply, text: hi}, expect: {to: sales}}": "expect.to: has no meaning",
	} {
		_, err := tryCheck(t, alwaysAnswers(allow), "", "conversations:\n- turns: ["+turn+"]")
		if !errors.As(err, new(ScriptError)) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "s.yaml:2:") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
