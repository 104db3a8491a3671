package roster

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/registry"
)

// Agent is an entry under the operator's settings. It does not change once built.
type Agent struct {
	Entry
	Mode string
	// Problems are its faults, and all other reasons why it is routed.
	Problems []validate.Finding
	Settings config.Agent
	Rights   Rights
	// Sinks are the places to which its rights let it send words, and Bars the rules of forbid that bind it for those.
	Sinks []string
	Bars  config.Bars
	// Config is the operator's settings for the plugin, as it reads them.
	Config json.RawMessage
	// Model is nil when none is configured.
	Model model.Completer
	// Targets describes the agents behind this one's roles.
	Targets map[string]abi.Target

	// original is the agent of the whole roster from which this one was derived, if it was.
	original *Agent
	// org is the id of the organisation for which it was derived, or empty.
	org string
}

// Declared reports whether the agent keeps a conversation without the router.
func (a *Agent) Declared() bool { return a.Mode == registry.ModeDeclared }

// Description is the operator's description of the agent, or else the vendor's.
func (a *Agent) Description() string { return cmp.Or(a.Settings.Description, a.Identity.Description) }

// Roles lists the targets in the agent's transfer table, each once.
func (a *Agent) Roles() []string {
	var roles []string
	table := a.Transfers
	for _, row := range table.Transfers {
		roles = append(roles, row.To)
	}
	if table.Otherwise != "" {
		roles = append(roles, table.Otherwise)
	}
	slices.Sort(roles)
	return slices.Compact(roles)
}

// MayTransferTo reports whether the agent declared role, or needs no declaration for it.
func (a *Agent) MayTransferTo(role string) bool {
	return role == abi.TargetRouter || role == abi.TargetHuman || slices.Contains(a.Roles(), role)
}

// Receiving returns the rules for envelopes sent to the agent.
func (a *Agent) Receiving() validate.Rules {
	return validate.Rules{
		Accepts:     a.Accepts,
		Require:     a.Settings.Handoff.Require,
		TokenBudget: a.Settings.Handoff.TokenBudget,
	}
}

// AsTarget is what a sender is told of the agent.
func (a *Agent) AsTarget() abi.Target {
	return abi.Target{Accepts: a.Scope.Accepts, Require: a.Settings.Handoff.Require}
}

// Vet returns an entry under the operator's settings, with no model, or else why it cannot serve under them.
func Vet(entry Entry, cfg *config.Config) (*Agent, error) { return newAgent(entry, cfg, NoModels) }

func newAgent(entry Entry, cfg *config.Config, models Models) (*Agent, error) {
	agent := &Agent{Entry: entry, Settings: cfg.For(entry.Name)}
	if pinned := agent.Settings.Digest; pinned != "" && pinned != entry.Digest {
		return nil, fmt.Errorf("its digest is %s, but agents.%s.digest pins %s; restore that file, or change the pin",
			entry.Digest, entry.Name, pinned)
	}
	if err := agent.configure(); err != nil {
		return nil, err
	}
	if own := cfg.Agents[entry.Name].Grants; own != nil || entry.Grants == nil {
		agent.Grants = agent.Settings.Grants
	}
	var err error
	if agent.Rights, err = rightsOf(agent, cfg.Secrets); err != nil {
		return nil, err
	}
	if err := agent.findSinks(cfg); err != nil {
		return nil, err
	}
	if agent.Settings.Model.Name != "" || models.Always {
		if agent.Model, err = models.Open(agent.Settings.Model); err != nil {
			return nil, err
		}
	}
	agent.setMode()
	return agent, nil
}

func (a *Agent) configure() error {
	settings := json.RawMessage("{}")
	if len(a.Settings.Config) > 0 {
		var err error
		if settings, err = json.Marshal(a.Settings.Config); err != nil {
			return fmt.Errorf("agents.%s.config cannot be written as JSON: %w", a.Name, err)
		}
		a.Config = settings
	}
	if a.ConfigSchema == nil {
		return nil
	}
	var faults []string
	for _, problem := range a.ConfigSchema.Check(settings, "config") {
		faults = append(faults, problem.Field+": "+problem.Reason)
	}
	if len(faults) > 0 {
		return fmt.Errorf("agents.%s.config does not suit the plugin: %s", a.Name, strings.Join(faults, "; "))
	}
	return nil
}

func (a *Agent) setMode() {
	if a.OnlyGuards() {
		a.Mode, a.Problems = registry.ModeGuard, slices.Concat(a.Faults, a.Imposed)
		return
	}
	imposed := slices.Clone(a.Imposed)
	if a.Settings.Mode == registry.ModeRouted {
		imposed = append(imposed, validate.Finding{Field: "mode", Message: "the operator set this agent to be routed"})
	}
	if a.Standing.Demoted {
		imposed = append(imposed, validate.Finding{
			Field:   "mode",
			Message: fmt.Sprintf("demoted: %s; `baton restore %s` undoes this", a.Standing.Reason, a.Name),
		})
	}
	if a.Mode = registry.ModeDeclared; !a.Valid || len(imposed) > 0 {
		a.Mode = registry.ModeRouted
	}
	a.Problems = slices.Concat(a.Faults, imposed)
}
