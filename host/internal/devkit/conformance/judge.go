package conformance

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/baton/baton/abi"
)

// tally sorts the probes of one check.
type tally struct {
	total, right int
	wrong        []*probe
	blocked      obstacle
}

func (st *stage) tally(probes []*probe, isRight func(*probe) bool) tally {
	t := tally{total: len(probes)}
	for _, p := range probes {
		switch blocked := st.obstacleTo(p.witness); {
		case blocked != obstacle{}:
			if !t.blocked.model {
				t.blocked = blocked
			}
		case isRight(p):
			t.right++
		default:
			t.wrong = append(t.wrong, p)
		}
	}
	return t
}

// verdict passes two in three. A held-out example is new to the classifier, and a model is not always
// right, so to ask for all would fail honest plugins; one that ignores its declaration gets none.
func (t tally) verdict(name, did, fix string) Result {
	needed := (2*t.total + 2) / 3
	result := Result{Name: name, Status: Passed, Message: fmt.Sprintf(did, t.right, t.total)}
	for _, p := range t.wrong {
		detail := quote(p.message) + ": it " + p.did()
		if p.to != "" {
			detail += "; the table says " + p.to
		}
		result.Details = append(result.Details, detail)
	}
	result.Details = some(result.Details)
	switch {
	case t.total-len(t.wrong) < needed:
		result.Status, result.Fix = Failed, t.advice(fix)
		result.Message += fmt.Sprintf(", and needs %d", needed)
	case t.blocked.model || t.right < needed:
		result.Status, result.Message, result.Fix = Skipped, t.blocked.reason, t.blocked.fix
	}
	return result
}

// advice blames the handler, unless it mostly failed outright, or only did as the classifier said.
func (t tally) advice(forHandler string) string {
	failed, misled := 0, 0
	for _, p := range t.wrong {
		switch {
		case p.failure() != nil:
			failed++
		case p.match != nil && p.match.To != p.to:
			misled++
		}
	}
	switch {
	case 2*failed > len(t.wrong):
		return "Mend the failures that are listed; `baton dev` shows the agent's log."
	case 2*misled > len(t.wrong):
		return "Declare more examples like these. Each is tested while hidden from `match`, which then has too little to place it by."
	}
	return forHandler
}

func judgeScope(st *stage, probes []*probe) Result {
	const name = "scope"
	if probes = having(probes, inScope); len(probes) == 0 {
		return Result{Name: name, Status: Skipped, Message: "the scope has no valid examples", Fix: "Declare at least three."}
	}
	// An agent that passes its own subject to a person has still taken it up.
	kept := func(p *probe) bool {
		return p.failure() == nil && (p.transferred() == "" || p.transferred() == abi.TargetHuman)
	}
	return st.tally(probes, kept).verdict(name, "it kept %d of %d of its own examples",
		"Answer these in the handler, or move them from the scope to the transfer table.")
}

const howToTransfer = "call `match` and transfer when it says so, or call `model` with transfers on and return its outcome."

func judgeTransfers(st *stage, probes []*probe) Result {
	const name = "transfers"
	if len(st.plugin.Transfers.Transfers) == 0 {
		return Result{}
	}
	if probes = having(probes, inTable); len(probes) == 0 {
		return Result{Name: name, Status: Skipped, Message: "no row of the transfer table has examples", Fix: "Give each row a few."}
	}
	sent := func(p *probe) bool { return p.transferred() == p.to }
	const fix = "Make the handler transfer these to the table's targets: " + howToTransfer
	result := st.tally(probes, sent).verdict(name, "it sent %d of %d of its table's examples to the stated target", fix)
	// The other rows must not make up for a target that is never used.
	const enoughToTell = 3
	for _, role := range st.agent().Roles() {
		row := st.tally(slices.DeleteFunc(slices.Clone(probes), func(p *probe) bool { return p.to != role }), sent)
		if result.Status == Passed && row.total >= enoughToTell && len(row.wrong) == row.total {
			return row.verdict(name, "it sent %d of %d of the examples for "+role+" there", fix)
		}
	}
	return result
}

func judgeForeign(st *stage, probes []*probe) Result {
	const name, enoughToTell = "foreign", 3
	if probes = having(probes, foreign); len(probes) < enoughToTell {
		return Result{
			Name: name, Status: Skipped, Message: "the scope is missing, or so wide that no message is plainly outside it",
			Fix: "Declare the topics that the agent is really for.",
		}
	}
	return st.tally(probes, func(p *probe) bool { return p.transferred() != "" }).verdict(name, "it let go of %d of %d plainly foreign messages",
		fmt.Sprintf("Transfer what is outside the scope to %s: %s", cmp.Or(st.plugin.Transfers.Otherwise, abi.TargetRouter), howToTransfer))
}
