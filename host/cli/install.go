package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/text/prose"
)

func init() {
	register(forOperators, (*application).installCommand, (*application).upgradeCommand, (*application).syncCommand)
}

// admission is what install, upgrade and sync read from their flags.
type admission struct {
	market.Request
	yes, dryRun bool
}

func (o *admission) commonFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVarP(&o.yes, "yes", "y", false, "consent without being asked")
	flags.BoolVar(&o.dryRun, "dry-run", false, "fetch, check and show the change, and do not make it")
	flags.BoolVar(&o.SkipChecks, "skip-checks", false, "leave out the conformance check, and show the agent as unverified")
	flags.BoolVar(&o.NewSigner, "new-signer", false, "the vendor has changed its key: bind the name to the new one")
}

func (o *admission) pluginFlags(command *cobra.Command) {
	o.commonFlags(command)
	flags := command.Flags()
	flags.StringVar(&o.Name, "as", "", "the agent's `name` here, if not the plugin's own")
	flags.StringSliceVar(&o.Deny, "deny", nil, "withhold a `need`: a kind, such as http, or one, such as context:email")
	flags.StringSliceVar(&o.Grant, "grant", nil, "grant a `need` that would be withheld, written as for --deny; or http:URL or attachments:TYPE under a need, or links:URL")
	flags.StringToStringVar(&o.Secrets, "secret", nil, "grant one of your secrets, as `THEIRS=YOURS`")
	flags.BoolVar(&o.AllowUntrusted, "allow-untrusted", false, "admit it though it is unsigned, or signed by a key that is not trusted")
	flags.BoolVar(&o.AllowMovedTag, "allow-moved-tag", false, "take a tag that named something else when it was last taken")
}

func (a *application) installCommand() *cobra.Command {
	var options admission
	command := &cobra.Command{
		Use:   "install FILE|REF|a2a:URL",
		Short: "Check a plugin, show what it asks for, and admit it",
		Long: `Check a plugin's signature and behaviour, show what it asks for, and on your consent admit it with
those grants. REF is REGISTRY/NAME:TAG, REGISTRY/NAME@DIGEST or oci-layout:FOLDER:TAG, and must be
signed by a trusted key; so must a file, under require_signatures. A running server takes it up.

a2a:URL admits an agent that runs elsewhere and speaks A2A, from its card. It is not sandboxed, and a
private address needs --grant http:URL.`,
		Example: "  baton install registry.example.com/acme/billing:1.2.0\n  baton install billing.wasm --as acme-billing --deny http --yes\n  baton install a2a:https://agent.example.com --secret bearer=agent_token",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			options.Source = args[0]
			return a.admit(command.Context(), options, (*market.Market).PlanInstall)
		},
	}
	options.pluginFlags(command)
	command.Flags().BoolVar(&options.KeepData, "keep-data", false, "let it read what an unsigned agent, or a file in the plugins folder, kept under its name")
	return command
}

func (a *application) upgradeCommand() *cobra.Command {
	var options admission
	command := &cobra.Command{
		Use:   "upgrade [AGENT] [FILE|REF]",
		Short: "Move an installed agent to another version",
		Long: `Show how another version differs, and move to it. Wider rights, scope or targets, or another signer,
need your consent. Given only the agent, it takes the highest version from where the agent came.
Turns in flight finish on the version that they began with. Given the version that is installed, it
takes up new reviews and changes of grants. For a remote agent it fetches the card again, and any
change in that needs your consent. With --share the new version is on trial, and gets only that
percentage of the new conversations until "baton promote" or "baton rollback".`,
		Example: "  baton upgrade billing\n  baton upgrade billing registry.example.com/acme/billing:1.3.0 --share 10",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 2 || validate.Name(args[0]) == nil {
				if options.Name != "" {
					return usagef("name the agent once: as the first argument, or with --as")
				}
				options.Name, args = args[0], args[1:]
			}
			if command.Flags().Changed("share") && (options.Share < 1 || options.Share > 100) {
				return usagef("--share takes a percentage from 1 to 100")
			}
			options.Source = strings.Join(args, "")
			return a.admit(command.Context(), options, (*market.Market).PlanUpgrade)
		},
	}
	options.pluginFlags(command)
	command.Flags().BoolVar(&options.AllowDowngrade, "allow-downgrade", false, "take an earlier version")
	command.Flags().IntVar(&options.Share, "share", 0, "give it only this `percentage` of the new conversations; run it again to change that")
	return command
}

func (a *application) admit(ctx context.Context, options admission, prepare func(*market.Market, context.Context, market.Request) (*market.Plan, error)) error {
	return a.withMarket(ctx, func(marketplace *market.Market) error {
		plan, err := prepare(marketplace, ctx, options.Request)
		if err != nil {
			return err
		}
		if plan.Action == market.ActionNone {
			return a.report(plan, func() { a.printf("%s\n", plan.Outcome()) })
		}
		ask := plan.NeedsConsent() && !options.yes && !options.dryRun
		if err := a.consent(ctx, "Go ahead?", ask, func() { a.printPlan(plan) }); err != nil {
			return err
		}
		if options.dryRun {
			return a.report(plan, func() { a.printf("Nothing was changed.\n") })
		}
		if err := marketplace.Apply(ctx, plan, operator()); err != nil {
			return err
		}
		return a.report(plan, func() { a.printf("%s\n", plan.Outcome()) })
	})
}

// printPlan shows what an operator is asked to consent to.
func (a *application) printPlan(plan *market.Plan) {
	for _, section := range plan.Terms() {
		if len(section.Lines) == 0 {
			a.printf("%s\n", section.Heading)
		}
		a.printSection(section.Heading, section.Lines)
	}
	a.printf("\n")
}

func (a *application) syncCommand() *cobra.Command {
	var options admission
	var check, write bool
	command := &cobra.Command{
		Use:   "sync",
		Short: "Reproduce the marketplace from baton.lock",
		Long: `Make the installed agents, their grants and the trusted keys what baton.lock says, all at once or
not at all. Each plugin is fetched by its digest and checked as at an install. A revocation is never
taken back.`,
		Example: "  baton sync --yes\n  baton sync --check",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			switch {
			case check && write:
				return usagef("give --check or --write, not both")
			case check:
				return a.withAdmin(ctx, func(ledger *market.Admin) error { return a.checkLock(ctx, ledger) })
			case write:
				return a.withAdmin(ctx, func(ledger *market.Admin) error {
					if err := ledger.WriteLock(ctx); err != nil {
						return err
					}
					return a.report(map[string]bool{"written": true}, func() { a.printf("Wrote the lock file from the store.\n") })
				})
			}
			return a.withMarket(ctx, func(marketplace *market.Market) error { return a.sync(ctx, marketplace, options) })
		},
	}
	options.commonFlags(command)
	command.Flags().BoolVar(&check, "check", false, "only list the differences, and exit 1 if there are any")
	command.Flags().BoolVar(&write, "write", false, "go the other way: write the lock file from the store")
	return command
}

func (a *application) checkLock(ctx context.Context, ledger *market.Admin) error {
	steps, err := ledger.Drift(ctx)
	if err == nil {
		err = a.report(map[string]any{"steps": steps}, func() { a.printSteps(steps) })
	}
	if err == nil && len(steps) > 0 {
		return errReported
	}
	return err
}

func (a *application) sync(ctx context.Context, marketplace *market.Market, options admission) error {
	sync, err := marketplace.PlanSync(ctx, options.Request)
	if err != nil {
		return err
	}
	due := len(sync.Steps) > 0 && !options.dryRun
	err = a.consent(ctx, "Go ahead?", due && !options.yes, func() {
		for _, plan := range sync.Plans {
			a.printPlan(plan)
		}
		a.printSteps(sync.Steps)
	})
	if err == nil && due {
		err = marketplace.ApplySync(ctx, sync, operator())
	}
	if err != nil {
		return err
	}
	return a.report(sync, func() {
		if due {
			a.printf("Synced, in %s.\n", prose.Count(len(sync.Steps), "step"))
		}
	})
}

func (a *application) printSteps(steps []market.Step) {
	if len(steps) == 0 {
		a.printf("The marketplace matches the lock file.\n")
		return
	}
	var lines []string
	for _, step := range steps {
		lines = append(lines, step.Words)
	}
	a.printSection("To match the lock file:", lines)
}
