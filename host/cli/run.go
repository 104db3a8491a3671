package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/devkit/crash"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
)

func init() { register(forAnyone, (*application).runCommand) }

// encloses reports whether a request has something to send beside its message, which may then be empty.
func encloses(request host.Request) bool { return request.Data != nil || len(request.Attachments) > 0 }

func (a *application) runCommand() *cobra.Command {
	var flags turnFlags
	var saveTo string
	command := &cobra.Command{
		Use:   "run [MESSAGE...]",
		Short: "Take one turn for each argument, or for each line of stdin",
		Example: `  baton run "I was charged twice" "how often am I billed?"
  baton run --conversation c1 --json < messages.txt
  baton run --attach receipt.pdf --save answers "is this charge right?"`,
		RunE: func(command *cobra.Command, args []string) error {
			request, err := flags.request(a.getenv)
			if err != nil {
				return err
			}
			for i, message := range args {
				if strings.TrimSpace(message) == "" && (i > 0 || !encloses(request)) {
					return usagef("message %d is empty; say what the agents should help with", i+1)
				}
			}
			if len(args) == 0 && isTerminal(a.stdin) {
				return usagef("give a message, which may be \"\" beside a file or data; pipe some in; or use `baton chat`")
			}
			return a.withAPI(command.Context(), embedding{needsAgents: true}, func(agents *host.Host) error {
				return a.runTurns(command.Context(), agents, request, a.messages(command.Context(), args), saveTo)
			})
		},
	}
	flags.add(command)
	flags.addOrg(command)
	command.Flags().StringVar(&saveTo, "save", "", "save the answers' files in this `folder`")
	return command
}

func (a *application) runTurns(ctx context.Context, agents *host.Host, request host.Request, messages iter.Seq2[string, error], saveTo string) error {
	var crashes crash.Log
	request.Events = decoding(func(_, agent string, payload any) { a.printCrash(agent, crashes.Note(payload)) })
	turns, outcome := 0, error(nil)
	for message, err := range messages {
		if err != nil {
			return err
		}
		request.Message = message
		result, err := agents.Turn(ctx, request)
		if err != nil {
			return err
		}
		if err := a.printResult(result); err != nil {
			return err
		}
		if saveTo != "" {
			if err := a.saveFiles(ctx, agents.OpenAttachment, result.Conversation, result.Attachments, saveTo); err != nil {
				return err
			}
		}
		request.Data, request.Attachments = nil, nil
		if turns++; result.Status == host.StatusFailed {
			outcome = errReported
		}
	}
	if turns == 0 {
		return usagef("the input is empty; give a message as an argument, or one on each line of stdin")
	}
	if !a.json {
		a.notef("Continue with --conversation %s", request.Conversation)
	}
	return outcome
}

// printResult prints a turn's text, and on stderr how it came about.
func (a *application) printResult(result host.Result) error {
	return a.report(result, func() {
		a.printf("%s\n", result.Text)
		for _, line := range footnotes(result) {
			fmt.Fprintln(a.stderr, a.styled(a.stderr, dim, line))
		}
	})
}

// printCrash shows on stderr how a guest's call ended, if there are lines for that.
func (a *application) printCrash(agent string, lines []string) {
	if len(lines) > 0 {
		a.notef("  ! %s: %s", agent, strings.Join(lines, "\n      "))
	}
}

// footnotes says what files an answer has, who gave it, at what cost, and what went wrong.
func footnotes(result host.Result) []string {
	var steps []string
	lines := describeFiles(result.Attachments)
	for _, defect := range result.Defects {
		lines = append(lines, "  ! "+describeDefect(defect))
	}
	for _, task := range result.Delegations {
		lines = append(lines, terminal.Line(fmt.Sprintf("  %s delegated to %s: %s", task.From, task.To, task.Status)))
	}
	for _, step := range result.Path {
		steps = append(steps, fmt.Sprintf("%s (%s)", step.Agent, step.Via))
	}
	facts := []string{strings.Join(steps, " → "), prose.Count(result.Usage.RouterCalls, "router call"), prose.Count(result.Usage.ModelCalls, "model call")}
	if len(steps) == 0 {
		facts[0] = "no agent"
	}
	if result.Status != host.StatusOK {
		facts = append(facts, result.Status)
	}
	lines = append(lines, "  ["+strings.Join(facts, ", ")+"]")
	if pending := result.Approval; pending != nil && pending.By != config.ByUser {
		lines = append(lines, fmt.Sprintf("  Decide with `baton approvals approve %s`, or deny.", pending.ID))
	}
	return lines
}

func describeDefect(defect host.Defect) string {
	at := ""
	if defect.Field != "" {
		at = " at " + defect.Field
	}
	return terminal.Line(fmt.Sprintf("%s: %s%s: %s", defect.Agent, defect.Code, at, defect.Message))
}

// messages yields the arguments, or without any the lines of stdin that are not blank.
func (a *application) messages(ctx context.Context, args []string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for _, message := range args {
			if !yield(message, nil) {
				return
			}
		}
		if len(args) > 0 {
			return
		}
		input := newLines(a.stdin)
		for {
			line, err := input.next(ctx)
			if errors.Is(err, io.EOF) || ((line != "" || err != nil) && !yield(line, err)) || err != nil {
				return
			}
		}
	}
}
