package prompt

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/modeltest"
)

func written(task, inputs, criterion string) string {
	return fmt.Sprintf(`{"task":%q,"inputs":%s,"constraints":[],"done_criteria":[%q]}`, task, inputs, criterion)
}

func withInputs(inputs string) string {
	return written("Help the user.", inputs, "The user is helped.")
}

// doubted lists the problems that the host finds in a model's transfer, as "code field".
func doubted(t *testing.T, b Briefing, request abi.ModelRequest, arguments string) (string, json.RawMessage) {
	t.Helper()
	got := newScripted(t, modeltest.Call("transfer_to_tech-support", arguments)).ask(t, b, request)
	var faults []string
	for _, problem := range Standing(got.Doubts, got.Outcome.Envelope) {
		faults = append(faults, string(problem.Code)+" "+problem.Field)
	}
	return strings.Join(faults, ", "), got.Outcome.Envelope
}

func TestNamesAreNoTask(t *testing.T) {
	for arguments, want := range map[string]string{
		written("finish", `{}`, "The key is new."):                    "envelope_vague task",
		written("get_invoice()", `{}`, "The key is new."):             "envelope_vague task",
		written("transfer_to_account", `{}`, "The key is new."):       "envelope_vague task",
		written("Rotate the key.", `{"plan":"new"}`, "plan"):          "envelope_vague done_criteria[0]",
		written("Rotate the key.", `{}`, "Done_Criteria."):            "envelope_vague done_criteria[0]",
		written("Finish the rotation.", `{}`, "get_invoice says so."): "",
	} {
		if got, _ := doubted(t, billing("hi"), withTools, arguments); got != want {
			t.Errorf("%s: got %q, want %q", arguments, got, want)
		}
	}
}

func TestANoteOnAFieldIsNoCriterion(t *testing.T) {
	b := billing("hi")
	b.Turn.Targets = map[string]abi.Target{"tech-support": {Accepts: []byte(`{"type":"object","properties":{"since":{"type":"string","description":"YYYY-MM-DD"}}}`)}}
	for _, criterion := range []string{"inputs.since: YYYY-MM-DD", "YYYY-MM-DD"} {
		if got, _ := doubted(t, b, withTools, written("Rotate the key.", `{}`, criterion)); got != "envelope_vague done_criteria[0]" {
			t.Errorf("%s: got %q", criterion, got)
		}
	}
}

func TestInputsRestOnWhatTheModelRead(t *testing.T) {
	for _, c := range []struct {
		message, inputs string
		unfounded       string
	}{
		{"rotate my key", `{"account_id":"12345"}`, "account_id"},
		{"rotate my key", `{"accountId":7}`, "accountId"},
		{"rotate my key", `{"account_id":"account_id"}`, "account_id"},
		{"rotate my key", `{"email":"user@example.com"}`, "email"},
		{"rotate my key", `{"about":"the invoice INV-20931"}`, "about"},
		{"rotate my key", `{"owner":"John Doe"}`, "owner"},
		{"rotate my key", `{"orders":[{"id":"A-1"}]}`, "orders[0].id"},
		{"account 123456", `{"account_id":"12345"}`, "account_id"},
		{"I paid 19.99 twice", `{"amount":250.5}`, "amount"},

		{"call 0170 1234567", `{"phone":"+491707654321"}`, "phone"},
		{"I live at 12 Main St.", `{"address":"14 Main Street"}`, "address"},
		{"I am John", `{"name":"John Smith"}`, "name"},
		{"where is it", `{"order":7}`, "order"},

		{"call 0170 1234567", `{"phone":"+491701234567"}`, ""},
		{"حسابي ٧٧٣١٠", `{"account_id":"77310"}`, ""},
		{"मेरा खाता ७७३१० है", `{"account_id":77310}`, ""},
		{"two tickets, newest first", `{"tickets":2,"sort_order":"descending","priority":"High"}`, ""},
		{"12 Main St. in München", `{"address":"12 Main Street","city":"Munich"}`, ""},
		{"it is A-17", `{"account_id":"a-17"}`, ""},
		{"order 7003", `{"order":"ORD-7003"}`, ""},
		{"call +49 170 1234567", `{"phone":"+491701234567"}`, ""},
		{"Konto ＡＢ１２３４", `{"account_id":"AB1234"}`, ""},
		{"我的账号是张三丰", `{"name":"张三丰"}`, ""},
		{"since yesterday", `{"since":"2026-06-01","at":"2026-06-01T10:00:00Z"}`, ""},
		{"I paid 19.99 twice", `{"amount":39.98,"cents":3998,"times":2}`, ""},
		{"120,50 and 300 euros", `{"total":"420.50 EUR"}`, ""},
		{"15% off 2,400", `{"amount":2040}`, ""},
		{"it is broken", `{"priority":"high","urgent":true,"summary":"The user's export fails."}`, ""},
	} {
		want := ""
		if c.unfounded != "" {
			want = "envelope_unfounded inputs." + c.unfounded
		}
		if got, _ := doubted(t, billing(c.message), withTools, withInputs(c.inputs)); got != want {
			t.Errorf("%s after %q: got %q, want %q", c.inputs, c.message, got, want)
		}
	}
}

func TestWhatCountsAsRead(t *testing.T) {
	const id = "acct_90210"
	for name, c := range map[string]struct {
		change func(*Briefing, *abi.ModelRequest)
		read   bool
	}{
		"the system text": {func(_ *Briefing, r *abi.ModelRequest) { r.System = "The account is " + id }, true},
		"the history":     {func(b *Briefing, _ *abi.ModelRequest) { b.Turn.History = []abi.Message{{Role: abi.RoleUser, Text: id}} }, true},
		"the envelope":    {func(b *Briefing, _ *abi.ModelRequest) { b.Turn.Envelope = envelopeFrom("intake", "Help "+id) }, true},
		"a tool's answer": {func(_ *Briefing, r *abi.ModelRequest) { r.Append = round("get_invoice", `{}`, `{"for":"\n`+id+`"}`) }, true},
		"its own call":    {func(_ *Briefing, r *abi.ModelRequest) { r.Append = round("get_invoice", `{"for":"`+id+`"}`, "none") }, false},
	} {
		b, request := billing("hi"), withTools
		c.change(&b, &request)
		if got, _ := doubted(t, b, request, written("Help "+id+".", `{"account_id":"`+id+`"}`, "Helped.")); (got == "") != c.read {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAnIDThatSurvivesItsRepairIsLeftOut(t *testing.T) {
	arguments := withInputs(`{"about":{"account_id":"12345","topic":"keys"}}`)
	b := billing("rotate my key")
	b.Turn.Rejection = &abi.Rejection{To: "tech-support", Envelope: json.RawMessage(arguments),
		Problems: []abi.Problem{{Code: abi.CodeEnvelopeUnfounded, Field: "inputs.about.account_id"}}}
	faults, raw := doubted(t, b, withTools, arguments)
	var envelope abi.Envelope
	if err := json.Unmarshal(raw, &envelope); err != nil || faults != "" || strings.Contains(string(raw), "12345") || string(envelope.Inputs) != `{"about":{"topic":"keys"}}` ||
		!slices.ContainsFunc(envelope.NotChecked, func(note string) bool { return strings.HasPrefix(note, "inputs.about.account_id is left out") }) {
		t.Errorf("got %s, with %q", raw, faults)
	}
}

func TestADoubtEndsWhenTheGuestMendsTheValue(t *testing.T) {
	got := newScripted(t, modeltest.Call("transfer_to_account", withInputs(`{"account_id":"12345"}`))).ask(t, billing("hi"), withTools)
	if len(got.Doubts) != 1 {
		t.Fatalf("doubts: %v", got.Doubts)
	}
	if problems := Standing(got.Doubts, json.RawMessage(withInputs(`{"account_id":"from-its-own-records"}`))); problems != nil {
		t.Errorf("got %v", problems)
	}
}

func TestTheDoubtsOfAHugeEnvelopeAreFewAndShort(t *testing.T) {
	for filler, want := range map[string]int{`"ID-20931",`: maxStanding, `[],`: 0} {
		q, _ := newQuestion(billing("hi"), withTools)
		envelope, doubts := q.envelope("account", withInputs(`{"`+strings.Repeat("k", 50_000)+`":[`+strings.Repeat(filler, 10_000)+`"ID-20931"]}`), nil, false)
		problems := Standing(doubts, envelope)
		if len(problems) != want || slices.ContainsFunc(doubts, func(d record.Doubt) bool { return len(d.Field) > maxPath+len("…") }) {
			t.Errorf("%s: %d problems, from %d doubts", filler, len(problems), len(doubts))
		}
	}
}

func FuzzDoubts(f *testing.F) {
	f.Add("I paid 19,99 for order 7003", withInputs(`{"order":"ORD-7003","sum":[39.98,"€ 5"],"who":"Ann Lee"}`))
	f.Fuzz(func(t *testing.T, message, arguments string) {
		q, _ := newQuestion(billing(message), withTools)
		envelope, doubts := q.envelope("account", arguments, nil, false)
		if standing := Standing(doubts, envelope); len(doubts) > 0 && len(standing) == 0 || !json.Valid(envelope) {
			t.Errorf("%s has the doubts %v, and the problems %v", envelope, doubts, standing)
		}
	})
}
