package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/core"
	"github.com/baton/baton/host/internal/roster"
	"github.com/baton/baton/host/internal/terminal"
)

func init() { register(forOperators, (*app).agentsCommand, (*app).restoreCommand) }

func (a *app) agentsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "agents",
		Short:   "List the agents, with their modes and problems",
		Example: "  baton agents --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withHost(command.Context(), func(host *core.Host) error {
				agents := host.Roster().Summaries()
				if len(agents) == 0 {
					a.notef("There are no agents. Put .wasm plugins in %s, or use `baton install`.", host.Config.Plugins)
				}
				return a.report(agents, func() { a.printAgents(agents) })
			})
		},
	}
}

func (a *app) printAgents(agents []roster.Summary) {
	if len(agents) == 0 {
		return
	}
	var rows [][]string
	for _, agent := range agents {
		rows = append(rows, []string{agent.Name, clip(agent.Version, 20), agent.Mode, clip(agent.Description, 70)})
	}
	a.table([]string{"NAME", "VERSION", "MODE", "DESCRIPTION"}, rows)
	for _, agent := range agents {
		a.printFindings("\n"+agent.Name+" is "+agent.Mode+", with problems:", agent.Problems)
	}
}

func (a *app) printFindings(heading string, findings []validate.Finding) {
	if len(findings) == 0 {
		return
	}
	a.printf("%s\n", heading)
	for _, finding := range findings {
		a.printf("  %s\n", terminal.Line(strings.TrimPrefix(finding.Field+": "+finding.Message, ": ")))
	}
}

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "restore AGENT",
		Short:   "Undo an agent's demotion for answering outside its scope",
		Example: "  baton restore billing",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withHost(command.Context(), func(host *core.Host) error {
				if err := host.Restore(command.Context(), args[0], operator()); err != nil {
					return err
				}
				return a.report(map[string]string{"restored": args[0]}, func() { a.printf("%s is restored, and its breaches are cleared.\n", args[0]) })
			})
		},
	}
}
