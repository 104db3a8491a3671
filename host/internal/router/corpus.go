package router

import (
	"math"
	"slices"
	"strings"
)

// A sample is one text to learn from.
type sample struct {
	text     string
	terms    []term
	vector   []entry
	agent    int     // whose scope it is in; nobody for the background and for transfer tables
	subjects []int32 // of a background sentence: the features of its subjects
	weight   float32 // its share of its group
	// isExample tells what a user might write from a name or a description.
	isExample bool
}

// A group is a set of samples that say the same thing: a topic, or a row of a transfer table.
type group struct {
	topic   string // in a scope
	row     int    // in a table: the index in Transfers
	samples []*sample
	// labelled marks the operator's labels, which are one more topic of a scope.
	labelled bool
}

// A corpus is every declaration, cleaned and turned into vectors.
type corpus struct {
	vocabulary
	// ids and hashes give each feature's number and back, for as long as training lasts.
	ids    map[uint64]int32
	hashes []uint64
	// scopes and tables are by agent. One more, the last, has what was labelled as nobody's.
	scopes, tables [][]group
	background     []*sample
	turns          Turns
}

// yield is called between small pieces of work.
func (c *corpus) yield() {
	if c.turns != nil {
		c.turns.Yield()
	}
}

// newCorpus takes the labels' texts by agent, "" among them.
func newCorpus(profiles []Profile, labels map[string][]string, turns Turns) *corpus {
	c := &corpus{turns: turns}
	for a, p := range append(slices.Clip(profiles), Profile{}) {
		scope, table := c.groupsOf(a, p)
		if samples := samplesOf(a, nil, labels[p.Name], MaxLabels, map[string]bool{}); len(samples) > 0 {
			for _, s := range samples {
				s.weight = 1 // The operator's word is not rationed.
			}
			scope = append(scope, group{labelled: true, samples: samples})
		}
		c.scopes, c.tables = append(c.scopes, scope), append(c.tables, table)
	}
	c.background = samplesOf(nobody, nil, english().background, maxScopeTexts, map[string]bool{})
	for _, s := range c.background {
		s.weight = 1
	}
	c.countFeatures()
	for _, s := range c.background {
		s.vector, s.terms = c.vector(s.terms), nil
		for _, w := range split(s.text) {
			if w.isSubject() {
				s.subjects = append(s.subjects, c.ids[mix(seedWord, w.stem)])
			}
		}
	}
	for a := range c.scopes {
		for _, groups := range [][]group{c.scopes[a], c.tables[a]} {
			for _, g := range groups {
				for _, s := range g.samples {
					c.yield()
					s.vector, s.terms = c.vector(s.terms), nil
				}
			}
		}
	}
	return c
}

func textsIn(groups []group) [][]string {
	texts := make([][]string, len(groups))
	for i, g := range groups {
		for _, s := range g.samples {
			texts[i] = append(texts[i], s.text)
		}
	}
	return texts
}

var spaced = strings.NewReplacer("_", " ", "-", " ")

// How much of one declaration is read, so that no agent can make training slow for all.
const (
	maxTopics     = 200
	maxRows       = 200
	maxScopeTexts = 4096 // shared evenly among the topics
	maxTableTexts = 1024 // shared evenly among the rows
	maxExample    = 400  // bytes
)

func (c *corpus) groupsOf(agent int, p Profile) (scope, table []group) {
	seen := map[string]bool{}
	topics, rows := p.Topics[:min(len(p.Topics), maxTopics)], p.Transfers[:min(len(p.Transfers), maxRows)]
	// What is said of the agent as a whole is one more topic, with no name.
	limit := maxScopeTexts / (len(topics) + 1)
	for _, t := range topics {
		c.yield()
		if samples := samplesOf(agent, []string{spaced.Replace(t.Topic), t.Description}, t.Examples, limit, seen); len(samples) > 0 {
			scope = append(scope, group{topic: t.Topic, samples: samples})
		}
	}
	about := []string{spaced.Replace(p.Name), p.Description}
	if len(topics) == 0 {
		// The description is then all there is. It often lists subjects, and a message names only one.
		about = append(about, clauses(p.Description)...)
	}
	if samples := samplesOf(agent, about, p.Examples, limit, seen); len(samples) > 0 {
		scope = append(scope, group{samples: samples})
	}
	for i, row := range rows {
		c.yield()
		if samples := samplesOf(nobody, clauses(row.When), row.Examples, maxTableTexts/len(rows), seen); len(samples) > 0 {
			table = append(table, group{row: i, samples: samples})
		}
	}
	return scope, table
}

func clauses(text string) []string { return strings.SplitN(text, ",", 8) }

// groupBudget is how many texts a topic weighs at most. More share that weight.
const groupBudget = 12

func samplesOf(agent int, about, examples []string, limit int, seen map[string]bool) []*sample {
	var samples []*sample
	for i, text := range slices.Concat(about, examples) {
		if len(samples) == limit {
			break
		}
		text = clip(text, maxExample)
		words := split(text)
		if key := canonical(words); key != "" && !seen[key] {
			seen[key] = true
			samples = append(samples, &sample{text: text, terms: terms(words, false), agent: agent, isExample: i >= len(about)})
		}
	}
	for _, s := range samples {
		s.weight = min(1, groupBudget/float32(len(samples)))
	}
	return samples
}

// rarityPower flattens rarity, of which a few examples give only a rough idea.
const rarityPower = 0.7

// countFeatures fills the vocabulary. Transfer tables do not count towards rarity, so that a table
// cannot change how any other agent scores.
func (c *corpus) countFeatures() {
	c.ids = map[uint64]int32{}
	var counts []float64
	total := 0.0
	count := func(samples []*sample, share float64) {
		for _, s := range samples {
			c.yield()
			total += share * float64(s.weight)
			for _, t := range s.terms {
				id, ok := c.ids[t.hash]
				if !ok {
					id = int32(len(counts))
					c.ids[t.hash], c.hashes, counts = id, append(c.hashes, t.hash), append(counts, 0)
				}
				counts[id] += share * float64(s.weight)
			}
		}
	}
	count(c.background, 1)
	inBackground := slices.Clone(counts)
	agents := len(c.scopes) - 1
	for _, groups := range c.scopes[:agents] {
		count(samplesIn(groups), 1)
	}
	c.declared = make([]bool, len(counts))
	for id, n := range counts {
		c.declared[id] = id >= len(inBackground) || n > inBackground[id]
	}
	count(samplesIn(c.scopes[agents]), 1)
	for _, groups := range c.tables {
		for _, g := range groups {
			count(g.samples, 0)
		}
	}
	rarity := func(n float64) float32 { return float32(math.Pow(1+math.Log((1+total)/(1+n)), rarityPower)) }
	c.features, c.unseen = newFeatureTable(c.hashes), rarity(0)
	c.rarity, c.declared = make([]float32, len(counts)), append(c.declared, make([]bool, len(counts)-len(c.declared))...)
	for id, n := range counts {
		c.rarity[id] = rarity(n)
	}
}
