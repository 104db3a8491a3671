package cli

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/terminal"
)

func init() { register(forOperators, (*application).orgsCommand) }

func (a *application) orgsCommand() *cobra.Command {
	return parent("orgs", "Give each customer its own agents, settings and keys", "  baton orgs add acme --agents billing,account\n  baton keys add --org acme",
		a.addOrgCommand(), a.listOrgsCommand(), a.setOrgCommand(), a.removeOrgCommand())
}

func (a *application) addOrgCommand() *cobra.Command {
	var flags orgFlags
	command := &cobra.Command{
		Use:   "add NAME --agents A,B",
		Short: "Make an organisation",
		Long: `Make an organisation: one customer's part of the marketplace. Its keys reach only its agents and its
conversations. What it does not set comes from baton.yaml. Running servers take it up by themselves.`,
		Example: "  baton orgs add acme --agents billing,account --entry billing --set billing.currency=EUR",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			edit, err := flags.edit()
			if err != nil {
				return err
			}
			settings := store.OrgSettings{Roles: map[string]string{}, Config: map[string]map[string]any{}}
			edit(&settings)
			return a.withMarket(command.Context(), func(marketplace *market.Market) error {
				org, err := marketplace.AddOrg(command.Context(), args[0], settings, operator())
				if err != nil {
					return err
				}
				return a.report(org, func() {
					a.printOrg(org)
					a.notef("Make it a key with `baton keys add --org %s`.", org.Name)
				})
			})
		},
	}
	flags.add(command)
	return command
}

func (a *application) setOrgCommand() *cobra.Command {
	var flags orgFlags
	command := &cobra.Command{
		Use:   "set NAME",
		Short: "Change an organisation, on every replica",
		Long: `Change what the flags name, and keep the rest. --agents replaces the whole list. An empty value takes
a setting away, as in --entry "", --role refunds= or --set billing.currency=.`,
		Example: "  baton orgs set acme --agents billing,account,shipping --role refunds=billing",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			edit, err := flags.edit()
			if err != nil {
				return err
			}
			changes := false
			command.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) { changes = changes || flag.Changed })
			if !changes {
				return usagef("say what to change, as with --agents; `baton orgs list NAME` shows how it is")
			}
			return a.withMarket(command.Context(), func(marketplace *market.Market) error {
				org, err := marketplace.SetOrg(command.Context(), args[0], edit, operator())
				if err != nil {
					return err
				}
				return a.report(org, func() { a.printOrg(org) })
			})
		},
	}
	flags.add(command)
	return command
}

func (a *application) listOrgsCommand() *cobra.Command {
	var removed bool
	command := &cobra.Command{
		Use:     "list [NAME]",
		Short:   "List the organisations, or show one with its settings",
		Example: "  baton orgs list --json\n  baton orgs list acme",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withAdmin(command.Context(), func(admin *market.Admin) error {
				all, err := admin.Orgs(command.Context(), removed)
				if err != nil {
					return err
				}
				if len(args) == 0 {
					return a.report(all, func() { a.printOrgs(all) })
				}
				i := slices.IndexFunc(all, func(org market.Org) bool { return org.Name == args[0] && !org.Removed })
				if i < 0 {
					return usagef("there is no organisation %.60q; `baton orgs list` shows them", args[0])
				}
				return a.report(all[i], func() { a.printOrg(all[i]) })
			})
		},
	}
	command.Flags().BoolVar(&removed, "all", false, "list those that were removed too")
	return command
}

func (a *application) printOrgs(orgs []market.Org) {
	if len(orgs) == 0 {
		a.printf("There are no organisations. Make one with `baton orgs add NAME --agents A,B`.\n")
		return
	}
	var rows [][]string
	for _, org := range orgs {
		agents, tokens := terminal.Clip(strings.Join(org.Agents, ", "), 70), ""
		if org.Removed {
			agents = "(removed)"
		}
		if org.TokensPerDay > 0 {
			tokens = strconv.Itoa(org.TokensPerDay)
		}
		rows = append(rows, []string{org.Name, org.ID, agents, org.Entry, org.Fallback, tokens})
	}
	a.table([]string{"NAME", "ID", "AGENTS", "ENTRY", "FALLBACK", "TOKENS A DAY"}, rows)
}

func (a *application) printOrg(org market.Org) {
	facts := []string{"agents    " + strings.Join(org.Agents, ", ")}
	if org.Entry != "" {
		facts = append(facts, "entry     "+org.Entry)
	}
	if org.Fallback != "" {
		facts = append(facts, "fallback  "+org.Fallback)
	}
	if org.TokensPerDay > 0 {
		facts = append(facts, "tokens    "+strconv.Itoa(org.TokensPerDay)+" a day")
	}
	for _, role := range slices.Sorted(maps.Keys(org.Roles)) {
		facts = append(facts, "role      "+role+"="+org.Roles[role])
	}
	for _, agent := range slices.Sorted(maps.Keys(org.Config)) {
		for _, key := range slices.Sorted(maps.Keys(org.Config[agent])) {
			value, _ := json.Marshal(org.Config[agent][key]) // It has been stored as JSON.
			facts = append(facts, "setting   "+terminal.Clip(agent+"."+key+"="+string(value), 200))
		}
	}
	a.printSection(org.ID, facts)
}

func (a *application) removeOrgCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "End an organisation, and revoke its keys",
		Long: `End an organisation, and revoke its keys on every replica. Its conversations and usage stay for you
to read or erase. A new organisation of the same name sees none of them.`,
		Example: "  baton orgs remove acme",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withAdmin(command.Context(), func(admin *market.Admin) error {
				org, err := admin.RemoveOrg(command.Context(), args[0], operator())
				if err != nil {
					return err
				}
				return a.report(org, func() { a.printf("%s is removed, and its keys are revoked.\n", org.Name) })
			})
		},
	}
}
