package router

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	cost           = 2    // of missing a positive
	negativeCost   = 0.5  // of matching a negative
	negativeMargin = 0.02 // how far below 0 a negative should score
	passes         = 8
	negligible     = 0.015 // a weight that is dropped
	maxNegatives   = 100   // for one model, beside four for each positive
	searchBudget   = 16000 // postings read to find them

	// An agent's handicaps grow with the logarithm of its number of texts, from smallScope on.
	smallScope   = 10
	handicapRate = 0.03
	surplusRate  = 0.08
	maxSurplus   = 0.15
)

// A lesson is what one linear model learns from: it should score 1 on the positives, and 0 on the
// counter-examples and on whatever resembles them in other scopes and in the background.
type lesson struct {
	agent     int
	positives []*sample
	counter   []*sample
	rivals    bool // whether other agents' scopes count against it
	// learnt, unless nil, gives the model, which then needs no fitting.
	learnt func() []entry
}

// learn trains a model for each topic, each whole scope and each row of a transfer table.
// If ctx ends, the result is of no use.
func learn(ctx context.Context, c *corpus, apart []*apart) *classifier {
	k := &classifier{vocabulary: c.vocabulary, agents: make([]agentModels, len(c.scopes))}
	var lessons []lesson
	var sizes []float64
	for _, groups := range c.scopes {
		sizes = append(sizes, float64(len(samplesIn(declared(groups)))))
	}
	usual := max(smallScope, median(slices.Clone(sizes[:len(sizes)-1])))
	for a := range c.scopes {
		m := &k.agents[a]
		m.whole, m.handicap = len(lessons), handicapRate*math.Log(max(1, sizes[a]/smallScope))
		m.surplus = min(maxSurplus, surplusRate*math.Log(max(1, sizes[a]/usual)))
		for _, g := range declared(c.scopes[a]) {
			m.topics = append(m.topics, g.topic)
		}
		for _, g := range c.tables[a] {
			m.rows = append(m.rows, g.row)
		}
		m.labelled = len(m.topics) < len(c.scopes[a])
		lessons = append(lessons, c.lessons(a)...)
		if a < len(apart) && apart[a] != nil {
			apart[a].answer(lessons[m.whole+1:], c)
		}
	}
	k.models = len(lessons)
	for a := range c.scopes {
		alone := lessons[k.agents[a].whole]
		alone.rivals = false
		lessons = append(lessons, alone)
	}
	models := fitAll(ctx, c, lessons)
	k.weights, k.pulls = invert(weightsOf(models[:k.models]), len(c.rarity)), map[example][]entry{}
	for i, m := range models[:k.models] {
		for _, p := range m.pulls {
			key := example{p.agent, p.text}
			k.pulls[key] = append(k.pulls[key], entry{int32(i), p.by})
		}
	}
	for a, alone := range weightsOf(models[k.models:]) {
		slices.SortFunc(alone, byPosition)
		k.agents[a].alone = slices.Clone(alone) // It was made with room for the weights that were dropped.
	}
	return k
}

// declared leaves out the group of labels, which is a scope's last.
func declared(scope []group) []group {
	if n := len(scope); n > 0 && scope[n-1].labelled {
		return scope[:n-1]
	}
	return scope
}

// lessons lists those of an agent: its whole scope, then its topics, its rows, and its labels if it has any.
func (c *corpus) lessons(a int) []lesson {
	scope, table := samplesIn(c.scopes[a]), samplesIn(c.tables[a])
	lessons := []lesson{{agent: a, positives: scope, counter: table, rivals: true}}
	topics := declared(c.scopes[a])
	for _, g := range topics {
		lessons = append(lessons, lesson{agent: a, positives: g.samples, counter: table, rivals: true})
	}
	for _, g := range c.tables[a] {
		lessons = append(lessons, lesson{agent: a, positives: g.samples, counter: scope})
	}
	for _, g := range c.scopes[a][len(topics):] {
		lessons = append(lessons, lesson{agent: a, positives: g.samples, rivals: true})
	}
	return lessons
}

// A linear model has a weight for each of some features.
type linear struct {
	weights []entry
	pulls   []pull
}

// A pull is how far learning a sample moved the model's score for that very sample.
type pull struct {
	*sample
	by float32
}

func weightsOf(models []linear) [][]entry {
	weights := make([][]entry, len(models))
	for i, m := range models {
		weights[i] = m.weights
	}
	return weights
}

func fitAll(ctx context.Context, c *corpus, lessons []lesson) []linear {
	pool := newPool(c)
	models := make([]linear, len(lessons))
	var next atomic.Int64
	var workers sync.WaitGroup
	count := min(runtime.GOMAXPROCS(0), 4)
	if c.turns != nil {
		count = 1
	}
	for range count {
		workers.Go(func() {
			l := newLearner(pool)
			for i := int(next.Add(1)) - 1; i < len(lessons) && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				c.yield()
				models[i] = l.fit(lessons[i])
			}
		})
	}
	workers.Wait()
	return models
}

func samplesIn(groups []group) []*sample {
	var samples []*sample
	for _, g := range groups {
		samples = append(samples, g.samples...)
	}
	return samples
}

// A pool holds every sample that can count against another agent, indexed by feature.
type pool struct {
	samples    []*sample
	background []*sample
	owners     []int // by sample, apart from it for the speed of a scan
	byFeature  postings
}

func newPool(c *corpus) *pool {
	p := &pool{samples: slices.Clone(c.background), background: c.background}
	for _, groups := range c.scopes {
		p.samples = append(p.samples, samplesIn(groups)...)
	}
	vectors := make([][]entry, len(p.samples))
	for i, s := range p.samples {
		vectors[i], p.owners = s.vector, append(p.owners, s.agent)
	}
	p.byFeature = invert(vectors, len(c.rarity))
	return p
}

// A learner fits one model after another, reusing its memory.
type learner struct {
	*pool
	slot     []int32 // by feature: its position in features, plus one
	features []int32
	centroid []float32
	nearness []float32 // by sample of the pool
	near     []entry
	arena    []entry
	points   []point
}

// A point is a sample cut down to the features of the positives.
type point struct {
	*sample
	x                   []entry
	sign, margin        float32
	slack, length, dual float32
}

func newLearner(p *pool) *learner {
	return &learner{pool: p, slot: make([]int32, len(p.byFeature.starts)), nearness: make([]float32, len(p.samples))}
}

// fit trains a support vector machine with squared hinge loss, by dual coordinate descent. It has
// no bias, and weighs only the features of its own positives. So a message that shares nothing with
// them scores 0 in a marketplace of any size, and the weights stay sparse.
func (l *learner) fit(task lesson) linear {
	if task.learnt != nil {
		return linear{weights: task.learnt()}
	}
	l.features, l.centroid, l.arena, l.points = l.features[:0], l.centroid[:0], l.arena[:0], l.points[:0]
	// The points would keep alive every array that the arena outgrew.
	size := 0
	for _, s := range slices.Concat(task.positives, task.counter) {
		size += len(s.vector)
	}
	l.arena = slices.Grow(l.arena, size)
	for _, s := range task.positives {
		for _, e := range s.vector {
			if l.slot[e.at] == 0 {
				l.features, l.centroid = append(l.features, e.at), append(l.centroid, 0)
				l.slot[e.at] = int32(len(l.features))
			}
			l.centroid[l.slot[e.at]-1] += e.value * s.weight
		}
		l.add(s, 1, 1, cost)
	}
	for _, s := range slices.Concat(task.counter, l.negatives(task)) {
		// A background sentence about weeds says nothing against a gardener.
		if !slices.ContainsFunc(s.subjects, func(feature int32) bool { return l.slot[feature] != 0 }) {
			l.add(s, -1, -negativeMargin, negativeCost)
		}
	}
	w := make([]float32, len(l.features))
	order := rand.New(rand.NewPCG(1, 1))
	order.Shuffle(len(l.points), func(i, j int) { l.points[i], l.points[j] = l.points[j], l.points[i] })
	for range passes {
		for i := range l.points {
			l.points[i].descend(w)
		}
	}
	m := linear{weights: make([]entry, 0, len(w))}
	for i, feature := range l.features {
		l.slot[feature] = 0
		if max(w[i], -w[i]) > negligible {
			m.weights = append(m.weights, entry{feature, w[i]})
		}
	}
	for _, p := range l.points {
		if by := p.dual * p.length; by > negligible && p.isExample {
			m.pulls = append(m.pulls, pull{p.sample, p.sign * by})
		}
	}
	return m
}

func (l *learner) add(s *sample, sign, margin, cost float32) {
	start := len(l.arena)
	p := point{sample: s, sign: sign, margin: margin, slack: 1 / (2 * cost * s.weight)}
	for _, e := range s.vector {
		if slot := l.slot[e.at]; slot != 0 {
			l.arena = append(l.arena, entry{slot - 1, e.value})
			p.length += e.value * e.value
		}
	}
	if p.x = l.arena[start:]; len(p.x) > 0 {
		l.points = append(l.points, p)
	}
}

func (p *point) descend(w []float32) {
	var score float32
	for _, e := range p.x {
		score += w[e.at] * e.value
	}
	gradient := p.sign*score - p.margin + p.slack*p.dual
	dual := max(0, p.dual-gradient/(p.length+p.slack))
	if step := (dual - p.dual) * p.sign; step != 0 {
		p.dual = dual
		for _, e := range p.x {
			w[e.at] += step * e.value
		}
	}
}

// negatives returns the samples of the pool that are nearest to the positives. The rest would score
// about 0 anyway, and leaving them out keeps training about linear in the number of agents.
func (l *learner) negatives(task lesson) []*sample {
	if !task.rivals {
		return l.background
	}
	heaviest := make([]int, len(l.features))
	for i := range heaviest {
		heaviest[i] = i
	}
	slices.SortFunc(heaviest, func(a, b int) int { return cmp.Compare(l.centroid[b], l.centroid[a]) })
	budget := searchBudget
	l.near = l.near[:0]
	for _, i := range heaviest {
		list, weight := l.byFeature.of(l.features[i]), l.centroid[i]
		if len(list) > budget/8 {
			continue // too common to tell what is near
		}
		budget -= len(list)
		for _, e := range list {
			if l.nearness[e.at] == 0 && l.owners[e.at] != task.agent {
				l.near = append(l.near, entry{at: e.at})
			}
			l.nearness[e.at] += e.value * weight
		}
	}
	for i, e := range l.near {
		l.near[i].value = l.nearness[e.at]
	}
	clear(l.nearness)
	wanted := maxNegatives + 4*len(task.positives)
	var chosen []*sample
	for _, e := range greatest(l.near, wanted) {
		chosen = append(chosen, l.samples[e.at])
	}
	return chosen
}

// greatest keeps, in place, about the n greatest of some positive entries. It cuts a histogram,
// which is many times quicker than sorting.
func greatest(entries []entry, n int) []entry {
	if len(entries) <= n {
		return entries
	}
	// The upper bits of a positive float grow with it.
	bin := func(e entry) uint32 { return math.Float32bits(e.value) >> 19 }
	var counts [1 << 12]int32
	for _, e := range entries {
		counts[bin(e)]++
	}
	cut, room := uint32(len(counts)-1), int32(n)
	for ; counts[cut] < room; cut-- {
		room -= counts[cut]
	}
	kept := entries[:0]
	for _, e := range entries {
		if bin(e) == cut {
			room--
		}
		if bin(e) > cut || bin(e) == cut && room >= 0 {
			kept = append(kept, e)
		}
	}
	return kept
}
