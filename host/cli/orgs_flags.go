package cli

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
)

// orgID returns the id of the organisation that --org names, or "" if it names none.
func orgID(ctx context.Context, stored *store.Store, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	marketplace, err := stored.Market(ctx)
	if err != nil {
		return "", err
	}
	id, err := marketplace.OrgID(name)
	return id, asWrongCall(err)
}

// findOrg is orgID for a command that has no store open.
func (a *application) findOrg(ctx context.Context, name string) (id string, err error) {
	if name == "" {
		return "", nil
	}
	err = a.withStore(ctx, func(_ *config.Config, stored *store.Store) error {
		id, err = orgID(ctx, stored, name)
		return err
	})
	return id, err
}

// rosterOf returns the agents of the organisation that --org names, or all of them.
func rosterOf(ctx context.Context, host *app.App, name string) (*roster.Roster, error) {
	id, err := orgID(ctx, host.Store, name)
	if err != nil {
		return nil, err
	}
	return host.Agents.For(ctx, id)
}

func addOrgFlag(command *cobra.Command, into *string, usage string) {
	command.Flags().Var(nonEmptyFlag{into, "name", "an organisation"}, "org", usage)
}

// orgFlags are the settings that `orgs add` and `orgs set` take.
type orgFlags struct {
	given                   *pflag.FlagSet
	agents, roles, settings []string
	entry, fallback         string
	tokensPerDay            int
}

func (f *orgFlags) add(command *cobra.Command) {
	f.given = command.Flags()
	f.given.StringSliceVar(&f.agents, "agents", nil, "the `names` of all the agents that it can reach")
	f.given.StringSliceVar(&f.roles, "role", nil, "lead transfers to a role to one of its agents, to human or to router: `role=agent`")
	f.given.StringVar(&f.entry, "entry", "", "the `agent` that gets each conversation's first message")
	f.given.StringVar(&f.fallback, "fallback", "", "the `agent`, or human, that gets what no other takes")
	f.given.StringArrayVar(&f.settings, "set", nil, "give an agent a setting, which is JSON or else text: `agent.key=value`")
	f.given.IntVar(&f.tokensPerDay, "tokens-per-day", 0, "the most `tokens` that it may spend in a UTC day, or 0 for no limit")
}

// edit returns the change that the given flags make.
func (f *orgFlags) edit() (func(*store.OrgSettings), error) {
	for _, pair := range f.roles {
		if role, _, ok := strings.Cut(pair, "="); !ok || role == "" {
			return nil, usagef("--role takes ROLE=AGENT, not %.60q", pair)
		}
	}
	for _, pair := range f.settings {
		path, value, ok := strings.Cut(pair, "=")
		if agent, key, _ := strings.Cut(path, "."); !ok || agent == "" || key == "" {
			return nil, usagef("--set takes AGENT.KEY=VALUE, as in billing.currency=EUR, not %.60q", pair)
		}
		if number := market.InexactNumber(value); number != "" {
			return nil, usagef("--set %.60s: %.40s is too large to be kept exactly as a number; put it in double quotes, as text", path, number)
		}
	}
	return func(org *store.OrgSettings) {
		if f.given.Changed("agents") {
			org.Agents = f.agents
		}
		if f.given.Changed("entry") {
			org.Entry = f.entry
		}
		if f.given.Changed("fallback") {
			org.Fallback = f.fallback
		}
		if f.given.Changed("tokens-per-day") {
			org.TokensPerDay = f.tokensPerDay
		}
		for _, pair := range f.roles {
			role, agent, _ := strings.Cut(pair, "=")
			if org.Roles[role] = agent; agent == "" {
				delete(org.Roles, role)
			}
		}
		for _, pair := range f.settings {
			setAgentSetting(org, pair)
		}
	}, nil
}

func setAgentSetting(org *store.OrgSettings, pair string) {
	path, text, _ := strings.Cut(pair, "=")
	agent, key, _ := strings.Cut(path, ".")
	if text == "" {
		delete(org.Config[agent], key)
		return
	}
	var value any
	if json.Unmarshal([]byte(text), &value) != nil {
		value = text
	}
	if org.Config[agent] == nil {
		org.Config[agent] = map[string]any{}
	}
	org.Config[agent][key] = value
}
