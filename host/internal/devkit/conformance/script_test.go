package conformance

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestScriptsWithAModel(t *testing.T) {
	report := check(t, prompted(t), "", "\ufeff"+strings.ReplaceAll(`conversations:
  - name: wrong
    turns:
      - user: hello
        model: [{text: Hi.}, {text: Never asked.}]
        expect:
          agent: billing
          text: [Hi, Bye]
          not_text: Hi
          matches: ^Bye
          model_calls: 2
          envelope: {task: x}
  - name: unscripted
    turns: [{user: hello, model: [{call: shop_track, arguments: {order: 7}}], tools: [{name: shop/track, arguments: {order: 8}}]}]
  - name: tools
    turns:
      - user: where is order 7?
        model: [{call: shop_track, arguments: {order: 7, by: air}}, {text: It is in Oslo.}]
        tools: [{name: shop/track, arguments: {order: 7}, content: Oslo depot}]
        expect: {agent: orders, active: orders, text: Oslo, prompt: [Oslo depot, three days], model_calls: 2}
      - user: thanks
        model: [{call: finish, arguments: {text: Bye.}}]
        expect: {active: "", prompt: where is order 7}
  - name: repair
    neighbours:
      billing: {accepts: {type: object, required: [account]}, reply: Here it is.}
    turns:
      - user: my invoice
        model:
          - {call: transfer_to_billing, arguments: {task: Send it., inputs: {}, constraints: [], done_criteria: [It is sent.]}}
          - {call: transfer_to_billing, arguments: {task: Send it., inputs: {account: a-1}, constraints: [], done_criteria: [It is sent.]}}
        expect:
          {to: billing, agent: billing, text: Here it is., defects: envelope_invalid, prompt: inputs.account,
           envelope: {inputs: {account: a-1}, constraints: [], done_criteria: [sent]}}
  - name: handed
    turns:
      - {user: and now?, envelope: {task: Find order 9., constraints: [Be brief.]}, model: [{text: Found.}], expect: {prompt: [order 9, Be brief.]}}
  - name: down
    turns: [{user: hello, model: [{error: overloaded}], expect: {status: failed}}]
  - name: unexpected
    turns: [{user: hello, model: [{error: overloaded}]}]
  - name: denied
    deny: [model]
    turns: [{user: hello, expect: {status: failed, defects: agent_error}}]
`, "\n", "\r\n"))
	expect(t, report, "wrong", Failed,
		"s.yaml:5: turns[0].model: the plugin never asked for model reply 2", `s.yaml:7: turns[0].expect.agent: expected "billing", got "orders"`,
		`s.yaml:8: turns[0].expect.text: "Bye" is not in "Hi."`, "s.yaml:9:", "s.yaml:10:", "expected 2, got 1", "sent no valid envelope")
	expect(t, report, "unscripted", Failed, `no reply to the tool shop/track with {"order":7}`, "no reply to model call 2")
	expect(t, report, "unexpected", Failed, "unexpected agent_error", "overloaded")
	for _, name := range []string{"tools", "repair", "handed", "down", "denied"} {
		expect(t, report, name, Passed)
	}
}

func TestScriptedHTTPReachesNoServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the check made a real request") }))
	defer server.Close()
	g := relay(`{"http":["{{config:base}}"],"secrets":["key"]}`, "http",
		`{"method":"POST","url":"`+server.URL+`/v1/orders?id=7","headers":{"Authorization":"{{secret:key}}"},"body":"order=7"}`)
	report := check(t, g.assemble(), "agents: {orders: {config: {base: '"+server.URL+"/v1/'}}}", strings.ReplaceAll(`conversations:
  - name: answered
    turns:
      - user: hello
        http: [{method: POST, url: URL/v1/orders, sent: order=7, status: 201, json: {at: Oslo}}]
        expect: {data: {ok: {status: 201, body: Oslo, headers: {content-type: json}}}}
      - {user: hello, http: [{url: URL/, error: down}], expect: {data: {error: {code: unavailable}}}}
  - name: other
    turns: [{user: hello, http: [{url: URL/v1/orders, sent: order=8}]}]
  - name: outside
    config: {base: URL/v2/}
    turns: [{user: hello, http: [{url: URL/}]}]
`, "URL", server.URL))
	expect(t, report, "answered", Passed)
	expect(t, report, "other", Failed, "no reply to POST", "order=7", "never asked for")
	expect(t, report, "outside", Failed, "the host refused the plugin's call: denied")
}

func TestStandInsTakeTasksAndRefuseEnvelopes(t *testing.T) {
	envelope := strings.Replace(plainEnvelope, "{", `{"return_format":{"type":"integer"},`, 1)
	g := relay(`{"delegate":["research"]}`, "delegate", `{"tasks":[{"to":"research","envelope":`+envelope+`}]}`)
	report := check(t, g.assemble(), "", `conversations:
  - name: result
    neighbours: {research: {result: {value: 42}}}
    turns: [{user: hello, expect: {envelope: {task: Answer}, data: {ok: {results: [{status: done, value: 42}]}}}}]
  - name: refused
    neighbours: {research: {reject: {field: task, reason: Not now.}}}
    turns: [{user: hello, expect: {defects: handoff_rejected, data: {ok: {results: [{error: {message: Not now.}}]}}}}]
  - name: differs
    neighbours: {research: {result: {value: 42}}}
    turns: [{user: hello, expect: {data: {ok: {results: [{value: 4}]}}}}]
`)
	expect(t, report, "result", Passed)
	expect(t, report, "refused", Passed)
	expect(t, report, "differs", Failed, "data.ok.results is")
}

func TestScriptMistakesNameTheirLine(t *testing.T) {
	for script, want := range map[string]string{
		"conversations:\n- turns: [{guard: {at: reply, text: hi}}]":       "turns[0].guard: the plugin does not export baton_guard",
		"conversations:\n- turns: [{user: hi, expect: {verdict: allow}}]": "turns[0].expect: only a turn with `guard`",
		"# nothing":                   "conversations: is missing",
		"conversations:\n- name: a\n": "s.yaml:2: conversations[0].turns: is missing",
		"conversations:\n- turns:\n  - user: hi\n    expcet: {}":                 `s.yaml:4: conversations[0].turns[0]: unknown key "expcet"; did you mean "expect"?`,
		"conversations:\n- turns:\n  - expect: {}":                               "s.yaml:3: conversations[0].turns[0].user:",
		"conversations:\n- turns:\n  - {user: hi, model: [{}]}":                  "s.yaml:3: conversations[0].turns[0].model[0]:",
		"conversations:\n- turns:\n  - {user: hi, expect: {matches: (}}":         "s.yaml:3: conversations[0].turns[0].expect.matches:",
		"conversations:\n- neighbours: {orders: {}}\n  turns: [{user: hi}]":      "s.yaml:2: conversations[0].neighbours.orders: this name is taken",
		"conversations:\n- neighbours: {a: {accepts: 1}}\n  turns: [{user: hi}]": "s.yaml:2: conversations[0].neighbours.a.accepts:",
	} {
		_, err := tryCheck(t, always(reply).assemble(), "", script)
		if !errors.As(err, new(ScriptError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
