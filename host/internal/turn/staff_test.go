package turn_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/outbound/webhook"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn"
)

func staffReply(text string) turn.Request {
	return turn.Request{Message: text, Staff: &turn.Staff{Name: "night-shift"}}
}

func handBack(to string, envelope object) turn.Request {
	return turn.Request{Staff: &turn.Staff{Name: "night-shift", HandBack: &turn.HandBack{To: to, Envelope: must.Get(json.Marshal(envelope))}}}
}

func (h *theatre) escalate() {
	h.t.Helper()
	h.direct("weather", transfer("human", envelope("task", "Calm the baker.")))
	expect(h.t, h.tell("weather", "a person, please"), "escalated weather/direct ->")
}

func TestAPersonRepliesAndHandsBack(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		h := newTheatre(t, "strict: true\nwebhook: {url: WEB/desk, secret_env: SECRET}", hosttest.Wasm(weather, recipes)...)
		h.cfg.Data, h.cfg.Database = database.Dir, database.URL
		var announced []string
		h.serve = func(_ http.ResponseWriter, r *http.Request) {
			var notice struct{ Type, Message string }
			must.OK(t, json.Unmarshal(must.Get(io.ReadAll(r.Body)), &notice))
			h.mu.Lock()
			defer h.mu.Unlock()
			announced = append(announced, notice.Type+" "+notice.Message)
		}
		h.restart()
		h.escalate()
		must.Equal(t, h.tell("", "anyone?").Text, h.cfg.Replies.Escalated)

		const words = "Yes. See [our page](https://help.example.com/)."
		answered := h.ask(staffReply(words))
		must.Equal(t, []string{answered.Status, answered.Agent, answered.Text}, []string{"escalated", "human", words})
		must.Equal(t, h.tell("recipes", "thanks").Text, h.cfg.Replies.WithStaff)

		h.restart()
		back := h.ask(handBack("recipes", envelope("task", "Charge "+card+".", "constraints", []string{"No nuts."}, "provenance", object{"from": "weather"})))
		expect(t, back, "ok -> recipes")
		must.Equal(t, len(h.read["recipes"]), 0, "calls of recipes")

		h.direct("recipes", hosttest.Tool("air/none", nil), reply("Back."))
		expect(t, h.tell("", "go on"), "ok recipes/pointer -> recipes")
		given := h.given("recipes")
		must.Equal(t, given.Envelope.Provenance.From, "human")
		must.Equal(t, given.Inherited, []abi.Constraint{{From: "human", Constraint: "No nuts."}})
		lacks(t, h.last("recipes"), card, "our page", "anyone?")
		calls := h.Events(record.KindCall)
		must.Equal(t, hosttest.Payload[record.Call](t, calls[len(calls)-1]).Sources, []string{"human"})
		h.MustReplay("c")

		secret := func(string) string { return "a secret that is long enough to sign with" }
		must.OK(t, must.Get(webhook.New(h.Store, h.Config.Webhook, secret, h.Log)).Flush(t.Context()))
		for _, want := range []string{"escalation a person, please", "escalation.message anyone?", "escalation.message thanks", "escalation.ended "} {
			must.Contain(t, strings.Join(announced, "\n"), want)
		}
	})
}

func TestAHandBackIsCheckedLikeAnyEnvelope(t *testing.T) {
	t.Parallel()
	picky := agent{Name: "recipes", Accepts: `{"properties":{"dish":{"type":"string"}}}`}
	h := openTheatre(t, "staff: true\nroles: {chef: recipes}\napprovals: [{from: '*', to: flights}]\nguards: [{plugin: censor, at: [envelope]}]",
		weather, picky, flights, hosttest.Blocks("censor", "arsenic"))
	must.Be(t, h.refused(staffReply("Hello.")), turn.ErrConflict)
	h.escalate()
	must.Be(t, h.refused(staffReply(" ")), turn.ErrInvalid)
	for _, c := range []struct {
		to       string
		envelope object
		code     abi.Code
	}{
		{"recipes", nil, abi.CodeEnvelopeInvalid},
		{"recipes", envelope("task", "as discussed"), abi.CodeEnvelopeVague},
		{"recipes", envelope("inputs", object{"dish": 1}), abi.CodeEnvelopeInvalid},
		{"recipes", envelope("task", strings.Repeat("word ", 3000)), abi.CodeEnvelopeTooLarge},
		{"chef", envelope("inputs", object{"accept": "reject"}), abi.CodeHandoffRejected},
		{"recipes", envelope("task", "Add arsenic."), abi.CodeHandoffRejected},
		{"flights", envelope(), abi.CodeApprovalRequired},
		{"nobody", envelope(), abi.CodeTargetNotDeclared},
		{"human", envelope(), abi.CodeTargetNotDeclared},
		{"censor", envelope(), abi.CodeTargetNotDeclared},
	} {
		err := h.refused(handBack(c.to, c.envelope))
		if refusal, ok := errors.AsType[*turn.RefusedError](err); !ok || refusal.Problems[0].Code != c.code {
			t.Errorf("to %s: %v, want %s", c.to, err, c.code)
		}
	}
	expect(t, h.tell("", "still there?"), "escalated ->")
	expect(t, h.ask(handBack("router", envelope("task", "Find a recipe for tomato soup."))), "ok -> recipes")
	must.Be(t, h.refused(handBack("router", nil)), turn.ErrConflict)

	h.escalate()
	expect(t, h.ask(handBack("router", nil)), "ok ->")
}

func TestAStaffTurnThatIsSentAgainIsStoredOnce(t *testing.T) {
	t.Parallel()
	h := openTheatre(t, "staff: true", weather, recipes)
	h.escalate()
	request := staffReply("One moment.")
	request.IdempotencyKey = "a"
	must.Equal(t, h.ask(request).Turn, h.ask(request).Turn)
	must.Be(t, h.refused(turn.Request{Message: request.Message, IdempotencyKey: "a"}), turn.ErrConflict)
	back := handBack("recipes", envelope())
	back.IdempotencyKey = "b"
	must.Equal(t, h.ask(back).Turn, h.ask(back).Turn)
}

func TestAHandBackOutlastsABranchAndAnIdleUser(t *testing.T) {
	t.Parallel()
	h := openTheatre(t, "staff: true\nidle_timeout: 1ms", weather, recipes)
	h.escalate()
	h.ask(handBack("recipes", envelope()))
	time.Sleep(2 * time.Millisecond)
	expect(t, h.ask(turn.Request{Message: "will it rain", Position: turn.Position{Parent: new(1)}}), "ok recipes/pointer -> recipes")
	time.Sleep(2 * time.Millisecond)
	h.direct("weather", reply("No."))
	expect(t, h.tell("", "will it rain"), "ok weather/router -> weather")
}

func TestAHandBackOutlastsABlockedMessage(t *testing.T) {
	t.Parallel()
	h := openTheatre(t, "staff: true\nidle_timeout: 1ms\nguards: [{plugin: censor, at: [message]}]",
		weather, opening("recipes", "text/*"), hosttest.Blocks("censor", "arsenic"))
	h.escalate()
	voucher := staffReply("Here it is.")
	voucher.Attachments = []media.File{note("a voucher")}
	given := h.ask(voucher).Attachments
	h.ask(handBack("recipes", envelope("task", "Redeem "+given[0].ID+".")))
	must.Equal(t, h.tell("", "arsenic").Status, record.StatusBlocked)
	time.Sleep(2 * time.Millisecond)
	expect(t, h.tell("", "will it rain"), "ok recipes/pointer -> recipes")
	must.Equal(t, h.given("recipes").Attachments, given)
}

func TestTheStaffAreToldWhenABackgroundTurnKeepsTheirsOut(t *testing.T) {
	t.Parallel()
	h := openTheatre(t, "staff: true", sharer, recipes)
	held := make(chan struct{})
	defer close(held)
	h.tools.Answer = func(mcp.Request) abi.ToolReply {
		<-held
		return abi.ToolReply{}
	}
	h.direct("flights", hosttest.Tool("air/get_booking", nil), reply("Found."))
	must.Equal(t, h.Run(turn.Request{Agent: "flights", Message: "my booking", Background: true}).Status, record.StatusAccepted)
	for _, request := range []turn.Request{staffReply("Hello."), handBack("recipes", envelope())} {
		err := h.refused(request)
		must.Be(t, err, turn.ErrConflict)
		must.Contain(t, err.Error(), "nothing was sent")
	}
}
