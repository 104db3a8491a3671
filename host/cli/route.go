package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/core"
	"github.com/baton/baton/host/internal/eval"
	"github.com/baton/baton/host/internal/router"
)

func init() { register(forOperators, (*app).routeCommand, (*app).evalCommand) }

func (a *app) routeCommand() *cobra.Command {
	var query router.Query
	command := &cobra.Command{
		Use:     "route MESSAGE",
		Short:   "Show where the router would send a message, and why",
		Example: "  baton route \"I was charged twice\"\n  baton route --from billing \"yes, the second one\"",
		Args:    cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, args []string) error {
			if query.Message = strings.Join(args, " "); strings.TrimSpace(query.Message) == "" {
				return usagef("the message is empty; give the words to route")
			}
			return a.withAgents(command.Context(), func(host *core.Host) error {
				agents := host.Roster()
				if query.Current != "" && agents.Agent(query.Current) == nil {
					return usagef("--from: there is no agent %q; the agents are: %s", query.Current, strings.Join(agents.Names(), ", "))
				}
				decision := agents.Router.Route(command.Context(), query)
				return a.report(decision, func() {
					a.printf("%s\n%s\n", cmp.Or(decision.Agent, "nobody"), strings.Join(explainDecision(decision), "\n"))
					a.printRouteInContext(host, query, decision)
				})
			})
		},
	}
	command.Flags().StringVar(&query.Current, "from", "", "route as if this `agent` held the conversation")
	return command
}

// printRouteInContext says where a real turn would not simply follow the router's decision.
func (a *app) printRouteInContext(host *core.Host, query router.Query, decision router.Decision) {
	agents, cfg := host.Roster(), host.Config
	switch current := agents.Agent(query.Current); {
	case current == nil && agents.Agent(cfg.Entry) != nil:
		a.printf("A conversation's first message goes to the entry agent, %s, without the router.\n", cfg.Entry)
	case current != nil && current.Declared():
		match := agents.Router.Match(current.Name, query.Message)
		a.printf("%s declares its scope, so it would decide for itself. Its `match` says: %s\n",
			current.Name, strings.TrimSpace(fmt.Sprint(match.Verdict, " ", clip(cmp.Or(match.Topic, match.To), 60))))
		if seen, foreign := agents.Router.Watch(query); foreign && cfg.Router.Watch != config.WatchOff {
			a.printf("The watch (%s) takes the message for %s's.\n", cfg.Router.Watch, seen.Agent)
		}
	case decision.Agent == "" && cfg.Fallback != "":
		a.printf("The message would go to the fallback, %s.\n", cfg.Fallback)
	}
}

// shownConfusions is how many kinds of mistake the plain report lists.
const shownConfusions = 15

func (a *app) evalCommand() *cobra.Command {
	var installed bool
	command := &cobra.Command{
		Use:   "eval SUITE",
		Short: "Measure the router on a folder of labelled conversations",
		Long: "A suite is a folder with agents.json, the agents to choose among, and cases.jsonl, one labelled\n" +
			"conversation a line. The router is the one that serves, with the tiers that baton.yaml turns on.",
		Example: "  baton eval suites/support --json\n  baton eval --marketplace suites/support",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			options, err := core.RouterOptions(cfg, a.getenv)
			if err != nil {
				return err
			}
			measure := func(suite *eval.Suite, err error) error {
				if err != nil {
					return usageError{err}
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
			return a.withAgents(command.Context(), func(host *core.Host) error { return measure(eval.LoadCases(args[0], host.Roster().Profiles)) })
		},
	}
	command.Flags().BoolVar(&installed, "marketplace", false, "route among this marketplace's agents, not those of the suite's agents.json")
	return command
}

func (a *app) printEval(report eval.Report) {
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
		{"recall on topic changes", percent(report.ChangeRecall)},
		{"calibration error", percent(&report.CalibrationError)},
		{"model calls", strconv.Itoa(report.ModelCalls)},
		{"median decision", fmt.Sprintf("%.0f µs", report.P50Micros)},
	})
	if len(report.Confusions) == 0 {
		return
	}
	var rows [][]string
	for _, mistake := range report.Confusions[:min(len(report.Confusions), shownConfusions)] {
		rows = append(rows, []string{strconv.Itoa(mistake.Count), cmp.Or(mistake.Expected, "nobody"), cmp.Or(mistake.Got, "nobody"), clip(mistake.Example, 60)})
	}
	a.printf("\n")
	a.table([]string{"TURNS", "EXPECTED", "GOT", "FOR EXAMPLE"}, rows)
	if more := len(report.Confusions) - len(rows); more > 0 {
		a.printf("and %d more, which --json lists\n", more)
	}
}
