package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/abi"
)

// The values of Thread.Kind.
const (
	threadConstraint = "constraint"
	threadClaim      = "claim"
	threadDecision   = "decision"
	threadNotChecked = "not_checked"
)

// The values of Step.Did.
const (
	didState  = "stated"
	didPassOn = "passed on"
	didChange = "changed"
	didDrop   = "dropped"
)

// Thread is one statement, followed by its words: one that is reworded ends, and another begins.
type Thread struct {
	Kind  string `json:"kind"`
	Text  string `json:"text"`
	Steps []Step `json:"steps"`
	// Reached says that the last envelope has it.
	Reached bool `json:"reached"`
	// Inherited says that the record shows the host giving this constraint to the last receiver.
	Inherited bool `json:"inherited,omitempty"`

	latest statement
	hop    int
}

// Step is what one sender did with a statement. Hop counts the trace's hops from 1.
type Step struct {
	Hop    int    `json:"hop"`
	Agent  string `json:"agent"`
	Did    string `json:"did"`
	Detail string `json:"detail,omitempty"`
}

// statement is an entry of an envelope. facts qualify it, in pairs of name and value.
type statement struct {
	kind, text string
	facts      [][2]string
}

func statementsOf(envelope abi.Envelope) (all []statement) {
	for _, constraint := range envelope.Constraints {
		all = append(all, statement{kind: threadConstraint, text: constraint})
	}
	for _, claim := range envelope.Claims {
		all = append(all, statement{threadClaim, claim.Claim, [][2]string{
			{"basis", claim.Basis}, {"confidence", fmt.Sprint(claim.Confidence)}, {"source", fmt.Sprintf("%q", claim.Source)},
			{"checked_at", claim.CheckedAt.UTC().Format(time.RFC3339)}, {"caveats", fmt.Sprintf("%q", claim.Caveats)},
		}})
	}
	for _, decision := range envelope.Decisions {
		all = append(all, statement{threadDecision, decision.Decision, [][2]string{{"reason", fmt.Sprintf("%q", decision.Reason)}}})
	}
	for _, point := range envelope.NotChecked {
		all = append(all, statement{kind: threadNotChecked, text: point})
	}
	return all
}

// changesSince lists the facts that differ from those of an earlier statement, or all if it has none.
func (s statement) changesSince(earlier statement) string {
	var changes []string
	for i, fact := range s.facts {
		if earlier.facts == nil {
			changes = append(changes, fact[0]+" "+fact[1])
		} else if was := earlier.facts[i][1]; was != fact[1] {
			changes = append(changes, fact[0]+" "+was+" -> "+fact[1])
		}
	}
	return strings.Join(changes, ", ")
}

// threadKey ignores case and spacing.
func threadKey(kind, text string) string {
	return kind + " " + strings.Join(strings.Fields(strings.ToLower(text)), " ")
}

func follow(hops []Hop) []Thread {
	threads, indexes := []Thread{}, map[string]int{}
	var carried []int
	for i, hop := range hops {
		number, before := i+1, carried
		carried = nil
		for _, said := range statementsOf(hop.Envelope) {
			key := threadKey(said.kind, said.text)
			if _, known := indexes[key]; !known {
				indexes[key], threads = len(threads), append(threads, Thread{Kind: said.kind, Text: said.text})
			}
			if thread := &threads[indexes[key]]; thread.hop != number {
				thread.take(number, hop.From, said)
				carried = append(carried, indexes[key])
			}
		}
		for _, index := range before {
			if thread := &threads[index]; thread.hop != number {
				thread.Steps, thread.Reached = append(thread.Steps, Step{Hop: number, Agent: hop.From, Did: didDrop}), false
			}
		}
	}
	for _, constraint := range hops[len(hops)-1].inherited {
		if index, known := indexes[threadKey(threadConstraint, constraint.Constraint)]; known {
			threads[index].Inherited = true
		}
	}
	order := []string{threadConstraint, threadClaim, threadDecision, threadNotChecked}
	slices.SortStableFunc(threads, func(a, b Thread) int { return cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind)) })
	return threads
}

func (t *Thread) take(hop int, agent string, said statement) {
	step := Step{Hop: hop, Agent: agent, Did: didState, Detail: said.changesSince(statement{})}
	if t.Reached {
		if step.Did, step.Detail = didPassOn, said.changesSince(t.latest); step.Detail != "" {
			step.Did = didChange
		}
	}
	t.Steps, t.Reached, t.latest, t.hop = append(t.Steps, step), true, said, hop
}
