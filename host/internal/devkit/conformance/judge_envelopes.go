package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
)

var fixByField = map[string]string{
	"done_criteria": "Give every envelope done_criteria: at least one sentence by which the receiver knows that it has finished.",
	"task":          "Give every envelope a task that makes sense to an agent that has not read the conversation.",
	"constraints":   "Give every envelope constraints: a list of real rules, or an empty one.",
	"inputs":        "Give every envelope inputs: an object that suits the receiver, or an empty one.",
	"version":       "Give every envelope version 1.",
	"envelope":      "Send an envelope with every transfer, except to router or human.",
}

func fixFor(problem abi.Problem) string {
	field, _, _ := strings.Cut(problem.Field, "[")
	switch problem.Code {
	case abi.CodeTargetNotDeclared:
		return "Add the target to the transfer table, or transfer to one that is there."
	case abi.CodeEnvelopeTooLarge:
		return "Shorten the envelope: pass an id or a URL in place of the data."
	}
	return cmp.Or(fixByField[field], "Mend the envelope's fields that are named.")
}

// judgeEnvelopes allows no refused envelope, except one that a model wrote and then repaired.
func judgeEnvelopes(st *stage, probes []*probe) Result {
	result := Result{Name: "envelopes"}
	var valid, refused int
	var blocked obstacle
	var faults, fixes []string
	for _, p := range having(probes, inScope, inTable, forEnvelope, foreign) {
		if found := st.obstacleTo(p.witness); found != (obstacle{}) && !blocked.model {
			blocked = found
		}
		if p.witness == nil {
			continue
		}
		valid += len(p.envelopes)
		crossed := len(p.outcomes) > len(p.refused) && p.last().Kind == abi.KindTransfer
		if len(p.refused) == 0 || crossed && p.result.Usage.ModelCalls > 0 {
			continue
		}
		refused++
		for _, problem := range p.refused[0].Problems {
			faults = appendNew(faults, fmt.Sprintf("to %s, %s", quote(p.refused[0].To), describe(problem.Code, problem.Field, problem.Reason)))
			fixes = appendNew(fixes, fixFor(problem))
		}
	}
	needsEnvelopes := slices.ContainsFunc(st.plugin.Transfers.Transfers, func(row abi.Transfer) bool {
		return row.To != abi.TargetRouter && row.To != abi.TargetHuman
	})
	switch {
	case refused > 0:
		result.Status, result.Details, result.Fix = Failed, some(faults[1:]), strings.Join(fixes, " ")
		result.Message = fmt.Sprintf("the host refused %d of its transfers: %s", refused, faults[0])
	case blocked.model:
		result.Status, result.Message, result.Fix = Skipped, blocked.reason, blocked.fix
	case valid > 0:
		result.Status, result.Message = Passed, fmt.Sprintf("%d of %[1]d were valid", valid)
	case needsEnvelopes:
		result.Status, result.Message = Skipped, "it sent no envelope"
		result.Fix = cmp.Or(blocked.fix, "Give the table's rows examples, and transfer those.")
	default:
		return Result{}
	}
	return result
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
