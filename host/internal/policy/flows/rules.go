package flows

import (
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/text/urls"
)

// kindSet has a bit for each masked kind.
type kindSet uint64

const everyKind = ^kindSet(0)

func (g *graph) kindsWhere(holds func(config.Mask) bool) (kinds kindSet) {
	for i, kind := range g.kinds {
		if holds(g.cfg.Mask[kind]) {
			kinds |= 1 << i
		}
	}
	return kinds
}

// exit is a sink as one holder has it.
type exit struct {
	sink string
	// These name the rules that stand at the sink. Its guards see only what the holder wrote.
	always, underInfluence, guards []string
	// restored are the kinds whose values the host puts back for it.
	restored kindSet
	// bound are the sources that the host adds to a call.
	bound []string
}

func (g *graph) exitsOf(n *node) (exits []*exit) {
	for _, sink := range n.agent.Sinks {
		e := &exit{sink: sink}
		var calls []policy.Effect
		switch kind, name, _ := strings.Cut(sink, ":"); kind + ":" {
		case config.SinkTool:
			server, tool, _ := strings.Cut(name, "/")
			// A server that is left to say which of its tools only read may say so of any.
			writes := func() bool { return !policy.ReadOnly(g.cfg.MCP[server], tool, func() bool { return true }) }
			calls = []policy.Effect{{Tool: name, Writes: writes}}
			e.guards, e.bound = g.guardsAt(abi.AtTool, n), g.cfg.BoundSources(name)
			e.restored = g.kindsWhere(func(mask config.Mask) bool { return mask.GoesToTool(name) })
		case config.SinkHTTP, config.SinkRemote:
			for _, prefix := range prefixesAt(name, n.agent.Rights.AsGrants().HTTP) {
				// A GET takes out as much as a POST does.
				calls = append(calls, policy.Effect{URL: prefix, Writes: func() bool { return false }})
				e.restored |= g.kindsWhere(func(mask config.Mask) bool {
					return slices.ContainsFunc(prefixesAt(name, mask.URLs()), func(to urls.URL) bool { return to.MayBeUnder(prefix) || prefix.MayBeUnder(to) })
				})
			}
			e.guards = g.guardsAt(abi.AtHTTP, n)
		case config.SinkLink:
			if !n.takesTurns && !n.guardsAt(abi.AtMessage) && !n.guardsAt(abi.AtReply) {
				continue // No word of its own is shown to the user.
			}
			if e.guards = g.guardsAt(abi.AtReply, n); sink != config.AnyLink {
				e.always = []string{RuleLinks}
			}
		}
		e.always = append(e.always, g.approvals(n, calls, nil)...)
		if n.posts == nil { // A guard is never held to be influenced.
			e.underInfluence = g.approvals(n, calls, []string{"another"})
		}
		exits = append(exits, e)
	}
	return exits
}

// bindsMore reports whether the host takes more of a source to an exit than its holder could by itself.
func (g *graph) bindsMore(source string, holder *node, e *exit) bool {
	masked := g.kindsWhere(func(config.Mask) bool { return true }) &^ (holder.clear | e.restored)
	return slices.Contains(e.bound, source) && (masked != 0 || !slices.Contains(g.readers[source], holder))
}

func prefixesAt(host string, prefixes []string) (at []urls.URL) {
	for _, prefix := range prefixes {
		if parsed, err := urls.ParsePrefix(prefix); err == nil && parsed.Host == host {
			at = append(at, parsed)
		}
	}
	return at
}

// approvals names whose yes every one of those calls needs.
func (g *graph) approvals(caller *node, calls []policy.Effect, influencers []string) (rules []string) {
	for i, call := range calls {
		call.Agent, call.Influencers = caller.name, influencers
		var needed []string
		for _, need := range policy.Needs(g.cfg, call) {
			needed = append(needed, RuleApproval+need.By)
		}
		if i > 0 {
			needed = common(rules, needed)
		}
		rules = needed
	}
	return rules
}

// guardsAt names the guards that judge all that an author does at a place. What a plugin does as a guard is not judged.
func (g *graph) guardsAt(place string, author *node) (rules []string) {
	for _, guard := range g.cfg.Guards {
		if author.posts != nil || !guard.Covers(place, author.name) {
			continue
		}
		remembers := func(other *node) bool {
			return other.name == guard.Plugin && other.agent != nil && other.agent.Rights.KV
		}
		if place == abi.AtReply && slices.ContainsFunc(g.nodes, remembers) {
			rules = nil // It can write into the reply what it has kept, once the earlier guards have passed that.
		}
		if g.stands(guard) {
			rules = append(rules, RuleGuard+guard.Plugin)
		}
	}
	return rules
}

// stands leaves out a guard that lets pass what it fails on, since an author may know how to make it fail.
func (g *graph) stands(guard config.Guard) bool {
	plugin := g.agents.Plugin(guard.Plugin)
	return plugin != nil && plugin.Guard != nil && guard.OnFailure != config.OnFailureAllow
}

// findWatchers finds the guards at envelopes that an agent's words cannot go around.
func (g *graph) findWatchers() {
	delegates := map[string]bool{}
	for _, caller := range g.agents.Versions() {
		for _, role := range caller.Rights.Delegate {
			delegates[g.agents.Resolve(caller, role)] = true
		}
	}
	for _, n := range g.nodes {
		// No guard judges a result, the reason for a rejection, or what another guard keeps for later.
		keeps := func(other *node) bool {
			return other.posts != nil && (other.takesTurns || other.agent.Rights.KV) && slices.ContainsFunc(other.posts, func(p post) bool { return p.judges(n) })
		}
		if delegates[n.name] || n.agent.Accept != nil || slices.ContainsFunc(g.nodes, keeps) || g.bypassesEnvelopes(n) {
			continue
		}
		if n.watchers = g.guardsAt(abi.AtEnvelope, n); g.agents.SharedHistory > 0 {
			n.watchers = common(n.watchers, g.guardsAt(abi.AtReply, n))
		}
	}
}

// rulesKey is all that the rules on a flow depend on, so that flows can share them.
type rulesKey struct {
	exit                        *exit
	watched                     *node
	unmasked                    kindSet
	message, influenced, unseen bool
}

// rulesOn names the rules between a source and an exit. It goes by the ends of the way, so that each also
// stands on every longer way between them, but for a mask.
func (g *graph) rulesOn(source string, w way, e *exit) []string {
	key := rulesKey{exit: e, unmasked: w.unmasked | e.restored, message: source == Message && w.start.posts == nil}
	// A guard can write what it reads itself into a reply, and no guard judges that.
	key.unseen = w.bound || len(e.guards) > 0 && source != Message && strings.HasPrefix(e.sink, config.SinkLink) &&
		slices.ContainsFunc(g.readers[source], func(reader *node) bool { return reader.guardsAt(abi.AtReply) })
	if w.start != w.end && w.end.agent != nil {
		key.influenced = len(e.underInfluence) > 0 && policy.Influencers(g.agents, w.end.agent, policy.Carried(g.agents, w.start.name, nil)) != nil
		if w.start.watchers != nil && w.end.posts == nil {
			key.watched = w.start
		}
	}
	if rules, ok := g.rules[key]; ok {
		return rules
	}

	rules := append([]string{}, e.always...)
	if !key.unseen {
		rules = append(rules, e.guards...)
	}
	if key.influenced {
		rules = append(rules, e.underInfluence...)
	}
	if key.watched != nil {
		rules = append(rules, key.watched.watchers...)
	}
	for i, kind := range g.kinds {
		if key.unmasked&(1<<i) == 0 {
			rules = append(rules, RuleMask+kind)
		}
	}
	for _, guard := range g.cfg.Guards {
		// One that is narrowed to some agents leaves the message to the others, who can pass it on.
		if key.message && guard.Covers(abi.AtMessage) && g.stands(guard) {
			rules = append(rules, RuleGuard+guard.Plugin)
		}
	}
	g.rules[key] = slices.Clip(sortedSet(rules))
	return g.rules[key]
}
