package cli

import (
	"context"
	"io"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"

	"golang.org/x/term"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/sandbox"
)

// application is one run of the command: its streams, its environment and its common flags.
type application struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	getenv         func(string) string

	flags   config.Flags
	json    bool
	verbose bool
	parsed  bool
}

func (a *application) config() (*config.Config, error) {
	cfg, err := config.Load(a.flags, a.getenv)
	if err != nil {
		return nil, usageError{err}
	}
	return cfg, nil
}

// withHost opens the configured host for the length of use.
func (a *application) withHost(ctx context.Context, use func(*app.App) error) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	return a.withHostOf(ctx, cfg, use)
}

func (a *application) withHostOf(ctx context.Context, cfg *config.Config, use func(*app.App) error) error {
	return a.withHostOn(ctx, cfg, nil, use)
}

// withHostOn uses the caller's engine, unless that is nil.
func (a *application) withHostOn(ctx context.Context, cfg *config.Config, runtime *sandbox.Runtime, use func(*app.App) error) error {
	return a.withHostFrom(ctx, app.Options{Config: cfg, Runtime: runtime}, use)
}

func (a *application) withHostFrom(ctx context.Context, options app.Options, use func(*app.App) error) error {
	options.Log, options.Getenv, options.Progress = a.logger(), a.getenv, a.showLoading
	host, err := app.Open(ctx, options)
	a.status("")
	if err != nil {
		return err
	}
	defer host.Close()
	return use(host)
}

// withAgents is withHost for a command that is pointless without agents.
func (a *application) withAgents(ctx context.Context, use func(*app.App) error) error {
	return a.withHost(ctx, func(host *app.App) error {
		if len(host.Agents.Roster().Agents) == 0 {
			return noAgents(host.Config.Plugins)
		}
		return use(host)
	})
}

func noAgents(folder string) error {
	return usagef("there are no agents: put .wasm plugins in %s, name another folder with --plugins, or try `baton demo`", folder)
}

func (a *application) showLoading(path string) { a.status("loading " + filepath.Base(path)) }

// withStore opens the store alone, for a command that runs no agent.
func (a *application) withStore(ctx context.Context, use func(*config.Config, *store.Store) error) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	stored, err := app.OpenStoreToRead(ctx, cfg)
	if err != nil {
		return err
	}
	defer stored.Close()
	return use(cfg, stored)
}

// withRuntime opens the engine alone, for a command that examines files.
func (a *application) withRuntime(use func(*config.Config, *sandbox.Runtime) error) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	runtime, err := app.OpenRuntime(cfg, a.getenv)
	if err != nil {
		return err
	}
	defer runtime.Close()
	return use(cfg, runtime)
}

func (a *application) logger() *slog.Logger {
	level := slog.LevelWarn
	if a.verbose {
		level = slog.LevelDebug
	}
	return slog.New(&lineHandler{application: a, level: level})
}

// status shows what the command is busy with on a terminal's last line. An empty text clears it.
func (a *application) status(text string) {
	if isTerminal(a.stderr) {
		_, _ = io.WriteString(a.stderr, "\r\x1b[K"+terminal.Line(text))
	}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// operator names the person at the keyboard, for the trail.
func operator() string {
	if current, err := user.Current(); err == nil {
		return "cli:" + current.Username
	}
	return "cli"
}
