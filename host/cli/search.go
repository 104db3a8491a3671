package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/market/catalog"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
)

func init() { register(forOperators, (*application).searchCommand) }

type searchFlags struct {
	unrouted, refresh bool
	since             time.Time
	limit             int
}

func (a *application) searchCommand() *cobra.Command {
	var flags searchFlags
	command := &cobra.Command{
		Use:   "search [WORDS...]",
		Short: "Find plugins in the catalogue by what they handle",
		Long: `Find plugins by what they handle, in the registries and folders under catalog in baton.yaml. No module is
downloaded, so what is shown is the publisher's word until "baton install" checks it. A registry's answers are
kept for an hour, and are used for longer while it is down. Your words, and your users' messages, stay here.`,
		Example: "  baton search refund an invoice\n  baton search --unrouted --since 7d",
		Args:    cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, args []string) error {
			cfg, err := a.config()
			switch {
			case err != nil:
				return err
			case len(cfg.Catalog) == 0:
				return usagef("there is no catalogue; list repositories or layout folders under catalog in baton.yaml")
			case flags.unrouted && len(args) > 0, !flags.unrouted && !flags.since.IsZero():
				return usagef("give either words, or --unrouted with its --since")
			}
			result, err := a.search(command.Context(), cfg, strings.Join(args, " "), flags)
			if err != nil {
				return asWrongCall(err)
			}
			return a.reportSearch(result)
		},
	}
	command.Flags().BoolVar(&flags.unrouted, "unrouted", false, "suggest plugins for the messages that no agent takes")
	command.Flags().Var((*momentFlag)(&flags.since), "since", "with --unrouted, read the trail from this time on: 2026-06-02, or an age such as 7d (default 30d)")
	command.Flags().BoolVar(&flags.refresh, "refresh", false, "ask the registries again now")
	command.Flags().IntVar(&flags.limit, "limit", catalog.DefaultLimit, "list at most this `number` of plugins")
	return command
}

func (a *application) search(ctx context.Context, cfg *config.Config, words string, flags searchFlags) (result catalog.Result, _ error) {
	a.status("reading the catalogue")
	offered, err := catalog.Open(ctx, catalog.Options{Shelves: cfg.Catalog, CacheDir: app.CacheDir(cfg, a.getenv), Refresh: flags.refresh})
	if a.status(""); err != nil {
		return result, err
	}
	if flags.unrouted {
		err = a.withHostOf(ctx, cfg, func(host *app.App) (err error) {
			result, err = market.New(host).Suggest(ctx, offered, flags.since, flags.limit)
			return err
		})
		return result, err
	}
	// The store alone, since loading the agents would take longer than the search.
	stored, err := app.OpenStoreToRead(ctx, cfg)
	if err != nil {
		return result, err
	}
	defer stored.Close()
	return market.NewAdmin(cfg, stored, a.logger()).Search(ctx, offered, words, flags.limit)
}

// reportSearch fails if nothing could be searched at all.
func (a *application) reportSearch(result catalog.Result) error {
	for _, warning := range result.Warnings() {
		a.notef("warning: %s", warning)
	}
	if !slices.ContainsFunc(result.Shelves, func(shelf catalog.State) bool { return !shelf.ReadAt.IsZero() }) {
		return errNoShelf
	}
	return a.report(result, func() {
		if result.Unrouted != nil {
			a.printf("No agent takes %s.\n", prose.Count(*result.Unrouted, "recent message"))
		}
		if result.Partial {
			a.notef("There were too many turns to read them all, so the oldest are left out.")
		}
		for i, plugin := range result.Plugins {
			if i > 0 || result.Unrouted != nil {
				a.printf("\n")
			}
			a.printFound(plugin)
		}
		if len(result.Plugins) == 0 && (result.Unrouted == nil || *result.Unrouted > 0) {
			a.printf("No plugin in the catalogue handles that.\n")
		}
	})
}

var errNoShelf = errors.New("no part of the catalogue could be read")

func (a *application) printFound(plugin catalog.Found) {
	line := func(label, text string) {
		if text = terminal.Clip(text, 300); text != "" {
			a.printf("  %-10s %s\n", label, text)
		}
	}
	a.printf("%s\n", plugin.Reference)
	line("name", plugin.Name+" "+terminal.Clip(plugin.Version, 40))
	line("about", plugin.Description)
	line("topic", plugin.Topic)
	if plugin.Guards {
		line("kind", "a guard")
	}
	var needs []string
	for _, need := range plugin.Needs {
		needs = append(needs, strings.TrimSpace(need.Kind+" "+terminal.Clip(need.Value, 80)))
	}
	switch {
	case plugin.Undeclared:
		line("needs", "unknown, since it was pushed without its declaration")
	case len(needs) == 0:
		line("needs", "nothing")
	default: // Uncut, or a long need could hide the next.
		a.printf("  %-10s %s\n", "needs", strings.Join(needs, ", "))
	}
	switch held := plugin.Installed; {
	case held == nil:
		line("installed", "no")
	case held.Same:
		line("installed", "yes, as "+held.Agent)
	default:
		line("installed", "another version, as "+held.Agent+" "+held.Version)
	}
	if plugin.Messages > 0 {
		line("would take", prose.Count(plugin.Messages, "message")+" from "+prose.Count(plugin.Users, "user"))
	}
	for _, example := range plugin.Examples {
		line("", "> "+example)
	}
}
