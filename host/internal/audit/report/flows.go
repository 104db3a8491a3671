package report

import (
	"slices"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy/flows"
	"github.com/baton/baton/host/internal/storage/record"
)

// Flow is one that the configuration allows.
type Flow struct {
	flows.Flow
	// Seen is set if the agent used the sink when the source had reached it, and Carried if words of the source were found there.
	Seen    bool `json:"seen"`
	Carried bool `json:"carried"`
}

func (r Records) flowsThrough(agent string) []Flow {
	if r.Bundle != nil || r.Agents == nil || r.Agents.Plugin(agent) == nil {
		return nil
	}
	possible := []Flow{}
	for flow := range flows.All(r.Config, r.Agents, agent) {
		possible = append(possible, Flow{Flow: flow})
	}
	return possible
}

// markFlows notes that a sink was used with those sources, which are sorted, at hand. The user's message and the
// agent's own words always are.
func (r *Report) markFlows(sink string, sources []string, carried bool) {
	for i := range r.Flows {
		flow := &r.Flows[i]
		always := flow.Source == flows.Message || flow.Source == record.SourceAgent+r.Agent
		if _, reached := slices.BinarySearch(sources, flow.Source); (reached || always && !carried) && config.Matches(flow.Sink, sink) {
			flow.Seen, flow.Carried = true, flow.Carried || carried
		}
	}
}
