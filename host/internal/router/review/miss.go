// Package review finds what the router could learn from traffic: [MissIn] reads one turn, and [Groups] picks the most
// instructive of many. It stores nothing, and makes no network call.
package review

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/storage/record"
)

// A Miss is how a turn went whose message the router did not place well.
type Miss struct {
	// Chosen is the agent that the router or the watch gave it to, if any.
	Chosen string
	// Answered is the agent that answered it. The fallback is none.
	Answered string
	// Declined are the agents that had it, and passed it on.
	Declined []string
	// Fallback is set if it ended with the fallback, which may be a person.
	Fallback bool
	// Midway is set if an earlier turn led to it.
	Midway bool
}

// MissIn reports whether a turn shows the router's miss. Only a user's own message can, and only by its own turn: a
// delegate is on no path, and what follows an approval is a person's doing.
func MissIn(turn *record.Turn) (Miss, bool) {
	result, m := &turn.Result, Miss{Midway: turn.Parent > 0}
	m.Chosen = firstBy(result.Path, record.ViaRouter, record.ViaDivert)
	if turn.Cause != record.CauseMessage || result.Usage.RouterCalls == 0 && m.Chosen == "" {
		return m, false
	}
	fallback := firstBy(result.Path, record.ViaFallback)
	for _, step := range result.Path {
		if step.Agent != result.Agent || result.Status == record.StatusUnrouted {
			m.Declined = append(m.Declined, step.Agent)
		}
	}
	switch {
	case result.Status == record.StatusUnrouted:
		return m, true
	case result.Status == record.StatusEscalated:
		m.Fallback = true
		return m, len(result.Path) == 0 // Otherwise an agent may have taken it for its own, and called a person.
	case result.Status != record.StatusOK:
		return m, false
	case fallback != "" && fallback == result.Agent:
		m.Fallback = true
		return m, true
	}
	m.Answered = result.Agent
	return m, m.Answered != m.Chosen && (m.Chosen != "" || fallback != "")
}

// firstBy names the first agent on a path that was reached in one of those ways, if any.
func firstBy(path []record.Step, vias ...string) string {
	for _, step := range path {
		if slices.Contains(vias, step.Via) {
			return step.Agent
		}
	}
	return ""
}

// A proposal is the label that a miss suggests. Its agent is "" for nobody.
type proposal struct {
	agent, why string
	// witnessed is set if agents' conduct speaks for it, and not only the router's own guess.
	witnessed bool
}

// nearEnough is the score from which an agent is proposed for a message that nobody took.
const nearEnough = 0.15

// propose returns nothing if the router, whose decision on the message is now, has learnt the lesson already.
func (m Miss) propose(now router.Decision) (proposal, bool) {
	ending := "it was left unrouted"
	if m.Fallback {
		ending = "it went to the fallback"
	}
	switch {
	case m.Answered != "" && m.Chosen != "":
		return proposal{m.Answered, fmt.Sprintf("The router chose %s, and %s answered.", m.Chosen, m.Answered), true}, now.Agent != m.Answered
	case m.Answered != "":
		return proposal{m.Answered, fmt.Sprintf("The router found no agent, the fallback passed it on, and %s answered.", m.Answered), true}, now.Agent != m.Answered
	case m.Chosen != "" || now.Agent != "":
		return proposal{"", fmt.Sprintf("The router takes it for %s's, which passed it on, and %s.", now.Agent, ending), true}, slices.Contains(m.Declined, now.Agent)
	}
	for _, candidate := range now.Candidates {
		if candidate.Score >= nearEnough && !slices.Contains(m.Declined, candidate.Agent) {
			return proposal{agent: candidate.Agent, why: fmt.Sprintf("The router found no agent, and %s. The nearest is %s.", ending, candidate.Agent)}, true
		}
	}
	return proposal{why: fmt.Sprintf("The router found no agent, and %s. None is near, so name one if it has an owner.", ending)}, true
}

// IsFollowUp reports whether a message says too little to be anyone's without its conversation: it names no subject,
// or it comes midway and is a word or two that r cannot place.
func IsFollowUp(r *router.Router, message string, midway bool) bool {
	const few = 2
	if !strings.ContainsFunc(message, unicode.IsLetter) {
		return true
	}
	if midway && len(strings.Fields(router.Canonical(message))) <= few && r.RouteLocally(message).Agent == "" {
		return true
	}
	return router.IsFollowUp(message)
}
