//go:build !wasip1

package main

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/plugins/examples/internal/desktest"
	"github.com/baton/baton/plugins/sdk/go/batontest"
)

const keysQuestion = "do my API keys stop working then?"

func TestFourTurns(t *testing.T) {
	host := batontest.New(t, agent)
	last := desktest.Play(t, host,
		"I want to end my subscription", "reply: Shall I cancel it?",
		"how often am I billed?", "reply: monthly",
		"could last month be refunded?", "reply: only 37 API calls",
		keysQuestion, "transfer: account")
	checked, problems := validate.Envelope(last.Envelope, validate.Rules{Require: []string{"claims", "not_checked"}, TokenBudget: 2000})
	inputs := batontest.Decode[map[string]string](t, checked.Envelope.Inputs)
	if len(problems) > 0 || len(checked.Envelope.Claims) != 2 || len(checked.Envelope.Constraints) == 0 || inputs["account_id"] == "" || inputs["plan_ends_on"] == "" {
		t.Errorf("%s: %v", last.Envelope, problems)
	}
}

func TestOnlyAYesToTheLastQuestionChangesAnything(t *testing.T) {
	desktest.Play(t, batontest.New(t, agent),
		"cancel my plan", "reply: Shall I",
		"no, don't cancel", "reply: changed nothing",
		"cancel my plan", "reply: Shall I",
		"yes, refund it", "reply: Which invoice",
		"yes", "reply: Which do you need?",
		"when is the next charge?", "reply: The next charge is on",
		"cancel my plan", "reply: Shall I",
		"Yes please!", "reply: is cancelled",
		"actually, undo the cancellation", "reply: carries on",
		"thanks, bye", "done: Goodbye")
}

func TestARefundIsPaidOnceAndOutlastsTheConversation(t *testing.T) {
	host := batontest.New(t, agent)
	host.KV = map[string]json.RawMessage{}
	desktest.Play(t, host,
		"I was charged twice", "reply: it was charged twice",
		"yes", "reply: goes back",
		"and last month?", "reply: can be refunded",
		"thank you", "done: ",
		"I was charged twice", "reply: refunded already",
		"refund invoice 99", "reply: cannot find")
}

func TestThePolicyHoldsOnEveryDay(t *testing.T) {
	for day := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() < 2030; day = day.AddDate(0, 0, 1) {
		l := openLedger(new(records), day)
		var got []bool
		for _, v := range l.invoices {
			ok, _ := l.refundable(v)
			got = append(got, ok)
		}
		if want := []bool{day.Day() <= 15, true, true, false, false}; !slices.Equal(got, want) || l.paidUntil().Before(day) {
			t.Fatalf("on %v: refundable %v, paid until %v", day, got, l.paidUntil())
		}
	}
}

func TestWithAModel(t *testing.T) {
	host := batontest.New(t, agent)
	old := strconv.Itoa(openLedger(new(records), time.Now().UTC()).invoices[3].number)
	host.Model = batontest.Script(batontest.Says("Monthly."), batontest.Calls("refund_invoice", `{"invoice":`+old+`}`), batontest.Says("Sorry."))
	desktest.Play(t, host, "how often am I billed?", "reply: Monthly.")
	if !slices.Equal(host.Calls, []string{abi.ImportModel}) {
		t.Errorf("the turn called %v", host.Calls)
	}
	desktest.Play(t, host, "yes, refund "+old, "reply: Sorry.")
	if s := batontest.Decode[state](t, host.Turn.State); len(s.Records.Refunded) > 0 {
		t.Errorf("the model got round the policy: %+v", s)
	}
	desktest.Play(t, host, "hello?", "error: unavailable")
}

func TestTheModelCannotCancelWithoutTheUsersWord(t *testing.T) {
	for message, want := range map[string]bool{"when is my next invoice?": false, "yes, cancel it": true} {
		host := batontest.New(t, agent)
		host.Model = batontest.Script(batontest.Calls("cancel_subscription", `{}`), batontest.Says("Well."))
		desktest.Play(t, host, message, "reply: Well.")
		if cancelled := strings.Contains(string(host.Turn.State), `"cancelled":true`); cancelled != want {
			t.Errorf("after %q the state is %s", message, host.Turn.State)
		}
	}
}

func TestRepair(t *testing.T) {
	send := func(accepts string) (*batontest.Host, map[string]string) {
		host := batontest.New(t, agent)
		host.Turn.Targets = map[string]abi.Target{"account": {Accepts: json.RawMessage(accepts)}}
		sent := batontest.Decode[abi.Envelope](t, desktest.Play(t, host, keysQuestion, "transfer: account").Envelope)
		return host, batontest.Decode[map[string]string](t, sent.Inputs)
	}
	t.Run("another vendor's names", func(t *testing.T) {
		host, inputs := send(`{"required":["customerId"],"properties":{"customerId":{}},"additionalProperties":false}`)
		if len(inputs) != 1 || inputs["customerId"] != "a-17" {
			t.Errorf("inputs: %v", inputs)
		}
		mended := host.Reject(abi.Problem{Code: abi.CodeHandoffRejected, Field: "inputs.question"}, abi.Problem{Field: "decisions"})
		e := batontest.Decode[abi.Envelope](t, mended.Envelope)
		if batontest.Decode[map[string]string](t, e.Inputs)["question"] != keysQuestion || e.Decisions == nil {
			t.Errorf("mended: %s", mended.Envelope)
		}
	})
	t.Run("beyond repair", func(t *testing.T) {
		for want, problem := range map[string]abi.Problem{
			"do not have (passport)": {Code: abi.CodeEnvelopeInvalid, Field: "inputs.passport"},
			"did not accept":         {Code: abi.CodeHandoffRejected},
			"could not find anyone":  {Code: abi.CodeHandoffLoop},
			"declined":               {Code: abi.CodeApprovalDenied},
		} {
			host, _ := send(`true`)
			desktest.Expect(t, host.Reject(problem), "reply: "+want)
		}
	})
	t.Run("the model's envelope, without a second call", func(t *testing.T) {
		host := batontest.New(t, agent)
		host.Model = batontest.Script(abi.ModelReply{Outcome: &abi.Outcome{Kind: abi.KindTransfer, To: "account", Envelope: json.RawMessage(`{"constraints":["Answer in French."]}`)}})
		host.Say(keysQuestion)
		mended := host.Reject(abi.Problem{Code: abi.CodeEnvelopeInvalid, Field: "done_criteria"})
		checked, problems := validate.Envelope(mended.Envelope, validate.Rules{TokenBudget: 2000})
		if len(problems) > 0 || len(host.Calls) > 0 || !slices.Contains(checked.Envelope.Constraints, "Answer in French.") {
			t.Errorf("%s: %v, after %v", mended.Envelope, problems, host.Calls)
		}
	})
}
