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
	"github.com/baton/baton/plugins"
)

func init() { register(forAnyone, (*application).demoCommand) }

func (a *application) demoCommand() *cobra.Command {
	var save string
	var examples []string
	var serve bool
	command := &cobra.Command{
		Use:   "demo",
		Short: "Play a support conversation through the example agents",
		Long: `Play a support conversation through the example agents, showing who answered and why. On a
terminal you can then go on with it. It needs no key, network or configuration, and keeps nothing.
With --config, the agents use that file's model. With --serve it plays several conversations through
all the examples, and serves them with the console until it is interrupted.`,
		Example: "  baton demo\n  baton demo --serve\n  baton demo --save plugins",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			if save != "" && serve {
				return usagef("--save only writes the plugins; to serve them, run `baton serve --plugins %s`", save)
			} else if save != "" {
				return a.buildExamples(ctx, save, examples)
			} else if len(examples) > 0 {
				return usagef("--example chooses what --save writes; add --save FOLDER")
			}
			if !serve {
				return a.withDemo(ctx, nil, func(host *app.App) error { return a.playDemo(ctx, host) })
			}
			return a.withDemo(ctx, plugins.Examples(), func(host *app.App) error {
				if err := demo.Populate(ctx, host); err != nil {
					return err
				}
				return a.serveHost(ctx, host)
			})
		},
	}
	command.Flags().StringVar(&save, "save", "", "only write the example plugins to this `folder`")
	command.Flags().StringSliceVar(&examples, "example", nil, "with --save, these `names` in place of the support desk: "+strings.Join(plugins.Examples(), ", "))
	command.Flags().BoolVar(&serve, "serve", false, "serve the example agents and the console")
	a.listenFlag(command)
	return command
}

func (a *application) buildExamples(ctx context.Context, dir string, names []string) error {
	return plugins.BuildExamples(ctx, dir, names, func(name string) { a.notef("building the example agent %s", name) })
}

// withDemo opens a host on the example agents, in a folder that it removes afterwards.
func (a *application) withDemo(ctx context.Context, examples []string, use func(*app.App) error) error {
	dir, err := os.MkdirTemp("", "baton-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cfg, err := a.demoConfig(dir)
	if err != nil {
		return err
	}
	if examples == nil {
		cfg.Approvals = nil // The support desk alone has no agent that needs one.
	}
	if err := a.buildExamples(ctx, cfg.Plugins, examples); err != nil {
		return err
	}
	a.notef("loading the agents; the first time, this compiles them to native code")
	return a.withHostOf(ctx, cfg, use)
}

func (a *application) demoConfig(dir string) (*config.Config, error) {
	cfg := demo.Config(dir)
	if a.flags.Config != "" {
		own, err := a.config()
		if err != nil {
			return nil, err
		}
		cfg.Model, cfg.Router, cfg.Engine = own.Model, own.Router, own.Engine
	}
	if a.flags.Engine != "" {
		cfg.Engine = a.flags.Engine
	}
	cfg.Server.Listen = cmp.Or(a.flags.Listen, cfg.Server.Listen)
	return cfg, nil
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
