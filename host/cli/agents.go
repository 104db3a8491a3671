package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/agents/trials"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/registry"
)

func init() { register(forOperators, (*application).agentsCommand, (*application).restoreCommand) }

func (a *application) agentsCommand() *cobra.Command {
	var org string
	command := &cobra.Command{
		Use:     "agents [AGENT]",
		Short:   "List the agents, or show one with its grants and versions",
		Example: "  baton agents --json\n  baton agents billing",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.withHost(ctx, func(host *app.App) error {
				marketplace := market.New(host)
				id, err := orgID(ctx, host.Store, org)
				if err != nil {
					return err
				}
				agents, err := marketplace.ListFor(ctx, id)
				switch {
				case err != nil:
					return err
				case len(args) == 1:
					return a.showAgent(ctx, marketplace, agents, args[0])
				case len(agents) == 0 && org != "":
					a.notef("%s has been removed.", org)
				case len(agents) == 0:
					a.notef("There are no agents. Put .wasm plugins in %s, or use `baton install`.", host.Config.Plugins)
				}
				return a.report(agents, func() { a.printAgents(agents) })
			})
		},
	}
	addOrgFlag(command, &org, "only this organisation's, under its settings")
	return command
}

func (a *application) printAgents(agents []roster.Summary) {
	if len(agents) == 0 {
		return
	}
	// Where every agent is a plain file, these three columns would say nothing.
	plain := !slices.ContainsFunc(agents, func(agent roster.Summary) bool {
		return agent.Source != roster.SourceFolder || agent.Signer != "" || agent.Disabled
	})
	header, rows := []string{"NAME", "VERSION", "MODE", "STATUS", "SIGNER", "SOURCE"}, [][]string{}
	for _, agent := range agents {
		row := []string{agent.Name, terminal.Clip(agent.Version, 20), agent.Mode, statusOf(agent), market.SignerWords(agent.Signer, agent.SignerName, false), agent.Source}
		if plain {
			header, row = append(header[:3], "DESCRIPTION"), append(row[:3], terminal.Clip(agent.Description, 70))
		}
		rows = append(rows, row)
	}
	a.table(header, rows)
	for _, agent := range agents {
		a.printAgentProblems(agent)
	}
}

func (a *application) printAgentProblems(agent roster.Summary) {
	if len(agent.Problems)+len(agent.Skipped) > 0 {
		a.printf("\n")
	}
	a.printFindings(agent.Name+" is "+agent.Mode+", with problems:", agent.Problems)
	a.printFindings(agent.Name+" is unverified, since checks were skipped:", agent.Skipped)
}

func statusOf(agent roster.Summary) string {
	status := "serving"
	if agent.Disabled {
		status = "disabled"
	} else if agent.Mode == market.ModeRefused {
		status = "stopped"
	}
	if agent.TrialShare > 0 {
		status += fmt.Sprintf(", %d%% on trial", agent.TrialShare)
	}
	if market.IsRemote(agent.Source) {
		status += ", " + registry.NotSandboxed
	} else if len(agent.Skipped) > 0 {
		status += ", unverified"
	}
	return status
}

func (a *application) showAgent(ctx context.Context, marketplace *market.Market, agents []roster.Summary, name string) error {
	i := slices.IndexFunc(agents, func(agent roster.Summary) bool { return agent.Name == name })
	if i < 0 {
		return usagef("there is no agent %.60q; `baton agents` lists them", name)
	}
	agent := agents[i]
	versions, err := marketplace.Versions(ctx, name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	trial, err := marketplace.Trial(ctx, name)
	if err != nil {
		return err
	}
	whole := struct {
		roster.Summary
		Versions store.Versions     `json:"versions,omitempty"`
		Trial    *trials.Comparison `json:"trial,omitempty"`
	}{agent, versions, trial}
	return a.report(whole, func() {
		grants, _ := json.Marshal(cmp.Or(agent.Grants, &config.Grants{})) // Strings and booleans.
		facts := []string{
			"status  " + statusOf(agent), "mode    " + agent.Mode, "source  " + agent.Source, "digest  " + agent.Digest,
			"signer  " + market.SignerWords(agent.Signer, agent.SignerName, true), "grants  " + string(grants),
		}
		if agent.Remote != nil {
			facts = append(facts, "is      "+agent.Remote.Words())
		}
		if agent.ReviewedBy != nil {
			facts = append(facts, "review  by "+strings.Join(agent.ReviewedBy, ", "))
		}
		a.printSection(agent.Name+" "+terminal.Clip(agent.Version, 40), facts)
		var rows [][]string
		for _, version := range slices.Backward(versions) {
			state := map[bool]string{true: "current"}[version.Current]
			if trial != nil && trial.Trial.Serial == version.Serial {
				state = "on trial"
			} else if state == "" && version.Withdrawn != "" {
				state = "withdrawn: " + version.Withdrawn
			}
			rows = append(rows, []string{
				fmt.Sprint("#", version.Serial), terminal.Clip(version.Version, 40), market.ShortDigest(version.Digest), roster.Verdict(version.Review),
				version.At.Format(timeLayout), version.By, state,
			})
		}
		if len(rows) > 0 {
			a.printf("\n")
			a.table([]string{"KEPT", "VERSION", "DIGEST", "CHECKS", "ADMITTED", "BY", ""}, rows)
		}
		if trial != nil {
			a.printTrial(trial)
		}
		a.printAgentProblems(agent)
	})
}

func (a *application) printFindings(heading string, findings []validate.Finding) {
	a.printSection(heading, market.FindingLines(findings))
}

func (a *application) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "restore AGENT",
		Short:   "Undo an agent's demotion for answering outside its scope",
		Example: "  baton restore billing",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withHost(command.Context(), func(host *app.App) error {
				if err := host.Agents.Restore(command.Context(), args[0], operator()); err != nil {
					return err
				}
				return a.report(map[string]string{"restored": args[0]}, func() { a.printf("%s is restored, and its breaches are cleared.\n", args[0]) })
			})
		},
	}
}
