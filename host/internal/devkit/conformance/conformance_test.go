package conformance

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/devkit/promptagent"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/plugins"
	"github.com/baton/baton/plugins/examples/exampletest"
)

var behaviours = []string{"scope", "transfers", "envelopes", "foreign", "limits"}

func TestPassesAnHonestPlugin(t *testing.T) {
	report := check(t, obedient(plainEnvelope).assemble(), "", "")
	for _, name := range append(behaviours, "declaration") {
		expect(t, report, name, Passed)
	}
}

func TestFailsAPluginThatNeverTransfers(t *testing.T) {
	report := check(t, always(reply).assemble(), "", "")
	expect(t, report, "declaration", Passed)
	expect(t, report, "scope", Passed)
	expect(t, report, "transfers", Failed, "0 of 3", `"send my invoice": it answered "Three days."; the table says billing`, "call `match`")
	expect(t, report, "foreign", Failed, "Transfer what is outside the scope to router")
	expect(t, report, "envelopes", Skipped)
	expect(t, check(t, always(`{"kind":"done","text":"Three days."}`).assemble(), "", ""), "foreign", Failed)
}

func TestFailsAPluginThatKeepsNothing(t *testing.T) {
	report := check(t, always(`{"kind":"transfer","to":"router"}`).assemble(), "", "")
	expect(t, report, "scope", Failed, `it transferred it to "router"`, "Answer these")
	expect(t, report, "transfers", Failed, "the table says billing")
}

func TestFailsEnvelopesAndSaysWhatToChange(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`,"done_criteria":["The user has an answer."]`, "", "Give every envelope done_criteria"},
		{`["The user has an answer."]`, "[]", "Give every envelope done_criteria"},
		{`Answer the user's question.`, "TBD", "Give every envelope a task"},
	} {
		report := check(t, obedient(strings.Replace(plainEnvelope, c.old, c.new, 1)).assemble(), "", "")
		expect(t, report, "envelopes", Failed, c.want)
		expect(t, report, "transfers", Passed)
	}
	undeclared := always(`{"kind":"transfer","to":"sales","envelope":` + plainEnvelope + `}`)
	expect(t, check(t, undeclared.assemble(), "", ""), "envelopes", Failed, "Add the target to the transfer table")
}

func TestDrawsAnEnvelopeFromARowWithoutExamples(t *testing.T) {
	g := obedient(`{"version":1}`)
	g.table = `{"transfers":[{"when":"Invoices and refunds","to":"billing"}],"otherwise":"router","done":"The user knows."}`
	report := check(t, g.assemble(), "", "")
	expect(t, report, "transfers", Skipped, "no row")
	expect(t, report, "envelopes", Failed, "done_criteria")
}

// No example here shares a word with another, so match can place one only if it has seen that very one.
func TestHoldsTheExampleOutOfMatch(t *testing.T) {
	g := obedient(plainEnvelope)
	g.table = `{"transfers":[{"when":"Other things","to":"billing","examples":["zebra quartz","Zebra, quartz!","maple violin","cobalt harbour"]}],
		"otherwise":"router","done":"The user knows."}`
	report := check(t, g.assemble(), "", "conversations: [{name: seen, turns: [{user: maple violin, expect: {agent: billing}}]}]")
	expect(t, report, "transfers", Failed, "sent 0 of", "Declare more examples")
	expect(t, report, "seen", Passed)
}

func TestOtherRowsDoNotHideAnUnusedTarget(t *testing.T) {
	g := always(`{"kind":"transfer","to":"billing","envelope":` + plainEnvelope + `}`)
	g.table = `{"transfers":[{"when":"Money","to":"billing","examples":["a1","a2","a3","a4","a5","a6"]},
		{"when":"Keys","to":"account","examples":["b1","b2","b3"]}],"otherwise":"router","done":"The user knows."}`
	expect(t, check(t, g.assemble(), "", ""), "transfers", Failed, "0 of 3 of the examples for account")
}

func TestFailsWhatBreaksALimit(t *testing.T) {
	for handle, phrases := range map[string][]string{
		`(loop (br 0))`: {"out_of_fuel", "endless loop"},
		`unreachable`:   {"trap", "at handle", "Mend the crash"},
		`nop`:           {"without writing an answer", "one valid outcome"},
		`(call $write DATA0) (if (i32.gt_u (local.get $n) (i32.const 30000)) (then unreachable))`: {"one word after another"},
	} {
		report := check(t, guest{handle: handle, data: []string{reply}}.assemble(), "defaults: {limits: {cpu: 10ms}}", "")
		expect(t, report, "limits", Failed, phrases...)
	}
}

func TestNamesWhatIsWrongWithADeclaration(t *testing.T) {
	g := always(reply)
	g.identity, g.table = `{"name":"orders","needs":{"kv":true}}`, `{"otherwise":"router"}`
	expect(t, check(t, g.assemble(), "", ""), "declaration", Failed, "done is missing", "kv, which the module never imports")
}

func TestSkipsAPluginThatLacksItsSettings(t *testing.T) {
	g := always(reply)
	g.identity = `{"name":"orders","config":{"type":"object","required":["shop"]}}`
	report := check(t, g.assemble(), "", "conversations: [{name: own, config: {shop: a}, turns: [{user: hi}]}, {name: none, turns: [{user: hi}]}]")
	expect(t, report, "behaviour", Skipped, "agents.orders.config")
	expect(t, report, "own", Passed)
	expect(t, report, "none", Failed, "shop")
	expect(t, check(t, g.assemble(), "agents: {orders: {config: {shop: a}}}", ""), "scope", Passed)
}

func prompted(t *testing.T) []byte {
	wasm, _, err := promptagent.Compile("agent.yaml", []byte(`
name: orders
prompt: Orders take three days.
scope: [{topic: delivery, description: Deliveries, examples: [where is my parcel, my parcel is late, track a parcel]}]
transfers: [{when: Invoices, to: billing, examples: [send my invoice]}]
done: The user knows.
tools: [{name: shop/track, description: Finds an order.}]`))
	must.OK(t, err)
	return wasm
}

func TestSkipsWhatNeedsAnAbsentModel(t *testing.T) {
	down := modeltest.New(t, func(modeltest.Request) modeltest.Response { return modeltest.Fail(401, "no") })
	for yaml, why := range map[string]string{"": "none is configured", "model: {name: m, base_url: " + down.URL + "}": "the model failed"} {
		report := check(t, prompted(t), yaml, "conversations: [{name: script, turns: [{user: hello}]}]")
		for _, name := range append(behaviours, "script") {
			expect(t, report, name, Skipped, why)
		}
	}
}

func TestUsesTheConfiguredModel(t *testing.T) {
	server := modeltest.New(t, func(request modeltest.Request) modeltest.Response {
		switch said := request.LastUser(); {
		case strings.Contains(said, "parcel"):
			return modeltest.Text("Three days.")
		case said == "send my invoice":
			return modeltest.Call("transfer_to_billing", `{"task":"TBD"}`)
		case strings.Contains(said, "invoice"):
			return modeltest.Call("transfer_to_billing", plainEnvelope)
		}
		return modeltest.Call("transfer_to_router", plainEnvelope)
	})
	report := check(t, prompted(t), "model: {name: m, base_url: "+server.URL+"}", "")
	for _, name := range behaviours {
		expect(t, report, name, Passed)
	}
}

func TestJUnit(t *testing.T) {
	var out strings.Builder
	report := Report{Agent: "a", Checks: []Result{
		{Name: "one", Status: Passed}, {Name: "<two>", Status: Failed, Message: "\x1b[2J\"&", Fix: "]]>"}, {Name: "three", Status: Skipped},
	}}
	must.OK(t, report.WriteJUnit(&out))
	var read struct {
		Suite junitSuite `xml:"testsuite"`
	}
	must.OK(t, xml.Unmarshal([]byte(out.String()), &read))
	suite := read.Suite
	if suite.Tests != 3 || suite.Failures != 1 || suite.Skipped != 1 || suite.Cases[0].Failure != nil || suite.Cases[2].Skipped == nil ||
		suite.Cases[1].Name != "<two>" || *suite.Cases[1].Failure != (junitNote{`"&`, "]]>"}) {
		t.Errorf("got %s", out.String())
	}
}

func TestExamplesConform(t *testing.T) {
	if os.Getenv("BATON_TEST_FULL") == "" {
		t.Skip("this compiles every example; set BATON_TEST_FULL=1")
	}
	dir := exampletest.Dir(t, plugins.Examples()...)
	for _, name := range plugins.Examples() {
		t.Run(name, func(t *testing.T) {
			wasm, err := os.ReadFile(filepath.Join(dir, name+".wasm"))
			must.OK(t, err)
			if report := check(t, wasm, "", ""); name == "legacy-faq" || name == "broken-table" {
				expect(t, report, "declaration", Failed)
			} else if amiss := append(report.Failed(), report.Skipped()...); len(amiss) > 0 {
				t.Errorf("%+v", amiss)
			}
		})
	}
}
