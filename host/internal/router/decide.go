package router

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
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
		s.text = clip(q.task(), maxText/4) + "\n" + s.text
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

var theUser = regexp.MustCompile(`(?i)\bthe user\b(['’]s)?`)

// task leaves out how tasks refer to whoever is speaking, which would draw them all to the agent for user accounts.
func (q Query) task() string { return theUser.ReplaceAllString(clip(q.Task, maxText/2), "") }

func (q Query) recent() []Exchange { return q.Recent[max(0, len(q.Recent)-maxRecent):] }

// last returns the newest exchange, or a blank one.
func (q Query) last() Exchange {
	if len(q.Recent) == 0 {
		return Exchange{}
	}
	return q.Recent[len(q.Recent)-1]
}

// A reading is the evidence for each agent, on a scale.
type reading struct {
	scale    scale
	evidence []float64
	// words has the local tier's scores, and topics the embeddings' nearest topic of each agent, if they were read.
	words  scores
	topics []int
	tier   string
}

func (r *Router) readLocally(s situation) reading {
	words := r.local.score(s.words, s.current != nobody)
	return reading{scale: r.scale, evidence: r.scale.read(words.evidence(), nil), words: words, tier: TierLocal}
}

// blendEmbeddings adds the second tier's evidence, if there is such a tier and a text to embed.
func (r *Router) blendEmbeddings(ctx context.Context, s situation, read *reading) error {
	if r.embeddings == nil || len(s.words) == 0 {
		return nil
	}
	vector, market, err := r.embeddings.locate(ctx, s.text)
	if err != nil {
		return err
	}
	evidence, topics := market.read(vector, nowhere)
	read.scale, read.evidence, read.topics, read.tier = market.scale, market.scale.read(read.words.evidence(), evidence), topics, TierEmbeddings
	return nil
}

// topic names an agent's nearest.
func (read reading) topic(agent int) string {
	named := read.words.agents[agent].topics
	if read.topics != nil {
		if t := read.topics[agent]; t >= 0 && t < len(named) && named[t] != "" {
			return named[t]
		}
	}
	return read.words.topic(agent)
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
	floor := r.weighConversation(s, read, evidence)
	// A surplus of examples counts against other agents, and not against nobody.
	surplus := func(a int) float64 { return r.local.agents[a].surplus / read.scale.span }
	stays := s.current != nobody && evidence[s.current] >= floor
	for a := range evidence {
		if evidence[a] -= surplus(a); s.excluded[a] {
			evidence[a] = math.Inf(-1)
		}
	}
	likeliest := top(evidence, maxCandidates)
	d := Decision{Tier: read.tier, Confidence: 1, Reason: "No agent is left that could take the message."}
	if len(likeliest) == 0 {
		return d
	}
	best := likeliest[0]
	present := evidence[best]+surplus(best) >= floor
	if !present && stays {
		best, present, likeliest = s.current, true, []int{s.current}
	}
	candidates := make([]float64, len(likeliest))
	for i, a := range likeliest {
		candidates[i] = evidence[a]
	}
	chances, nobodys := read.scale.chances(candidates, floor-surplus(best))
	for i, a := range likeliest {
		if chance := rounded(chances[i]); chance >= leastShown {
			d.Candidates = append(d.Candidates, Candidate{Agent: r.profiles[a].Name, Topic: read.topic(a), Score: chance})
		}
	}
	if !present {
		d.Confidence, d.Reason = rounded(nobodys), "The message is not near enough to any agent's scope."
		return d
	}
	d.Agent, d.Confidence = r.profiles[best].Name, rounded(chances[0])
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

const (
	maxRecent = 3   // exchanges that are read
	maxQuoted = 400 // bytes that are read of each side of an exchange
)

// top returns the positions of the n greatest finite values, greatest first.
func top(values []float64, n int) []int {
	best := make([]int, 0, n+1)
	for i, v := range values {
		at := len(best)
		for at > 0 && v > values[best[at-1]] {
			at--
		}
		if at < n && !math.IsInf(v, -1) {
			best = slices.Insert(best, at, i)
			best = best[:min(n, len(best))]
		}
	}
	return best
}

func round(x, steps float64) float64 { return math.Round(x*steps) / steps }

func rounded(chance float64) float64 { return min(mostSure, round(chance, 1000)) }
