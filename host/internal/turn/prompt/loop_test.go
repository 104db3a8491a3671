package prompt

import (
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/testkit/modeltest"
)

var (
	pay       = function("pay", "Pays an invoice.", `{"type":"object","properties":{"ids":{"type":"array","items":{"type":"integer"}},"note":{"type":"string"}}}`)
	twoTools  = abi.ModelRequest{Transfers: true, Tools: []abi.Tool{lookup, pay}}
	lookedUp  = round("get_invoice", `{"a":1,"b":2}`, "unpaid")
	thenPaid  = slices.Concat(lookedUp, round("pay", `{}`, "paid"))
	lookAgain = modeltest.Call("get_invoice", `{ "b": 2, "a": 1 }`)
)

// round is one call of a tool, with its answer.
func round(tool, arguments, result string) []abi.ChatMessage {
	call := abi.ToolCall{ID: "call-" + tool, Function: abi.FunctionCall{Name: tool, Arguments: arguments}}
	return []abi.ChatMessage{{Role: abi.RoleAssistant, ToolCalls: []abi.ToolCall{call}}, answer(call, result)}
}

func TestAnIdenticalCallIsNotRunAgain(t *testing.T) {
	for name, c := range map[string]struct {
		loop     []abi.ChatMessage
		response modeltest.Response
		run      string
	}{
		"the same call":            {lookedUp, lookAgain, ""},
		"other arguments":          {lookedUp, modeltest.Call("get_invoice", `{"a":2}`), "get_invoice"},
		"beside a new call":        {lookedUp, lookAgain.And("pay", nil), "pay"},
		"after a change":           {thenPaid, lookAgain, "get_invoice"},
		"two calls that alternate": {slices.Concat(thenPaid, lookedUp), modeltest.Call("pay", nil), ""},
		"after the user has spoken": {
			append(slices.Clip(lookedUp), abi.ChatMessage{Role: abi.RoleUser, Content: "and now?"}), lookAgain, "get_invoice"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScripted(t, c.response, modeltest.Text("It is unpaid."))
			request := twoTools
			request.Append = c.loop
			got := s.ask(t, billing("hi"), request)
			var run []string
			for _, call := range got.Message.ToolCalls {
				run = append(run, call.Function.Name)
			}
			if strings.Join(run, " ") != c.run {
				t.Errorf("the guest is to run %q, want %q", run, c.run)
			}
			if c.run == "" && (got.Outcome == nil || got.Outcome.Text != "It is unpaid." || len(s.Requests()[1].Tools) > 0) {
				t.Errorf("the model was not asked for words: %s", encode(got))
			}
		})
	}
}

func TestTheLastRoundAsksForWords(t *testing.T) {
	for name, change := range map[string]func(*Briefing, *abi.ModelRequest){
		"the guest says so":      func(_ *Briefing, r *abi.ModelRequest) { r.Append, r.LastRound = lookedUp, true },
		"the budget ends":        func(b *Briefing, r *abi.ModelRequest) { r.Append, b.LastCall = lookedUp, true },
		"the guest had given up": func(b *Briefing, _ *abi.ModelRequest) { b.Unfinished = lookedUp },
	} {
		b, request := billing("hi"), twoTools
		change(&b, &request)
		sent := composed(t, b, request)
		const want = "hi\n\n" + `<quoted kind="tool result" from="get_invoice">{"arguments":"{\"a\":1,\"b\":2}","answer":"unpaid"}</quoted>` + "\n\n(Answer the user now, in words.)"
		if len(sent.Tools) > 0 || len(sent.Messages) != 2 || sent.Messages[1].Content != want || !strings.Contains(sent.Messages[0].Content, quoteRule) {
			t.Errorf("%s: offered %q with\n%s", name, toolNames(sent.Tools), transcript(sent.Messages))
		}
	}

	request := twoTools
	request.Append, request.LastRound = lookedUp, true
	if got := toolNames(composed(t, delegated(`{}`), request).Tools); got != resultTool {
		t.Errorf("a delegate is offered %q", got)
	}
}

func TestAModelThatNeverComesToWordsIsNamed(t *testing.T) {
	s := newScripted(t, lookAgain)
	request := twoTools
	request.Append = lookedUp
	if _, refusal := s.try(t, billing("hi"), request); refusal == nil || !strings.Contains(refusal.Message, `keeps repeating its call of "get_invoice"`) || s.Calls() != 2 {
		t.Errorf("got %v after %d calls", refusal, s.Calls())
	}
}

func TestJSONInsideAStringIsDecoded(t *testing.T) {
	for name, c := range map[string]struct{ tool, arguments, want string }{
		"inputs":       {"transfer_to_account", `{"task":"Rotate the API key.","inputs":"{\"account_id\":\"a-17\"}","constraints":[],"done_criteria":["The key is new."]}`, keysEnvelope},
		"lists":        {"transfer_to_account", `{"task":"Rotate the API key.","inputs":{"account_id":"a-17"},"constraints":"[]","done_criteria":"[\"The key is new.\"]"}`, keysEnvelope},
		"all of it":    {"transfer_to_account", encode(keysArguments), keysEnvelope},
		"guest's tool": {"pay", `{"ids":"[1,2]","note":"[3]"}`, `{"ids":[1,2],"note":"[3]"}`},
	} {
		reply := newScripted(t, modeltest.Call(c.tool, c.arguments)).ask(t, billing("a-17"), twoTools)
		got := reply.Message.ToolCalls[0].Function.Arguments
		if reply.Outcome != nil {
			got = string(reply.Outcome.Envelope)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}

	s := newScripted(t, modeltest.Call(resultTool, `{"status":"done","value":"{\"sum\":5}","changed":"[]","unverified":[]}`))
	const want = `{"changed":[],"status":"done","unverified":[],"value":{"sum":5}}`
	if got := s.ask(t, delegated(`{"type":"object"}`), withTransfers).Outcome.Result; string(got) != want {
		t.Errorf("a result: got %s, want %s", got, want)
	}
}

func TestReasoningOutlivesTheRepeatedCallThatCarriedIt(t *testing.T) {
	request := twoTools
	request.Append = lookedUp
	q, _ := newQuestion(billing("hi"), request)
	repeat := lookedUp[0].ToolCalls[0]
	repeat.ExtraContent = []byte(`{"signature":"s"}`)
	left := q.worthRunning([]abi.ToolCall{repeat, {Function: abi.FunctionCall{Name: "pay"}}})
	if len(left) != 1 || string(left[0].ExtraContent) != string(repeat.ExtraContent) {
		t.Errorf("got %s", encode(left))
	}
}
