package cli

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy/flows"
	"github.com/baton/baton/host/internal/text/prose"
)

func init() { register(forReviewers, (*application).flowsCommand) }

const (
	// maxFlowRows bounds a table that grows with the marketplace, and maxFlowNames the names in one of its cells.
	maxFlowRows  = 40
	maxFlowNames = 4
	// maxFlowArrows is as many as Mermaid draws by default.
	maxFlowArrows = 500
)

func (a *application) flowsCommand() *cobra.Command {
	var format string
	command := &cobra.Command{
		Use:     "flows [AGENT]",
		Short:   "Show what data can leave, through which agent, and the rules that stand in its way",
		Example: "  baton flows\n  baton flows survey\n  baton flows survey --format dot | dot -Tsvg > survey.svg",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			draw := drawings[format]
			if draw == nil && format != "text" {
				return usagef("--format is text, mermaid or dot, not %q", format)
			}
			cfg, err := a.config()
			if err != nil {
				return err
			}
			// A reviewer may have neither within reach.
			offline := *cfg
			offline.Router.Embeddings, offline.Webhook = config.Model{}, config.Webhook{}
			return a.withHostOf(command.Context(), &offline, func(host *app.App) error {
				agents, holder := host.Agents.Roster(), strings.Join(args, "")
				if len(agents.Plugins) == 0 {
					return noAgents(cfg.Plugins)
				}
				if len(args) > 0 && !flows.CanHold(agents, holder) {
					return usagef("no agent %.60q is serving; `baton agents` lists them, and says which are disabled", holder)
				}
				found := flows.All(cfg, agents, holder)
				switch {
				case a.json:
					return flows.WriteJSON(a.stdout, found, printableJSON)
				case draw != nil:
					network := flows.Network(found)
					if len(network.Edges) > maxFlowArrows {
						return usagef("the diagram would have %d arrows, and the limit is %d; name one agent, or leave out --format", len(network.Edges), maxFlowArrows)
					}
					a.printf("%s", draw(network))
				default:
					a.printFlows(cfg, flows.Sources(cfg, agents), found, holder)
					for _, line := range slices.Concat(flows.RemoteCaveats(agents, holder), flows.FileCaveats(agents, holder)) {
						a.printf("Note: %s\n", line)
					}
				}
				return nil
			})
		},
	}
	command.Flags().StringVar(&format, "format", "text", "text, or a diagram as mermaid or dot")
	return command
}

func (a *application) printFlows(cfg *config.Config, sources []string, found iter.Seq[flows.Flow], holder string) {
	var rows [][]string
	for _, group := range flows.Summarize(found) {
		rules := cmp.Or(strings.Join(group.Rules, ", "), "nothing")
		if len(group.Partial) > 0 {
			rules += " (some flows: " + strings.Join(group.Partial, ", ") + ")"
		}
		for _, sink := range group.Sinks {
			rows = append(rows, []string{sink, prose.List(group.Holders, maxFlowNames), shareOf(sources, slices.Concat(group.Own, group.Passed)), rules})
		}
	}
	header := []string{"SINK", "THROUGH", "SOURCES", "GUARDED BY"}
	switch {
	case rows == nil:
		a.printf("Nothing can leave through %s.\n", cmp.Or(holder, "any agent"))
	case holder == "":
		a.firstRows(header, rows, "sink")
		a.printf("\nThe sources are %s.\n`baton flows AGENT` shows how they reach one agent.\n", prose.List(sources, maxFlowRows))
	default:
		a.table(header, rows)
		a.printf("\n")
		a.printSupplies(cfg, flows.Supplies(found))
	}
}

func (a *application) printSupplies(cfg *config.Config, supplies []flows.Supply) {
	var rows [][]string
	for _, supply := range supplies {
		brings := prose.List(supply.Sources, maxFlowRows)
		unmasked := supply.InTheClear(cfg)
		if supply.BoundTo != "" {
			brings += ", which the host adds to calls of " + supply.BoundTo
		} else if len(unmasked) > 0 {
			brings += ", with " + prose.List(unmasked, len(unmasked)) + " in the clear"
		}
		rows = append(rows, []string{strings.Join(supply.Via, " > "), brings})
	}
	a.firstRows([]string{"VIA", "SOURCES"}, rows, "way")
}

func (a *application) firstRows(header []string, rows [][]string, noun string) {
	a.table(header, rows[:min(len(rows), maxFlowRows)])
	if len(rows) > maxFlowRows {
		a.printf("and %s; --json lists all\n", prose.Count(len(rows)-maxFlowRows, "more "+noun))
	}
}

// shareOf names some of all sources, by those that it lacks if they are fewer.
func shareOf(all, some []string) string {
	slices.SortFunc(some, flows.DataFirst)
	lacking := slices.DeleteFunc(slices.Clone(all), func(source string) bool {
		_, has := slices.BinarySearchFunc(some, source, flows.DataFirst)
		return has
	})
	switch {
	case len(lacking) == 0:
		return "all"
	case len(lacking) < len(some):
		return "all but " + prose.List(lacking, maxFlowNames)
	}
	return prose.List(some, maxFlowNames)
}
