package prompt

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/testkit/modeltest"
)

var (
	own       = abi.MatchReply{Verdict: abi.VerdictMine}
	accounts  = abi.MatchReply{Verdict: abi.VerdictTransfer, To: "account"}
	withTools = abi.ModelRequest{System: "Be brief.", Transfers: true, Tools: []abi.Tool{lookup}}
)

func advised(message string, advice abi.MatchReply) Briefing {
	b := billing(message)
	b.Advice = advice
	return b
}

func toolNames(tools []abi.Tool) string {
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Function.Name)
	}
	return strings.Join(names, " ")
}

func TestOffers(t *testing.T) {
	const all = "get_invoice transfer_to_account transfer_to_tech-support transfer_to_router finish"
	refused := func(to string, code abi.Code) func(*Briefing) {
		return func(b *Briefing) { b.Turn.Rejection = &abi.Rejection{To: to, Problems: []abi.Problem{{Code: code}}} }
	}
	for name, c := range map[string]struct {
		advice abi.MatchReply
		change func(*Briefing)
		want   string
	}{
		"in doubt":                       {abi.MatchReply{Verdict: abi.VerdictUnsure}, nil, all},
		"its own":                        {own, nil, "get_invoice transfer_to_router"},
		"another's":                      {accounts, nil, "transfer_to_account"},
		"another's, and it can delegate": {accounts, func(b *Briefing) { b.Turn.Can = []string{abi.ImportDelegate} }, "get_invoice transfer_to_account"},
		"a repair of that transfer":      {accounts, refused("account", abi.CodeEnvelopeInvalid), "transfer_to_account"},
		"a repair that needs a lookup": {accounts, func(b *Briefing) {
			b.Turn.Targets = map[string]abi.Target{"account": {Accepts: []byte(`{"required":["account_id"]}`)}}
			b.Turn.Rejection = &abi.Rejection{To: "account", Problems: []abi.Problem{{Code: abi.CodeEnvelopeUnfounded, Field: "inputs.account_id"}}}
		}, "get_invoice transfer_to_account"},
		"a repair of another":            {accounts, refused("tech-support", abi.CodeEnvelopeInvalid), all},
		"a repair on its own message":    {own, refused("account", abi.CodeEnvelopeInvalid), all},
		"that transfer was not approved": {accounts, refused("account", abi.CodeApprovalDenied), all},
		"nowhere left to go":             {accounts, func(b *Briefing) { b.MustAnswer = true }, "get_invoice"},
		"a delegate":                     {accounts, func(b *Briefing) { b.Turn.Delegated = true }, "get_invoice return_result"},
	} {
		b := advised("hi", c.advice)
		if c.change != nil {
			c.change(&b)
		}
		if got := toolNames(composed(t, b, withTools).Tools); got != c.want {
			t.Errorf("%s: offered %q, want %q", name, got, c.want)
		}
	}
}

func tokens(request model.Request) int {
	return validate.Tokens(encode(request.Tools)) + validate.Tokens(transcript(request.Messages))
}

func TestOwnMessageCostsAtMost150Tokens(t *testing.T) {
	for _, rows := range []int{0, 3, 100} {
		b := advised("Is my invoice paid?", own)
		for i := range rows {
			b.Transfers.Transfers = append(b.Transfers.Transfers, abi.Transfer{When: "Anything that concerns it", To: fmt.Sprint("a-long-name-for-vendor-", i)})
			b.Scope.Topics = append(b.Scope.Topics, abi.Topic{Topic: fmt.Sprint("topic-", i), Description: "One more thing that it handles"})
		}
		bare := withTools
		bare.Transfers = false
		if added := tokens(composed(t, b, withTools)) - tokens(composed(t, b, bare)); added > 150 {
			t.Errorf("with %d more rows the host adds %d tokens", rows, added)
		}
	}
}

func TestThePromptOpensAlikeWhateverTheMessage(t *testing.T) {
	for _, advice := range []abi.MatchReply{{}, own, accounts} {
		one, other := composed(t, advised("one", advice), withTools), composed(t, advised("other", advice), withTools)
		if !strings.HasPrefix(one.Messages[0].Content, "Be brief.\n\nYou are the agent \"billing\". ") {
			t.Errorf("%v: the prompt opens with %q", advice, one.Messages[0].Content)
		}
		if one.Messages[0].Content != other.Messages[0].Content || encode(one.Tools) != encode(other.Tools) {
			t.Errorf("%v: the system text or the tools depend on the message's words", advice)
		}
	}
}

func TestADeclaredTransferWorksOfferedOrNot(t *testing.T) {
	for _, advice := range []abi.MatchReply{own, {Verdict: abi.VerdictTransfer, To: "tech-support"}} {
		s := newScripted(t, modeltest.Call("transfer_to_account", keysArguments))
		outcome := s.ask(t, advised("hi", advice), withTools).Outcome
		if s.Requests()[0].HasTool("transfer_to_account") || s.Calls() != 1 || outcome.To != "account" || string(outcome.Envelope) != keysEnvelope {
			t.Errorf("%v: got %s in %d calls", advice, encode(outcome), s.Calls())
		}
	}
}

func TestTheWayOut(t *testing.T) {
	for arguments, want := range map[string]struct {
		to, envelope string
		calls        int
	}{
		`{}`:                           {"router", "", 1},
		`{"to":"nobody"}`:              {"router", "", 1},
		`{"to":"human"}`:               {"human", "", 1},
		`{"to":"account"}`:             {"account", keysEnvelope, 2},
		`{"constraints":["No card."]}`: {"router", `{"constraints":["No card."],"version":1}`, 1},
		keysArguments:                  {"router", keysEnvelope, 1},
	} {
		s := newScripted(t, modeltest.Call(wayOutTool, arguments), modeltest.Call("transfer_to_account", keysArguments))
		outcome := s.ask(t, advised("hi", own), withTools).Outcome
		if outcome.To != want.to || string(outcome.Envelope) != want.envelope || s.Calls() != want.calls {
			t.Errorf("%s: got %s in %d calls", arguments, encode(outcome), s.Calls())
		}
		if want.calls == 2 && !slices.ContainsFunc(s.Requests()[1].Tools, func(tool abi.Tool) bool { return tool.Function.Name == "transfer_to_account" }) {
			t.Errorf("%s: the second call does not offer that transfer", arguments)
		}
	}
}

func TestTheWayOutLeadsToTheRouterWhenNoCallIsLeftForAnEnvelope(t *testing.T) {
	b := advised("hi", own)
	b.LastCall = true
	if outcome := newScripted(t, modeltest.Call(wayOutTool, `{"to":"account"}`)).ask(t, b, withTools).Outcome; outcome.To != abi.TargetRouter {
		t.Errorf("got %s", encode(outcome))
	}
}
