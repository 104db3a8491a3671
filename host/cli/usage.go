package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/store"
)

func init() { register(forOperators, (*application).usageCommand) }

func (a *application) usageCommand() *cobra.Command {
	var query view.UsageQuery
	var key, org, by, format string
	command := &cobra.Command{
		Use:   "usage",
		Short: "Sum turns, tokens, tool calls and stored bytes, by organisation, signer, agent or version",
		Long: `Sum turns, calls to models and tools, tokens, fuel, defects and the bytes added to the trail, over whole
UTC days. An agent's usage goes to the account of the key that signed it, whatever it calls its vendor,
and an unsigned agent is an account by itself. A turn counts once for each agent that took part in it.
Erasing a conversation leaves these sums as they are.`,
		Example: "  baton usage --since 7d\n  baton usage --since 2026-06-01 --until 2026-06-30 --by org,signer --format csv",
		Args:    cobra.NoArgs,
		RunE: a.inStore(func(command *cobra.Command, _ []string, stored *store.Store) (err error) {
			if format != "text" && (format != "csv" || a.json) {
				return fmt.Errorf("%w: --format is text or csv, and csv does not go with --json", store.ErrInvalid)
			}
			if query.By, err = view.ParseGrouping(by, format == "csv"); err != nil {
				return err
			}
			if query.Owner, err = ownerOf(command.Context(), stored, key); err != nil {
				return err
			}
			if query.Org, err = orgID(command.Context(), stored, org); err != nil {
				return err
			}
			usage, err := view.ReadUsage(command.Context(), stored, query)
			if err != nil {
				return err
			}
			if usage.IncompleteUntil != "" && !a.json {
				defer a.notef("Up to %s an earlier release kept no sums by key, so those are missing here.", usage.IncompleteUntil)
			}
			if format == "csv" {
				return query.By.WriteCSV(a.stdout, usage.Lines)
			}
			return a.report(usage, func() { a.printUsage(usage, query.By) })
		}),
	}
	command.Flags().StringVar(&query.Since, "since", "", "the first `day`: a date, or days ago such as 7d")
	command.Flags().StringVar(&query.Until, "until", "", "the last `day`, likewise")
	command.Flags().StringVar(&key, "key", "", "only the conversations of the API key with this id or name")
	addOrgFlag(command, &org, "only this organisation's conversations")
	command.Flags().StringVar(&by, "by", "", "sum by day, org, signer, agent or version, or by several with commas")
	command.Flags().StringVar(&format, "format", "text", "text, or csv for a spreadsheet")
	return command
}

func (a *application) printUsage(usage *view.Usage, by view.Grouping) {
	if len(usage.Agents) == 0 {
		a.printf("No agent has taken a turn in that time.\n")
		return
	}
	if usage.Lines != nil {
		a.printUsageLines(by, usage.Lines, &usage.Total)
	} else {
		a.printUsageLines(view.ByAgent, usage.Agents, nil)
		a.printf("\n")
		a.printUsageLines(view.BySigner, usage.Vendors, &usage.Total)
	}
	if estimated := usage.Total.TokensEstimated; estimated > 0 {
		a.printf("\n%d of these tokens are estimates, for calls that are in progress, were cut short, or whose provider gave no count.\n", estimated)
	}
	if slices.ContainsFunc(usage.Vendors, view.Spent.IsUnrecorded) {
		a.printf("\nThe unrecorded accounts have no signer, since the release that counted them kept none.\n")
	}
}

func (a *application) printUsageLines(by view.Grouping, lines []view.Spent, total *view.Amounts) {
	row := func(names []string, n view.Amounts) []string {
		figures := fmt.Sprint(n.Turns, n.ModelCalls, n.ToolCalls, n.TokensIn, n.TokensOut, n.Fuel, n.Defects, n.Failures, n.Breaches, n.Denials, n.StoredBytes)
		return append(names, strings.Fields(figures)...)
	}
	var rows [][]string
	for _, line := range lines {
		rows = append(rows, row(by.Labels(line.Heading), line.Amounts))
	}
	header := by.Titles()
	if total != nil {
		rows = append(rows, row(append([]string{"(all)"}, make([]string, len(header)-1)...), *total))
	}
	a.table(append(header, "TURNS", "MODEL CALLS", "TOOL CALLS", "TOKENS IN", "TOKENS OUT", "FUEL", "DEFECTS", "FAILURES", "BREACHES", "DENIALS", "STORED BYTES"), rows)
}
