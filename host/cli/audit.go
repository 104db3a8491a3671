package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/atomicfile"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/terminal"
	"github.com/baton/baton/host/internal/text/textfile"
)

func init() { register(forReviewers, (*application).auditCommand) }

func (a *application) auditCommand() *cobra.Command {
	return parent("audit", "Read, verify and export the trail of what agents did", "  baton audit log --denied\n  baton audit verify",
		a.auditLogCommand(), a.auditTraceCommand(), a.auditReportCommand(),
		a.auditVerifyCommand(), a.auditCheckpointCommand(), a.auditExportCommand(), a.auditPruneCommand())
}

// withTrail is withStore for a command that must not make a database, since an empty one verifies.
func (a *application) withTrail(ctx context.Context, use func(*config.Config, *store.Store) error) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	if lacksDatabase(cfg) {
		return usagef("there is no database in %s; name the data folder with --data, or a bundle with --bundle", cfg.Data)
	}
	return asWrongCall(a.withStore(ctx, use))
}

func lacksDatabase(cfg *config.Config) bool {
	_, err := os.Stat(filepath.Join(cfg.Data, "baton.db"))
	return cfg.Database == "" && errors.Is(err, os.ErrNotExist)
}

// withSource opens the bundle if one is named, and otherwise the store.
func (a *application) withSource(ctx context.Context, bundlePath string, use func(audit.Source) error) error {
	if bundlePath == "" {
		return a.withTrail(ctx, func(_ *config.Config, stored *store.Store) error { return use(stored) })
	}
	return withBundle(bundlePath, func(bundle *audit.Bundle) error { return use(bundle) })
}

func withBundle(path string, use func(*audit.Bundle) error) error {
	bundle, err := audit.OpenBundle(path)
	if err != nil {
		return usageError{err}
	}
	defer bundle.Close()
	return asWrongCall(use(bundle))
}

func asWrongCall(err error) error {
	if errors.Is(err, audit.ErrUnreadable) || errors.Is(err, store.ErrInvalid) {
		return usageError{err}
	}
	return err
}

func bundleFlag(command *cobra.Command, path *string) {
	command.Flags().StringVar(path, "bundle", "", "read this exported `file`, and no database")
}

// argumentFor lets a command's only argument stand for one of its flags.
func argumentFor(flag string) cobra.PositionalArgs {
	return cobra.MatchAll(cobra.MaximumNArgs(1), func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		if command.Flags().Changed(flag) {
			return fmt.Errorf("name the %s once: as the argument, or with --%[1]s", flag)
		}
		return command.Flags().Set(flag, args[0])
	})
}

// hintAtConversations adds the next step to the error for a conversation that is not there.
func hintAtConversations(err error, otherwise string) error {
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("%w; `baton conversations list` lists them, and %s", err, otherwise)
	}
	return err
}

func periodFlags(command *cobra.Command, since, until *time.Time) {
	command.Flags().Var((*momentFlag)(since), "since", "from this time on: 2026-06-02, 2026-06-02T09:00:00Z, or an age such as 90m or 7d")
	command.Flags().Var((*momentFlag)(until), "until", "before this time, written as for --since")
}

// momentFlag is a point in time. Without a zone it is UTC, as the trail is shown.
type momentFlag time.Time

func (m *momentFlag) Type() string   { return "time" }
func (m *momentFlag) String() string { return "" }

func (m *momentFlag) Set(text string) error {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			*m = momentFlag(at)
			return nil
		}
	}
	age, err := textfile.ParseDuration(text)
	if err != nil {
		return errors.New("write a date (2026-06-02), a time (2026-06-02T09:00:00Z) or an age (90m, 7d)")
	}
	*m = momentFlag(time.Now().Add(-age))
	return nil
}

// writeOutput writes a file whole or not at all. "-" is stdout.
func (a *application) writeOutput(path string, write func(io.Writer) error) error {
	if path != "-" {
		return atomicfile.Write(path, 0o600, func(file *os.File) error { return write(file) })
	}
	if isTerminal(a.stdout) {
		return usagef("this is not for a terminal; name a file with --output, or redirect it")
	}
	return write(a.stdout)
}

// fieldf prints a value under a label, in a column.
func (a *application) fieldf(label, format string, args ...any) {
	a.printf("  %-11s %s\n", label, terminal.Clip(fmt.Sprintf(format, args...), 600))
}
