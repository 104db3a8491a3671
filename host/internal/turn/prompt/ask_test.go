package prompt

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/testkit/modeltest"
)

const (
	keysArguments  = `{"task":"Rotate the API key.","inputs":{"account_id":"a-17"},"constraints":[],"done_criteria":["The key is new."]}`
	keysEnvelope   = `{"constraints":[],"done_criteria":["The key is new."],"inputs":{"account_id":"a-17"},"task":"Rotate the API key.","version":1}`
	accountAccepts = `{"type":"object","properties":{"account_id":{"type":"string"}},"required":["account_id"],"additionalProperties":false}`
)

var (
	withTransfers = abi.ModelRequest{System: "Be brief.", Transfers: true}
	lookup        = function("get_invoice", "Looks up the user's last invoice.", `{"type":"object","properties":{}}`)
)

func billing(message string) Briefing {
	return Briefing{
		Agent: "billing",
		Scope: abi.Scope{Topics: []abi.Topic{{Topic: "invoices", Description: "Invoices, payments and refunds"}}},
		Transfers: abi.Transfers{
			Transfers: []abi.Transfer{{When: "API keys and team members", To: "account"}, {When: "Errors and outages", To: "tech-support"}},
			Otherwise: "router",
			Done:      "The user's billing question is settled.",
		},
		Turn: &abi.Turn{Message: message, Targets: map[string]abi.Target{"account": {Accepts: json.RawMessage(accountAccepts)}}},
		Now:  time.Date(2026, 6, 2, 9, 41, 7, 0, time.UTC),
	}
}

func delegated(format string) Briefing {
	b := billing("")
	b.Turn.Delegated = true
	b.Turn.Envelope = &abi.Envelope{Task: "Add 2 and 3.", Inputs: json.RawMessage(`{}`), Constraints: []string{},
		DoneCriteria: []string{"The sum is known."}, ReturnFormat: json.RawMessage(format), Provenance: &abi.Provenance{From: "boss"}}
	return b
}

// scripted is the real client in front of a server that gives these responses in order.
type scripted struct {
	*modeltest.Server
	client   *model.Client
	streamed strings.Builder
}

func newScripted(t *testing.T, responses ...modeltest.Response) *scripted {
	t.Helper()
	s := &scripted{}
	s.Server = modeltest.New(t, func(modeltest.Request) modeltest.Response { return responses[min(s.Calls(), len(responses))-1] })
	var err error
	if s.client, err = model.New(config.Model{BaseURL: s.URL, Name: "scripted", Retries: new(0)}, nil); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *scripted) try(t *testing.T, b Briefing, request abi.ModelRequest) (Answer, *abi.Error) {
	t.Helper()
	return Ask(t.Context(), s.client, b, request, func(text string) { s.streamed.WriteString(text) })
}

func (s *scripted) ask(t *testing.T, b Briefing, request abi.ModelRequest) Answer {
	t.Helper()
	reply, refusal := s.try(t, b, request)
	if refusal != nil {
		t.Fatal(refusal)
	}
	return reply
}

// recorder keeps the request that would go to a model.
type recorder struct{ request model.Request }

func (r *recorder) Complete(_ context.Context, request model.Request, _ func(string)) (model.Reply, error) {
	r.request = request
	return model.Reply{Message: abi.ChatMessage{Role: abi.RoleAssistant, Content: "{}"}}, nil
}

func composed(t testing.TB, b Briefing, request abi.ModelRequest) model.Request {
	t.Helper()
	var r recorder
	if _, refusal := Ask(t.Context(), &r, b, request, nil); refusal != nil {
		t.Fatal(refusal)
	}
	return r.request
}

func answer(call abi.ToolCall, text string) abi.ChatMessage {
	return abi.ChatMessage{Role: abi.RoleTool, ToolCallID: call.ID, Content: text}
}

func deliverable(t *testing.T, envelope json.RawMessage) abi.Envelope {
	t.Helper()
	accepts, err := validate.CompileSchema(json.RawMessage(accountAccepts))
	if err != nil {
		t.Fatal(err)
	}
	checked, problems := validate.Envelope(envelope, validate.Rules{Accepts: accepts})
	if problems != nil {
		t.Fatalf("the host would refuse %s: %v", envelope, problems)
	}
	return checked.Envelope
}

func TestOutcomes(t *testing.T) {
	text, call := modeltest.Text, modeltest.Call
	transfer := func(to, envelope, text string) abi.Outcome {
		outcome := abi.Outcome{Kind: abi.KindTransfer, To: to, Text: text}
		if envelope != "" {
			outcome.Envelope = json.RawMessage(envelope)
		}
		return outcome
	}
	for name, c := range map[string]struct {
		response modeltest.Response
		want     abi.Outcome
	}{
		"text":                       {text("It is paid."), abi.Outcome{Kind: abi.KindReply, Text: "It is paid."}},
		"transfer":                   {call("transfer_to_account", keysArguments), transfer("account", keysEnvelope, "")},
		"text with a transfer":       {text("One moment.").And("transfer_to_account", keysArguments), transfer("account", keysEnvelope, "One moment.")},
		"the same transfer twice":    {call("transfer_to_account", keysArguments).And("transfer_to_account", keysArguments), transfer("account", keysEnvelope, "")},
		"underscore for a hyphen":    {call("transfer_to_Tech_support", keysArguments), transfer("tech-support", keysEnvelope, "")},
		"invented target":            {call("transfer_to_legal", keysArguments), transfer("legal", keysEnvelope, "")},
		"router without an envelope": {call("transfer_to_router", nil), transfer("router", "", "")},
		"human without an envelope":  {call("transfer_to_human", ""), transfer("human", "", "")},
		"nothing is invented":        {call("transfer_to_account", `{"task":"Help."}`), transfer("account", `{"task":"Help.","version":1}`, "")},
		"no arguments for an agent":  {call("transfer_to_account", nil), transfer("account", `{"version":1}`, "")},
		"malformed arguments":        {call("transfer_to_router", `{"task":`), transfer("router", `"{\"task\":"`, "")},
		"a repeated key":             {call("transfer_to_account", `{"a":1,"a":2}`), transfer("account", `"{\"a\":1,\"a\":2}"`, "")},
		"finish":                     {call("finish", `{"text":"Bye."}`), abi.Outcome{Kind: abi.KindDone, Text: "Bye."}},
		"finish, argument renamed":   {call("finish", `{"message":"Bye."}`), abi.Outcome{Kind: abi.KindDone, Text: "Bye."}},
		"finish without a word":      {call("finish", nil), abi.Outcome{Kind: abi.KindDone}},
		"text with finish":           {text("Paid.").And("finish", nil), abi.Outcome{Kind: abi.KindDone, Text: "Paid."}},
		"finish repeats the text":    {text("Paid.").And("finish", `{"text":"Paid."}`), abi.Outcome{Kind: abi.KindDone, Text: "Paid."}},
		"finish adds to the text":    {text("Paid.").And("finish", `{"text":"Bye."}`), abi.Outcome{Kind: abi.KindDone, Text: "Paid.\n\nBye."}},
		"finish with a transfer":     {call("finish", `{"text":"Paid."}`).And("transfer_to_account", keysArguments), transfer("account", keysEnvelope, "Paid.")},
		"invented tool and transfer": {call("guess", nil).And("transfer_to_account", keysArguments), transfer("account", keysEnvelope, "")},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScripted(t, c.response)
			if got := s.ask(t, billing("hi"), withTransfers).Outcome; !reflect.DeepEqual(got, &c.want) || s.streamed.Len() > 0 || s.Calls() != 1 {
				t.Errorf("got %s, want %s; streamed %q, in %d calls", encode(got), encode(c.want), &s.streamed, s.Calls())
			}
			request := withTransfers
			request.Stream = true
			got := *s.ask(t, billing("hi"), request).Outcome
			if s.streamed.String() != c.response.Text {
				t.Errorf("streamed %q, want %q", &s.streamed, c.response.Text)
			}
			if got.Text = s.streamed.String() + got.Text; !reflect.DeepEqual(got, c.want) {
				t.Errorf("with the stream, got %s, want %s", encode(got), encode(c.want))
			}
		})
	}
}

func TestMalformedArgumentsAreRefusedByTheHost(t *testing.T) {
	outcome := newScripted(t, modeltest.Call("transfer_to_account", `{"task": oops`)).ask(t, billing("hi"), withTransfers).Outcome
	read, problems := validate.Outcome([]byte(encode(outcome)))
	if problems != nil {
		t.Fatalf("the outcome itself is at fault, so there would be no repair: %v", problems)
	}
	if _, problems = validate.Envelope(read.Envelope, validate.Rules{}); len(problems) == 0 || problems[0].Code != abi.CodeEnvelopeInvalid {
		t.Errorf("got %v, want envelope_invalid", problems)
	}
}

func TestSecondTransferStaysInTheEnvelope(t *testing.T) {
	s := newScripted(t, modeltest.Call("transfer_to_account", keysArguments).
		And("transfer_to_tech-support", `{"task":"Explain the 502.","inputs":{"token":"private"},"constraints":["Do not restart."]}`))
	outcome := s.ask(t, billing("two things"), withTransfers).Outcome
	want := []string{"Still open, meant for tech-support: Explain the 502. (constraints: Do not restart.)"}
	if got := deliverable(t, outcome.Envelope).NotChecked; outcome.To != "account" || !reflect.DeepEqual(got, want) {
		t.Errorf("to %s with %q", outcome.To, got)
	}

	b := billing("two things")
	b.Turn.Targets["account"] = abi.Target{Require: []string{fieldNotChecked}}
	if got := s.ask(t, b, withTransfers).Outcome.Envelope; string(got) != keysEnvelope {
		t.Errorf("the host supplied a required field: %s", got)
	}
}

func TestToolRunsBeforeTheTransferInItsMessageAndItsResultStays(t *testing.T) {
	s := newScripted(t, modeltest.Text("Checking.").And("transfer_to_account", keysArguments).And("get_invoice", nil))
	request := withTransfers
	request.Tools = []abi.Tool{lookup}
	first := s.ask(t, billing("hi"), request)
	if first.Outcome != nil {
		t.Fatalf("the transfer came before the tool: %s", encode(first))
	}
	request.Append = []abi.ChatMessage{first.Message, answer(first.Message.ToolCalls[1], "Invoice 4411 is paid.")}
	outcome := s.ask(t, billing("hi"), request).Outcome
	if s.Calls() != 1 || outcome.To != "account" || outcome.Text != "Checking." {
		t.Errorf("%d calls, and %s", s.Calls(), encode(outcome))
	}
	if sent := string(outcome.Envelope); strings.Contains(sent, "4411") || strings.Contains(sent, "get_invoice") {
		t.Errorf("the host passed on what the model did not: %s", sent)
	}
	if got := deliverable(t, outcome.Envelope).NotChecked; !reflect.DeepEqual(got, []string{unreadTools}) {
		t.Errorf("not_checked is %q", got)
	}
}

func TestToolLoop(t *testing.T) {
	tool := modeltest.Text("Checking.").And("get_invoice", nil)
	for name, c := range map[string]struct {
		first    modeltest.Response
		overrule bool
		calls    int
		kind     abi.Kind
		heard    string
	}{
		"then a reply":               {tool, false, 2, abi.KindReply, "Checking.\n\nPaid."},
		"with finish":                {tool.And("finish", `{"text":"Bye."}`), false, 1, abi.KindDone, "Checking.\n\nBye."},
		"with a wordless finish":     {modeltest.Call("get_invoice", nil).And("finish", nil), false, 2, abi.KindReply, "Paid."},
		"a transfer, guest refusing": {tool.And("transfer_to_account", keysArguments), true, 2, abi.KindReply, "Checking.\n\nPaid."},
		"a mistaken name":            {modeltest.Call("get_invoices", nil), false, 2, abi.KindReply, "Paid."},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScripted(t, c.first, modeltest.Text("Paid."))
			request := abi.ModelRequest{Transfers: true, Stream: true, Tools: []abi.Tool{lookup}}
			message := s.ask(t, billing("hi"), request).Message
			request.Append = []abi.ChatMessage{message, answer(message.ToolCalls[0], "paid")}
			if c.overrule {
				request.Append = append(request.Append, answer(message.ToolCalls[1], "not now"))
			}
			outcome := s.ask(t, billing("hi"), request).Outcome
			if heard := s.streamed.String() + outcome.Text; s.Calls() != c.calls || outcome.Kind != c.kind || heard != c.heard {
				t.Errorf("%d calls, %s, and the user heard %q", s.Calls(), outcome.Kind, heard)
			}
		})
	}
}

func TestDelegateReturnsAResult(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"status":"done","value":5,"reason":"Easy.","changed":[],"unverified":[]}`:    `{"changed":[],"status":"done","unverified":[],"value":5}`,
		`{"status":"needs_decision","reason":"Which 3?","changed":[],"unverified":[]}`: `{"changed":[],"status":"needs_decision","unverified":[],"value":"Which 3?"}`,
		`{"value":5}`: `{"value":5}`,
		`[5`:          `"[5"`,
	} {
		s := newScripted(t, modeltest.Text("Here.").And(resultTool, arguments))
		outcome := s.ask(t, delegated(`{"type":"integer"}`), abi.ModelRequest{Transfers: true, Stream: true}).Outcome
		if outcome.Kind != abi.KindResult || string(outcome.Result) != want || s.streamed.Len() > 0 {
			t.Errorf("got %s, want %s; streamed %q", encode(outcome), want, &s.streamed)
		}
		sent := s.Requests()[0]
		if len(sent.Tools) != 1 || !sent.HasTool(resultTool) || !strings.Contains(string(sent.Tools[0].Function.Parameters), `"value":{"type":"integer"}`) {
			t.Errorf("offered %s", encode(sent.Tools))
		}
		if !strings.HasPrefix(sent.LastUser(), `<quoted kind="envelope" from="boss">{"task":"Add 2 and 3."`) {
			t.Errorf("the task came as %s", sent.LastUser())
		}
	}
}

func TestResponseSchemaIsCheckedInTheHost(t *testing.T) {
	schema := `{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`
	request := abi.ModelRequest{ResponseSchema: json.RawMessage(schema), Stream: true}
	for said, fault := range map[string]string{
		`{"n":1}`: "", "```json\n{\"n\":1}\n```": "", `{"n":"one"}`: "answer.n", `Sure! It is 1.`: "is not the JSON", `{"n":1,"n":2}`: "is not the JSON",
	} {
		s := newScripted(t, modeltest.Text(said))
		reply, refusal := s.try(t, billing("hi"), request)
		if fault == "" && (refusal != nil || reply.Message.Content != `{"n":1}` || reply.Outcome.Text != `{"n":1}`) ||
			fault != "" && (refusal == nil || !strings.Contains(refusal.Message, fault)) {
			t.Errorf("%q: got %s and %v", said, encode(reply), refusal)
		}
		if sent := s.Requests()[0]; s.streamed.Len() > 0 || !strings.Contains(sent.System(), schema) || !strings.Contains(string(sent.Body), `"response_format"`) {
			t.Errorf("streamed %q, and sent %s", &s.streamed, sent.Body)
		}
	}
}

func TestFailuresAreNamed(t *testing.T) {
	for _, c := range []struct {
		response modeltest.Response
		code     abi.Code
		want     string
	}{
		{modeltest.Text(" \n"), abi.CodeUnavailable, "answer is empty"},
		{modeltest.Call("guess", nil), abi.CodeUnavailable, `"guess", which is not a tool on offer`},
		{modeltest.Response{Text: "It is", CutShort: true}, abi.CodeUnavailable, "cut short"},
		{modeltest.Fail(http.StatusTooManyRequests, "org-private is over its limit"), abi.CodeUnavailable, "limiting the rate"},
		{modeltest.Fail(http.StatusBadRequest, "over the maximum context length"), abi.CodeLimit, "too long"},
		{modeltest.Fail(http.StatusBadRequest, "Invalid schema for function"), abi.CodeInvalid, "Invalid schema"},
	} {
		s := newScripted(t, c.response)
		_, refusal := s.try(t, billing("hi"), abi.ModelRequest{Transfers: true, Stream: true})
		if refusal == nil || refusal.Code != c.code || !strings.Contains(refusal.Message, c.want) {
			t.Errorf("got %v, want %s and %q", refusal, c.code, c.want)
		} else if strings.Contains(refusal.Message, "127.0.0.1") || strings.Contains(refusal.Message, "org-private") {
			t.Errorf("the guest learns of the operator's setup: %v", refusal)
		}
	}
}
