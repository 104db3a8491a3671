package policy

import (
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
)

// Author is an agent as the source of its own words.
func Author(agent *roster.Agent) record.Source {
	if agent.Name == abi.TargetHuman {
		return record.Source{Name: record.SourceHuman}
	}
	return record.Source{Name: record.SourceAgent + agent.Name, Vendor: agent.Vendor(), Epoch: agent.Epoch}
}

// Carried is what an author's words bring with them. known is what was stored beside them. Where that is
// nothing, as in version 1's data, only the author is known.
func Carried(agents *roster.Roster, author string, known record.Sources) record.Sources {
	if known != nil {
		return known
	}
	if agent := agents.Plugin(author); agent != nil {
		return record.Sources{Author(agent)}
	} else if author == abi.TargetHuman {
		return record.Sources{{Name: record.SourceHuman}}
	}
	return record.Sources{{Name: record.SourceAgent + author}}
}

// Influencers names the agents among sources that are of another vendor than reader, and that it does not
// trust. If there is any, reader is influenced.
func Influencers(agents *roster.Roster, reader *roster.Agent, sources record.Sources) (names []string) {
	for _, source := range sources {
		if name, isAgent := strings.CutPrefix(source.Name, record.SourceAgent); isAgent && !trusts(agents, reader, name, source) {
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

// trusts goes by an agent's present key for as long as it holds its name. Trust in a name covers no earlier holder.
func trusts(agents *roster.Roster, reader *roster.Agent, name string, source record.Source) bool {
	listed := reader.Settings.Trusts
	if holder := agents.Plugin(name); holder != nil && holder.Epoch == source.Epoch && (holder.Vendor() == reader.Vendor() || slices.Contains(listed, name)) {
		return true
	}
	return source.Vendor == reader.Vendor() || slices.Contains(listed, "*")
}

// Binding returns those of the constraints in force that reader is given. handed is its envelope, or nil.
func Binding(cfg *config.Config, agents *roster.Roster, reader *roster.Agent, inherited []abi.Constraint, handed *abi.Envelope) []abi.Constraint {
	if cfg.Handoff.UntrustedConstraints != config.ConstraintsDirect {
		return inherited
	}
	return slices.DeleteFunc(slices.Clone(inherited), func(c abi.Constraint) bool {
		direct := handed != nil && handed.Provenance.From == c.From && slices.Contains(handed.Constraints, c.Constraint)
		return !direct && Influencers(agents, reader, Carried(agents, c.From, nil)) != nil
	})
}

// RouterReads reports whether the router may place a transfer by words that carry those sources.
func RouterReads(cfg *config.Config, agents *roster.Roster, carried record.Sources) bool {
	return cfg.Router.UntrustedTasks != config.TasksIgnore ||
		!slices.ContainsFunc(agents.Agents, func(reader *roster.Agent) bool { return Influencers(agents, reader, carried) != nil })
}
