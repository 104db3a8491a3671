package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/terminal"
)

func init() { register(forOperators, (*application).routeCommand) }

func (a *application) routeCommand() *cobra.Command {
	var query router.Query
	var org string
	command := &cobra.Command{
		Use:     "route MESSAGE",
		Short:   "Show where the router would send a message, and why",
		Example: "  baton route \"I was charged twice\"\n  baton route --from billing \"yes, the second one\"\n  baton route -- review",
		Args:    cobra.ArbitraryArgs,
		RunE:    func(command *cobra.Command, args []string) error { return a.route(command.Context(), org, query, args) },
	}
	command.Flags().StringVar(&query.Current, "from", "", "route as if this `agent` held the conversation")
	addOrgFlag(command, &org, "route among this organisation's agents")
	command.AddCommand(a.routeReviewCommand())
	return command
}

func (a *application) route(ctx context.Context, org string, query router.Query, words []string) error {
	if query.Message = strings.Join(words, " "); strings.TrimSpace(query.Message) == "" {
		return usagef("the message is empty; give the words to route")
	}
	return a.withAgents(ctx, func(host *app.App) error {
		agents, err := rosterOf(ctx, host, org)
		if err != nil {
			return err
		}
		if query.Current != "" && agents.Agent(query.Current) == nil {
			return usagef("--from: there is no agent %q; the agents are: %s", query.Current, strings.Join(agents.Names(), ", "))
		}
		query.Message = host.Turns.Masks.Blank(query.Message)
		decision := agents.Router.Route(ctx, query)
		return a.report(decision, func() {
			a.printf("%s\n%s\n", cmp.Or(decision.Agent, "nobody"), strings.Join(explainDecision(decision), "\n"))
			a.printRouteInContext(agents, query, decision)
		})
	})
}

// printRouteInContext says where a real turn would not simply follow the router's decision.
func (a *application) printRouteInContext(agents *roster.Roster, query router.Query, decision router.Decision) {
	cfg := agents.Config()
	switch current, via := policy.First(cfg, agents, "", query.Current); {
	case via == record.ViaEntry:
		a.printf("A conversation's first message goes to the entry agent, %s, without the router.\n", cfg.Entry)
	case via == record.ViaPointer:
		match := agents.Router.Match(current.Name, query.Message)
		a.printf("%s declares its scope, so it would decide for itself. Its `match` says: %s\n",
			current.Name, strings.TrimSpace(fmt.Sprint(match.Verdict, " ", terminal.Clip(cmp.Or(match.Topic, match.To), 60))))
		if seen, foreign := agents.Router.Watch(query); foreign && cfg.Router.Watch != config.WatchOff {
			a.printf("The watch (%s) takes the message for %s's.\n", cfg.Router.Watch, seen.Agent)
		}
	case decision.Agent == "" && cfg.Fallback != "":
		a.printf("The message would go to the fallback, %s.\n", cfg.Fallback)
	}
}
