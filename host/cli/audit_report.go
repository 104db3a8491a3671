package cli

import (
	"cmp"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/audit/report"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/sandbox"
)

func (a *application) auditReportCommand() *cobra.Command {
	var period report.Period
	var output string
	command := &cobra.Command{
		Use:   "report AGENT",
		Short: "Write a page of what an agent declared, was granted and did",
		Long: `Write one self-contained HTML page of an agent's declared, granted and observed behaviour, and print
its findings. With --json the report is printed, and a page is written only if --output names one.`,
		Example: "  baton audit report billing --since 30d\n  baton audit report billing --json",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withTrail(command.Context(), func(cfg *config.Config, stored *store.Store) error {
				var built *report.Report
				err := a.withRuntime(func(_ *config.Config, runtime *sandbox.Runtime) (err error) {
					built, err = report.Records{Config: cfg, Store: stored, Runtime: runtime}.Build(command.Context(), args[0], nil, period)
					return err
				})
				if err == nil && (!a.json || output != "") {
					output = cmp.Or(output, filepath.Base(built.Agent)+"-report.html")
					err = a.writeOutput(output, built.WriteHTML)
				}
				if err != nil || output == "-" {
					return err
				}
				return a.report(built, func() {
					for _, finding := range built.Findings {
						a.printf("%-8s %s\n", finding.Level, clip(finding.Text, 600))
					}
					a.printf("Wrote %s, from %s in %s.\n", output, count(built.Observed.Calls, "call"), count(built.Observed.Conversations, "conversation"))
				})
			})
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "", "the `file` to write, or - for stdout (default AGENT-report.html)")
	periodFlags(command, &period.Since, &period.Until)
	return command
}
