package turn_test

import (
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
)

type (
	agent  = hosttest.Agent
	rule   = hosttest.Rule
	call   = hosttest.Call
	object = hosttest.Object
)

var (
	envelope = hosttest.Envelope
	transfer = hosttest.Transfer

	weather = agent{Name: "weather"}
	recipes = agent{Name: "recipes"}
	flights = agent{Name: "flights"}
)

// sender is weather, handing every message about cooking on with that outcome.
func sender(outcome object, more ...rule) agent {
	return agent{Name: "weather", To: []string{"recipes", "chef"}, Rules: append(more, rule{When: "bake", Outcome: outcome})}
}

// expect checks a result's status, path and pointer, written as "ok a/router b/transfer -> b".
func expect(t *testing.T, result record.Result, want string) {
	t.Helper()
	got := result.Status
	for _, step := range result.Path {
		got += " " + step.Agent + "/" + step.Via
	}
	if got = strings.TrimSpace(got + " -> " + result.Active); got != want {
		t.Fatalf("turn %d is %q, want %q\ndefects: %+v", result.Turn, got, want, result.Defects)
	}
	if strings.TrimSpace(result.Text) == "" {
		t.Fatalf("turn %d ends with no text", result.Turn)
	}
}
