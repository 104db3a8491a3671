package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/router/overlap"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
)

func init() { register(forOperators, (*application).checkCommand, (*application).graphCommand) }

func (a *application) checkCommand() *cobra.Command {
	var strict bool
	command := &cobra.Command{
		Use:     "check",
		Short:   "Find overlapping scopes, unresolved roles, agents that nothing reaches, and unguarded tools",
		Example: "  baton check --strict",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withAgents(command.Context(), func(host *app.App) error {
				agents := host.Agents.Roster()
				findings := append(agents.Check(), host.UnguardedTools(command.Context())...)
				if !host.Config.Strict {
					a.notef("Note: %s.", config.NotStrict)
				}
				err := a.report(findings, func() {
					a.printSurvey(findings)
					a.printf("%s, %s\n", prose.Count(len(agents.Agents), "agent"), prose.Count(len(findings), "finding"))
				})
				if err == nil && slices.ContainsFunc(findings, func(f overlap.Finding) bool { return strict || f.Severity == overlap.Error }) {
					return errReported
				}
				return err
			})
		},
	}
	command.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	return command
}

func (a *application) printSurvey(findings []overlap.Finding) {
	for _, finding := range findings {
		a.printf("%s: %s: %s\n", finding.Severity, finding.Code, terminal.Line(finding.Message))
		for _, example := range finding.Examples {
			a.printf("    %q\n", terminal.Clip(example, 100))
		}
		a.printf("  %s\n", terminal.Line(finding.Hint))
	}
}

// drawings are the values of --format that give a diagram.
var drawings = map[string]func(overlap.Network) string{"mermaid": overlap.Network.Mermaid, "dot": overlap.Network.DOT}

func (a *application) graphCommand() *cobra.Command {
	var format string
	command := &cobra.Command{
		Use:     "graph",
		Short:   "Print the transfer graph as Mermaid or DOT",
		Example: "  baton graph --format dot | dot -Tsvg > marketplace.svg",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			draw, ok := drawings[format]
			if !ok {
				return usagef("--format is mermaid or dot, not %q", format)
			}
			return a.withAgents(command.Context(), func(host *app.App) error {
				agents := host.Agents.Roster()
				network := overlap.Graph(agents.Profiles, agents.Entrances())
				return a.report(network, func() { a.printf("%s", draw(network)) })
			})
		},
	}
	command.Flags().StringVar(&format, "format", "mermaid", "mermaid or dot")
	return command
}
