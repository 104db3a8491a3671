package flows

import (
	"maps"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
)

// graph is who reads which source, and whose words can reach whom.
type graph struct {
	cfg    *config.Config
	agents *roster.Roster
	nodes  []*node
	// readers get a source from the host. binders never see it, but the host adds it to their calls of a tool.
	readers, binders map[string][]*node
	// kinds are those that are masked, in the order of a kindSet's bits.
	kinds []string
	rules map[rulesKey][]string
	// onTrial is set if some agent has two versions.
	onTrial bool
}

// node is a version of a plugin that can be called, or the router.
type node struct {
	name string
	// agent is nil for the router.
	agent      *roster.Agent
	takesTurns bool
	// posts are the places at which it guards.
	posts []post
	bars  config.Bars
	exits []*exit
	// clear are the kinds that it reads unmasked.
	clear kindSet
	// watchers are the guards that judge all that it passes to other agents.
	watchers []string
}

// post is an entry under guards, and order its place among them.
type post struct {
	config.Guard
	order int
}

func newGraph(cfg *config.Config, agents *roster.Roster) *graph {
	g := &graph{
		cfg: cfg, agents: agents, kinds: slices.Sorted(maps.Keys(cfg.Mask)), onTrial: len(agents.Versions()) > len(agents.Plugins),
		readers: map[string][]*node{}, binders: map[string][]*node{}, rules: map[rulesKey][]string{},
	}
	for _, agent := range agents.Versions() {
		n := &node{name: agent.Name, agent: agent, takesTurns: !agent.OnlyGuards(), bars: agent.Bars}
		for order, guard := range cfg.Guards {
			if guard.Plugin == agent.Name && agent.Guard != nil {
				n.posts = append(n.posts, post{guard, order})
			}
		}
		if n.takesTurns || n.posts != nil {
			g.nodes = append(g.nodes, n)
		}
	}
	for _, n := range g.nodes {
		n.clear = g.kindsWhere(func(mask config.Mask) bool { return mask.ReadBy(n.name) })
		n.exits = g.exitsOf(n)
		g.addSources(n)
	}
	g.findWatchers()
	g.addRouter()
	return g
}

func (g *graph) addSources(n *node) {
	grants := n.agent.Rights.AsGrants()
	if !n.takesTurns {
		grants.Context = nil // A guard's input has none.
	}
	own := append(grants.Sources(), n.source())
	if n.takesTurns || n.guardsAt(abi.AtMessage) {
		own = append(own, Message)
	}
	if n.hasFiles() {
		own = append(own, Attachments)
	}
	if g.cfg.HasPeople() && (n.takesTurns || n.guardsAt(abi.AtEnvelope)) { // The staff can hand back to any agent.
		own = append(own, record.SourceHuman)
	}
	for _, source := range own {
		g.readers[source] = append(g.readers[source], n)
	}
	for _, exit := range n.exits {
		for _, source := range exit.bound {
			if !slices.Contains(g.binders[source], n) {
				g.binders[source] = append(g.binders[source], n)
			}
		}
	}
}

func (g *graph) addRouter() {
	sinks := g.cfg.RouterSinks()
	router := &node{name: Router, bars: g.cfg.BarsOn(sinks...)}
	for _, sink := range sinks {
		router.exits = append(router.exits, &exit{sink: sink})
	}
	g.nodes, g.readers[Message] = append(g.nodes, router), append(g.readers[Message], router)
}

func (g *graph) sources() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(g.readers)), maps.Keys(g.binders))
	slices.SortFunc(names, DataFirst)
	return slices.Compact(names)
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

func (n *node) source() string { return record.SourceAgent + n.name }

// barred reports whether forbid keeps a source from it. No rule covers the message, the user's files, or its own words.
func (n *node) barred(source string) bool {
	_, barred := n.bars.Against(source)
	return barred && source != Message && source != Attachments && source != n.source()
}

func (n *node) guardsAt(place string) bool {
	return slices.ContainsFunc(n.posts, func(p post) bool { return slices.Contains(p.At, place) })
}

// passes reports whether what one has read can reach the other with nobody between, forbid aside.
func passes(from, to *node) bool {
	switch {
	case from.agent == nil:
		return false // The router passes on nothing but its choice.
	case from.takesTurns && (to.takesTurns || to.agent == nil):
		// Any agent may send the router an envelope, which it reads and may place with any other. So no table,
		// delegation or setting of history narrows this, and none adds to it.
		return true
	}
	return slices.ContainsFunc(to.posts, func(p post) bool { return p.judges(from) }) ||
		slices.ContainsFunc(from.posts, func(p post) bool { return p.answers(to) })
}

// judges reports whether a guard at this post can be shown words of an author's.
func (p post) judges(author *node) bool {
	if !author.takesTurns {
		return false
	}
	// An envelope is judged for its receiver too, and anyone can send that one an envelope.
	rights := author.agent.Rights
	return slices.Contains(p.At, abi.AtEnvelope) || p.Covers(abi.AtReply, author.name) ||
		p.Covers(abi.AtTool, author.name) && len(rights.Tools) > 0 || p.Covers(abi.AtHTTP, author.name) && len(rights.HTTP) > 0
}

// answers reports whether a reason or a rewrite from this post can reach a reader.
func (p post) answers(reader *node) bool {
	atMessage, atReply := slices.Contains(p.At, abi.AtMessage), slices.Contains(p.At, abi.AtReply)
	if reader.agent == nil {
		return atMessage || atReply
	}
	follows := func(other post) bool {
		// A guard of some agents' messages runs when the turn reaches one of them, whatever its place in the list.
		return atMessage && slices.Contains(other.At, abi.AtMessage) && (other.order > p.order || other.Agents != nil) ||
			atReply && slices.Contains(other.At, abi.AtReply) && other.order > p.order
	}
	return slices.ContainsFunc(reader.posts, follows) ||
		reader.takesTurns && (p.judges(reader) || atMessage || atReply && *reader.agent.Settings.History.Others)
}
