package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/app/doctor"
	"github.com/baton/baton/host/internal/text/terminal"
)

func init() { register(forOperators, (*application).doctorCommand) }

func (a *application) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the configuration, store, agents, models and MCP servers",
		Long: `Check the configuration, store, agents, models and MCP servers. Each model is asked to call a
tool, since some servers accept tools and then drop them, and a transfer is a tool call.`,
		Example: "  baton doctor",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			var findings []doctor.Finding
			doctor.Examine(command.Context(), cfg, a.getenv, func(finding doctor.Finding) {
				if findings = append(findings, finding); !a.json {
					a.printf("%-8s %s\n", finding.Status, terminal.Line(finding.Check+": "+finding.Message))
				}
			})
			if err := a.report(findings, func() {}); err != nil {
				return err
			}
			if slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Status == doctor.Failed }) {
				return errReported
			}
			return nil
		},
	}
}
