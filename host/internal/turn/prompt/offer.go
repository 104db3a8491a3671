package prompt

import (
	"encoding/json"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/turn/prompt/toolschema"
)

// An offer says which tools a model is shown. Each costs tokens, and a weak model calls whatever it
// sees. It binds nobody: a declared transfer that the model calls is carried out, offered or not.
type offer struct {
	kind offerKind
	// role is the target of oneTransfer.
	role string
}

type offerKind int

const (
	everything  offerKind = iota // in doubt: the agent's tools, its whole table, and finish
	wayOut                       // its own message: its tools, and one small transfer
	oneTransfer                  // another's message: that transfer
	ownTools                     // nowhere to go: its tools
	wordsOnly                    // the end of a tool loop: none, or for a delegate return_result
)

func (q *question) firstOffer() offer {
	rejection := q.Turn.Rejection
	switch {
	case len(q.request.Tools) > 0 && (len(q.Unfinished) > 0 || len(q.loop()) > 0 && (q.request.LastRound || q.LastCall)):
		return offer{kind: wordsOnly}
	case !q.request.Transfers:
		return offer{kind: ownTools}
	case q.Turn.Delegated:
		return offer{kind: everything}
	case q.MustAnswer:
		return offer{kind: ownTools}
	case q.Advice.Verdict == abi.VerdictTransfer && (rejection == nil || rejection.To == q.Advice.To && mendable(rejection)):
		return offer{kind: oneTransfer, role: q.Advice.To}
	case q.Advice.Verdict == abi.VerdictMine && rejection == nil:
		return offer{kind: wayOut}
	}
	return offer{kind: everything}
}

// secondOffer says how to ask again, if the model's message is of no use as it is.
func (q *question) secondOffer(reply model.Reply) (offer, bool) {
	calls := reply.Message.ToolCalls
	if role := q.chosenRole(calls); role != "" && !slices.ContainsFunc(q.worthRunning(calls), isGuests) {
		return offer{kind: oneTransfer, role: role}, true
	}
	hadTools := q.offer.kind != wordsOnly && (q.request.Transfers || len(q.request.Tools) > 0)
	idle := len(q.worthRunning(calls)) == 0 && (len(calls) > 0 || blank(reply.Message.Content))
	return offer{kind: wordsOnly}, hadTools && idle && !reply.Truncated
}

// guestTools returns those of the guest's tools that are on offer. With another's message it has no
// use for them, unless it can have the owner do the work, or must look up an input that the owner requires.
func (q *question) guestTools() (tools []abi.Tool) {
	foreign := q.offer.kind == oneTransfer && q.Advice.Verdict == abi.VerdictTransfer && !slices.Contains(q.Turn.Can, abi.ImportDelegate) && !q.lacksInput()
	if foreign || q.offer.kind == wordsOnly {
		return nil
	}
	for _, tool := range q.request.Tools {
		tool.Function.Parameters = toolschema.Portable(tool.Function.Parameters)
		tools = append(tools, tool)
	}
	return tools
}

// lacksInput reports whether the last transfer was refused over an input that the receiver requires.
func (q *question) lacksInput() bool {
	rejection := q.Turn.Rejection
	var accepts struct{ Required []string }
	return rejection != nil && json.Unmarshal(q.Turn.Targets[rejection.To].Accepts, &accepts) == nil &&
		slices.ContainsFunc(rejection.Problems, func(p abi.Problem) bool {
			return slices.ContainsFunc(accepts.Required, func(name string) bool { return p.Field == fieldInputs+"."+name })
		})
}

// mendable reports whether the same transfer could pass with other arguments.
func mendable(rejection *abi.Rejection) bool {
	return !slices.ContainsFunc(rejection.Problems, func(problem abi.Problem) bool {
		return slices.Contains([]abi.Code{abi.CodeTargetNotDeclared, abi.CodeHandoffLoop, abi.CodeFlowForbidden, abi.CodeApprovalDenied, abi.CodeApprovalExpired}, problem.Code)
	})
}
