//go:build !wasip1

package baton_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/accept"
	"github.com/baton/baton/plugins/sdk/go/batontest"
)

func hostFor(t *testing.T, handle func(*baton.Turn) baton.Outcome) *batontest.Host {
	return batontest.New(t, baton.Agent{Handle: handle})
}

func expect(t *testing.T, got abi.Outcome, kind abi.Kind, text string) {
	t.Helper()
	if got.Kind != kind || !strings.Contains(got.Text+got.Message, text) {
		t.Fatalf("got %s %q, want %s with %q", got.Kind, got.Text+got.Message, kind, text)
	}
}

// record keeps the requests that a scripted model gets.
func record(host *batontest.Host, replies ...abi.ModelReply) *[]abi.ModelRequest {
	requests, script := new([]abi.ModelRequest), batontest.Script(replies...)
	host.Model = func(r abi.ModelRequest) (abi.ModelReply, error) {
		*requests = append(*requests, r)
		return script(r)
	}
	return requests
}

func TestState(t *testing.T) {
	host := hostFor(t, func(t *baton.Turn) baton.Outcome {
		var count int
		if err := t.Remember(&count); err != nil {
			return baton.Fail(err)
		}
		switch t.Message {
		case "add":
			count++
		case "forget":
			t.Forget()
		case "bye":
			return baton.Done("bye")
		}
		return baton.Replyf("count %d", count)
	})
	host.Say("add")
	expect(t, host.Say("add"), abi.KindReply, "count 2")
	if o := host.Say("look"); o.State != nil {
		t.Errorf("an unchanged state was written again: %s", o.State)
	}
	host.Say("forget")
	expect(t, host.Say("add"), abi.KindReply, "count 1")
	host.Say("bye")
	expect(t, host.Say("look"), abi.KindReply, "count 0")
	host.Turn.State = json.RawMessage(`"from another version"`)
	expect(t, host.Say("look"), abi.KindError, "read the state")
}

func TestConfigContextAndInputs(t *testing.T) {
	host := hostFor(t, func(t *baton.Turn) baton.Outcome {
		config, customer, inputs := struct{ Currency, Tone string }{"USD", "plain"}, "nobody", struct{ Seats int }{}
		if err := errors.Join(t.ReadConfig(&config), t.ReadContext("customer", &customer), t.ReadInputs(&inputs)); err != nil {
			return baton.Fail(err)
		}
		return baton.Replyf("%v %s %v %v", config, customer, inputs, t.RequiredInputs("next"))
	})
	expect(t, host.Say("hi"), abi.KindReply, "{USD plain} nobody {0} []")
	host.Turn.Config = json.RawMessage(`{"currency":"EUR"}`)
	host.Turn.Context = map[string]json.RawMessage{"customer": json.RawMessage(`"c-9"`)}
	host.Turn.Targets = map[string]abi.Target{"next": {Accepts: json.RawMessage(`{"required":["id"]}`)}}
	host.Receive(baton.NewEnvelope("Count seats.").Input("seats", 3))
	expect(t, host.Say("hi"), abi.KindReply, "{EUR plain} c-9 {3} [id]")
}

func TestValuesThatJSONCannotHoldFailTheTurn(t *testing.T) {
	bad := func() {}
	for want, o := range map[string]baton.Outcome{
		"data":     baton.WithData(baton.Reply("a"), bad),
		"input id": baton.Transfer("a", baton.NewEnvelope("a").Input("id", bad)),
		"envelope": baton.Transfer("a", baton.NewEnvelope("a").Returns("{")),
		"result":   baton.Completed(bad),
	} {
		expect(t, o, abi.KindError, want)
	}
}

func TestStorage(t *testing.T) {
	host := hostFor(t, func(turn *baton.Turn) baton.Outcome {
		if err := errors.Join(turn.Set("a/1", 1), turn.Swap("a/2", nil, 2), turn.Swap("a/2", 2, 3), turn.Set("b", 0), turn.Delete("a/1")); err != nil {
			return baton.Fail(err)
		}
		var value int
		found, _ := turn.Get("a/2", &value)
		gone, _ := turn.Get("a/1", &value)
		keys, _ := turn.Keys("a/")
		return baton.Replyf("%t %t %d %v %t %t", found, gone, value, keys,
			baton.Is(turn.Swap("a/2", 2, 4), abi.CodeConflict), baton.Is(turn.Swap("b", nil, 4), abi.CodeConflict))
	})
	expect(t, host.Say("go"), abi.KindError, "denied")
	host.KV = map[string]json.RawMessage{}
	expect(t, host.Say("go"), abi.KindReply, "true false 3 [a/2] true true")
}

func TestAskReturnsTheHostsOutcomeAsItIs(t *testing.T) {
	host := hostFor(t, func(t *baton.Turn) baton.Outcome { return t.Ask(baton.Prompt{System: "Be brief."}) })
	const faulty = `{"task":7,"extra":true}`
	requests := record(host, abi.ModelReply{Outcome: &abi.Outcome{Kind: abi.KindTransfer, To: "account", Envelope: json.RawMessage(faulty)}})
	if o := host.Say("keys?"); o.To != "account" || string(o.Envelope) != faulty {
		t.Errorf("got %+v", o)
	}
	if r := *requests; len(r) != 1 || !r[0].Transfers || r[0].System != "Be brief." || r[0].Messages != nil {
		t.Errorf("requests: %+v", r)
	}
	expect(t, host.Say("again"), abi.KindError, "ask the model: unavailable")
}

func TestToolLoop(t *testing.T) {
	ran := 0
	double := baton.NewTool("double", "", "", func(a struct{ N int }) (any, error) {
		ran++
		return map[string]int{"n": 2 * a.N}, nil
	})
	host := hostFor(t, func(t *baton.Turn) baton.Outcome {
		return t.Ask(baton.Prompt{Tools: []baton.Tool{double}, MaxCalls: 3})
	})

	mixed := batontest.Calls("double", `{"n":4}`)
	for _, name := range []string{"transfer_to_account", "finish", "return_result", "invented"} {
		mixed.Message.ToolCalls = append(mixed.Message.ToolCalls, batontest.Calls(name, `{}`).Message.ToolCalls...)
	}
	requests := record(host, mixed, batontest.Calls("double", `{"n":`), batontest.Says("eight"))
	expect(t, host.Say("double 4"), abi.KindReply, "eight")
	var answers []string
	for _, m := range (*requests)[2].Append {
		if m.Role == abi.RoleTool {
			answers = append(answers, m.ToolCallID+" "+m.Content)
		}
	}
	want := []string{
		`call-double {"n":8}`, `call-invented error: there is no tool named "invented" at this step`,
		`call-double error: read the arguments: unexpected end of JSON input`,
	}
	if !slices.Equal(answers, want) || ran != 1 {
		t.Errorf("the tool ran %d times, and the answers were %q", ran, answers)
	}

	requests = record(host, slices.Repeat([]abi.ModelReply{batontest.Calls("double", "")}, 10)...)
	expect(t, host.Say("loop"), abi.KindError, "after 3 calls")
	if len(*requests) != 3 {
		t.Errorf("%d model calls, want 3", len(*requests))
	}
}

func TestStepsMoveWithinATurn(t *testing.T) {
	host := hostFor(t, func(t *baton.Turn) baton.Outcome {
		step := "choose"
		_ = t.Remember(&step)
		steps := map[string]baton.Prompt{
			"choose": {System: "Choose.", Tools: []baton.Tool{baton.NewTool("pick", "", "", func(struct{}) (any, error) {
				step = "pay"
				return "picked", nil
			})}},
			"pay": {System: "Pay.", Tools: []baton.Tool{baton.NewTool("pay", "", "", func(struct{}) (any, error) { return baton.Done("paid"), nil })}},
		}
		return t.Steps(func() baton.Prompt { return steps[step] })
	})
	requests := record(host, batontest.Calls("pick", "{}"), batontest.Says("Pay now?"), batontest.Calls("pay", "{}"))
	expect(t, host.Say("that one"), abi.KindReply, "Pay now?")
	expect(t, host.Say("yes"), abi.KindDone, "paid")
	var seen []string
	for _, r := range *requests {
		seen = append(seen, r.System+r.Tools[0].Function.Name)
	}
	if want := []string{"Choose.pick", "Pay.pay", "Pay.pay"}; !slices.Equal(seen, want) {
		t.Errorf("got %q, want %q", seen, want)
	}
}

func TestAcceptAndDoubtfulClaims(t *testing.T) {
	host := batontest.New(t, baton.Agent{
		Accept: accept.Func(func(e *abi.Envelope) *abi.Reject {
			if len(e.Claims) == 0 {
				return &abi.Reject{Field: "claims", Reason: "state what you know"}
			}
			return nil
		}),
		Handle: func(t *baton.Turn) baton.Outcome {
			var names []string
			for _, claim := range t.Doubtful(0.8, time.Hour) {
				names = append(names, claim.Claim)
			}
			return baton.Replyf("%v", names)
		},
	})
	envelope := baton.NewEnvelope("Weigh these.")
	if reject := host.Receive(envelope); reject == nil || reject.Field != "claims" {
		t.Fatalf("got %v, want a rejection", reject)
	}
	envelope.Observed("fresh", "a").Inferred("likely", "a", 0.8).Inferred("weak", "a", 0.79).Claim(
		abi.Claim{Claim: "old", Confidence: 1, CheckedAt: time.Now().Add(-2 * time.Hour)},
		abi.Claim{Claim: "postdated", Confidence: 1, CheckedAt: time.Now().Add(time.Hour)})
	if reject := host.Receive(envelope); reject != nil {
		t.Fatal(reject)
	}
	expect(t, host.Say("well?"), abi.KindReply, "[weak old postdated]")
}
