package turn

import (
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn/prompt"
)

// leaveWithLikeliest ends a message's passing back and forth, once in a turn. Of the agents that have
// had it, the one whose scope fits it best is called again, and must answer; if none fits, that is the
// one that has it now. It returns no move if the turn has been there before.
func (t *turn) leaveWithLikeliest(from string) *move {
	var names []string
	for _, v := range slices.Backward(t.visits) {
		if v == t.visitOf(v.agent.Name) && t.mayReturn(from, v) {
			names = append(names, v.agent.Name)
		}
	}
	if t.DeadEnd || len(names) == 0 {
		return nil
	}
	return t.returnTo(t.visitOf(t.agents.Router.Likeliest(t.message(), names)), from)
}

// leaveWithOwner takes back a model's transfer for which the router has nobody, if the router would
// have chosen an agent that gave the message away. It returns no move otherwise.
func (t *turn) leaveWithOwner(from string) *move {
	if t.DeadEnd || len(t.visits) == 0 {
		return nil
	}
	owner := t.visitOf(t.agents.Router.RouteLocally(t.message()).Agent)
	if owner == nil || !t.mayReturn(from, owner) {
		return nil
	}
	return t.returnTo(owner, from)
}

// mayReturn leaves out an agent whose own code made the transfer, and a move that would wait for
// approval, since the turn that follows one starts afresh.
func (t *turn) mayReturn(from string, to *visit) bool {
	name := to.agent.Name
	rule, _ := policy.Approval(t.agents.Config(), from, name, nil, t.at)
	return to.modelTransferred() && t.serving(name) != nil && (rule == nil || name == from)
}

func (t *turn) returnTo(v *visit, from string) *move {
	// Its tools have run, and must not run again.
	v.duty = prompt.Duty{MustAnswer: true, Unfinished: v.drafts.Transfer.Loop}
	t.DeadEnd, v.rejection, v.routed = true, nil, nil
	back := t.moveTo(v.agent, record.Route{Via: record.ViaReturn, From: from})
	back.again = v
	return back
}

func (t *turn) visitOf(agent string) *visit {
	for _, v := range slices.Backward(t.visits) {
		if v.agent.Name == agent {
			return v
		}
	}
	return nil
}

func isLoop(problems []abi.Problem) bool { return problems[0].Code == abi.CodeHandoffLoop }
