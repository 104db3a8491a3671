package overlap

import (
	"cmp"
	"maps"
	"slices"

	"github.com/baton/baton/host/internal/router"
)

// The ids of the nodes that are not agents. No agent can have such a name.
const (
	NodeUser   = "@user"
	NodeRouter = "router"
	NodeHuman  = "human"
)

// The values of [Node.Kind].
const (
	KindDeclared = "declared"
	KindRouted   = "routed"
	KindHost     = "host" // the user, the router or a human

	// These are of agents that get no calls.
	KindDisabled = "disabled"
	KindRevoked  = "revoked"
	KindRefused  = "refused"
)

// The values of [Edge.Kind].
const (
	EdgeEntry     = "entry"     // from the user, for a first message
	EdgeTransfer  = "transfer"  // a row of a transfer table
	EdgeOtherwise = "otherwise" // a table's otherwise
	EdgeEachTurn  = "each_turn" // from a routed agent back to the router
	EdgeRoute     = "route"     // the router's choice
	EdgeFallback  = "fallback"
	EdgeDelegate  = "delegate"
	EdgeFlow      = "flow" // data, in a drawing of flows; When is its whole label
)

// Network is every way in which a conversation can move. Its texts are vendors', raw.
type Network struct {
	Nodes []Node `json:"nodes"`
	Edges []Edge `json:"edges"`
}

// Node is an agent, whose ID is its name, or a part of the host.
type Node struct {
	ID          string `json:"id"`
	Label       string `json:"label"`
	Kind        string `json:"kind"`
	Description string `json:"description,omitempty"`
}

// Edge joins two nodes by their ids. Role and When are set for the edges of a transfer table.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
	Kind string `json:"kind"`
	Role string `json:"role,omitempty"`
	When string `json:"when,omitempty"`
	// Unresolved marks a role that no agent fills, which therefore leads to the router.
	Unresolved bool `json:"unresolved,omitempty"`
	// Idle is the agent to which the edge would lead if that were serving.
	Idle string `json:"idle,omitempty"`
}

// Graph lays out the marketplace, with its agents in order of name, and then the idle ones.
func Graph(profiles []router.Profile, entry Entry) Network {
	profiles = sorted(profiles)
	installed := namesOf(profiles)
	n := Network{
		Nodes: []Node{{ID: NodeUser, Label: "user", Kind: KindHost}, {ID: NodeRouter, Label: NodeRouter, Kind: KindHost}},
		Edges: []Edge{{From: NodeUser, To: NodeRouter, Kind: EdgeEntry}},
	}
	if installed[entry.Entry] {
		n.Edges[0].To = entry.Entry
	} else if _, idle := entry.Idle[entry.Entry]; idle {
		n.Edges[0].Idle = entry.Entry
	}
	for _, p := range profiles {
		p.Declared = p.Declared && !entry.Routed[p.Name]
		node := Node{ID: p.Name, Label: p.Name, Kind: KindRouted, Description: p.Description}
		if p.Declared {
			node.Kind = KindDeclared
		}
		n.Nodes = append(n.Nodes, node)
		n.Edges = append(n.Edges, Edge{From: NodeRouter, To: p.Name, Kind: EdgeRoute})
		n.Edges = append(n.Edges, entry.edgesFrom(p, entry.Delegates[p.Name], installed)...)
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Idle)) {
		idle := entry.Idle[name]
		n.Nodes = append(n.Nodes, Node{ID: name, Label: name, Kind: idle.State, Description: idle.Profile.Description})
		if idle.State == KindDisabled {
			n.Edges = append(n.Edges, entry.edgesFrom(idle.Profile, idle.Delegates, installed)...)
		}
	}
	if installed[entry.Fallback] || entry.Fallback == NodeHuman {
		n.Edges = append(n.Edges, Edge{From: NodeRouter, To: entry.Fallback, Kind: EdgeFallback})
	}
	if slices.ContainsFunc(n.Edges, func(e Edge) bool { return e.To == NodeHuman }) {
		n.Nodes = append(n.Nodes, Node{ID: NodeHuman, Label: NodeHuman, Kind: KindHost})
	}
	return n
}

func (e Entry) edgesFrom(p router.Profile, delegates []string, installed map[string]bool) []Edge {
	var edges []Edge
	add := func(kind string, row router.Row) {
		to, unresolved := destination(row, installed)
		edges = append(edges, Edge{
			From: p.Name, To: to, Kind: kind, Role: cmp.Or(row.Role, NodeRouter), When: row.When, Unresolved: unresolved, Idle: e.IdleRoles[Role{p.Name, row.Role}],
		})
	}
	for _, row := range p.Transfers {
		add(EdgeTransfer, row)
	}
	if p.Declared || p.Otherwise.Role != "" {
		add(EdgeOtherwise, p.Otherwise)
	}
	if !p.Declared {
		edges = append(edges, Edge{From: p.Name, To: NodeRouter, Kind: EdgeEachTurn})
	}
	for _, to := range delegates {
		if installed[to] {
			edges = append(edges, Edge{From: p.Name, To: to, Kind: EdgeDelegate})
		} else if _, idle := e.Idle[to]; idle {
			edges = append(edges, Edge{From: p.Name, To: to, Kind: EdgeDelegate, Idle: to})
		}
	}
	return edges
}

// destination returns the node that a row leads to, and whether that is for want of an agent.
func destination(row router.Row, installed map[string]bool) (node string, unresolved bool) {
	switch {
	case installed[row.Agent]:
		return row.Agent, false
	case row.Human || row.Role == NodeHuman:
		return NodeHuman, false
	}
	return NodeRouter, row.Role != NodeRouter && row.Role != ""
}
