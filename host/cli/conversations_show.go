package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
)

func (a *application) showConversationCommand() *cobra.Command {
	var saveTo string
	command := &cobra.Command{
		Use:     "show ID",
		Short:   "Print a conversation, with who answered each turn",
		Example: "  baton conversations show c1\n  baton conversations show c1 --save files",
		Args:    cobra.ExactArgs(1),
		RunE: a.inStore(func(command *cobra.Command, args []string, stored *store.Store) error {
			transcript, err := view.ReadTranscript(command.Context(), stored, args[0])
			if err == nil {
				err = a.report(transcript, func() { a.printTranscript(transcript) })
			}
			if err != nil || saveTo == "" {
				return err
			}
			open := func(ctx context.Context, conversation, id string) (*view.File, error) {
				return view.OpenAttachment(ctx, stored, conversation, id)
			}
			return a.saveFiles(command.Context(), open, transcript.ID, filesOf(transcript), saveTo)
		}),
	}
	command.Flags().StringVar(&saveTo, "save", "", "save the files of its messages and answers in this `folder`")
	return command
}

// filesOf lists each file once.
func filesOf(transcript view.Transcript) (files []abi.Attachment) {
	for _, t := range transcript.Turns {
		for _, file := range slices.Concat(t.MessageAttachments, t.Attachments) {
			if !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files
}

func (a *application) printTranscript(transcript view.Transcript) {
	holder := cmp.Or(transcript.Active, "no agent")
	if transcript.Status == record.StatusEscalated {
		holder = "the staff"
	}
	a.printf("%s, of user %s: %s, now with %s\n", transcript.ID, transcript.User, prose.Count(transcript.LastTurn, "turn"), holder)
	for _, t := range transcript.Turns {
		a.printf("\nturn %d, %s", t.Turn, t.At.Format(timeLayout))
		if t.Parent != t.Turn-1 {
			a.printf(", a branch from turn %d", t.Parent)
		}
		speaker, notes := cmp.Or(t.Agent, "baton"), footnotes(t.Result)
		switch t.Cause {
		case record.CauseApproval:
			a.printf(", once the approval was settled\n")
		case record.CauseReply:
			a.printf(", a reply by %s\n", terminal.Line(t.Staff))
			notes = describeFiles(t.Attachments)
		case record.CauseHandBack:
			a.printf(", handed back by %s to %s\n", terminal.Line(t.Staff), cmp.Or(t.Active, "the router"))
			speaker, notes = "baton", nil
		default:
			a.printf("\n")
			enclosed := describeFiles(t.MessageAttachments)
			if t.MessageData != nil {
				enclosed = append(enclosed, "  data: "+terminal.Clip(string(t.MessageData), 200))
			}
			a.printWords("user", t.Message, enclosed)
		}
		a.printWords(speaker, t.Text, notes)
	}
}

// printWords indents further lines, so that nobody's text can pass for another's turn.
func (a *application) printWords(speaker, text string, notes []string) {
	a.printf("%s> %s\n", speaker, strings.Join(slices.Concat([]string{strings.ReplaceAll(text, "\n", "\n    ")}, notes), "\n"))
}
