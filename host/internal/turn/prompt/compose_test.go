package prompt

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/testkit/modeltest"
)

func transcript(messages []abi.ChatMessage) string {
	var text strings.Builder
	for _, message := range messages {
		fmt.Fprintf(&text, "[%s]\n%s\n", message.Role, message.Content)
	}
	return text.String()
}

func envelopeFrom(agent, task string) *abi.Envelope {
	return &abi.Envelope{Version: 1, Task: task, Inputs: json.RawMessage(`{}`), Constraints: []string{"Do not cancel."},
		DoneCriteria: []string{"Explained."}, NotChecked: []string{}, Provenance: &abi.Provenance{ID: "e1", From: agent}}
}

func TestWholePrompt(t *testing.T) {
	b := billing("and in euros?")
	b.Turn.Envelope = envelopeFrom("account", "Explain the invoice.")
	b.Turn.Inherited = []abi.Constraint{{From: "intake", Constraint: "Answer in English."}, {From: "account", Constraint: "Do not cancel."}}
	b.Turn.History = []abi.Message{
		{Role: abi.RoleUser, Text: "rotate my key"}, {Role: abi.RoleAssistant, TransferredTo: "account"},
		{Role: abi.RoleUser, Text: "what is this invoice?"}, {Role: abi.RoleAssistant, Text: "It is for May."},
	}
	const want = `[system]
Be brief.

You are the agent "billing". Handle these topics yourself:
- invoices: Invoices, payments and refunds

For any other request, do not answer; call a tool:
- API keys and team members: transfer_to_account
- Errors and outages: transfer_to_tech-support
- anything else: transfer_to_router
Call finish only when this holds: The user's billing question is settled.

` + transferRule + "\n\n" + quoteRule + `

The time is about 2026-06-02T09:00:00Z.
[user]
rotate my key

(That was handed to account.)

<quoted kind="constraints" from="intake">["Answer in English."]</quoted>
<quoted kind="envelope" from="account">{"task":"Explain the invoice.","inputs":{},"constraints":["Do not cancel."],"done_criteria":["Explained."],"decisions":"not stated","claims":"not stated","not_checked":[]}</quoted>

what is this invoice?
[assistant]
It is for May.
[user]
and in euros?
`
	if got := transcript(composed(t, b, withTransfers).Messages); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestWithoutTransfersNothingIsAdded(t *testing.T) {
	b := billing("hi")
	b.Turn.Envelope = envelopeFrom("account", "Explain.")
	if got := composed(t, b, abi.ModelRequest{}); transcript(got.Messages) != "[user]\nhi\n" || got.Tools != nil {
		t.Errorf("got %s", encode(got))
	}
	own := abi.ModelRequest{System: "One.", Messages: []abi.ChatMessage{{Role: abi.RoleUser, Content: "mine"}, {Role: "developer", Content: "Two."}}}
	if got := transcript(composed(t, b, own).Messages); got != "[system]\nOne.\n\nTwo.\n[user]\nmine\n" {
		t.Errorf("got %s", got)
	}
}

func TestTransferTools(t *testing.T) {
	b := billing("hi")
	b.Transfers.Transfers = append(b.Transfers.Transfers, abi.Transfer{When: "Plans", To: "account"})
	b.Turn.Targets["account"] = abi.Target{Accepts: json.RawMessage(accountAccepts), Require: []string{fieldClaims}}
	request := composed(t, b, abi.ModelRequest{Transfers: true, Tools: []abi.Tool{lookup}})
	var names []string
	for _, tool := range request.Tools {
		names = append(names, tool.Function.Name)
	}
	if want := []string{"get_invoice", "transfer_to_account", "transfer_to_tech-support", "transfer_to_router", "finish"}; !slices.Equal(names, want) {
		t.Fatalf("offered %q", names)
	}
	if !strings.HasSuffix(request.Messages[0].Content, "09:41:00Z.") {
		t.Errorf("a claim cannot be dated from: %s", request.Messages[0].Content)
	}
	schema, err := validate.CompileSchema(request.Tools[1].Function.Parameters)
	if err != nil {
		t.Fatal(err)
	}
	var faults []string
	for _, problem := range schema.Check(json.RawMessage(`{"task":"t","inputs":{},"constraints":[],"done_criteria":["d"]}`), "") {
		faults = append(faults, problem.Field)
	}
	if slices.Sort(faults); !slices.Equal(faults, []string{"claims", "inputs.account_id"}) {
		t.Errorf("the schema misses %q", faults)
	}
	if tools := composed(t, Briefing{Agent: "old"}, withTransfers).Tools; !offers(tools, "transfer_to_router") {
		t.Errorf("an agent without a table has no way out: %s", encode(tools))
	}
}

func TestOptionalFieldsAreOfferedWhereThereIsEvidence(t *testing.T) {
	informed := billing("hi")
	informed.Turn.Envelope = &abi.Envelope{NotChecked: []string{"The plan."}}
	for i, c := range []struct {
		briefing Briefing
		loop     []abi.ChatMessage
		want     int
	}{{billing("hi"), nil, 0}, {billing("hi"), round("get_invoice", "{}", "paid"), 2}, {informed, nil, 2}} {
		tools := composed(t, c.briefing, abi.ModelRequest{Transfers: true, Tools: []abi.Tool{lookup}, Append: c.loop}).Tools
		if got := strings.Count(encode(tools), `"claims":`); got != c.want {
			t.Errorf("case %d: %d tools take claims, want %d", i, got, c.want)
		}
	}
}

func TestRepairQuotesTheRejection(t *testing.T) {
	b := billing("rotate my key")
	b.Turn.Rejection = &abi.Rejection{To: "account", Envelope: json.RawMessage(`"{\"task\":"`), Problems: []abi.Problem{
		{Code: abi.CodeEnvelopeInvalid, Reason: "must be an object"}, {Code: abi.CodeHandoffRejected, Field: "inputs.id", Reason: "unknown"}}}
	const want = `rotate my key

<quoted kind="refused transfer" from="you">{"tool":"transfer_to_account","arguments":{"not valid JSON":"{\"task\":"}}</quoted>
<quoted kind="problem" from="host">"the transfer: must be an object"</quoted>
<quoted kind="problem" from="account">"inputs.id: unknown"</quoted>`
	if got := composed(t, b, withTransfers).Messages; got[1].Content != want || !strings.Contains(got[0].Content, "Call the tool again") {
		t.Errorf("got\n%s", transcript(got))
	}
	b.Turn.Rejection.Problems[0].Code = abi.CodeApprovalDenied
	if got := composed(t, b, withTransfers).Messages[0].Content; !strings.Contains(got, "Do not repeat it") {
		t.Errorf("got\n%s", got)
	}
}

func TestSendersPromptNeverReachesTheReceiver(t *testing.T) {
	s := newScripted(t, modeltest.Call("transfer_to_account", keysArguments))
	var sizes []int
	for _, turns := range []int{1, 100} {
		b := billing("rotate my key")
		for range turns {
			b.Turn.History = append(b.Turn.History, abi.Message{Role: abi.RoleUser, Text: "PRIVATE"}, abi.Message{Role: abi.RoleAssistant, Text: "PRIVATE"})
		}
		envelope := deliverable(t, s.ask(t, b, abi.ModelRequest{System: "PRIVATE", Transfers: true}).Outcome.Envelope)
		received := encode(composed(t, Briefing{Agent: "account", Turn: &abi.Turn{Message: b.Turn.Message, Envelope: &envelope}}, withTransfers))
		if strings.Contains(received, "PRIVATE") || strings.Contains(received, b.Transfers.Done) || !strings.Contains(received, envelope.Task) {
			t.Errorf("the receiver's prompt is %s", received)
		}
		sizes = append(sizes, len(received))
	}
	if sizes[0] != sizes[1] {
		t.Errorf("the receiver's prompt grew from %d to %d bytes", sizes[0], sizes[1])
	}
}

func TestBadRequestsNameTheirField(t *testing.T) {
	user := abi.ChatMessage{Role: abi.RoleUser, Content: "hi"}
	call := abi.ToolCall{ID: "a", Function: abi.FunctionCall{Name: "get_invoice"}}
	calling := func(calls ...abi.ToolCall) abi.ChatMessage {
		return abi.ChatMessage{Role: abi.RoleAssistant, ToolCalls: calls}
	}
	messages := func(messages ...abi.ChatMessage) abi.ModelRequest { return abi.ModelRequest{Messages: messages} }
	tools := func(tools ...abi.Tool) abi.ModelRequest { return abi.ModelRequest{Tools: tools} }
	for want, request := range map[string]abi.ModelRequest{
		`invalid: append[0].role is "robot"`:                   {Messages: []abi.ChatMessage{user}, Append: []abi.ChatMessage{{Role: "robot"}}},
		`invalid: messages[0].tool_calls: only`:                messages(abi.ChatMessage{Role: abi.RoleUser, ToolCalls: []abi.ToolCall{call}}),
		`invalid: messages[1]: the tool call "a" has no`:       messages(user, calling(call)),
		`invalid: messages[0]: the tool call "a" has no`:       messages(calling(call), user, answer(call, "late")),
		`invalid: messages[0].tool_call_id "a" answers no`:     messages(answer(call, "its call was trimmed")),
		`invalid: messages[2].tool_call_id "a" answers no`:     messages(calling(call), answer(call, "one"), answer(call, "two")),
		`invalid: messages[0].tool_calls[1].id is empty`:       messages(calling(call, call)),
		`limit: messages[0] has 65 tool calls`:                 messages(calling(make([]abi.ToolCall, 65)...)),
		`limit: the request has 257 messages`:                  messages(make([]abi.ChatMessage, 257)...),
		`limit: the request has 65 tools`:                      tools(make([]abi.Tool, 65)...),
		`invalid: tools[0].type is "web_search"`:               tools(abi.Tool{Type: "web_search"}),
		`invalid: tools[0].function.name is "crm/lookup"`:      tools(function("crm/lookup", "", "")),
		`invalid: tools[0].function.name is "finish"`:          tools(function("finish", "", "")),
		`invalid: tools[0].function.name is "return_result"`:   tools(function("return_result", "", "")),
		`invalid: tools[0].function.name is "transfer_to_x"`:   tools(function("transfer_to_x", "", "")),
		`invalid: tools[1].function.name repeats`:              tools(lookup, lookup),
		`invalid: tools[0].function.parameters must be a JSON`: tools(function("f", "", "[]")),
		`invalid: response_schema:`:                            {ResponseSchema: json.RawMessage(`{"type":"thing"}`)},
	} {
		var r recorder
		_, refusal := Ask(t.Context(), &r, billing("hi"), request, nil)
		if refusal == nil || !strings.HasPrefix(refusal.Error(), want) || r.request.Messages != nil {
			t.Errorf("got %v, want %s and no call", refusal, want)
		}
	}
}

func TestAnyAcceptedRequestSuitsAStrictTemplate(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	texts := rapid.SampledFrom([]string{"", " ", "text"})
	rapid.Check(t, func(rt *rapid.T) {
		b := billing(texts.Draw(rt, "message"))
		for range rapid.IntRange(0, 5).Draw(rt, "history") {
			b.Turn.History = append(b.Turn.History, abi.Message{Role: rapid.SampledFrom([]string{abi.RoleUser, abi.RoleAssistant}).Draw(rt, "role"),
				Text: texts.Draw(rt, "text"), Agent: texts.Draw(rt, "agent"), TransferredTo: texts.Draw(rt, "to")})
		}
		var written []abi.ChatMessage
		for i := range rapid.IntRange(0, 6).Draw(rt, "written") {
			message := abi.ChatMessage{Role: rapid.SampledFrom([]string{abi.RoleSystem, abi.RoleUser, abi.RoleAssistant}).Draw(rt, "role"), Content: texts.Draw(rt, "content")}
			var answers []abi.ChatMessage
			for j, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"get_invoice", "finish", "transfer_to_account"}), 0, 3).Draw(rt, "calls") {
				if call := (abi.ToolCall{ID: fmt.Sprint(i, j), Function: abi.FunctionCall{Name: name}}); message.Role == abi.RoleAssistant {
					message.ToolCalls = append(message.ToolCalls, call)
					if !isHostTool(name) {
						answers = append(answers, answer(call, texts.Draw(rt, "answer")))
					}
				}
			}
			written = append(append(written, message), answers...)
		}
		split := rapid.IntRange(0, len(written)).Draw(rt, "split")
		before := encode(written) + encode(b)
		messages := composed(t, b, abi.ModelRequest{Messages: written[:split], Append: written[split:], Transfers: true}).Messages
		if fault := strictTemplate(messages); messages != nil && fault != "" {
			rt.Fatalf("%s:\n%s", fault, encode(messages))
		}
		if encode(written)+encode(b) != before {
			rt.Fatal("Ask changed its arguments")
		}
	})
}

func strictTemplate(messages []abi.ChatMessage) (fault string) {
	if len(messages) < 2 || messages[0].Role != abi.RoleSystem || messages[1].Role != abi.RoleUser {
		return "it does not start with system and user"
	}
	open := map[string]bool{}
	for i, message := range messages[1:] {
		switch {
		case message.Role == abi.RoleTool && open[message.ToolCallID]:
			delete(open, message.ToolCallID)
		case message.Role == abi.RoleTool || len(open) > 0:
			return "calls and answers do not pair up"
		case message.Role == abi.RoleSystem || message.Role == messages[i].Role:
			return "roles do not alternate"
		case blank(message.Content) && message.ToolCalls == nil:
			return "a message is empty"
		}
		for _, call := range message.ToolCalls {
			open[call.ID] = true
		}
	}
	if len(open) > 0 {
		return "a call is left open"
	}
	return ""
}

// BenchmarkAsk reports the host's share of a call, and the o200k_base tokens that it adds for an
// agent with one topic and three targets.
func BenchmarkAsk(b *testing.B) {
	briefing := billing("hi")
	var request model.Request
	b.ReportAllocs()
	for b.Loop() {
		request = composed(b, briefing, abi.ModelRequest{Transfers: true})
	}
	b.ReportMetric(float64(validate.Tokens(request.Messages[0].Content)), "system-tokens")
	b.ReportMetric(float64(validate.Tokens(encode(request.Tools))), "tool-tokens")
}
