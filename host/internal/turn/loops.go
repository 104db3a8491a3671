package turn

import (
	"slices"
	"strings"

	"github.com/baton/baton/abi"
)

// checkLoop refuses a transfer to an agent that has given the turn away, unless another has answered since. Parting
// words cannot be told from an answer, so no handoff is made twice either.
func (t *turn) checkLoop(sender *visit, outcome abi.Outcome, target string) []abi.Problem {
	from := sender.agent.Name
	switch {
	case !slices.Contains(t.GaveAway, target) || t.serving(target) == nil:
		return nil
	case slices.Contains(t.handedTo(from), target):
		return problem(abi.CodeHandoffLoop, "to", "%s has had this turn from %s already; answer the user, or transfer elsewhere", target, from)
	case slices.Contains(t.Answered, target) || t.hasAnswered(sender, outcome):
		return nil
	}
	return problem(abi.CodeHandoffLoop, "to", "%s already gave this turn away, and nobody has answered since; answer the user, or transfer elsewhere", target)
}

// hasAnswered reports whether the user has had, or will have with this outcome, any words of this visit's.
func (t *turn) hasAnswered(v *visit, outcome abi.Outcome) bool {
	return v.spokeBefore || strings.TrimSpace(outcome.Text) != "" || t.transcript.spoke(v.agent.Name) && t.transcript.size > v.textBefore
}

// noteLeaving counts a hop, by which an agent gives the turn up. One that has answered opens the way back to those before it.
func (t *turn) noteLeaving(agent string, answered bool) {
	if answered {
		t.Answered = t.GaveAway
	}
	t.Answered = slices.DeleteFunc(slices.Clone(t.Answered), func(name string) bool { return name == agent })
	t.GaveAway = append(t.GaveAway, agent)
	t.Hops++
}

func (t *turn) noteHandoff(from, to string) { t.Handoffs = append(t.Handoffs, from+">"+to) }

// handedTo lists the agents to which one has handed this turn.
func (t *turn) handedTo(from string) (receivers []string) {
	for _, handoff := range t.Handoffs {
		if to, ok := strings.CutPrefix(handoff, from+">"); ok {
			receivers = append(receivers, to)
		}
	}
	return receivers
}

func (t *turn) timesLeft(agent string) (times int) {
	for _, name := range t.GaveAway {
		if name == agent {
			times++
		}
	}
	return times
}
