package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/audit/report"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/sandbox"
)

// maxDestinations is how many a report prints. The page has the rest.
const maxDestinations = 10

func (a *application) auditReportCommand() *cobra.Command {
	var period report.Period
	var output, bundle string
	command := &cobra.Command{
		Use:   "report AGENT",
		Short: "Write a page of what an agent declared, was granted and did",
		Long: `Write one self-contained HTML page of an agent's declared, granted and observed behaviour, and print
its findings, where it sent how much, and what the report could not see. With --json the report is
printed, and a page is written only if --output names one.`,
		Example: "  baton audit report billing --since 30d\n  baton audit report billing --bundle case.zip --json",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			var built *report.Report
			err := a.withRecords(command.Context(), bundle, func(records report.Records) (err error) {
				built, err = records.Build(command.Context(), args[0], nil, period)
				return err
			})
			if err == nil && (!a.json || output != "") {
				output = cmp.Or(output, filepath.Base(built.Agent)+"-report.html")
				err = a.writeOutput(output, built.WriteHTML)
			}
			if err != nil || output == "-" {
				return err
			}
			return a.report(built, func() { a.printAgentReport(built, output) })
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "", "the `file` to write, or - for stdout (default AGENT-report.html)")
	periodFlags(command, &period.Since, &period.Until)
	bundleFlag(command, &bundle)
	return command
}

// withRecords opens a bundle if one is named, and otherwise the store, with the agents that the configuration serves.
func (a *application) withRecords(ctx context.Context, bundlePath string, use func(report.Records) error) error {
	return a.withSource(ctx, bundlePath, func(source audit.Source) error {
		return a.withRuntime(func(cfg *config.Config, runtime *sandbox.Runtime) error {
			records := report.Records{Config: cfg, Runtime: runtime}
			if records.Bundle, _ = source.(*audit.Bundle); records.Bundle != nil {
				return use(records)
			}
			records.Store = source.(*store.Store)
			options := loader.Options{Config: cfg, Log: a.logger(), Getenv: a.getenv, Store: records.Store, Runtime: runtime}
			err := loader.Survey(ctx, options, func(agents *roster.Roster) error {
				records.Agents = agents
				return use(records)
			})
			if records.Agents != nil {
				return err
			}
			// The trail is enough for all but the flows.
			a.notef("The plugins cannot be loaded: %v", err)
			return use(records)
		})
	})
}

func (a *application) printAgentReport(built *report.Report, page string) {
	for _, finding := range built.Findings {
		a.printf("%-8s %s\n", finding.Level, terminal.Clip(finding.Text, 600))
	}
	if len(built.Findings) == 0 {
		a.printf("%s\n", report.NoFindings)
	}

	seen := built.Observed
	var rows [][]string
	for _, row := range slices.SortedStableFunc(slices.Values(seen.Destinations.Rows), func(a, b *report.Row) int { return b.Sent - a.Sent }) {
		rows = append(rows, []string{row.Subject, fmt.Sprint(row.Count), report.Size(row.Sent)})
	}
	if a.printf("\n"); rows == nil {
		a.printf("No request to a host, a tool or a model was observed.\n")
	} else {
		a.table([]string{"SENT TO", "REQUESTS", "SIZE"}, rows[:min(len(rows), maxDestinations)])
	}
	if len(rows) > maxDestinations {
		a.printf("and %s\n", prose.Count(len(rows)-maxDestinations, "more destination"))
	}
	if built.Flows != nil {
		used := slices.DeleteFunc(slices.Clone(built.Flows), func(flow report.Flow) bool { return !flow.Seen })
		a.printf("The configuration allows %s through it, and the trail shows %d in use.\n", prose.Count(len(built.Flows), "flow"), len(used))
	}

	a.printf("\nThis report could not see:\n")
	for _, line := range built.Unseen {
		a.printf("- %s\n", line)
	}
	a.printf("\nWrote %s, from %s in %s.\n", page, prose.Count(seen.Calls, "call"), prose.Count(seen.Conversations, "conversation"))
}
