package flows

import "slices"

// way is a chain of agents that can bring a source to the last of them.
type way struct {
	via        []string
	start, end *node
	// unmasked are the kinds that someone on the way reads in the clear, and so can pass on in any encoding.
	unmasked kindSet
	// bound is set if the host takes the source to a tool, past the agent.
	bound bool
}

func (g *graph) wayFrom(reader *node, source string) way {
	return way{via: []string{reader.name}, start: reader, end: reader, unmasked: g.clearTo(reader, source)}
}

func (w way) to(next *node) way {
	via := w.via
	if next.name != w.end.name { // Two versions of one agent are one step.
		via = append(slices.Clip(via), next.name)
	}
	return way{via: via, start: w.start, end: next, unmasked: w.unmasked | next.clear}
}

// waysOf lists the ways of a source: for each agent that reads it, the shortest to each other agent, and then
// those that get around a mask. To an agent that reads it itself there are only the latter.
func (g *graph) waysOf(source string) (ways []way) {
	reads := map[*node]bool{}
	for _, reader := range g.readers[source] {
		ways, reads[reader] = append(ways, g.wayFrom(reader, source)), true
	}
	for _, binder := range g.binders[source] {
		ways = append(ways, way{via: []string{binder.name}, start: binder, end: binder, unmasked: everyKind, bound: true})
	}
	// A way to another reader is of no use unless it unmasks more. That one's own are shorter, and no better guarded.
	useful := func(w way) bool { return !reads[w.end] || w.unmasked&^g.clearTo(w.end, source) != 0 }
	for _, reader := range g.readers[source] {
		for _, found := range g.waysFrom(reader, source, useful) {
			if useful(found) {
				ways = append(ways, found)
			}
		}
	}
	return ways
}

// waysFrom lists the ways by which one reader can pass a source on.
func (g *graph) waysFrom(reader *node, source string, useful func(way) bool) []way {
	open := slices.DeleteFunc(slices.Clone(g.nodes), func(n *node) bool { return n.barred(source) })
	first := g.wayFrom(reader, source)
	shortest := spread(first, open, useful)
	ways := slices.Clone(shortest[1:])
	if !slices.ContainsFunc(open, func(n *node) bool { return n.clear&^first.unmasked != 0 }) {
		return ways
	}

	unmasked := make(map[*node]kindSet, len(shortest))
	for _, w := range shortest {
		unmasked[w.end] = w.unmasked
	}
	open = slices.DeleteFunc(open, func(n *node) bool { return n.barred(reader.source()) })
	for _, opening := range shortest {
		if opening.end.clear&^first.unmasked == 0 {
			continue
		}
		for _, w := range spread(opening, open, useful) {
			if w.unmasked&^unmasked[w.end] != 0 {
				ways, unmasked[w.end] = append(ways, w), unmasked[w.end]|w.unmasked
			}
		}
	}
	return ways
}

// spread returns a way, and then one of the shortest on from it to each open node. Since nearly every agent can
// reach every other, it looks only at those still waiting, and takes linear time.
func spread(first way, open []*node, useful func(way) bool) []way {
	// Whatever carries a source onward carries the name of each who passed it.
	author := first.end.source()
	waiting := slices.DeleteFunc(slices.Clone(open), func(n *node) bool { return n == first.end || n.barred(author) })
	ways := []way{first}
	for i := 0; i < len(ways) && len(waiting) > 0; i++ {
		from := ways[i]
		if len(from.via) > 1 && !useful(from) {
			continue
		}
		waiting = slices.DeleteFunc(waiting, func(next *node) bool {
			arrives := passes(from.end, next) && !next.barred(from.end.source())
			if arrives {
				ways = append(ways, from.to(next))
			}
			return arrives
		})
	}
	return ways
}
