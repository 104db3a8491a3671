package cli

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/turn"
)

func init() { register(forOperators, (*application).conversationsCommand) }

func (a *application) conversationsCommand() *cobra.Command {
	return parent("conversations", "Find, read, reset and erase conversations", "  baton conversations list",
		a.listConversationsCommand(), a.showConversationCommand(), a.resetConversationCommand(), a.deleteConversationCommand())
}

// ownerOf returns the owner of a key's conversations, or "" if no key is named.
func ownerOf(ctx context.Context, stored *store.Store, key string) (string, error) {
	if key == "" {
		return "", nil
	}
	found, err := auth.Find(ctx, stored, key)
	return found.Owner, err
}

func (a *application) listConversationsCommand() *cobra.Command {
	var filter store.ConversationFilter
	var key, org string
	var limit int
	command := &cobra.Command{
		Use:     "list",
		Short:   "List conversations, the latest first",
		Example: "  baton conversations list --status escalated\n  baton conversations list --search refund --json",
		Args:    cobra.NoArgs,
		RunE: a.inStore(func(command *cobra.Command, _ []string, stored *store.Store) (err error) {
			if limit < 0 {
				return usagef("--limit cannot be negative; 0 lists them all")
			}
			if filter.Owner, err = ownerOf(command.Context(), stored, key); err != nil {
				return err
			}
			if filter.Org, err = orgID(command.Context(), stored, org); err != nil {
				return err
			}
			all := []view.Listed{}
			for more := true; more; more = filter.Cursor != "" && len(all) != limit {
				var page []view.Listed
				filter.Limit = cmp.Or(max(limit-len(all), 0), store.MaxPage)
				if page, filter.Cursor, err = view.Conversations(command.Context(), stored, filter); err != nil {
					return err
				}
				all = append(all, page...)
			}
			if filter.Cursor != "" {
				defer a.notef("There are more; --limit 0 lists them all.")
			}
			return a.report(all, func() { a.printConversations(all) })
		}),
	}
	flags := command.Flags()
	flags.StringVar(&filter.Search, "search", "", "only those in which all the words of this `text` were said, or with it in the id or the user")
	flags.StringVar(&filter.User, "user", "", "only this user's")
	flags.StringVar(&filter.Agent, "agent", "", "only those that this agent took part in")
	flags.StringVar(&filter.Status, "status", "", "only those whose last turn has this status")
	flags.StringVar(&key, "key", "", "only those of the API key with this id or name")
	addOrgFlag(command, &org, "only this organisation's")
	flags.IntVar(&limit, "limit", store.DefaultPage, "the most to list, or 0 for all")
	return command
}

func (a *application) printConversations(conversations []view.Listed) {
	if len(conversations) == 0 {
		a.printf("No conversation was found.\n")
		return
	}
	header := []string{"ID", "USER", "TURNS", "STATUS", "ACTIVE", "LAST TURN"}
	if slices.ContainsFunc(conversations, func(c view.Listed) bool { return c.Snippet != nil }) {
		header = append(header, "SAID")
	}
	var rows [][]string
	for _, c := range conversations {
		row := []string{c.ID, c.User, strconv.Itoa(c.LastTurn), c.Status, c.Active, c.UpdatedAt.Format(timeLayout), snippetLine(c.Snippet)}
		rows = append(rows, row[:len(header)])
	}
	a.table(header, rows)
}

func snippetLine(snippet *store.Snippet) string {
	if snippet == nil {
		return ""
	}
	line := snippet.Speaker + ": "
	for _, part := range snippet.Parts {
		line += part.Text
	}
	return line
}

func (a *application) resetConversationCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "reset ID",
		Short:   "Clear a conversation's pointer, its agents' states and any escalation",
		Example: "  baton conversations reset c1",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.withHost(ctx, func(host *app.App) error {
				if _, err := host.Store.Conversation(ctx, args[0]); err != nil {
					return err
				}
				result, err := host.Turns.Run(ctx, turn.Request{Conversation: args[0], Message: turn.ResetMessage})
				if err != nil {
					return err
				}
				return a.report(result, func() { a.printf("%s is reset.\n", args[0]) })
			})
		},
	}
}

func (a *application) deleteConversationCommand() *cobra.Command {
	var user, key, org string
	command := &cobra.Command{
		Use:   "delete ID | --user USER",
		Short: "Erase a conversation, or all that is kept of a user",
		Long: `Erase a conversation's content for good. A tombstone stays, so that the trail still verifies.
With --user, erase that user's conversations and what agents keep for the user in kv. Each API key
has users of its own: without --key, the user of that name is erased under every key.`,
		Example: "  baton conversations delete c1\n  baton conversations delete --user u-17 --key web-shop",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.inStore(func(command *cobra.Command, args []string, stored *store.Store) error {
			if (len(args) == 1) == (user != "") || user == "" && key != "" {
				return usagef("name either one conversation, or a user with --user; --key goes with --user")
			}
			if org != "" && (user == "" || key != "") {
				return usagef("--org goes with --user, in place of --key")
			}
			ctx, reason, erased := command.Context(), "asked for by "+operator(), 1
			owner, errKey := ownerOf(ctx, stored, key)
			within, errOrg := orgID(ctx, stored, org)
			err := cmp.Or(errKey, errOrg)
			switch {
			case err != nil:
			case user == "":
				err = stored.Erase(ctx, args[0], reason)
			case key == "":
				erased, err = stored.EraseUserIn(ctx, within, user, reason)
			default:
				erased, err = stored.EraseUser(ctx, owner, user, reason)
			}
			if err != nil {
				return err
			}
			return a.report(map[string]int{"erased": erased}, func() { a.printf("Erased %s.\n", prose.Count(erased, "conversation")) })
		}),
	}
	command.Flags().StringVar(&user, "user", "", "erase this user's conversations and kv")
	command.Flags().StringVar(&key, "key", "", "only the user of the API key with this id or name")
	addOrgFlag(command, &org, "only the users of that name in this organisation")
	return command
}
