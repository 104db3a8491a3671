package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/router/eval"
	"github.com/baton/baton/host/internal/text/terminal"
)

func init() { register(forOperators, (*application).evalCommand) }

// shownConfusions is how many kinds of mistake the plain report lists.
const shownConfusions = 15

func (a *application) evalCommand() *cobra.Command {
	var installed, live bool
	var first string
	var learn int
	command := &cobra.Command{
		Use:   "eval SUITE",
		Short: "Measure the router, or the agents and their model, on a folder of labelled conversations",
		Long: "A suite is a folder with agents.json, the agents to choose among, and cases.jsonl, one labelled\n" +
			"conversation a line. The router is the one that serves, with the tiers that baton.yaml turns on.\n\n" +
			"With --live, this marketplace's agents hold the conversations, with the configured model. Nothing is\n" +
			"stored, but the model's tokens are paid for, and what agents do with http and tools is real.",
		Example: "  baton eval suites/support --json\n  baton eval suites/support --learn 100\n  baton eval --marketplace suites/support\n  baton eval --live suites/support --agent billing",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if live && command.Flags().Changed("learn") {
				return usagef("--learn measures the router alone, so it does not go with --live")
			} else if live {
				return a.withAgents(command.Context(), func(host *app.App) error { return a.evalLive(command.Context(), host, args[0], first) })
			}
			if first != "" {
				return usagef("--agent needs --live; without it, only the router is measured")
			}
			cfg, err := a.config()
			if err != nil {
				return err
			}
			options, err := loader.RouterOptions(cfg, a.getenv)
			if err != nil {
				return err
			}
			measure := func(suite *eval.Suite, err error) error {
				if err != nil {
					return usageError{err}
				}
				if suite, options.Labels, err = suite.Learn(command.Context(), learn, options.Labels); err != nil {
					return usagef("--learn: %w", err)
				}
				report, err := eval.Run(command.Context(), suite, options)
				if err != nil {
					return err
				}
				for _, note := range report.Notes {
					a.notef("warning: %s", note)
				}
				return a.report(report, func() { a.printEval(report) })
			}
			if !installed {
				suite, err := eval.Load(args[0])
				if errors.Is(err, fs.ErrNotExist) {
					err = fmt.Errorf("%w (with --marketplace, cases.jsonl alone)", err)
				}
				return measure(suite, err)
			}
			return a.withAgents(command.Context(), func(host *app.App) error {
				agents := host.Agents.Roster()
				options.Labels = agents.RouterLabels()
				return measure(eval.LoadCases(args[0], agents.Profiles))
			})
		},
	}
	command.Flags().BoolVar(&installed, "marketplace", false, "route among this marketplace's agents, with its labels, and not those of the suite's agents.json")
	command.Flags().IntVar(&learn, "learn", 0, "take this `number` of cases, from the first, as an operator's labels, and score the rest")
	command.Flags().BoolVar(&live, "live", false, "play the conversations through this marketplace's agents and their model")
	command.Flags().StringVar(&first, "agent", "", "with --live, send each conversation's first message to this `agent`")
	return command
}

func (a *application) printEval(report eval.Report) {
	percent := func(fraction *float64) string {
		if fraction == nil {
			return "no such turns"
		}
		return fmt.Sprintf("%.1f%%", 100**fraction)
	}
	a.table([]string{"turns", strconv.Itoa(report.Turns)}, [][]string{
		{"accuracy", percent(report.Accuracy)},
		{"in-scope accuracy", percent(report.InScopeAccuracy)},
		{"out-of-scope recall", percent(report.OutOfScopeRecall)},
		{"score", percent(report.Score)},
		{"recall on topic changes", percent(report.ChangeRecall)},
		{"calibration error", percent(&report.CalibrationError)},
		{"labels learnt", strconv.Itoa(report.Labels)},
		{"model calls", strconv.Itoa(report.ModelCalls)},
		{"median decision", fmt.Sprintf("%.0f µs", report.P50Micros)},
	})
	if len(report.Confusions) == 0 {
		return
	}
	var rows [][]string
	for _, mistake := range report.Confusions[:min(len(report.Confusions), shownConfusions)] {
		rows = append(rows, []string{strconv.Itoa(mistake.Count), cmp.Or(mistake.Expected, "nobody"), cmp.Or(mistake.Got, "nobody"), terminal.Clip(mistake.Example, 60)})
	}
	a.printf("\n")
	a.table([]string{"TURNS", "EXPECTED", "GOT", "FOR EXAMPLE"}, rows)
	if more := len(report.Confusions) - len(rows); more > 0 {
		a.printf("and %d more, which --json lists\n", more)
	}
}
