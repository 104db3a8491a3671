package market

import (
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy/flows"
)

// addedFlows lists what could leave the future marketplace, and cannot leave the one that is serving.
func (m *Market) addedFlows(serving, future *roster.Roster, agent *roster.Agent) []flows.Flow {
	// A guard reads nothing until it is placed, and consent is not asked again then. One that allows on
	// failure counts as no protection.
	cfg := *m.cfg
	if agent.Guard != nil && !m.isPlaced(agent.Name) {
		everywhere := []string{abi.AtMessage, abi.AtReply, abi.AtEnvelope, abi.AtTool, abi.AtHTTP}
		cfg.Guards = append(slices.Clip(cfg.Guards), config.Guard{Plugin: agent.Name, At: everywhere, OnFailure: config.OnFailureAllow})
	}
	return flows.Added(flows.Of(&cfg, serving), flows.Of(&cfg, future))
}

func (m *Market) isPlaced(name string) bool {
	return slices.ContainsFunc(m.cfg.Guards, func(guard config.Guard) bool { return guard.Plugin == name })
}
