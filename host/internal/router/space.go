package router

import (
	"crypto/sha256"
	"math"
	"slices"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	denseShare = 0.75  // of the blend with the local tier
	denseBase  = -0.01 // the evidence of an unrelated text
	denseSpan  = 0.75  // how much more a related one has
	nearShare  = 0.1   // of a topic's nearest member; its centroid has the rest
)

// A space holds the declarations as vectors of one embedding model. Models differ widely in how
// similar they find unrelated texts, so no similarity is compared with a constant: vectors are taken
// from the centre of the background sentences, and measured on a scale that calibrate sets.
type space struct {
	probe      []float32
	centre     []float32
	background [][]float32
	agents     [][]cluster
	// overreach is how much nearer each agent is to the background than agents usually are. A scope
	// that is padded with common phrases is near to everything, and this takes that back.
	overreach []float64
	// unrelated and related are the usual similarities of a text outside a scope, and inside it.
	unrelated, related float64

	verified atomic.Bool // whether the endpoint was seen to give these same vectors
	// queries holds the vectors of users' messages, which never go to disk.
	queries *lru.Cache[[sha256.Size]byte, []float32]
}

// A cluster is one topic.
type cluster struct {
	members  [][]float32
	centroid []float32
}

func newSpace(probe []float32, background [][]float32) *space {
	s := &space{probe: probe, centre: sum(background)}
	for i := range s.centre {
		s.centre[i] /= float32(len(background))
	}
	for _, v := range background {
		s.background = append(s.background, s.centred(v))
	}
	return s
}

func (s *space) centred(v []float32) []float32 {
	out := make([]float32, len(v))
	for i := range v {
		out[i] = v[i] - s.centre[i]
	}
	return normalise(out)
}

// addAgent takes the vectors of the topics' texts, in order.
func (s *space) addAgent(topics [][]string, vectors [][]float32) {
	var clusters []cluster
	for _, texts := range topics {
		var c cluster
		for _, v := range vectors[:len(texts)] {
			c.members = append(c.members, s.centred(v))
		}
		c.centroid, vectors = normalise(sum(c.members)), vectors[len(texts):]
		clusters = append(clusters, c)
	}
	s.agents = append(s.agents, clusters)
}

// calibrate finds how near the background comes to the marketplace, and how near an example is to
// the rest of its topic. Both are medians, in which an agent has one voice.
func (s *space) calibrate() {
	s.unrelated = median(s.measureReach())
	var inside []float64
	for _, clusters := range s.agents {
		var own []float64
		for _, c := range clusters {
			own = append(own, c.cohesion()...)
		}
		if len(own) > 0 {
			inside = append(inside, median(own))
		}
	}
	// Examples that are very few, or all alike, would give a scale that no message is on.
	room := 1 - s.unrelated
	s.related = min(max(median(inside), s.unrelated+0.35*room), s.unrelated+0.7*room)
}

// measureReach sets each agent's overreach, and returns how near each background sentence then
// comes to any agent.
func (s *space) measureReach() []float64 {
	similarities, reach := make([][]float64, len(s.agents)), make([]float64, len(s.agents))
	for a, clusters := range s.agents {
		for _, v := range s.background {
			similarity, _ := nearest(clusters, v)
			similarities[a] = append(similarities[a], similarity)
		}
		reach[a] = median(slices.Clone(similarities[a]))
	}
	usual, best := median(slices.Clone(reach)), make([]float64, len(s.background))
	s.overreach = make([]float64, len(s.agents))
	for a := range s.agents {
		s.overreach[a] = max(0, reach[a]-usual)
		for i, similarity := range similarities[a] {
			best[i] = max(best[i], similarity-s.overreach[a])
		}
	}
	return best
}

// cohesion returns how near each of the first members is to the others.
func (c cluster) cohesion() []float64 {
	const enough = 12
	var similarities []float64
	for i := 0; len(c.members) > 2 && i < min(enough, len(c.members)); i++ {
		others := slices.Delete(slices.Clone(c.members), i, i+1)
		similarity, _ := nearest([]cluster{{others, normalise(sum(others))}}, c.members[i])
		similarities = append(similarities, similarity)
	}
	return similarities
}

// nearest finds the topic whose centroid is nearest, and blends in that topic's nearest member.
func nearest(clusters []cluster, v []float32) (similarity float64, topic int) {
	if len(clusters) == 0 {
		return 0, -1
	}
	similarity, member := -1.0, -1.0
	for i, c := range clusters {
		if d := dot(c.centroid, v); d > similarity {
			similarity, topic = d, i
		}
	}
	for _, m := range clusters[topic].members {
		member = max(member, dot(m, v))
	}
	return (1-nearShare)*similarity + nearShare*member, topic
}

// read returns each agent's evidence, on the local tier's scale, and its nearest topic.
func (s *space) read(vector []float32) (evidence []float64, topics []int) {
	v := s.centred(vector)
	evidence, topics = make([]float64, len(s.agents)), make([]int, len(s.agents))
	for a, clusters := range s.agents {
		var similarity float64
		similarity, topics[a] = nearest(clusters, v)
		evidence[a] = denseBase + denseSpan*(similarity-s.overreach[a]-s.unrelated)/max(s.related-s.unrelated, 1e-3)
	}
	return evidence, topics
}

func dot(a, b []float32) float64 {
	var total float32
	for i, x := range a {
		total += x * b[i]
	}
	return float64(total)
}

func sum(vectors [][]float32) []float32 {
	total := make([]float32, len(vectors[0]))
	for _, v := range vectors {
		for i, x := range v {
			total[i] += x
		}
	}
	return total
}

// normalise scales v to length one, in place.
func normalise(v []float32) []float32 {
	if length := float32(math.Sqrt(dot(v, v))); length > 0 {
		for i := range v {
			v[i] /= length
		}
	}
	return v
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}
