package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/store"
)

func init() { register(forOperators, (*application).usageCommand) }

func (a *application) usageCommand() *cobra.Command {
	var since, until, key string
	command := &cobra.Command{
		Use:   "usage",
		Short: "Sum turns, tokens, fuel, defects and stored bytes, by agent and by vendor",
		Long: `Sum turns, tokens, fuel, defects and the bytes added to the trail, by agent and by vendor, over whole
UTC days. A turn counts once for each agent that took part in it. Erasing a conversation leaves these
sums as they are.`,
		Example: "  baton usage --since 7d\n  baton usage --since 2026-06-01 --until 2026-06-30 --json",
		Args:    cobra.NoArgs,
		RunE: a.inStore(func(command *cobra.Command, _ []string, stored *store.Store) error {
			owner, err := ownerOf(command.Context(), stored, key)
			if err != nil {
				return err
			}
			usage, err := view.ReadUsage(command.Context(), stored, owner, since, until)
			if err != nil {
				return err
			}
			return a.report(usage, func() { a.printUsage(usage) })
		}),
	}
	command.Flags().StringVar(&since, "since", "", "the first `day`: a date, or days ago such as 7d")
	command.Flags().StringVar(&until, "until", "", "the last `day`, likewise")
	command.Flags().StringVar(&key, "key", "", "only the conversations of the API key with this id or name")
	return command
}

func (a *application) printUsage(usage *view.Usage) {
	if usage.IncompleteUntil != "" {
		defer a.notef("Up to %s an earlier release kept no sums by key, so those are missing here.", usage.IncompleteUntil)
	}
	if len(usage.Agents) == 0 {
		a.printf("No agent has taken a turn in that time.\n")
		return
	}
	header := []string{"TURNS", "MODEL CALLS", "TOKENS IN", "TOKENS OUT", "FUEL", "DEFECTS", "FAILURES", "BREACHES", "DENIALS", "STORED BYTES"}
	row := func(n view.Amounts, names ...string) []string {
		figures := fmt.Sprint(n.Turns, n.ModelCalls, n.TokensIn, n.TokensOut, n.Fuel, n.Defects, n.Failures, n.Breaches, n.Denials, n.StoredBytes)
		return append(names, strings.Fields(figures)...)
	}
	var agents, vendors [][]string
	for _, spent := range usage.Agents {
		agents = append(agents, row(spent.Amounts, spent.Agent, clip(spent.Vendor, 30)))
	}
	for _, spent := range usage.Vendors {
		vendors = append(vendors, row(spent.Amounts, cmp.Or(clip(spent.Vendor, 30), "(not stated)")))
	}
	a.table(append([]string{"AGENT", "VENDOR"}, header...), agents)
	a.printf("\n")
	a.table(append([]string{"VENDOR"}, header...), append(vendors, row(usage.Total, "(all)")))
	if estimated := usage.Total.TokensEstimated; estimated > 0 {
		a.printf("\n%d of these tokens are estimates, for calls that are in progress, were cut short, or whose provider gave no count.\n", estimated)
	}
}
