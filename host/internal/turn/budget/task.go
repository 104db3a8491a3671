package budget

import (
	"slices"

	"github.com/baton/baton/abi"
)

// TaskLimits are an envelope's limits on a delegate. They bind the delegate's own delegates too. Nil
// allows everything.
type TaskLimits struct {
	outer  *TaskLimits
	limits abi.Limits
	// modelCalls is guarded by the turn's Ledger.
	modelCalls *int
}

// Within adds limits to those in force. The task's model calls are counted in modelCalls.
func (t *TaskLimits) Within(limits *abi.Limits, modelCalls *int) *TaskLimits {
	if limits == nil {
		return t
	}
	return &TaskLimits{outer: t, limits: *limits, modelCalls: modelCalls}
}

// Denies reports whether the task may not use an import at all.
func (t *TaskLimits) Denies(name string) bool {
	for ; t != nil; t = t.outer {
		noModel := t.limits.ModelCalls != nil && *t.limits.ModelCalls == 0
		if slices.Contains(t.limits.Deny, name) || (name == abi.ImportModel && noModel) {
			return true
		}
	}
	return false
}

// countingCalls yields this task and those around it, where they limit model calls.
func (t *TaskLimits) countingCalls(yield func(*TaskLimits) bool) {
	for ; t != nil; t = t.outer {
		if t.limits.ModelCalls != nil && !yield(t) {
			return
		}
	}
}
