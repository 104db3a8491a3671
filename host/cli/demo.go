package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/demo"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/market/showcase"
	"github.com/baton/baton/plugins"
)

func init() { register(forAnyone, (*application).demoCommand) }

const loadingDemo = "loading the agents; the first time, this compiles them to native code"

func (a *application) demoCommand() *cobra.Command {
	var save string
	var examples []string
	var serve bool
	command := &cobra.Command{
		Use:   "demo",
		Short: "Play a support conversation through the example agents",
		Long: `Play a support conversation through the example agents, showing who answered and why. On a
terminal you can then go on with it. It needs no key, network or configuration, and keeps nothing.
With --config, the agents use that file's model. With --serve it sets up a whole marketplace of the
examples, with a catalogue, a trial and organisations, plays conversations through it, and serves it
with the console until it is interrupted.`,
		Example: "  baton demo\n  baton demo --serve\n  baton demo --save plugins",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			if save != "" && serve {
				return usagef("--save only writes the plugins; to serve them, run `baton serve --plugins %s`", save)
			} else if save != "" {
				return plugins.BuildExamples(ctx, save, examples, a.noteBuilding)
			} else if len(examples) > 0 {
				return usagef("--example chooses what --save writes; add --save FOLDER")
			}
			dir, err := os.MkdirTemp("", "baton-demo-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			if serve {
				return a.serveShowcase(ctx, dir)
			}
			return a.playSupportDesk(ctx, dir)
		},
	}
	command.Flags().StringVar(&save, "save", "", "only write the example plugins to this `folder`")
	command.Flags().StringSliceVar(&examples, "example", nil, "with --save, these `names` in place of the support desk: "+strings.Join(plugins.Examples(), ", "))
	command.Flags().BoolVar(&serve, "serve", false, "serve the example agents and the console")
	a.listenFlag(command)
	return command
}

func (a *application) noteBuilding(name string) { a.notef("building the example agent %s", name) }

func (a *application) playSupportDesk(ctx context.Context, dir string) error {
	cfg := demo.Config(dir)
	cfg.Approvals = nil // The support desk alone has no agent that needs one.
	if err := a.adaptDemo(cfg); err != nil {
		return err
	}
	if err := plugins.BuildExamples(ctx, cfg.Plugins, nil, a.noteBuilding); err != nil {
		return err
	}
	a.notef(loadingDemo)
	return a.withHostOf(ctx, cfg, func(host *app.App) error { return a.playDemo(ctx, host) })
}

func (a *application) serveShowcase(ctx context.Context, dir string) error {
	options, err := showcase.Options(dir)
	if err != nil {
		return err
	}
	if err := a.adaptDemo(options.Config); err != nil {
		return err
	}
	if err := showcase.Build(ctx, dir, a.noteBuilding); err != nil {
		return err
	}
	a.notef(loadingDemo)
	return a.withHostFrom(ctx, options, func(host *app.App) error {
		err := showcase.Stage(ctx, host, dir)
		a.status("")
		if err != nil {
			return err
		}
		a.notef("in the Playground, try %q", showcase.Redirect)
		return a.serveHost(ctx, host)
	})
}

// adaptDemo takes the model, the engine and the address from the command line.
func (a *application) adaptDemo(cfg *config.Config) error {
	if a.flags.Config != "" {
		own, err := a.config()
		if err != nil {
			return err
		}
		cfg.Model, cfg.Router, cfg.Engine = own.Model, own.Router, own.Engine
	}
	cfg.Engine = cmp.Or(a.flags.Engine, cfg.Engine)
	cfg.Server.Listen = cmp.Or(a.flags.Listen, cfg.Server.Listen)
	return nil
}

func (a *application) playDemo(ctx context.Context, parts *app.App) error {
	conversation := &chat{application: a, agents: assembled{parts}, request: host.Request{Conversation: "demo"}}
	conversation.narrate = func(kind, agent string, payload any) []string {
		lines := explainEvent(kind, agent, payload)
		for i := range lines {
			lines[i] = "  " + lines[i]
		}
		return lines
	}
	for _, message := range demo.Billing {
		if !a.json {
			fmt.Fprintf(a.stdout, "\n%s%s\n", a.styled(a.stdout, bold, "you> "), message)
		}
		result, err := conversation.say(ctx, message)
		if err != nil {
			return err
		}
		if result.Status == host.StatusFailed {
			return errReported
		}
	}
	if !isTerminal(a.stdin) || !isTerminal(a.stdout) {
		return nil
	}
	a.notef("\nYour turn.")
	return conversation.loop(ctx)
}
