package cli

import (
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/policy/flows"
	"github.com/baton/baton/registry"
)

// printPowers says what a plugin can do with no grant at all.
func (a *application) printPowers(plan *market.Plan) {
	var powers []string
	if plan.Mode != registry.ModeGuard {
		powers = append(powers, "read the user's messages to it, write to the user, and send envelopes that other agents may act on")
	}
	if plan.Guards {
		powers = append(powers, "read, block and rewrite whatever you place it to guard")
	}
	a.printSection("With no grant, it can:", powers)
}

// printAddedFlows tells the plugin's own flows by destination, and in one sentence those that it adds to others.
func (a *application) printAddedFlows(plan *market.Plan) {
	const mostNames = 5
	lines := flows.Describe(flows.HeldBy(plan.Flows, plan.Name))
	var sources, places []string
	others := slices.DeleteFunc(slices.Clone(plan.Flows), func(flow flows.Flow) bool { return flow.Holder() == plan.Name })
	for _, group := range flows.Summarize(slices.Values(others)) {
		sources = slices.Concat(sources, group.Own, group.Passed)
		for _, sink := range group.Sinks {
			places = append(places, flows.Place(sink))
		}
	}
	if places != nil {
		slices.Sort(sources)
		data := strings.Join(flows.Data(slices.Compact(sources), mostNames), "; ")
		lines = append(lines, "To "+flows.List(places, mostNames)+", others can send what it passes on: "+data+".")
	}
	if len(plan.To.Grants.Attachments) > 0 && len(plan.From.Grants.Attachments) == 0 && plan.Mode != registry.ModeGuard {
		lines = append(lines, "A file that it gives the user "+flows.UnseenInFiles)
	}
	if plan.From.Serial != 0 {
		a.printSection("What can leave that could not before:", lines)
		return
	}
	if lines == nil {
		lines = []string{"With today's agents and settings, only what it writes to the user."}
	}
	a.printSection("What can leave:", lines)
}
