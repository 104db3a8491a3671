package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/server"
	"github.com/baton/baton/host/internal/server/telemetry"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/prose"
)

func init() { register(forOperators, (*application).serveCommand) }

func (a *application) serveCommand() *cobra.Command {
	var profile string
	command := &cobra.Command{
		Use:   "serve",
		Short: "Serve the agents over HTTP: the native API, OpenAI's protocol, A2A and the console",
		Long: `Serve the agents over HTTP: the native API, OpenAI's protocol, A2A and the console. On loopback no
key is needed until one has been made; any other address needs keys. Changes to agents and keys are
taken up while it runs. An interrupt lets the requests in progress finish.`,
		Example: "  baton serve\n  baton keys add ops --role admin && baton serve --listen :8080",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			cfg, err := a.config()
			if err != nil {
				return err
			}
			if a.verbose {
				cfg.Server.Log.Level = "debug"
			}
			log := telemetry.NewLogger(a.stderr, isTerminal(a.stderr), cfg.Server.Log)
			progress := func(path string) { log.Info(app.Loading, "file", path) }
			host, err := app.Open(ctx, app.Options{Config: cfg, Log: log, Getenv: a.getenv, Progress: progress})
			if err != nil {
				return err
			}
			defer host.Close()
			if len(host.Agents.Roster().Agents) == 0 {
				log.Warn("there are no agents yet; put .wasm plugins in the folder, or use `baton install`", "folder", cfg.Plugins)
			}
			if !cfg.Strict {
				log.Warn(config.NotStrict)
			}
			stop, err := telemetry.Profile(profile)
			if err != nil {
				return usageError{err}
			}
			return errors.Join(a.serveHost(ctx, host), stop())
		},
	}
	a.listenFlag(command)
	command.Flags().StringVar(&profile, "cpu-profile", "", "write a CPU profile of the whole run to this `file`, for go tool pprof")
	return command
}

func (a *application) listenFlag(command *cobra.Command) {
	command.Flags().StringVar(&a.flags.Listen, "listen", "", "`address` to listen on (default 127.0.0.1:8080); port 0 takes a free one")
}

// serveHost serves an open host until ctx ends. Once it is listening, it prints where.
func (a *application) serveHost(ctx context.Context, host *app.App) error {
	tracing, err := telemetry.StartTracing(ctx, host.Config.Server.Traces, host.Log)
	if err != nil {
		return usageError{err}
	}
	defer tracing.Close()
	listening, err := server.Listen(host, tracing)
	if errors.Is(err, store.ErrUnavailable) {
		return err
	} else if err != nil {
		return usageError{err}
	}
	url, agents, keys := listening.URL(), len(host.Agents.Roster().Agents), listening.KeysRequired()
	// Whether or not anyone reads this, the server runs.
	_ = a.report(map[string]any{"url": url, "agents": agents, "keys_required": keys}, func() {
		a.printf("Serving %s at %s, %s.\n", prose.Count(agents, "agent"), url, map[bool]string{true: "to callers with keys", false: "with no key needed"}[keys])
	})
	return errors.Join(listening.Serve(ctx), host.Shutdown())
}
