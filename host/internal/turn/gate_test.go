package turn_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/sandbox"
)

func TestARuleMayNameARole(t *testing.T) {
	t.Parallel()
	for _, yaml := range []string{
		"roles: {chef: recipes}\napprovals: [{from: '*', to: chef}]",
		"agents: {weather: {roles: {chef: recipes}}}\napprovals: [{from: '*', to: chef}]",
		"roles: {forecaster: weather}\napprovals: [{from: forecaster, to: recipes}]",
	} {
		h := hosttest.Open(t, yaml, asking, recipes)
		must.Equal(t, h.Tell("weather", baking).Status, record.StatusPendingApproval, yaml)
	}
}

func TestABranchDoesNotSpendAnApprovalAgain(t *testing.T) {
	t.Parallel()
	finishing := agent{Name: "recipes", Rules: []rule{{When: "yes", Outcome: object{"kind": "done", "text": "Booked."}}}}
	h := hosttest.Open(t, gated, asking, finishing)
	approved := decide(t, h, h.Tell("weather", baking), true)
	again := turn.Request{Agent: "recipes", Message: "which one?", Position: turn.Position{Parent: &approved.Turn}}
	h.Say("how much?")
	expect(t, h.Run(again), "ok recipes/direct -> recipes")

	expect(t, h.Tell("recipes", "yes"), "ok recipes/direct ->")
	expect(t, h.Run(again), "pending_approval ->")
	fork := &record.Turn{Session: record.Session{Active: "recipes"}}
	expect(t, h.Run(turn.Request{Conversation: "other", Agent: "recipes", Message: "yes", Position: turn.Position{Fork: fork}}), "pending_approval ->")
}

func TestABranchDoesNotUndoAnEscalation(t *testing.T) {
	t.Parallel()
	desk := httptest.NewServer(http.NotFoundHandler())
	defer desk.Close()
	h := hosttest.OpenWith(t, app.Options{
		Config: hosttest.Config(t, "webhook: {url: "+desk.URL+", secret_env: SECRET}"),
		Getenv: func(string) string { return "a secret of thirty-two characters" },
	}, sender(transfer("human", nil)))
	first := h.Tell("weather", "hi")
	expect(t, h.Tell("weather", baking), "escalated weather/direct ->")
	expect(t, h.Run(turn.Request{Message: "will it rain", Position: turn.Position{Parent: &first.Turn}}), "escalated ->")
	h.Run(turn.Request{Message: turn.ResetMessage, Position: turn.Position{Parent: &first.Turn}})
	expect(t, h.Tell("weather", "hi"), "ok weather/direct -> weather")
}

func TestADecisionThatTheHostCannotCarryOutStillEndsTheWait(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, gated, asking, recipes)
	held := h.Tell("weather", baking)
	h.Agents.Roster().Agent("recipes").Handle = func(context.Context, roster.Call) (roster.Answer, error) { return roster.Answer{}, sandbox.ErrBusy }
	result := decide(t, h, held, true)
	expect(t, result, "failed recipes/approval ->")
	must.Equal(t, result.Defects[0].Code, abi.CodeUnavailable, "code")
	must.Equal(t, len(h.Events(record.KindTurn)), 2, "stored turns")
}
