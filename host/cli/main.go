// Package cli is the baton command: flags and printing. The commands that take turns and decide approvals
// are built on package host, and the others on its internal packages.
//
// To add a command, write a function that builds its cobra.Command, and [register] that from init.
//
// This package is internal to Baton and makes no promise of compatibility.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/host/internal/turn"
)

// Main runs the command in os.Args, and returns its exit status: 0 for success, 1 for a failed check
// or turn, and 2 for a wrong call or configuration.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks for an orderly end, and the second ends the process.
	context.AfterFunc(ctx, stop)
	a := &application{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, getenv: os.Getenv}
	return a.run(ctx, os.Args[1:])
}

// The groups under which `baton help` lists the commands.
const (
	forAnyone    = "anyone"
	forVendors   = "vendor"
	forOperators = "operator"
	forReviewers = "reviewer"
)

type registered struct {
	group string
	build func(*application) *cobra.Command
}

var commands []registered

// register adds commands to a group. Each file registers its own.
func register(group string, builders ...func(*application) *cobra.Command) {
	for _, build := range builders {
		commands = append(commands, registered{group, build})
	}
}

func (a *application) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "baton",
		Short:         "Run third-party AI agents as sandboxed WebAssembly plugins",
		Example:       "  baton demo",
		SilenceErrors: true,
		SilenceUsage:  true,
		// Whatever fails up to here is a wrong call. Cobra would check the flags that exclude each other only afterwards.
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := command.ValidateFlagGroups()
			a.parsed = err == nil
			return err
		},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.flags.Config, "config", "", "configuration `file` (default ./baton.yaml, if there is one)")
	flags.StringVar(&a.flags.Plugins, "plugins", "", "`folder` of .wasm files (default ./plugins)")
	flags.StringVar(&a.flags.Data, "data", "", "`folder` for the database (default ./.baton)")
	flags.StringVar(&a.flags.Engine, "engine", "", "wazero (the default) or wasmtime")
	flags.BoolVar(&a.json, "json", false, "print results as JSON")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "show the agents' logs and the host's")

	root.AddGroup(
		&cobra.Group{ID: forAnyone, Title: "Talk to agents:"},
		&cobra.Group{ID: forVendors, Title: "Make and publish a plugin:"},
		&cobra.Group{ID: forOperators, Title: "Run a marketplace:"},
		&cobra.Group{ID: forReviewers, Title: "Review a plugin:"},
	)
	for _, entry := range commands {
		command := entry.build(a)
		command.GroupID = entry.group
		root.AddCommand(command)
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	return root
}

// parent is a command that only holds others. It refuses an unknown one, which cobra would not.
func parent(use, short, example string, children ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Example: example, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	command.AddCommand(children...)
	return command
}

func (a *application) run(ctx context.Context, args []string) int {
	root := a.root()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return 1
	case errors.Is(err, context.Canceled) && ctx.Err() != nil:
		fmt.Fprintln(a.stderr, "baton: interrupted")
		return 1
	}
	fmt.Fprintln(a.stderr, "baton: "+terminal.Clean(err.Error()))
	if !a.parsed {
		fmt.Fprintf(a.stderr, "See `%s --help`.\n", command.CommandPath())
	}
	if !a.parsed || isWrongCall(err) {
		return 2
	}
	return 1
}

// errReported ends a command with status 1, once it has printed what failed.
var errReported = errors.New("failed")

// usageError ends a command with status 2.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func isWrongCall(err error) bool {
	return errors.As(err, new(usageError)) || config.IsMistake(err) || errors.Is(err, store.ErrNotFound) ||
		(turn.IsCallersFault(err) && !errors.Is(err, turn.ErrConflict))
}
