package flows

import (
	"iter"
	"strings"

	"github.com/baton/baton/host/internal/router/overlap"
	"github.com/baton/baton/host/internal/text/prose"
)

// Network lays flows out from sources, through the agents that hold sinks, to those sinks. It draws no arrow between
// two agents, since a reader would follow it where forbid lets nothing pass.
func Network(flows iter.Seq[Flow]) (n overlap.Network) {
	drawn := map[string]bool{}
	node := func(id, label, kind string) string {
		if !drawn[id] {
			n.Nodes, drawn[id] = append(n.Nodes, overlap.Node{ID: id, Label: label, Kind: kind}), true
		}
		return id
	}
	agent := func(name string) string { return node("at "+name, name, overlap.KindDeclared) }
	sink := func(name string) string { return node("to "+name, name, overlap.KindHost) }
	edge := func(from, to, label string) {
		n.Edges = append(n.Edges, overlap.Edge{From: from, To: to, Kind: overlap.EdgeFlow, When: label})
	}

	for _, supply := range Supplies(flows) {
		from, last := node("from "+strings.Join(supply.Sources, " "), prose.List(supply.Sources, maxNamed), overlap.KindHost), len(supply.Via)-1
		switch {
		case supply.BoundTo != "":
			edge(from, sink(supply.BoundTo), "bound in calls by "+supply.Via[last])
		case last > 0:
			edge(from, agent(supply.Via[last]), "via "+strings.Join(supply.Via[:last], ", "))
		default:
			edge(from, agent(supply.Via[last]), "")
		}
	}

	var exits [][2]string
	rules := map[[2]string][]string{}
	for flow := range flows {
		exit := [2]string{flow.Holder(), flow.Sink}
		if standing, known := rules[exit]; known && !flow.Bound {
			rules[exit] = common(standing, flow.GuardedBy)
		} else if !flow.Bound {
			exits, rules[exit] = append(exits, exit), flow.GuardedBy
		}
	}
	for _, exit := range exits {
		edge(agent(exit[0]), sink(exit[1]), strings.Join(rules[exit], ", "))
	}
	return n
}
