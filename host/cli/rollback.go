package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/agents/trials"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/text/terminal"
)

func init() { register(forOperators, (*application).promoteCommand, (*application).rollbackCommand) }

// expectedVersion is a flag for the version that a command must find.
func expectedVersion(into *string) nonEmptyFlag { return nonEmptyFlag{into, "version", "a version"} }

func (a *application) promoteCommand() *cobra.Command {
	var to string
	command := &cobra.Command{
		Use:   "promote AGENT",
		Short: "End a gradual upgrade, and give the new version every conversation",
		Long: `Make the version that "baton upgrade --share" put on trial the current one. Every conversation has it
from its next turn. "baton agents AGENT" compares the two versions.`,
		Example: "  baton promote billing\n  baton promote billing --to 1.3.0",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withMarket(command.Context(), func(marketplace *market.Market) error {
				version, err := marketplace.Promote(command.Context(), args[0], to, operator())
				if err != nil {
					return err
				}
				a.warnOfStoppedOrgs(marketplace, args[0])
				return a.report(map[string]any{"name": args[0], "to": version}, func() {
					a.printf("%s is now at %s. `baton rollback %[1]s` goes back.\n", args[0], market.VersionWords(version))
				})
			})
		},
	}
	command.Flags().Var(expectedVersion(&to), "to", "change nothing unless this `version` is the one on trial")
	return command
}

func (a *application) rollbackCommand() *cobra.Command {
	var wanted market.Rollback
	command := &cobra.Command{
		Use:   "rollback AGENT",
		Short: "End a gradual upgrade, or return an agent to the version before",
		Long: `Take an agent's new version off trial, or if it has none, return it to the version that its current
one replaced. That has the grants that it had then, less any that you have denied since. Nothing is
downloaded. "baton agents AGENT" lists the versions that are kept.`,
		Example: "  baton rollback billing --from 1.3.0\n  baton rollback billing --to 1.1.0",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withMarket(command.Context(), func(marketplace *market.Market) error {
				done, err := marketplace.Rollback(command.Context(), args[0], wanted, operator())
				if err != nil {
					return err
				}
				a.warnOfStoppedOrgs(marketplace, args[0])
				return a.report(done, func() {
					a.printf("%s is back at %s.\n", args[0], market.VersionWords(done.To))
					if done.Denied != nil {
						a.printf("It does not get back what was denied since: %s.\n", terminal.Line(strings.Join(done.Denied, ", ")))
					}
				})
			})
		},
	}
	command.Flags().StringVar(&wanted.To, "to", "", "a kept `version`, or its digest, or # and its number")
	command.Flags().Var(expectedVersion(&wanted.From), "from", "change nothing unless this `version` is the one that would be left")
	return command
}

func (a *application) warnOfStoppedOrgs(marketplace *market.Market, name string) {
	if stopped := marketplace.StoppedFor(name); stopped != "" {
		a.notef("warning: this version of %s does not serve %s; change the settings with `baton orgs set`", name, terminal.Line(stopped))
	}
}

func (a *application) printTrial(trial *trials.Comparison) {
	a.printf("\nSince %s, the version on trial gets %d%% of the new conversations.\n", trial.Since.Format(timeLayout), trial.Share)
	row := func(name string, side trials.Side) []string {
		turns := max(side.Turns, 1)
		rate := func(n int64) string { return fmt.Sprintf("%d (%.1f%%)", n, 100*float64(n)/float64(turns)) }
		return []string{
			name, terminal.Clip(side.Version, 40), fmt.Sprint(side.Turns), rate(side.Failures), rate(side.Defects), rate(side.Breaches),
			fmt.Sprint(side.Tokens / turns), (time.Duration(side.Micros/turns) * time.Microsecond).String(),
		}
	}
	a.table([]string{"SIDE", "VERSION", "TURNS", "FAILURES", "DEFECTS", "BREACHES", "TOKENS A TURN", "TIME A TURN"},
		[][]string{row("current", trial.Current), row("trial", trial.Trial)})
}
