package flows

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
)

// Group is the flows to some sinks that get the same sources, from the same holders, under the same rules.
type Group struct {
	Sinks, Holders []string
	// Own are the sources that a holder reads itself, and Passed those that only others can bring it.
	Own, Passed []string
	// Rules stand on every one of the flows, and Partial on only some.
	Rules, Partial []string
}

// Summarize groups flows by where they go, the most open first. Its memory grows with sources times sinks at worst.
func Summarize(flows iter.Seq[Flow]) (groups []Group) {
	type tally struct {
		// own has a key for each source.
		own            map[string]bool
		holders, named map[string]bool
		rules          []string
	}
	tallies := map[string]*tally{}
	for flow := range flows {
		t := tallies[flow.Sink]
		if t == nil {
			t = &tally{own: map[string]bool{}, holders: map[string]bool{}, named: map[string]bool{}, rules: flow.GuardedBy}
			tallies[flow.Sink] = t
		}
		t.own[flow.Source] = len(flow.Via) == 1 || t.own[flow.Source]
		t.holders[flow.Holder()], t.rules = true, common(t.rules, flow.GuardedBy)
		for _, rule := range flow.GuardedBy {
			t.named[rule] = true
		}
	}

	alike := map[string]int{}
	for _, sink := range slices.SortedFunc(maps.Keys(tallies), mostOpenFirst) {
		t := tallies[sink]
		group := Group{Sinks: []string{sink}, Holders: slices.Sorted(maps.Keys(t.holders)), Rules: t.rules}
		group.Partial = slices.DeleteFunc(slices.Sorted(maps.Keys(t.named)), func(rule string) bool { return slices.Contains(t.rules, rule) })
		for _, source := range slices.Sorted(maps.Keys(t.own)) {
			if t.own[source] {
				group.Own = append(group.Own, source)
			} else {
				group.Passed = append(group.Passed, source)
			}
		}
		kind, _, _ := strings.Cut(sink, ":")
		apart := []string{""}
		key := strings.Join(slices.Concat([]string{kind}, group.Holders, apart, group.Own, apart, group.Passed, apart, group.Rules, apart, group.Partial), "\n")
		if i, ok := alike[key]; ok {
			groups[i].Sinks = append(groups[i].Sinks, sink)
		} else {
			alike[key], groups = len(groups), append(groups, group)
		}
	}
	slices.SortStableFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(openness(a.Sinks[0]), openness(b.Sinks[0])), cmp.Compare(len(a.Rules), len(b.Rules)))
	})
	return groups
}

// openness ranks a sink. A plugin's vendor chose the hosts, and the operator the model and the tools.
func openness(sink string) int {
	order := []string{config.AnyLink, config.SinkHTTP, config.SinkRemote, config.SinkLink, config.SinkModel, config.SinkTool}
	return slices.IndexFunc(order, func(prefix string) bool { return strings.HasPrefix(sink, prefix) })
}

func mostOpenFirst(a, b string) int {
	return cmp.Or(cmp.Compare(openness(a), openness(b)), strings.Compare(a, b))
}

// Supply is the sources that take the same way to an agent.
type Supply struct {
	Via, Sources []string
	// BoundTo is the one sink that gets them, if it is the host that adds them to its calls.
	BoundTo string
}

// InTheClear lists the masked kinds that an agent on the way reads unmasked.
func (s Supply) InTheClear(cfg *config.Config) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(cfg.Mask)), func(kind string) bool {
		return !slices.ContainsFunc(s.Via, func(agent string) bool { return agent != Router && cfg.Mask[kind].ReadBy(agent) })
	})
}

// Supplies groups flows by their way. Those that bring the user's message come first, and then the shortest.
func Supplies(flows iter.Seq[Flow]) (supplies []Supply) {
	places := map[[2]string]int{}
	for flow := range flows {
		key := [2]string{strings.Join(flow.Via, " ")}
		if flow.Bound {
			key[1] = flow.Sink
		}
		i, known := places[key]
		if !known {
			i, places[key] = len(supplies), len(supplies)
			supplies = append(supplies, Supply{Via: flow.Via, BoundTo: key[1]})
		}
		if !slices.Contains(supplies[i].Sources, flow.Source) {
			supplies[i].Sources = append(supplies[i].Sources, flow.Source)
		}
	}
	for _, supply := range supplies {
		slices.SortStableFunc(supply.Sources, DataFirst)
	}
	slices.SortStableFunc(supplies, func(a, b Supply) int {
		return cmp.Or(min(rank(a.Sources[0]), 1)-min(rank(b.Sources[0]), 1), len(a.Via)-len(b.Via), DataFirst(a.Sources[0], b.Sources[0]))
	})
	return supplies
}

// DataFirst orders sources with the user's data before the words of agents, which a list that is cut can best spare.
func DataFirst(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) }

func rank(source string) int {
	kinds := []string{Message, Attachments, record.SourceContext, record.SourceTool, record.SourceHTTP, record.SourceHuman, record.SourceAgent}
	return slices.IndexFunc(kinds, func(kind string) bool { return strings.HasPrefix(source, kind) })
}
