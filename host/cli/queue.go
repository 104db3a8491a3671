package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/host/internal/text/textfile"
)

func init() { register(forOperators, (*application).queueCommand) }

func (a *application) queueCommand() *cobra.Command {
	return parent("queue", "See and answer the conversations that are with the staff, and hand them back", "  baton queue list",
		a.listQueueCommand(), a.replyCommand(), a.handBackCommand())
}

func (a *application) listQueueCommand() *cobra.Command {
	var org string
	command := &cobra.Command{
		Use:     "list",
		Short:   "List the escalated conversations, the oldest first",
		Example: "  baton queue list --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			id, err := a.findOrg(ctx, org)
			if err != nil {
				return err
			}
			return a.withAPI(ctx, embedding{}, func(agents *host.Host) error {
				queue := []host.Escalation{}
				for escalation, err := range agents.Queue(ctx) {
					if err != nil {
						return err
					}
					if id == "" || store.OrgOf(escalation.Owner) == id {
						queue = append(queue, escalation)
					}
				}
				return a.report(queue, func() { a.printQueue(queue) })
			})
		},
	}
	addOrgFlag(command, &org, "only this organisation's")
	return command
}

func (a *application) printQueue(queue []host.Escalation) {
	if len(queue) == 0 {
		a.printf("No conversation is with the staff.\n")
	}
	line := func(label, text string) string { return fmt.Sprintf("  %-12s %s", label, terminal.Line(text)) }
	for _, e := range queue {
		state := "answered"
		if e.Waiting {
			state = "waiting for an answer"
		}
		lines := slices.Concat([]string{line("last message", e.LastMessage.Text)}, describeFiles(e.LastMessage.Attachments))
		if ticket := e.Ticket; ticket != nil {
			lines = append(lines, line("escalated by", cmp.Or(ticket.From, "the host")+": "+ticket.Reason))
			if ticket.Envelope != nil {
				lines = append(lines, explainEnvelope(*ticket.Envelope)...)
			}
			for _, inherited := range ticket.Inherited {
				lines = append(lines, line("in force", inherited.Constraint+" ("+inherited.From+")"))
			}
		}
		a.printf("%s, of user %s: %s, escalated %s\n%s\n\n", e.Conversation, e.User, state, e.Since.Format(timeLayout), strings.Join(lines, "\n"))
	}
}

func (a *application) replyCommand() *cobra.Command {
	var paths []string
	command := &cobra.Command{
		Use:     "reply ID TEXT",
		Short:   "Answer the user of an escalated conversation",
		Example: `  baton queue reply c1 "Your refund is on its way." --attach receipt.pdf`,
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			files, err := attach(nil, paths...)
			if err != nil {
				return err
			}
			return a.withAPI(command.Context(), embedding{}, func(agents *host.Host) error {
				result, err := agents.Reply(command.Context(), host.Reply{Conversation: args[0], By: operator(), Text: args[1], Attachments: files})
				if err != nil {
					return err
				}
				return a.report(result, func() { a.printf("The reply is turn %d of %s.\n", result.Turn, args[0]) })
			})
		},
	}
	command.Flags().StringArrayVar(&paths, "attach", nil, "send this `file` with it; repeat for more")
	return command
}

func (a *application) handBackCommand() *cobra.Command {
	var to, path string
	command := &cobra.Command{
		Use:     "hand-back ID",
		Short:   "End an escalation, and say which agent gets the user's next message",
		Example: "  baton queue hand-back c1\n  baton queue hand-back c1 --to billing --envelope envelope.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			back := host.HandBack{Conversation: args[0], By: operator(), To: to}
			if path != "" {
				text, err := textfile.ReadFile(path)
				if err == nil {
					text, err = textfile.Decode(text)
				}
				if err != nil {
					return usageError{err}
				}
				back.Envelope = json.RawMessage(text)
			}
			return a.withAPI(command.Context(), embedding{}, func(agents *host.Host) error {
				result, err := agents.HandBack(command.Context(), back)
				if err != nil {
					return err
				}
				return a.report(result, func() { a.printf("%s is handed back to %s.\n", args[0], cmp.Or(result.Active, "the router")) })
			})
		},
	}
	command.Flags().StringVar(&to, "to", "", "the `agent` or role (default: the router chooses)")
	command.Flags().StringVar(&path, "envelope", "", "a JSON `file` with what the agent should know, which --to needs")
	return command
}
