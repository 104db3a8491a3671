package turn_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/outbound/webhook"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

const gated = "approvals: [{from: '*', to: recipes}]\n"

var asking = sender(transfer("recipes", envelope("constraints", []string{"No nuts."})), rule{Rejected: new(true)})

func decide(t *testing.T, h *hosttest.Host, held record.Result, approve bool) record.Result {
	t.Helper()
	result, err := h.Turns.Decide(t.Context(), turn.Decision{ID: held.Approval.ID, Approve: approve, By: "a test", Reason: "over budget"})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func refusesDecision(t *testing.T, h *hosttest.Host, held record.Result, status string) {
	t.Helper()
	_, err := h.Turns.Decide(t.Context(), turn.Decision{ID: held.Approval.ID, Approve: true})
	must.Equal(t, errors.Is(err, turn.ErrConflict), true, "a conflict")
	must.Contain(t, err, status)
	must.Equal(t, len(h.Handled("recipes")), 0, "runs of the receiver")
}

func TestAnApprovalSurvivesARestartAndRunsItsReceiverOnce(t *testing.T) {
	t.Parallel()
	needy := agent{Name: "recipes", Needs: abi.Needs{Context: []string{"diet"}}}
	h := hosttest.Open(t, gated+"defaults: {grants: {context: [diet]}}", asking, needy)
	held := h.Run(turn.Request{Agent: "weather", Message: baking, Context: map[string]json.RawMessage{"diet": []byte(`"vegan"`)}})
	expect(t, held, "pending_approval weather/direct -> weather")
	must.Equal(t, len(h.Events(record.KindAck)), 1, "acknowledged before it is held")
	must.Equal(t, len(h.Handled("recipes")), 0, "runs of the receiver")
	if err := h.Close(); err != nil {
		t.Fatal(err)
	}

	hosts := [2]*hosttest.Host{}
	for i := range hosts {
		hosts[i] = hosttest.OpenWith(t, app.Options{Config: h.Config}, asking, needy)
	}
	var approved atomic.Int32
	var deciding sync.WaitGroup
	for i := range 6 {
		deciding.Go(func() {
			result, err := hosts[i%2].Turns.Decide(t.Context(), turn.Decision{ID: held.Approval.ID, Approve: true})
			if err == nil && result.Path[0] == (record.Step{Agent: "recipes", Via: "approval"}) {
				approved.Add(1)
			} else if !errors.Is(err, turn.ErrConflict) {
				t.Errorf("got %+v, %v", result, err)
			}
		})
	}
	deciding.Wait()
	must.Equal(t, approved.Load(), 1, "approvals that went through")
	runs := hosts[0].Handled("recipes")
	must.Equal(t, len(runs), 1, "runs of the receiver")
	must.Equal(t, runs[0].Message+string(runs[0].Context["diet"])+runs[0].Inherited[0].Constraint, baking+`"vegan"No nuts.`, "its turn")
	expect(t, hosts[1].Say("and the icing?"), "ok recipes/pointer -> recipes")
}

func TestAStarGatesEveryWayIn(t *testing.T) {
	t.Parallel()
	for name, enter := range map[string]func() (*hosttest.Host, record.Result){
		"router": func() (*hosttest.Host, record.Result) {
			h := hosttest.Open(t, gated, weather, recipes)
			return h, h.Say(baking)
		},
		"direct": func() (*hosttest.Host, record.Result) {
			h := hosttest.Open(t, gated, weather, recipes)
			return h, h.Tell("recipes", "hi")
		},
		"entry": func() (*hosttest.Host, record.Result) {
			h := hosttest.Open(t, gated+"entry: recipes", weather, recipes)
			return h, h.Say("hi")
		},
		"fallback": func() (*hosttest.Host, record.Result) {
			h := hosttest.Open(t, gated+"fallback: recipes", weather, recipes)
			return h, h.Say("translate my quarterly mortgage statement")
		},
		"divert": func() (*hosttest.Host, record.Result) {
			h := hosttest.Open(t, gated+"router: {watch: divert}", weather, recipes)
			h.Tell("weather", "hi")
			return h, h.Say(baking)
		},
	} {
		h, held := enter()
		must.Equal(t, held.Status, record.StatusPendingApproval, name)
		must.Equal(t, len(h.Handled("recipes")), 0, name+": runs")
		expect(t, decide(t, h, held, true), "ok recipes/approval -> recipes")
	}
}

func TestASenderCannotGoRoundItsEdge(t *testing.T) {
	t.Parallel()
	const edge = "approvals: [{from: weather, to: recipes}]"
	for _, outcome := range []object{transfer("router", nil), transfer("chef", envelope()), transfer("recipes", envelope("task", "TBD"))} {
		must.Equal(t, hosttest.Open(t, edge, sender(outcome), recipes).Tell("weather", baking).Status, record.StatusPendingApproval, "status")
	}
	expect(t, hosttest.Open(t, edge, weather, recipes).Say(baking), "ok recipes/router -> recipes")
}

func TestRulesOnClaims(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		confidence float64
		age        time.Duration
		want       string
	}{
		{0.95, time.Minute, record.StatusOK},
		{0.5, time.Minute, record.StatusPendingApproval},
		{0.95, 2 * time.Hour, record.StatusPendingApproval},
		{0.95, -2 * time.Hour, record.StatusPendingApproval},
	} {
		claim := abi.Claim{Claim: "It is in stock.", Basis: "observed", Confidence: c.confidence, Source: "the shelf", CheckedAt: time.Now().Add(-c.age), Caveats: []string{}}
		h := hosttest.Open(t, "approvals: [{from: weather, to: recipes, below_confidence: 0.8, older_than: 1h}]",
			sender(transfer("recipes", envelope("claims", []abi.Claim{claim}))), recipes)
		must.Equal(t, h.Tell("weather", baking).Status, c.want, c.age.String())
	}
}

func TestADenialOrExpiryGoesBackToTheSender(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, gated, asking, recipes)
	denied := decide(t, h, h.Tell("weather", baking), false)
	expect(t, denied, "ok weather/approval -> weather")
	seen := hosttest.Read(denied.Data).Turn
	must.Equal(t, seen.Rejection.Problems[0].Code, abi.CodeApprovalDenied, "code")
	must.Contain(t, seen.Rejection.Problems[0].Reason, "over budget")
	must.Equal(t, seen.Inherited, nil, "constraints of an envelope that was not delivered")

	h = hosttest.Open(t, "approvals: [{from: '*', to: recipes, expires_in: 1ms}]", asking, recipes)
	held := h.Tell("weather", baking)
	time.Sleep(time.Until(held.Approval.ExpiresAt) + time.Millisecond)
	if err := h.Turns.SettleLapsed(t.Context()); err != nil {
		t.Fatal(err)
	}
	must.Equal(t, h.Handled("weather")[1].Rejection.Problems[0].Code, abi.CodeApprovalExpired, "code")
	refusesDecision(t, h, held, "expired")
	held = h.Say(baking)
	time.Sleep(time.Until(held.Approval.ExpiresAt) + time.Millisecond)
	refusesDecision(t, h, held, "expired")
}

func TestASenderThatInsistsGetsNoSecondApproval(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, gated, sender(transfer("recipes", envelope())), recipes)
	result := decide(t, h, h.Tell("weather", baking), false)
	expect(t, result, "ok weather/approval -> weather")
	must.Equal(t, result.Text, h.Config.Replies.Denied+" over budget\n\n"+h.Config.Replies.NotApproved, "text")

	h = hosttest.Open(t, gated, weather, recipes)
	expect(t, decide(t, h, h.Say(baking), false), "ok ->")
}

func TestWhatCancelsAnApproval(t *testing.T) {
	t.Parallel()
	for _, message := range []string{"never mind", "/reset"} {
		h := hosttest.Open(t, gated, asking, recipes)
		held := h.Tell("weather", baking)
		h.Say(message)
		refusesDecision(t, h, held, store.ApprovalCancelled)
	}
	h := hosttest.Open(t, gated, asking, recipes)
	held := h.Tell("weather", baking)
	h.Agents.Roster().Agent("recipes").Digest = "sha256:upgraded"
	refusesDecision(t, h, held, store.ApprovalCancelled)
}

func TestEscalationTellsTheWebhookAndStopsTheAgentsUntilAReset(t *testing.T) {
	t.Parallel()
	bodies := make(chan []byte, 8)
	desk := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
	}))
	defer desk.Close()
	secret := func(string) string { return "a secret of thirty-two characters" }
	open := func(yaml string, agents ...agent) *hosttest.Host {
		cfg := hosttest.Config(t, yaml+"\nwebhook: {url: "+desk.URL+", secret_env: SECRET}")
		return hosttest.OpenWith(t, app.Options{Config: cfg, Getenv: secret}, agents...)
	}
	announced := func(h *hosttest.Host) []byte {
		must.OK(t, must.Get(webhook.New(h.Store, h.Config.Webhook, secret, h.Log)).Flush(t.Context()))
		must.Equal(t, len(bodies), 1, "notices")
		return <-bodies
	}

	h := open("", sender(transfer("human", envelope("task", "Calm the baker."))), recipes)
	expect(t, h.Tell("weather", baking), "escalated weather/direct ->")
	body := announced(h)
	must.Contain(t, body, `"type":"escalation"`)
	must.Contain(t, body, "Calm the baker.")
	expect(t, h.Tell("recipes", "anyone?"), "escalated ->")
	h.Say("/reset")
	expect(t, h.Say(baking), "ok recipes/router -> recipes")

	h = open("fallback: human", weather, recipes)
	expect(t, h.Say("translate my quarterly mortgage statement"), "escalated ->")
	must.Contain(t, announced(h), "mortgage")

	h = open("handoff: {on_defect: human}", sender(transfer("recipes", nil)), recipes)
	expect(t, h.Tell("weather", baking), "escalated weather/direct ->")
	must.Contain(t, announced(h), "refused")

	h = open(gated, asking, recipes)
	held := h.Tell("weather", baking)
	must.Contain(t, announced(h), held.Approval.ID)
}
