package flows

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
)

const (
	// maxApart is how many sources of one kind get a bundle each.
	maxApart = 3
	// maxStopped bounds the sources that a crossing names, and maxWays the ways to one agent.
	maxStopped, maxWays = 20, 200
)

// Overview is the flows of a marketplace or of one agent, folded until a person can read them. Unlike the flows, it also
// says what does not arrive, and why. It grows with sources plus sinks.
type Overview struct {
	Bundles []Bundle `json:"bundles"`
	// Outlets come with the most open first.
	Outlets []Outlet `json:"outlets"`
	// Ways are listed only for one agent, and MoreWays counts those left out.
	Ways     []Way `json:"ways"`
	MoreWays int   `json:"more_ways,omitempty"`
	// Sources lists all that anyone reads, whether or not it was asked for.
	Sources []string `json:"sources"`
	Notes   []string `json:"notes"`
}

// Bundle is sources of one kind that are told together. Of a kind with many, those that reach every outlet are one
// bundle, and the rest another.
type Bundle struct {
	Sources []string `json:"sources"`
}

// Outlet is sinks of one kind at which every bundle fares alike.
type Outlet struct {
	Sinks []Sink `json:"sinks"`
	// Crossings has one for each bundle, in their order.
	Crossings []Crossing `json:"crossings"`
}

// Sink is a place, with those who can send to it on an outlet's terms.
type Sink struct {
	Sink    string   `json:"sink"`
	Words   string   `json:"words"`
	Through []string `json:"through"`
}

// Crossing is how a bundle fares at an outlet.
type Crossing struct {
	// Reached counts the sources that arrive. Rules stand on all their flows, and Partial on only some.
	Reached int      `json:"reached"`
	Rules   []string `json:"rules,omitempty"`
	Partial []string `json:"partial,omitempty"`
	// Stopped names the first of those that do not, and Forbid the rules that stop them. With no rule, no way leads there.
	Stopped []string            `json:"stopped,omitempty"`
	Forbid  []config.ForbidRule `json:"forbid,omitempty"`
}

// Way is a [Supply], with the masked kinds that someone on it reads in the clear.
type Way struct {
	Via     []string `json:"via"`
	Sources []string `json:"sources"`
	BoundTo string   `json:"bound_to,omitempty"`
	Clear   []string `json:"clear,omitempty"`
}

// opening is a sink as one holder has it, in any of its versions.
type opening struct{ sink, holder string }

// Survey folds the flows through holder, or through all if that is empty. only, unless empty, is the one source to follow.
func Survey(cfg *config.Config, r *roster.Roster, holder, only string) Overview {
	g := newGraph(cfg, r)
	o := Overview{Bundles: []Bundle{}, Ways: []Way{}, Sources: g.sources(), Notes: append([]string{}, slices.Concat(RemoteCaveats(r, holder), FileCaveats(r, holder))...)}
	owners := map[opening]*node{}
	for _, n := range g.nodes {
		for _, e := range n.exits {
			if holder == "" || holder == n.name {
				owners[opening{e.sink, n.name}] = n
			}
		}
	}
	ofKind := map[int]int{}
	for _, source := range o.Sources {
		ofKind[rank(source)]++
	}

	crossings, places := map[opening][]Crossing{}, map[string]int{}
	var held []Flow
	for _, source := range o.Sources {
		if only != "" && source != only {
			continue
		}
		arrived := map[opening]Crossing{}
		for flow := range g.flowsOf(source, holder) {
			at := opening{flow.Sink, flow.Holder()}
			arrived[at] = arrived[at].with(Crossing{Reached: 1, Rules: flow.GuardedBy})
			if holder != "" {
				held = append(held, flow)
			}
		}
		key := source
		if ofKind[rank(source)] > maxApart {
			key = fmt.Sprint(rank(source), len(arrived) == len(owners))
		}
		place, known := places[key]
		if !known {
			place, places[key], o.Bundles = len(o.Bundles), len(o.Bundles), append(o.Bundles, Bundle{})
		}
		o.Bundles[place].Sources = append(o.Bundles[place].Sources, source)
		for at, owner := range owners {
			if !known {
				crossings[at] = append(crossings[at], Crossing{})
			}
			crossing, arrives := arrived[at]
			if crossing.Reached = 1; !arrives {
				crossing = Crossing{Stopped: []string{source}, Forbid: g.stopping(source, owner)}
			}
			crossings[at][place] = crossings[at][place].with(crossing)
		}
	}
	o.Outlets = outletsOf(crossings)

	supplies := Supplies(slices.Values(held))
	for _, supply := range supplies[:min(len(supplies), maxWays)] {
		o.Ways = append(o.Ways, Way{Via: supply.Via, Sources: supply.Sources, BoundTo: supply.BoundTo, Clear: supply.InTheClear(cfg)})
	}
	o.MoreWays = len(supplies) - len(o.Ways)
	return o
}

// with adds more flows, or more sources. It may write into the lists of c that are its own: all but Rules.
func (c Crossing) with(more Crossing) Crossing {
	rules := c.Rules
	if c.Reached == 0 {
		rules = more.Rules
	} else if more.Reached > 0 {
		rules = common(c.Rules, more.Rules)
	}
	for _, names := range [...][]string{c.Rules, more.Rules, more.Partial} {
		for _, rule := range names {
			if !slices.Contains(rules, rule) && !slices.Contains(c.Partial, rule) {
				c.Partial = sortedSet(append(c.Partial, rule))
			}
		}
	}
	for _, rule := range more.Forbid {
		if !slices.Contains(c.Forbid, rule) {
			c.Forbid = append(c.Forbid, rule)
		}
	}
	c.Reached, c.Rules, c.Stopped = c.Reached+more.Reached, rules, append(c.Stopped, more.Stopped...)
	return c
}

// stopping returns the rules that keep a source from a holder: by its own name, or by those of the agents that read it.
func (g *graph) stopping(source string, holder *node) (rules []config.ForbidRule) {
	if rule, _ := holder.bars.Against(source); holder.barred(source) {
		return []config.ForbidRule{rule}
	}
	for _, reader := range g.readers[source] {
		if rule, barred := holder.bars.Against(reader.source()); barred && !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}

func outletsOf(crossings map[opening][]Crossing) []Outlet {
	outlets, alike := []Outlet{}, map[string]int{}
	for _, at := range slices.SortedFunc(maps.Keys(crossings), func(a, b opening) int {
		return cmp.Or(mostOpenFirst(a.sink, b.sink), strings.Compare(a.holder, b.holder))
	}) {
		key := fmt.Sprint(openness(at.sink), crossings[at])
		place, known := alike[key]
		if !known {
			for i, crossing := range crossings[at] {
				crossings[at][i].Stopped = crossing.Stopped[:min(len(crossing.Stopped), maxStopped)]
			}
			place, alike[key], outlets = len(outlets), len(outlets), append(outlets, Outlet{Crossings: crossings[at]})
		}
		outlet := &outlets[place]
		if n := len(outlet.Sinks); n == 0 || outlet.Sinks[n-1].Sink != at.sink {
			outlet.Sinks = append(outlet.Sinks, Sink{Sink: at.sink, Words: Place(at.sink)})
		}
		sink := &outlet.Sinks[len(outlet.Sinks)-1]
		sink.Through = append(sink.Through, at.holder)
	}
	slices.SortStableFunc(outlets, func(a, b Outlet) int {
		return cmp.Or(cmp.Compare(openness(a.Sinks[0].Sink), openness(b.Sinks[0].Sink)), cmp.Compare(a.obstacles(), b.obstacles()))
	})
	return outlets
}

func (o Outlet) obstacles() (n int) {
	for _, crossing := range o.Crossings {
		n += len(crossing.Rules) + len(crossing.Stopped)
	}
	return n
}
