package router

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
)

const (
	foreignFloor = 0.24
	foreignRatio = 2.5
	foreignGap   = 0.15
	ownCeiling   = 0.3
	rowFloor     = 0.24
	rowShare     = 0.5
	mineFloor    = 0.15
)

// A view is one text as seen from one agent. Match and Watch share it, and so cannot disagree.
type view struct {
	own   float64 // evidence for the agent's scope
	topic string
	away  float64 // evidence for the best row of its table
	row   int
	rival float64 // evidence for the best other agent
	owner int
}

func (r *Router) view(agent int, m message) view {
	s := r.local.score(m.words, true)
	v := view{owner: nobody}
	v.own, v.topic = s.scope(agent)
	v.away, v.row = s.table(agent)
	named := nobody
	if v.row >= 0 {
		named = r.index(r.profiles[agent].Transfers[v.row].Agent)
	}
	for a := range r.profiles {
		evidence, _ := s.scope(a)
		if a == named {
			// Two vendors that agree are better evidence than either.
			evidence += rowShare * max(0, min(v.away, evidence))
		}
		if a != agent && evidence > v.rival {
			v.rival, v.owner = evidence, a
		}
	}
	return v
}

// foreign reports whether the text is plainly another agent's. Whatever a rival declares, a text
// that fits the agent's own scope well is not.
func (v view) foreign() bool {
	return v.rival >= foreignFloor && v.own < ownCeiling && v.rival >= foreignRatio*v.own && v.rival >= v.own+foreignGap
}

// lead turns the margin of one piece of evidence over another into a confidence. It is coarse, so
// that a guest cannot use it to feel out the declarations of other agents.
func lead(winner, loser float64) float64 {
	return min(0.95, round(1/(1+math.Exp(-7*(winner-max(0, loser)))), 20))
}

// Watch looks on while Current takes a turn, with the local tier alone. It reports true when it is
// confident that the message is not Current's but Decision.Agent's. Whenever it does, [Router.Match]
// tells Current to transfer, so an agent that follows Match is never in breach.
func (r *Router) Watch(q Query) (Decision, bool) {
	stay := Decision{Agent: q.Current, Tier: TierLocal, Confidence: 0.5, Reason: "Nothing shows that the message is another agent's."}
	agent, m := r.index(q.Current), readMessage(strings.TrimSpace(q.Message))
	if agent == nobody || m.isFollowUp() {
		return stay, false
	}
	v := r.view(agent, m)
	if !v.foreign() || slices.Contains(q.Exclude, r.profiles[v.owner].Name) || m.picksFrom(q.last().Reply) {
		return stay, false
	}
	owner, confidence := r.profiles[v.owner].Name, lead(v.rival, v.own)
	_, topic := r.local.score(m.words, true).scope(v.owner)
	return Decision{
		Agent: owner, Tier: TierLocal, Confidence: confidence,
		Reason:     fmt.Sprintf("The message is in the scope of %s, and not in that of %s.", owner, q.Current),
		Candidates: []Candidate{{owner, topic, confidence}, {q.Current, v.topic, round(1-confidence, 20)}},
	}, true
}

// Match tells an agent whether a text is its own. The reply names only that agent's topics and
// roles. A follow-up, a doubtful text and an unknown agent get unsure.
func (r *Router) Match(name, text string) abi.MatchReply {
	agent, m := r.index(name), readMessage(strings.TrimSpace(text))
	if agent == nobody || m.isFollowUp() {
		return abi.MatchReply{Verdict: abi.VerdictUnsure}
	}
	p, v := &r.profiles[agent], r.view(agent, m)
	transfer := func(role string, confidence float64) abi.MatchReply {
		return abi.MatchReply{Verdict: abi.VerdictTransfer, To: cmp.Or(role, "router"), Confidence: confidence}
	}
	rowFits := v.away >= rowFloor && v.away >= v.own+foreignGap/2
	switch {
	case v.foreign():
		return transfer(r.roleFor(p, v, rowFits), lead(v.rival, v.own))
	case rowFits:
		return transfer(p.Transfers[v.row].Role, lead(v.away, v.own))
	case v.own >= mineFloor && v.own > v.away && (v.own >= ownCeiling || v.own > v.rival):
		return abi.MatchReply{Verdict: abi.VerdictMine, Topic: v.topic, Confidence: lead(v.own, v.away)}
	case v.own < stranger && m.form() != dependent:
		if v.away >= mineFloor {
			return transfer(p.Transfers[v.row].Role, lead(v.away, v.own))
		}
		return transfer(p.Otherwise.Role, 0.7)
	}
	return abi.MatchReply{Verdict: abi.VerdictUnsure}
}

// roleFor picks the role for a foreign text: the row that fits it, unless that row leads to some
// other agent than the owner; then a row that leads to the owner; then the table's otherwise.
func (r *Router) roleFor(p *Profile, v view, rowFits bool) string {
	owner := r.profiles[v.owner].Name
	if v.row >= 0 {
		if row := p.Transfers[v.row]; row.Agent == owner || rowFits && (row.Agent == "" || v.away > v.rival) {
			return row.Role
		}
	}
	for _, row := range p.Transfers {
		if row.Agent == owner {
			return row.Role
		}
	}
	return p.Otherwise.Role
}
