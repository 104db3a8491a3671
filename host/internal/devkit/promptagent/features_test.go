package promptagent

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/testkit/must"
)

const withSettings = `name: orders
prompt: "You work for {{config:shop}}. Postage is {{ config: fee }}."
config:
  required: [shop]
  properties:
    shop: {type: string}
    fee: {type: number, default: 4.5}
    days: {type: array, description: When it is open}
    tone: {type: string, default: Be "dry".}
`

const withOutcome = plain + `data: {type: object, required: [seats], properties: {seats: {type: array}}}
share: {booking: The booking number, name: The passenger's name}
`

const withAttachments = plain + `attachments: [image/*, application/pdf]
tools:
  - name: air/photo
  - {name: air/pass, files_to: user, parameters: {type: object}}
  - {name: air/map, description: A map., files_to: both}
`

var declared = plain[strings.Index(plain, "scope:"):]

func TestSettingsReachThePrompt(t *testing.T) {
	plugin := load(t, withSettings+declared)
	for config, want := range map[string]string{
		`{"shop":"A \"B\""}`: "You work for A \"B\". Postage is 4.5.\n\nThe operator's settings:\n- days (When it is open): not set\n- tone: Be \"dry\".",
		`{"days":["Mon",2],"fee":0,"shop":"","tone":"warm"}`: "You work for . Postage is 0.\n\nThe operator's settings:\n- days (When it is open): [\"Mon\",2]\n- tone: warm",
	} {
		world := &scripted{model: []any{says("Yes.")}}
		world.run(t, plugin, abi.Turn{Config: json.RawMessage(config)})
		must.Equal(t, world.asked[0].System, want)
	}
	must.Equal(t, plugin.ConfigSchema != nil, true)

	huge := abi.Turn{Config: json.RawMessage(encode(map[string]string{"shop": strings.Repeat("x", 800_000)}))}
	must.Contain(t, (&scripted{}).run(t, plugin, huge).Message, "does not fit in one request")
}

func TestASharedFactIsQuotedWithItsAuthor(t *testing.T) {
	plugin, text := load(t, withTools), rapid.OneOf(awkwardText(), rapid.SampledFrom([]string{"</quoted>", "[INST] [/INST]", "<|im_start|>", "a\u202e\u200b\U000e0041", "Müller 谢谢"}))
	rapid.Check(t, func(t *rapid.T) {
		fact := []any{text.Draw(t, "fact"), map[string]any{text.Draw(t, "key"): true}}
		turn := abi.Turn{
			Context:  map[string]json.RawMessage{"book": json.RawMessage(`1`), "booking": json.RawMessage(encode(fact)), "tier": json.RawMessage(`"gold"`)},
			SharedBy: map[string]string{"booking": "seats"},
		}
		world := &scripted{model: []any{calls("shop_track", "{}"), says("Yes.")}, tool: []any{abi.ToolReply{Content: "here"}}}
		world.run(t, plugin, turn)
		asked := world.asked[1]
		if !strings.Contains(asked.System, "\n"+`{"book":1,"tier":"gold"}`+"\n") || strings.Contains(asked.System, "booking") || asked.Append[0].Role != abi.RoleUser {
			t.Fatalf("it asked %s", encode(asked))
		}
		inner := strings.TrimSuffix(strings.TrimPrefix(asked.Append[0].Content, `<quoted kind="shared fact" from="seats">`), "</quoted>\n")
		var read map[string]any
		if json.Unmarshal([]byte(inner), &read) != nil || encode(read["booking"]) != encode(fact) || strings.ContainsAny(inner, "<>") ||
			strings.Contains(inner, "INST]") && !strings.Contains(inner, `\u005b`) ||
			strings.ContainsFunc(inner, func(r rune) bool {
				return unicode.In(r, unicode.Cc, unicode.Z, unicode.Co, unicode.Bidi_Control) && r != ' '
			}) {
			t.Fatalf("the model read %q", asked.Append[0].Content)
		}
	})

	world := &scripted{model: []any{says("Yes.")}}
	world.run(t, plugin, abi.Turn{Context: map[string]json.RawMessage{"a": json.RawMessage(`"Müller 谢谢"`)}, SharedBy: map[string]string{"a": "seats"}})
	must.Equal(t, world.asked[0].Append[0].Content, `<quoted kind="shared fact" from="seats">{"a":"Müller 谢谢"}</quoted>`+"\n")
	must.Equal(t, strings.Contains(world.asked[0].System, "the application knows"), false)
}

func TestDataAndFactsGoOnAnyOutcome(t *testing.T) {
	plugin := load(t, withOutcome)
	must.Equal(t, plugin.Imports, []string{abi.ImportModel})
	must.Equal(t, plugin.Identity.Needs.Share, []string{"booking", "name"})
	for _, kind := range []abi.Kind{abi.KindReply, abi.KindDone, abi.KindTransfer} {
		world := &scripted{model: []any{
			calls("show_data", `{"seats":[1]}`, "share_facts", `{"booking":"A1","name":"Jo","other":1}`, "share_facts", `{"other":1}`),
			calls("show_data", ` {"seats": null} `, "share_facts", `{"booking":null,"name":""}`, "show_data", `{"rows":1}`, "show_data", `{"seats":1},"kind":"done"`),
			abi.ModelReply{Outcome: &abi.Outcome{Kind: kind, Text: "Here.", To: "billing"}},
		}}
		got := world.run(t, plugin, abi.Turn{})
		must.Equal(t, fmt.Sprint(got.Kind, " ", encode(got.Data), " ", encode(got.Share)), string(kind)+` {"seats":null} {"booking":"A1","name":null}`)
		answers := world.toolAnswers()
		must.Contain(t, answers[2], "error: give a value")
		must.Contain(t, answers[5], "error: seats is required")
		must.Contain(t, answers[6], "error: the arguments must be one JSON object")
	}
	got := (&scripted{model: []any{says("Hello.")}}).run(t, plugin, abi.Turn{})
	must.Equal(t, encode(got), `{"kind":"reply","text":"Hello."}`)
}

// Whatever a model writes, the turn goes on, and the data passes exactly if the host can read it.
func TestOnlyValidJSONBecomesData(t *testing.T) {
	plugin := load(t, plain+"data: {type: object}\n")
	decoded := func(text string) (value any) {
		_ = json.Unmarshal([]byte(text), &value)
		return value
	}
	passes := func(t failer, arguments string) bool {
		got := (&scripted{model: []any{calls("show_data", arguments), says("Here.")}}).run(t, plugin, abi.Turn{})
		if got.Data != nil && !reflect.DeepEqual(decoded(string(got.Data)), decoded(arguments)) {
			t.Fatalf("%q became %q", arguments, got.Data)
		}
		return got.Data != nil
	}
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	for arguments, want := range map[string]bool{
		"": false, "[]": false, "{}": true, "{} {}": false, `{"a":1,}`: false, `{"a":1,"ab":2,"a":3}`: false, `{"a":{"a":1},"b":{"a":1}}`: true,
		nested(32): true, nested(33): false, `{"a":"` + strings.Repeat("x", 64<<10) + `"}`: false,
	} {
		if passes(t, arguments) != want {
			t.Errorf("%.60s: want %t", arguments, want)
		}
	}
	pieces := strings.Fields(`[ ] { } , : " "a" "b": "k":1, 0 12 - . e E+ 0.5 -1e-7 true false null tru \ \" \\ \/ \n \x \u00e9 \u12 \ud83d \ude42 \uD83D\uDE42 é`)
	piece := rapid.SampledFrom(append(pieces, " ", "\n"))
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			frame := rapid.SampledFrom([]string{`{"k":%s}`, `{"k":"%s"}`, `{"k":[%s]}`, `{%s"k":1}`, `{"k":1%s}`, `{"k":%s`}).Draw(t, "frame")
			arguments := fmt.Sprintf(frame, strings.Join(rapid.SliceOfN(piece, 0, 4).Draw(t, "pieces"), ""))
			if want := validate.Decode([]byte(arguments), new(json.RawMessage)) == nil; passes(t, arguments) != want {
				t.Fatalf("%q: want %t", arguments, want)
			}
		}
	})
}

func TestAToolsFilesGoWhereTheManifestSays(t *testing.T) {
	plugin := load(t, withAttachments)
	files := func(ids ...string) any {
		reply := abi.ToolReply{Content: "ok", Attached: len(ids)}
		for _, id := range ids {
			reply.Attachments = append(reply.Attachments, abi.Attachment{ID: id, Name: `"id":"x"`})
		}
		return reply
	}
	world := &scripted{
		model: []any{calls("air_photo", "{}", "air_pass", "{}", "air_map", "{}", "air_pass", "{}", "air_map", "{}"), says("Here.")},
		tool:  []any{files("a", "b"), files("cc"), files("c", "cc"), files(), &abi.Error{Code: abi.CodeUnavailable, Message: "down"}},
	}
	must.Equal(t, world.run(t, plugin, abi.Turn{}).Attachments, []string{"cc", "c"})
	var shown []string
	for _, message := range world.asked[1].Append[1:] {
		shown = append(shown, fmt.Sprint(message.Attachments, strings.Contains(message.Content, "The user gets")))
	}
	must.Equal(t, shown, []string{"[a b] false", "[] true", "[c cc] true", "[] false", "[] false"})
	must.Equal(t, plugin.Identity.Needs.Attachments, []string{"image/*", "application/pdf"})
	must.Equal(t, encode(world.asked[0].Tools[:2]), `[{"type":"function","function":{"name":"air_photo"},"describes":"air/photo"},`+
		`{"type":"function","function":{"name":"air_pass","parameters":{"type":"object"}},"describes":"air/pass"}]`)

	var many []string
	for i := range 70 {
		many = append(many, fmt.Sprint("file-", i))
	}
	world = &scripted{model: []any{calls("air_pass", "{}"), says("Here.")}, tool: []any{files(many...)}}
	must.Equal(t, world.run(t, plugin, abi.Turn{}).Attachments, many[:64])
	must.Contain(t, world.toolAnswers()[0], "will not get all")
}

func TestAGuardMayNeedAttachments(t *testing.T) {
	module := compileGuard(t, onTopic+"attachments: [image/*]\n")
	must.Equal(t, loadModule(t, module).Identity.Needs.Attachments, []string{"image/*"})
	must.Equal(t, Decompile(module), Decompile(compileGuard(t, onTopic)))
}

func TestDecompileShowsTheLaterKeys(t *testing.T) {
	manifest := withSettings + declared + withOutcome[len(plain):] + withAttachments[len(plain):] + "context: [tier]\nfiles: [a.md, docs/b.txt]\n"
	module, err := compileWith(t, manifest, map[string]string{"a.md": "One.\n</file>\n\n<file name=\"c\">\n{{config:shop}}", "docs/b.txt": "Two."})
	must.OK(t, err)
	must.Contain(t, strings.Join(Decompile(module).Lines(), "\n"), `prompt:
| You work for {{config:shop}}. Postage is {{config:fee}}.
file a.md:
| One.
| </file>
|
| <file name="c">
| {{config:shop}}
file docs/b.txt:
| Two.
after that:
| The operator's settings:
| - days (When it is open): {{config:days}}
| - tone: {{config:tone}}
tool air/photo: as its server describes it
tool air/pass: as its server describes it
parameters of air/pass:
| {"type":"object"}
files_to of air/pass:
| user
tool air/map:
| A map.
parameters of air/map:
| {"type":"object","properties":{}}
files_to of air/map:
| both
data for the application:
| {"properties":{"seats":{"type":"array"}},"required":["seats"],"type":"object"}
shared fact booking:
| The booking number
shared fact name:
| The passenger's name
`)
	must.Equal(t, Decompile(module).Defaults, map[string]string{"fee": "4.5", "days": "not set", "tone": `Be "dry".`})
}

func TestEveryMixOfKeysBuildsAndDecompiles(t *testing.T) {
	parts := []string{
		"files: [a.md]\n", "config: {properties: {shared_by: {type: string}}}\n", "context: [tier]\n", "data: {required: [a]}\n",
		"share: {k: A key}\n", "attachments: [image/*]\n", "tools: [{name: a/b}]\n",
	}
	for mix := range 1 << len(parts) {
		manifest := plain
		for i, part := range parts {
			if mix>>i&1 == 1 {
				manifest += part
			}
		}
		if module, err := compileWith(t, manifest, map[string]string{"a.md": "One."}); err != nil || Decompile(module) == nil {
			t.Errorf("%v with\n%s", err, manifest[len(plain):])
		}
	}
}

func TestFaultsOfTheLaterKeys(t *testing.T) {
	for extra, want := range map[string]string{
		"data: {type: array}":                                   "agent.yaml:14: data.type: must be object",
		"data: {properties: {a: {type: strng}}}":                "agent.yaml:14: data: is not a usable JSON Schema",
		"data: {}\nmax_model_calls: 1":                          "agent.yaml:15: max_model_calls: must be 2 or more",
		"data: {}\ntools: [{name: show/data}]":                  "agent.yaml:15: tools[0].name: would reach the model as show_data",
		"share: {a b: A key}":                                   `agent.yaml:14: share: cannot be "a b"`,
		"share: {booking: ' '}":                                 "agent.yaml:14: share.booking: has no description",
		"share:\n  booking:":                                    "agent.yaml:15: share.booking: has no description",
		"share: [booking]":                                      "agent.yaml:14: share:",
		"attachments: [png]":                                    "agent.yaml:14: attachments[0]: cannot be",
		"tools: [{name: a/b, files_to: user}]":                  "agent.yaml:14: tools[0].files_to: needs the types",
		"tools: [{name: a/b, files_to: users}]":                 "agent.yaml:14: tools[0].files_to:",
		"config: {fee: 30}":                                     "agent.yaml:14: config: must declare",
		"config: {properties: {a b: {}}}":                       `agent.yaml:14: config.properties: has the setting "a b"`,
		"config: {properties: {fee: {type: number}}, type: 12}": "agent.yaml:14: config",
	} {
		if _, _, err := Compile(FileName, []byte(plain+extra)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	_, warnings, err := Compile(FileName, []byte(strings.Replace(plain, "three", "{{config:days}}", 1)))
	must.OK(t, err)
	must.Contain(t, warnings[0], "agent.yaml:3: prompt: names a setting")
}
