package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/core"
	"github.com/baton/baton/host/internal/report"
)

func (a *app) auditReportCommand() *cobra.Command {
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
			if err := a.checkTrailExists(); err != nil {
				return err
			}
			return a.withHost(command.Context(), func(host *core.Host) error {
				built, err := report.BuildFor(command.Context(), host, args[0], period)
				if err == nil && (!a.json || output != "") {
					output = cmp.Or(output, built.Agent+"-report.html")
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
