package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/labels"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
)

// reviewFlags are flags, and not commands, so that no message but the one word is taken for one.
type reviewFlags struct {
	since time.Time
	limit int
	list  bool
	org   string
	// ids has the values of each action's flag.
	ids map[string]*[]string
}

var reviewActions = []struct{ name, usage string }{
	{labels.Accept, "label these `ids` as proposed"},
	{labels.Assign, "label a message as an agent's: `id=agent`"},
	{labels.Nobody, "label these `ids` as no agent's"},
	{labels.Dismiss, "learn nothing from these `ids`, and do not offer them again"},
	{labels.Remove, "remove the labels or dismissals with these `ids`"},
}

func (a *application) routeReviewCommand() *cobra.Command {
	flags := reviewFlags{ids: map[string]*[]string{}}
	var query router.Query
	command := &cobra.Command{
		Use:   "review",
		Short: "List the messages that the router has most to learn from, and label them",
		Long: "Without a decision, list the messages that the router gave to one agent and another answered, or that nobody\n" +
			"took, each with a proposal. The decisions of one call are stored together, and a running server learns them at once.",
		Example: "  baton route review --since 7d\n  baton route review --accept m1k93f0-5be2a1,m2c07d4-90aa3e --assign m3x51b8-77c0d2=billing\n  baton route review --labels",
		Args:    cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, args []string) error {
			var given []string
			command.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) {
				if flag.Changed && !flag.Hidden && flag.Name != "org" {
					given = append(given, flag.Name)
				}
			})
			switch isMessage := len(args) > 0 || query.Current != ""; {
			case isMessage && len(given) > 0:
				return usagef("--%s goes with no message and no --from; put commas between several ids", given[0])
			case isMessage:
				return a.route(command.Context(), flags.org, query, append([]string{command.Name()}, args...))
			}
			return asWrongCall(a.review(command.Context(), flags, given))
		},
	}
	command.Flags().Var((*momentFlag)(&flags.since), "since", "read the trail from this time on: 2026-06-02, or an age such as 7d (default 30d)")
	command.Flags().IntVar(&flags.limit, "limit", labels.DefaultGroups, "list at most this `number` of groups")
	command.Flags().BoolVar(&flags.list, "labels", false, "list the labels and dismissals that are stored")
	addOrgFlag(command, &flags.org, "review or list only this organisation's messages")
	for _, action := range reviewActions {
		flags.ids[action.name] = command.Flags().StringSlice(action.name, nil, action.usage)
	}
	command.Flags().StringVar(&query.Current, "from", "", "")
	_ = command.Flags().MarkHidden("from") // It is for a message that begins with this command's name.
	return command
}

func (f reviewFlags) decisions() (decisions []labels.Decision, _ error) {
	for _, action := range reviewActions {
		for _, id := range *f.ids[action.name] {
			decision := labels.Decision{ID: id, Action: action.name}
			if action.name == labels.Assign {
				if decision.ID, decision.Agent, _ = strings.Cut(id, "="); decision.Agent == "" {
					return nil, usagef("--assign takes ID=AGENT; for no agent, use --nobody ID")
				}
			}
			decisions = append(decisions, decision)
		}
	}
	return decisions, nil
}

// review does what the given flags ask for.
func (a *application) review(ctx context.Context, flags reviewFlags, given []string) error {
	decisions, err := flags.decisions()
	if err != nil {
		return err
	}
	isDecision := func(flag string) bool { return flags.ids[flag] != nil }
	deciding := slices.ContainsFunc(given, isDecision)
	if others := slices.DeleteFunc(given, isDecision); deciding && len(others) > 0 || flags.list && len(others) > 1 {
		return usagef("do one thing at a time: review with --since and --limit, list with --labels, or decide")
	}
	if deciding && flags.org != "" {
		return usagef("--org goes with no decision: a label is for the organisation of its message")
	}
	org, err := a.findOrg(ctx, flags.org)
	if err != nil {
		return err
	}
	if !deciding && !flags.list {
		return a.withAgents(ctx, func(host *app.App) error {
			review, err := host.Labels.Review(ctx, org, flags.since, flags.limit)
			if err != nil {
				return err
			}
			return a.report(review, func() { a.printReview(review) })
		})
	}
	return a.withHost(ctx, func(host *app.App) error {
		var listed []labels.Label
		if deciding {
			listed, err = host.Labels.Decide(ctx, decisions, operator())
		} else {
			listed, err = host.Labels.List(ctx, org)
		}
		if err != nil {
			return err
		}
		return a.report(listed, func() { a.printLabels(listed) })
	})
}

// verdictOf is in brackets unless it is an agent's name, since an agent may be named nobody.
func verdictOf(verdict, agent string) string { return cmp.Or(agent, "("+verdict+")") }

func inOrg(org string) string {
	if org == "" {
		return ""
	}
	return " in " + org
}

func (a *application) printReview(review *labels.Review) {
	for _, group := range review.Groups {
		a.printf("%s  → %s  %s from %s%s\n", group.ID, verdictOf(group.Verdict, group.Agent), prose.Count(group.Messages, "message"), prose.Count(group.Users, "user"), inOrg(group.Org))
		a.printf("  > %s\n", group.Text)
		for _, other := range group.Others {
			a.printf("  also: %s\n", terminal.Clip(other, 100))
		}
		a.printf("  %s\n\n", group.Why)
	}
	read := fmt.Sprintf("%s since %s", prose.Count(review.Turns, "turn"), review.Since.Format(timeLayout))
	if review.Partial {
		read += ", and a limit left some messages out"
	}
	if len(review.Groups) == 0 {
		a.printf("There is nothing to review in %s.\n", read)
		return
	}
	a.printf("%d of %s, from %s.\n", len(review.Groups), prose.Count(len(review.Groups)+review.More, "group"), read)
	a.printf("Decide with --accept ID, --assign ID=AGENT, --nobody ID or --dismiss ID.\n")
}

func (a *application) printLabels(listed []labels.Label) {
	if len(listed) == 0 {
		a.printf("There are no labels; `baton route review` proposes some.\n")
		return
	}
	var rows [][]string
	for _, label := range listed {
		verdict := verdictOf(label.Verdict, label.Agent) + inOrg(label.Org)
		if label.Idle != "" {
			verdict += ", idle: " + label.Idle
		}
		rows = append(rows, []string{label.ID, verdict, label.By, terminal.Clip(label.Text, 80)})
	}
	a.table([]string{"ID", "LABEL", "BY", "MESSAGE"}, rows)
}
