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
	// A message is foreign when another agent's evidence passes all three.
	foreignFloor = 0.24
	foreignRatio = 2.5
	foreignGap   = 0.15
	// The floor is higher for a message that leans on the conversation, or answers a question.
	dependentBar = 0.1
	answerBar    = 0.15

	ownCeiling   = 0.3  // from here on a message is the agent's own, whatever a rival declares
	aloneCeiling = 0.4  // the same, for evidence that no rival can lower
	mineFloor    = 0.15 // from here on it is, if no rival has more
	rowFloor     = 0.24 // from here on a row of its table fits
	rowShare     = 0.5  // of a row's evidence, which counts for the row's target
)

// A view is one text as seen from one agent. Match and Watch share it, and so cannot disagree.
type view struct {
	own        float64 // evidence for the agent's scope
	alone      float64 // the same, as if it had no rivals
	topic      string
	away       float64 // evidence for the best row of its table
	row        int
	rival      float64 // evidence for the best other agent
	owner      int
	ownerTopic string
	// conceded is set when the best row leads to the owner.
	conceded bool
	// bar is the least evidence for the owner that counts.
	bar float64
}

func (r *Router) view(agent int, m message) view {
	s := r.local.score(m.words, true)
	v := view{owner: nobody}
	v.own, v.topic = s.scope(agent), s.topic(agent)
	v.alone = s.alone(agent)
	v.away, v.row = s.table(agent)
	less := against(s.scope(len(r.profiles)))
	named := nobody
	if v.row >= 0 {
		named = r.index(r.profiles[agent].Transfers[v.row].Agent)
	}
	for a := range r.profiles {
		evidence := s.scope(a) - less
		if a == named {
			// Two vendors that agree are better evidence than either.
			evidence += rowShare * max(0, min(v.away, evidence))
		}
		if a != agent && evidence > v.rival {
			v.rival, v.owner, v.ownerTopic = evidence, a, s.topic(a)
		}
	}
	v.conceded = v.owner != nobody && v.owner == named
	// What the router would give to nobody is no rival's.
	if v.bar = max(foreignFloor, r.scale.raw(r.scale.floor())); m.form() == dependent {
		v.bar += dependentBar
	}
	return v
}

// foreign reports whether the text is plainly another agent's. A text that fits the agent's own
// scope well is not, whatever a rival declares, unless the agent's own table gives it to that rival.
func (v view) foreign() bool {
	if v.rival < v.bar || v.rival < v.own+foreignGap {
		return false
	}
	return v.conceded && v.away > v.own || v.own < ownCeiling && v.alone < aloneCeiling && v.rival >= foreignRatio*v.own
}

// rowFits reports whether an agent's table has plainly more evidence than its scope.
func rowFits(away, own float64) bool { return away >= rowFloor && away >= own+foreignGap/2 }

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
	if m.answers(q.last().Reply) {
		v.bar += answerBar
	}
	if !v.foreign() || slices.Contains(q.Exclude, r.profiles[v.owner].Name) || m.picksFrom(q.last().Reply) {
		return stay, false
	}
	owner, confidence := r.profiles[v.owner].Name, lead(v.rival, v.own)
	return Decision{
		Agent: owner, Tier: TierLocal, Confidence: confidence,
		Reason:     fmt.Sprintf("The message is in the scope of %s, and not in that of %s.", owner, q.Current),
		Candidates: []Candidate{{Agent: owner, Topic: v.ownerTopic, Score: confidence}, {Agent: q.Current, Topic: v.topic, Score: round(1-confidence, 20)}},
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
	fits := rowFits(v.away, v.own)
	switch {
	case v.foreign():
		return transfer(r.roleFor(p, v, fits), lead(v.rival, v.own))
	case fits:
		return transfer(p.Transfers[v.row].Role, lead(v.away, v.own))
	case v.own > v.away && (v.own >= ownCeiling || v.own >= mineFloor && v.own > v.rival && r.local.knowsAny(agent, m.words)):
		return abi.MatchReply{Verdict: abi.VerdictMine, Topic: v.topic, Confidence: lead(v.own, v.away)}
	case r.local.isStranger(agent, m, v.own):
		if v.away >= mineFloor {
			return transfer(p.Transfers[v.row].Role, lead(v.away, v.own))
		}
		return transfer(p.Otherwise.Role, 0.7)
	}
	return abi.MatchReply{Verdict: abi.VerdictUnsure}
}

// Advise says whose a message plainly is, for the prompt of Current. It is [Router.Match], but says to
// transfer only where [Router.Watch], which knows the conversation, agrees.
func (r *Router) Advise(q Query) abi.MatchReply {
	match := r.Match(q.Current, q.Message)
	if match.Verdict == abi.VerdictTransfer {
		if _, foreign := r.Watch(q); !foreign {
			return abi.MatchReply{Verdict: abi.VerdictUnsure}
		}
	}
	return match
}

// Likeliest returns the one of some agents whose scope fits a message best, or the first if none fits.
func (r *Router) Likeliest(message string, names []string) string {
	s := r.local.score(readMessage(strings.TrimSpace(message)).words, true)
	best, most := names[0], noEvidence
	for _, name := range names {
		if agent := r.index(name); agent != nobody {
			if evidence := s.scope(agent); evidence > most {
				best, most = name, evidence
			}
		}
	}
	return best
}

// roleFor picks the role for a foreign text: the row that fits it, unless that row leads to some
// other agent than the owner; then a row that leads to the owner; then the table's otherwise.
func (r *Router) roleFor(p *Profile, v view, fits bool) string {
	owner := r.profiles[v.owner].Name
	if v.row >= 0 {
		if row := p.Transfers[v.row]; row.Agent == owner || fits && (row.Agent == "" || v.away > v.rival) {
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
