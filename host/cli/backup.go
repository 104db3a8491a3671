package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/host/internal/storage/store"
)

func init() { register(forOperators, (*application).backupCommand) }

func (a *application) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup [FILE]",
		Short: "Copy the SQLite database, while the server goes on",
		Long: `Copy the SQLite database to a new file, while the server goes on. The copy has the conversations,
the trail, the keys and the installed agents. To restore it, name it baton.db in an empty data
folder. For PostgreSQL, use pg_dump.`,
		Example: "  baton backup monday.db",
		Args:    cobra.MaximumNArgs(1),
		PreRunE: func(*cobra.Command, []string) error {
			// Opening the store would make an empty database, whose copy would pass for a backup.
			cfg, err := a.config()
			if err == nil && lacksDatabase(cfg) {
				return usagef("there is no database in %s; name the data folder with --data", cfg.Data)
			}
			return err
		},
		RunE: a.inStore(func(command *cobra.Command, args []string, stored *store.Store) error {
			path := append(args, time.Now().UTC().Format("baton-20060102-150405.db"))[0]
			err := stored.Backup(command.Context(), path)
			if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, store.ErrConflict) {
				return usageError{err}
			} else if err != nil {
				return err
			}
			return a.report(map[string]string{"backup": path}, func() { a.printf("The backup is in %s.\n", path) })
		}),
	}
}
