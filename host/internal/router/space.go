package router

import (
	"math"
	"slices"
)

// A space holds scopes as vectors of one embedding model. Models differ widely in how alike they find unrelated
// texts, so vectors are taken from the marketplace's centre.
type space struct {
	centre []float32
	agents [][]cluster
}

// A cluster is one topic.
type cluster struct {
	members [][]float32
	sum     []float32
	squared float64 // the squared length of sum
}

func newSpace(scopes [][]group, vectors map[string][]float32) *space {
	// Each agent counts once. The background counts twice, or a marketplace of one would have nothing left.
	background := mean(english().background, vectors)
	means := [][]float32{background, background}
	for _, groups := range scopes {
		if texts := slices.Concat(textsIn(declared(groups))...); len(texts) > 0 {
			means = append(means, mean(texts, vectors))
		}
	}
	s := &space{centre: make([]float32, len(background)), agents: make([][]cluster, len(scopes))}
	for _, m := range means {
		add(s.centre, m, 1/float32(len(means)))
	}
	for a, groups := range scopes {
		for _, texts := range textsIn(groups) {
			c := cluster{sum: make([]float32, len(s.centre))}
			for i, text := range texts {
				c.members = append(c.members, s.centred(vectors[text]))
				add(c.sum, c.members[i], 1)
			}
			c.squared = dot(c.sum, c.sum)
			s.agents[a] = append(s.agents[a], c)
		}
	}
	return s
}

func (s *space) centred(v []float32) []float32 {
	out := slices.Clone(v)
	add(out, s.centre, -1)
	return normalise(out)
}

// nearestShare of a topic's evidence is its nearest member's, and its centroid has the rest.
const nearestShare = 0.3

// A place is that of a text among the scopes.
type place struct{ agent, group, member int }

var nowhere = place{agent: nobody}

// read returns how near a vector is to each agent's nearest topic, and which that is. A vector that is in the
// space is read as if it were not at its place.
func (s *space) read(vector []float32, at place) (evidence []float64, topics []int) {
	v := s.centred(vector)
	evidence, topics = make([]float64, len(s.agents)), make([]int, len(s.agents))
	for a, clusters := range s.agents {
		topics[a] = -1
		for t, c := range clusters {
			product, squared := dot(c.sum, v), c.squared
			if a == at.agent && t == at.group {
				product, squared = product-1, squared-2*product+1
			}
			if squared > 1e-3 && product/math.Sqrt(squared) > evidence[a] {
				evidence[a], topics[a] = product/math.Sqrt(squared), t
			}
		}
		if topics[a] >= 0 {
			nearest := 0.0
			for m, member := range clusters[topics[a]].members {
				if at != (place{a, topics[a], m}) {
					nearest = max(nearest, dot(member, v))
				}
			}
			evidence[a] += nearestShare * (nearest - evidence[a])
		}
	}
	return evidence, topics
}

func mean(texts []string, vectors map[string][]float32) []float32 {
	total := make([]float32, len(vectors[texts[0]]))
	for _, text := range texts {
		add(total, vectors[text], 1/float32(len(texts)))
	}
	return total
}

func add(to, v []float32, times float32) {
	for i, x := range v {
		to[i] += times * x
	}
}

func dot(a, b []float32) float64 {
	var total float32
	for i, x := range a {
		total += x * b[i]
	}
	return float64(total)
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
