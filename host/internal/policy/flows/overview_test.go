package flows_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/baton/baton/host/internal/policy/flows"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestAnOverviewSaysHowASourceFares(t *testing.T) {
	for _, c := range []struct{ name, yaml, source, want string }{
		{"open", desk, "tool:air/get", "{1 [] [] [] []}"},
		{"masked on some flows", deskWith("crm: {}") + "mask: {card: {}, email: {agents: [crm]}}", "message", "{1 [mask:card] [mask:email] [] []}"},
		{"forbidden", desk + "forbid: [{from: 'tool:air/*', to: 'http:*'}]", "tool:air/get", "{0 [] [] [tool:air/get] [tool:air/* to http:*]}"},
		{"its reader is forbidden", desk + "forbid: [{from: 'agent:booking', to: 'http:*'}]", "tool:air/get", "{0 [] [] [tool:air/get] [agent:booking to http:*]}"},
	} {
		cfg, agents := marketplace(t, c.yaml)
		overview := flows.Survey(cfg, agents, "survey", c.source)
		at := slices.IndexFunc(overview.Outlets, func(o flows.Outlet) bool { return o.Sinks[0].Sink == toSite })
		must.Equal(t, fmt.Sprint(overview.Outlets[at].Crossings), "["+c.want+"]", c.name)
	}
}

// The overview may fold, but must neither lose a flow nor name a rule that one of them gets around.
func TestAnOverviewAgreesWithTheFlows(t *testing.T) {
	cfg, agents := marketplace(t, model+deskWith(viewer+", guard: {}, crm: {grants: {model: true, context: [a, b, c, d]}}")+atEnvelopes+`
mask: {card: {}, email: {agents: [crm]}}
forbid: [{from: 'context:a', to: 'http:*'}, {from: 'agent:booking', to: 'http:*'}]
approvals: [{tool: air/pay}]`)
	all, overview, covered := flows.Of(cfg, agents), flows.Survey(cfg, agents, "", ""), 0
	for _, outlet := range overview.Outlets {
		for _, sink := range outlet.Sinks {
			for _, holder := range sink.Through {
				for i, crossing := range outlet.Crossings {
					sources, reached := overview.Bundles[i].Sources, map[string]bool{}
					for _, flow := range all {
						if flow.Sink != sink.Sink || flow.Holder() != holder || !slices.Contains(sources, flow.Source) {
							continue
						}
						covered, reached[flow.Source] = covered+1, true
						for _, rule := range crossing.Rules {
							must.Equal(t, slices.Contains(flow.GuardedBy, rule), true, fmt.Sprint(flow, " lacks ", rule))
						}
						must.Equal(t, slices.Contains(crossing.Stopped, flow.Source), false, fmt.Sprint(flow, " is said to be stopped"))
					}
					must.Equal(t, []int{crossing.Reached, len(crossing.Stopped)}, []int{len(reached), len(sources) - len(reached)}, sink.Sink)
				}
			}
		}
	}
	must.Equal(t, covered, len(all))
}

func TestTheOverviewOfACrowdIsSmall(t *testing.T) {
	cfg, agents := crowd(t, 50)
	overview := flows.Survey(cfg, agents, "", "")
	must.Equal(t, []int{len(overview.Bundles), len(overview.Outlets), len(overview.Ways)}, []int{4, 4, 0})
	must.Equal(t, len(flows.Survey(cfg, agents, "a0", "").Ways), 50)
	must.Equal(t, len(flows.Survey(cfg, agents, "", "tool:absent").Bundles), 0)
}
