// Package roster holds the set of agents that a host serves, with the router trained on them.
//
// A [Roster] is immutable: a turn pins one, and a reload builds the next.
package roster

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
)

// Roster is safe for concurrent use. It does not own its agents' modules.
type Roster struct {
	// Agents take turns, and Plugins has those that only guard as well. Both are sorted by name.
	Agents, Plugins []*Agent
	// Disabled agents are loaded, and get no calls.
	Disabled []*Agent
	// Withdrawn names agents that Router knows and must not choose.
	Withdrawn []string
	Refused   []registry.Refusal
	Router    *router.Router
	Profiles  []router.Profile
	// Labels are those of the operator's that Router has learnt.
	Labels []Label
	// SharedHistory is the most messages that any agent reads of other agents' turns.
	SharedHistory int

	// Org is the id of the organisation that it was derived for, or empty.
	Org string

	cfg    *config.Config
	market *store.Market
	byName map[string]*Agent
	// trials has the versions on trial, by name.
	trials map[string]*Agent
	// whole is the roster from which this one was derived, or nil. The rest is what deriving needs.
	whole   *Roster
	routing router.Options
	taught  []Label
}

// Config is the configuration under which the agents serve, with an organisation's own settings in it.
func (r *Roster) Config() *config.Config { return r.cfg }

// Models opens the client for an agent's model.
type Models struct {
	Open func(config.Model) (model.Completer, error)
	// Always opens one even for an agent that has no model configured.
	Always bool
}

// NoModels is for a roster that will take no turn.
var NoModels = Models{Open: func(config.Model) (model.Completer, error) { return nil, nil }}

// Options is what a roster is built with.
type Options struct {
	Config *config.Config
	Models Models
	Router router.Options
	// Labels come newest first.
	Labels []Label
	// Previous lends its router when no declaration or label has changed, and otherwise what it can of it.
	Previous *Roster
}

// Build applies the operator's settings to each entry, and trains the router. An entry that cannot
// serve is listed in Refused, and the others still do.
func Build(ctx context.Context, entries []Entry, options Options) (*Roster, error) {
	r := &Roster{cfg: options.Config, byName: map[string]*Agent{}, trials: map[string]*Agent{}, routing: options.Router, taught: options.Labels}
	r.routing.Turns = nil // They end with this build.
	taken := map[string]*Agent{}
	for _, entry := range entries {
		agent, err := newAgent(entry, options.Config, options.Models)
		if earlier := taken[entry.Name]; earlier != nil && !entry.OnTrial {
			err = fmt.Errorf("the name %q is taken by %s; remove one of them, or install this one with --as", entry.Name, earlier.Path)
		}
		if err != nil {
			r.Refused = append(r.Refused, registry.Refusal{Path: entry.Path, Err: err})
			continue
		}
		if agent.OnTrial {
			r.trials[agent.Name] = agent
			continue
		}
		if taken[agent.Name] = agent; agent.Disabled {
			r.Disabled = append(r.Disabled, agent)
			continue
		}
		r.byName[agent.Name] = agent
		r.Plugins = append(r.Plugins, agent)
	}
	r.link()
	options.Router.Labels = r.RouterLabels()
	if previous := options.Previous; previous != nil {
		if reflect.DeepEqual(previous.Profiles, r.Profiles) && slices.Equal(previous.Labels, r.Labels) {
			r.Router = previous.Router
			return r, nil
		}
		options.Router.Previous = previous.Router
	}
	var err error
	if r.Router, err = router.Train(ctx, r.Profiles, options.Router); err != nil {
		return nil, fmt.Errorf("training the router: %w", err)
	}
	return r, nil
}

// link works out what follows from the set of plugins, short of the router.
func (r *Roster) link() {
	slices.SortFunc(r.Plugins, func(a, b *Agent) int { return strings.Compare(a.Name, b.Name) })
	r.Agents = withoutGuards(r.Plugins)
	for _, agent := range r.Agents {
		agent.Targets = r.targetsOf(agent)
		r.Profiles = append(r.Profiles, r.profileOf(agent))
		if history := agent.Settings.History; *history.Others {
			r.SharedHistory = max(r.SharedHistory, *history.Last)
		}
	}
	r.Labels = r.inForce(r.taught)
}

func withoutGuards(plugins []*Agent) []*Agent {
	return slices.DeleteFunc(slices.Clone(plugins), (*Agent).OnlyGuards)
}

// Agent returns the agent of that name that takes turns, or nil.
func (r *Roster) Agent(name string) *Agent {
	if agent := r.byName[name]; agent != nil && !agent.OnlyGuards() {
		return agent
	}
	return nil
}

// Plugin is [Roster.Agent] that also finds one that only guards.
func (r *Roster) Plugin(name string) *Agent { return r.byName[name] }

// Knows reports whether name is an agent's, or a role that the operator gave to one.
func (r *Roster) Knows(name string) bool {
	return r.Agent(name) != nil || r.Agent(r.cfg.Roles[name]) != nil ||
		slices.ContainsFunc(r.Agents, func(sender *Agent) bool { return r.Agent(sender.Settings.Roles[name]) != nil })
}

// Names lists the agents' names in order.
func (r *Roster) Names() []string {
	names := make([]string, len(r.Agents))
	for i, agent := range r.Agents {
		names[i] = agent.Name
	}
	return names
}

// Resolve returns where a role of sender leads: to an agent's name, "human" or "router". The
// operator's roles come first, then the agent of that name. Whatever is left goes to the router, so
// no transfer leads nowhere.
func (r *Roster) Resolve(sender *Agent, role string) string {
	if role == abi.TargetRouter {
		return role
	}
	for _, name := range [...]string{sender.Settings.Roles[role], r.cfg.Roles[role], role} {
		if name == abi.TargetHuman || name == abi.TargetRouter || (name != sender.Name && r.Agent(name) != nil) {
			return name
		}
	}
	return abi.TargetRouter
}

func (r *Roster) targetsOf(sender *Agent) map[string]abi.Target {
	targets := map[string]abi.Target{}
	for _, role := range slices.Concat(sender.Roles(), sender.Rights.Delegate) {
		if receiver := r.Agent(r.Resolve(sender, role)); receiver != nil {
			targets[role] = receiver.AsTarget()
		}
	}
	return targets
}

func (r *Roster) profileOf(agent *Agent) router.Profile {
	row := func(when string, examples []string, role string) router.Row {
		target := r.Resolve(agent, role)
		row := router.Row{When: when, Examples: examples, Role: role, Human: target == abi.TargetHuman}
		if receiver := r.Agent(target); receiver != nil {
			row.Agent = receiver.Name
		}
		return row
	}
	profile := router.Profile{
		Name:        agent.Name,
		Description: strings.TrimSpace(agent.Settings.Description + " " + agent.Identity.Description),
		Topics:      agent.Scope.Topics,
		Examples:    agent.Settings.Examples,
		Otherwise:   row("", nil, agent.Transfers.Otherwise),
		// By its declaration alone, so that a demotion needs no training.
		Declared: agent.Valid,
	}
	for _, transfer := range agent.Transfers.Transfers {
		profile.Transfers = append(profile.Transfers, row(transfer.When, transfer.Examples, transfer.To))
	}
	return profile
}
