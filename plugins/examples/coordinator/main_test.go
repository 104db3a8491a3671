//go:build !wasip1

package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/plugins/examples/internal/desktest"
	"github.com/baton/baton/plugins/sdk/go/batontest"
)

func TestPutsAQuestionToTheUser(t *testing.T) {
	host := batontest.New(t, agent)
	desktest.Play(t, host, "review my account", "reply: has not let me")

	var asked []string
	host.Delegate = func(task abi.Task) abi.TaskResult {
		asked = append(asked, task.To)
		if _, problems := validate.Envelope(task.Envelope, validate.Rules{Delegation: true, TokenBudget: 2000}); len(problems) > 0 {
			t.Errorf("%s: %v", task.Envelope, problems)
		}
		switch {
		case task.To == "account":
			return abi.TaskResult{Error: &abi.TaskError{Code: abi.CodeTrap, Message: "unreachable"}}
		case task.To == "tech-support" && !strings.Contains(string(task.Envelope), `"answer":"EU"`):
			return abi.TaskResult{Result: &abi.Result{Status: abi.StatusNeedsDecision, Value: json.RawMessage(`"Which region?"`)}}
		}
		return abi.TaskResult{Result: &abi.Result{Status: abi.StatusDone, Value: json.RawMessage(`{"summary":"All well."}`)}}
	}
	desktest.Play(t, host,
		"review my account", "reply: Billing: All well.\nAccount: no answer (trap).\nService: Which region?",
		"EU", "reply: Service: All well.",
		"thanks", "done: ")
	if want := []string{"billing", "account", "tech-support", "tech-support"}; !slices.Equal(asked, want) {
		t.Errorf("asked %v, want %v", asked, want)
	}

	host.Model = batontest.Script(batontest.Calls("consult_specialists", "{}"), batontest.Says("Mostly well."))
	desktest.Play(t, host, "how is it all going?", "reply: Mostly well.")
	if len(asked) != 7 {
		t.Errorf("with a model, asked %v", asked[4:])
	}
}
