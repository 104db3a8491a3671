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
		RunE: func(command *cobra.Command, args []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			// Opening the store would make an empty database, whose copy would pass for a backup.
			if lacksDatabase(cfg) {
				return usagef("there is no database in %s; name the data folder with --data", cfg.Data)
			}
			path := append(args, time.Now().UTC().Format("baton-20060102-150405.db"))[0]
			err = store.Backup(command.Context(), store.Options{Dir: cfg.Data, URL: cfg.Database, OrReadOnly: true}, path)
			if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, store.ErrConflict) {
				return usageError{err}
			} else if err != nil {
				return err
			}
			return a.report(map[string]string{"backup": path}, func() { a.printf("The backup is in %s.\n", path) })
		},
	}
}
