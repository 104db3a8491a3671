package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/devkit/crash"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/text/prose"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/host/internal/turn"
)

func init() { register(forAnyone, (*application).chatCommand) }

const chatHelp = "/reset leaves the current agent, /forget also clears what the agents can read of the conversation,\n/attach FILE sends a file with your next message, /save [FOLDER] saves the last answer's files,\n/agents lists the agents, /why explains the last turn, /quit leaves."

// quickestAnswer is less than anyone needs to read a question. A line that comes sooner was typed ahead.
const quickestAnswer = 100 * time.Millisecond

func (a *application) chatCommand() *cobra.Command {
	var flags turnFlags
	command := &cobra.Command{
		Use:     "chat",
		Short:   "Talk to the agents, with answers streamed",
		Long:    "Talk to the agents, with answers streamed.\n\n" + chatHelp,
		Example: "  baton chat --plugins plugins",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			request, err := flags.request(a.getenv)
			if err != nil {
				return err
			}
			return a.withAPI(command.Context(), embedding{staysUp: true, needsAgents: true}, func(agents *host.Host) error {
				return (&chat{application: a, agents: agents, request: request}).loop(command.Context())
			})
		},
	}
	flags.add(command)
	flags.addOrg(command)
	return command
}

// chat is one conversation at a terminal.
type chat struct {
	*application
	agents interface {
		Turn(context.Context, host.Request) (host.Result, error)
		Agents() []host.Agent
		OpenAttachment(ctx context.Context, conversation, id string) (*host.StoredFile, error)
	}
	// request has the data and files for the next message.
	request host.Request
	// narrate prints each event as it happens, and not only for /why. It returns no lines for most.
	narrate func(kind, agent string, payload any) []string
	// prepare, if set, runs before each line is obeyed.
	prepare func(context.Context)

	// busy is held while a line is obeyed, for whoever else would print.
	busy    sync.Mutex
	crashes crash.Log
	why     []string
	// files are those of the last answer that had any.
	files   []abi.Attachment
	speaker string
	midLine bool
	// asking is set while the host waits for the user's yes.
	asking bool
}

// loop takes turns until the input ends or the user leaves.
func (c *chat) loop(ctx context.Context) error {
	c.notef("Conversation %s. %s", c.request.Conversation, chatHelp)
	input := newLines(c.stdin)
	for {
		c.prompt()
		prompted := time.Now()
		line, err := input.next(ctx)
		switch {
		case errors.Is(err, io.EOF), ctx.Err() != nil, line == "/quit", line == "/exit":
			return nil
		case err != nil:
			return err
		case c.asking && isTerminal(c.stdin) && time.Since(prompted) < quickestAnswer:
			c.notef("%q was typed before the question, so it is not taken for your answer.", line)
			continue
		}
		if err := c.obey(ctx, line); err != nil && ctx.Err() == nil {
			c.notef("baton: %v", err)
		}
	}
}

func (c *chat) prompt() {
	if isTerminal(c.stdin) {
		fmt.Fprint(c.stderr, "\n"+c.styled(c.stderr, bold, "you> "))
	}
}

func (c *chat) obey(ctx context.Context, line string) error {
	c.busy.Lock()
	defer c.busy.Unlock()
	if c.prepare != nil {
		c.prepare(ctx)
	}
	switch verb, rest, _ := strings.Cut(line, " "); {
	case line == "":
	case verb == "/attach" && rest != "":
		return c.attach(pastedPath(rest))
	case verb == "/save" && len(c.files) == 0:
		c.printf("No answer has had a file yet.\n")
	case verb == "/save":
		return c.saveFiles(ctx, c.agents.OpenAttachment, c.request.Conversation, c.files, cmp.Or(pastedPath(rest), "."))
	case line == "/agents":
		c.printAgents(c.agents.Agents())
	case line == "/why" && len(c.why) == 0:
		c.printf("No agent has been chosen yet.\n")
	case line == "/why":
		c.printf("%s\n", strings.Join(c.why, "\n"))
	case !turn.IsCommand(line) && strings.HasPrefix(line, "/") && !strings.ContainsAny(line[1:], " /"):
		c.notef("%s", chatHelp)
	default:
		_, err := c.say(ctx, line)
		return err
	}
	return nil
}

// pastedPath undoes what a terminal does to the name of a file that is dropped on it.
func pastedPath(text string) string {
	return strings.ReplaceAll(strings.Trim(strings.TrimSpace(text), `'"`), `\ `, " ")
}

func (c *chat) attach(path string) error {
	files, err := attach(c.request.Attachments, path)
	if err == nil {
		c.request.Attachments = files
		c.notef("Your next message will have %s.", prose.Count(len(files), "file"))
	}
	return err
}

// say takes one turn, and prints the answer as it comes.
func (c *chat) say(ctx context.Context, message string) (host.Result, error) {
	request := c.request
	if turn.IsCommand(message) {
		request.Data, request.Attachments = nil, nil
	} else {
		c.request.Data, c.request.Attachments = nil, nil // Even if they are refused, so that the chat can go on.
	}
	request.Message, request.Events = message, decoding(c.note)
	c.why, c.speaker = nil, "\x00"
	if !c.json {
		request.Stream = c.stream
	}
	result, err := c.agents.Turn(ctx, request)
	c.endLine()
	if err != nil && len(request.Attachments) > 0 {
		err = fmt.Errorf("%w\nNothing was sent, and no file is attached any more", err)
	}
	if err != nil {
		return result, err
	}
	if len(result.Attachments) > 0 {
		c.files = result.Attachments
	}
	c.asking = result.Approval != nil && result.Approval.By == config.ByUser
	return result, c.report(result, func() { c.aside(footnotes(result)) })
}

func (c *chat) note(kind, agent string, payload any) {
	if progress, ok := payload.(mcp.Progress); ok {
		if !c.json {
			c.aside([]string{describeProgress(progress)})
		}
		return
	}
	c.why = append(c.why, explainEvent(kind, agent, payload)...)
	if c.narrate != nil && !c.json {
		c.aside(c.narrate(kind, agent, payload))
	}
	if lines := c.crashes.Note(payload); lines != nil {
		c.endLine()
		c.printCrash(agent, lines)
	}
}

func describeProgress(p mcp.Progress) string {
	done := fmt.Sprintf("%g", p.Progress)
	if p.Total > 0 {
		done += fmt.Sprintf(" of %g", p.Total)
	}
	return "  " + terminal.Line(fmt.Sprintf("%s: %s %s", p.Tool, done, p.Message))
}

func (c *chat) stream(agent, text string) {
	if agent != c.speaker {
		c.endLine()
		c.speaker, text = agent, strings.TrimLeft(text, "\n")
		if agent == "" {
			agent = "baton"
		}
		fmt.Fprint(c.stdout, c.styled(c.stdout, bold, agent+"> "))
	}
	// Further lines are indented, so that an agent cannot pass its text off as another speaker's.
	c.printf("%s", strings.ReplaceAll(text, "\n", "\n    "))
	c.midLine = true
}

func (c *chat) aside(lines []string) {
	for _, line := range lines {
		c.endLine()
		fmt.Fprintln(c.stdout, c.styled(c.stdout, dim, line))
	}
}

func (c *chat) endLine() {
	if c.midLine {
		fmt.Fprintln(c.stdout)
		c.midLine = false
	}
}
