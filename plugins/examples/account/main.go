// Account manages API keys, members and the plan tier. It shows the receiving end of a handoff: a
// schema for inputs, a check of its own, and an answer that uses what the sender found.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desk"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/accept"
	"github.com/baton/baton/plugins/sdk/go/declare"
)

var agent = baton.Agent{
	Identity: identity,
	Job:      declare.Job(scope, transfers),
	Accept:   accept.Func(check),
	Handle:   handle,
	Warm:     []any{state{}, inputs{}},
}

type inputs struct {
	AccountID  string `json:"account_id"`
	PlanEndsOn string `json:"plan_ends_on"`
}

func check(envelope *abi.Envelope) *abi.Reject {
	var in inputs
	if err := json.Unmarshal(envelope.Inputs, &in); err != nil || strings.TrimSpace(in.AccountID) == "" {
		return &abi.Reject{Field: "inputs.account_id", Reason: "give the id of the user's account, as a string that is not blank"}
	}
	return nil
}

// state is what account keeps between turns.
type state struct {
	// Changed is the workspace, once it differs from the sample.
	Changed *workspace `json:"changed,omitempty"`
	// Asked is the change that the last reply asked about: for its target, or else for a yes.
	Asked change `json:"asked,omitzero"`
}

// account is the agent during one turn.
type account struct {
	turn *baton.Turn
	*state
	*workspace
}

func handle(t *baton.Turn) baton.Outcome {
	s := new(state)
	if err := errors.Join(t.Remember(s), desk.Recall(t, &s.Changed)); err != nil {
		return baton.Fail(err)
	}
	a := &account{t, s, s.Changed}
	if a.workspace == nil {
		a.workspace = sampleWorkspace()
	}
	switch {
	case t.Rejection != nil:
		return a.handover().Repair(t, a.prompt())
	case t.Allowed(abi.ImportModel):
		return t.Steps(a.prompt)
	case t.Delegated:
		return desk.Summary(t, "You are on the "+a.Tier+" tier. Active API keys: "+a.keyList()+". "+a.memberList())
	}
	return a.byRules()
}

func (a *account) prompt() baton.Prompt {
	prompt := baton.Prompt{Stream: true, System: fmt.Sprintf(
		"You are a support desk's account agent, for account_id %q.\nActive API keys: %s. Keys never expire, but all stop working when a cancelled plan ends.\n%s\n%s\n%s%s",
		desk.AccountID(a.turn), a.keyList(), a.memberList(), a.tierList(), signInHelp, desk.Manner)}
	if !a.turn.Delegated {
		prompt.Tools = []baton.Tool{baton.NewTool("change_account", "Make one change, once the user has confirmed it.", changeSchema,
			func(c change) (any, error) {
				verb, noun, _ := strings.Cut(c.Action, "_")
				return desk.Confirmed(a.turn, func() (string, error) { return a.commit(c) }, verb, noun, c.Target)
			})}
	}
	return prompt
}

func (a *account) commit(c change) (string, error) {
	next, text := a.apply(c, a.turn.ID)
	if next == nil {
		return text, nil
	}
	a.Changed, a.workspace = next, next
	return "Done. " + text, desk.Store(a.turn, next)
}

// planEnd is the day on which the sender said that the plan would end, if it did.
func (a *account) planEnd() (time.Time, bool) {
	var in inputs
	if a.turn.ReadInputs(&in) != nil {
		return time.Time{}, false
	}
	day, err := time.Parse(time.DateOnly, in.PlanEndsOn)
	return day, err == nil
}

func (a *account) handover() desk.Handover {
	h := desk.NewHandover(a.turn)
	h.Envelope.Observed("The account is on the "+a.Tier+" tier.", "account settings").
		NotChecked("Invoices and service status.")
	return h
}

func init() { baton.Serve(agent) }

func main() {}
