package router

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Evidence is about 1 for a declared example, and about 0 for an unrelated text.
const (
	floor         = 0.2  // below this the answer is nobody
	runnerUpShare = 0.25 // of the second agent's evidence, which counts towards the floor
	steepness     = 20   // how fast the chance of being in some scope rises around the floor

	stayBonus      = 0.2  // for the agent that has the conversation
	stayFloor      = 0.25 // the least that it then has
	dependentBonus = 0.08 // more, if the message leans on what came before
	answerBonus    = 0.15 // more, if the message answers its question
)

const (
	maxCandidates = 5
	leastShown    = 0.005
	mostSure      = 0.99
)

// A situation is a query, read once for all the tiers.
type situation struct {
	Query
	message
	text     string // the message with the task
	current  int
	excluded []bool
}

func (r *Router) readQuery(q Query) situation {
	s := situation{Query: q, text: clip(q.Message, maxText/2), current: r.index(q.Current), excluded: make([]bool, len(r.profiles))}
	if q.Task != "" {
		s.text = clip(q.Task, maxText/4) + "\n" + s.text
	}
	s.message = readMessage(strings.TrimSpace(s.text))
	for _, name := range q.Exclude {
		if a := r.index(name); a != nobody {
			s.excluded[a] = true
		}
	}
	if s.current != nobody && s.excluded[s.current] {
		s.current = nobody
	}
	return s
}

func (q Query) recent() []Exchange { return q.Recent[max(0, len(q.Recent)-maxRecent):] }

// last returns the newest exchange, or a blank one.
func (q Query) last() Exchange {
	if len(q.Recent) == 0 {
		return Exchange{}
	}
	return q.Recent[len(q.Recent)-1]
}

// A reading is the evidence for each agent, and its nearest topic.
type reading struct {
	evidence []float64
	topics   []string
	// disowned is set when the transfer table of the current agent fits better than its scope.
	disowned bool
	tier     string
}

func (r *Router) readLocally(s situation) reading {
	scores := r.local.score(s.words, s.current != nobody)
	read := reading{evidence: make([]float64, len(r.profiles)), topics: make([]string, len(r.profiles)), tier: TierLocal}
	for a := range r.profiles {
		read.evidence[a], read.topics[a] = scores.scope(a)
	}
	if s.current != nobody {
		away, _ := scores.table(s.current)
		read.disowned = rowFits(away, read.evidence[s.current]) && !s.answers(s.last().Reply)
	}
	return read
}

// blendEmbeddings adds the second tier's evidence, if there is such a tier and a text to embed.
func (r *Router) blendEmbeddings(ctx context.Context, s situation, read *reading) error {
	if r.embeddings == nil || len(s.words) == 0 {
		return nil
	}
	evidence, topics, err := r.embeddings.read(ctx, s.text)
	if err != nil {
		return err
	}
	for a, e := range evidence {
		m := &r.local.agents[a]
		read.evidence[a] = (1-denseShare)*read.evidence[a] + denseShare*(e-m.handicap)
		if topics[a] >= 0 && m.topics[topics[a]] != "" {
			read.topics[a] = m.topics[topics[a]]
		}
	}
	read.tier = TierEmbeddings
	return nil
}

func followUp(current string) Decision {
	const confidence = 0.95
	return Decision{
		Agent: current, Tier: TierLocal, Confidence: confidence,
		Reason:     fmt.Sprintf("The message is a follow-up, so it stays with %s.", current),
		Candidates: []Candidate{{Agent: current, Score: confidence}},
	}
}

// decide turns evidence into a decision.
func (r *Router) decide(s situation, read reading) Decision {
	evidence := slices.Clone(read.evidence)
	if s.current != nobody && !read.disowned {
		r.favourCurrent(s, evidence)
	}
	for a := range evidence {
		evidence[a] -= r.local.agents[a].surplus
	}
	best := nobody
	for a, e := range evidence {
		if !s.excluded[a] && (best == nobody || e > evidence[best]) {
			best = a
		}
	}
	d := Decision{Tier: read.tier, Confidence: 1, Reason: "No agent is left that could take the message."}
	if best == nobody {
		return d
	}
	// Scopes that lie close together split the evidence, so the runner-up's counts against nobody.
	runnerUp := 0.0
	for a, e := range evidence {
		if a != best && !s.excluded[a] {
			runnerUp = max(runnerUp, e)
		}
	}
	presence := evidence[best] + r.local.agents[best].surplus + runnerUpShare*runnerUp
	inScope := 1 / (1 + math.Exp(-steepness*(presence-floor)))
	chances := shares(read.tier, evidence, s.excluded, inScope)
	for _, a := range top(chances, maxCandidates) {
		if chance := min(mostSure, round(chances[a], 1000)); chance >= leastShown || a == best && evidence[a] > 0 {
			d.Candidates = append(d.Candidates, Candidate{Agent: r.profiles[a].Name, Topic: read.topics[a], Score: chance})
		}
	}
	if presence < floor {
		d.Confidence, d.Reason = min(mostSure, round(1-inScope, 1000)), "The message is not near enough to any agent's scope."
		return d
	}
	d.Agent, d.Confidence = r.profiles[best].Name, min(mostSure, round(chances[best], 1000))
	switch {
	case best == s.current && read.evidence[best] < floor:
		d.Reason = fmt.Sprintf("Nothing shows a change of subject, so the conversation stays with %s.", d.Agent)
	case best == s.current:
		d.Reason = fmt.Sprintf("The message is in the scope of %s, which has the conversation.", d.Agent)
	case s.current != nobody:
		d.Reason = fmt.Sprintf("The subject changed: the message is nearer to the scope of %s than of %s.", d.Agent, s.Current)
	default:
		d.Reason = fmt.Sprintf("The message is nearest to the scope of %s.", d.Agent)
	}
	return d
}

// favourCurrent adds what the conversation says: most messages continue it, above all those that
// answer a question. A request on a subject that the agent knows nothing of gets no favour.
func (r *Router) favourCurrent(s situation, evidence []float64) {
	form, answers := s.form(), s.answers(s.last().Reply)
	if form != dependent && !answers && !s.presupposes() && r.local.isStranger(s.current, s.words, evidence[s.current]) && !s.echoes() {
		return
	}
	evidence[s.current] = max(evidence[s.current]+stayBonus, stayFloor)
	if form == dependent {
		evidence[s.current] += dependentBonus
	}
	if answers {
		evidence[s.current] += answerBonus
	}
}

// echoes reports whether the message takes up a word of the recent exchanges.
func (s situation) echoes() bool {
	for _, x := range s.recent() {
		if x.Agent != s.Current {
			continue
		}
		for _, said := range split(clip(x.User, maxQuoted) + " " + clip(x.Reply, maxQuoted)) {
			if said.isSubject() && slices.ContainsFunc(s.words, func(w word) bool { return w.stem == said.stem }) {
				return true
			}
		}
	}
	return false
}

const (
	maxRecent = 3   // exchanges that are read
	maxQuoted = 400 // bytes that are read of each side of an exchange
)

// odds turns an agent's evidence into its weight against the others. Local evidence is lower for
// all where scopes lie close together, so its ratios count; that of embeddings is higher for all,
// so its differences do.
func odds(tier string, evidence float64) float64 {
	const softening, sharpness = 0.05, 18
	if tier == TierEmbeddings {
		return math.Exp(sharpness * min(evidence, 2))
	}
	x := max(0, evidence+softening)
	return x * x * x * x
}

// shares divides total among the agents, by their odds.
func shares(tier string, evidence []float64, excluded []bool, total float64) []float64 {
	chances := make([]float64, len(evidence))
	sum := 0.0
	for a, e := range evidence {
		if !excluded[a] {
			chances[a] = odds(tier, e)
			sum += chances[a]
		}
	}
	for a := range chances {
		if sum > 0 {
			chances[a] *= total / sum
		}
	}
	return chances
}

// top returns the positions of the n greatest positive values, greatest first.
func top(values []float64, n int) []int {
	best := make([]int, 0, n+1)
	for i, v := range values {
		at := len(best)
		for at > 0 && v > values[best[at-1]] {
			at--
		}
		if v > 0 && at < n {
			best = slices.Insert(best, at, i)
			best = best[:min(n, len(best))]
		}
	}
	return best
}

func round(x, steps float64) float64 { return math.Round(x*steps) / steps }
