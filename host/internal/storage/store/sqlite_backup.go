package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/baton/baton/host/internal/storage/atomicfile"
)

// Backup is [Store.Backup] for a database that is not open. It does not migrate one that an earlier release
// wrote: that release may still be serving from it, and the copy is the operator's way back to it.
func Backup(ctx context.Context, o Options, path string) error {
	if o.URL != "" {
		return errUsePgDump
	}
	if earlier := openEarlier(ctx, o.Dir); earlier != nil {
		defer earlier.close()
		return earlier.backup(ctx, path)
	}
	s, err := Open(ctx, o)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Backup(ctx, path)
}

// openEarlier opens for reading a database that needs a migration. For any other it returns nil, and
// leaves any fault to [Open], which explains it.
func openEarlier(ctx context.Context, dir string) *sqlite {
	tuneSQLite()
	path, err := filepath.Abs(filepath.Join(dir, sqliteFile))
	d := &sqlite{path: path, parameters: "&mode=ro"}
	if err != nil || d.openReaders() != nil {
		return nil
	}
	if current, err := isCurrent(session{ctx: ctx, runner: d.readStatements}); current || err != nil {
		d.close()
		return nil
	}
	return d
}

func (d *sqlite) backup(ctx context.Context, path string) error {
	return d.copyTo(ctx, path, func(err error) error { return err })
}

// copyTo writes under another name first, so that a file at path is always a whole backup. judge has
// the last word on the outcome.
func (d *sqlite) copyTo(ctx context.Context, path string, judge func(error) error) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%w: %s exists already; name a new file", ErrConflict, path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	// The pooled readers may not write, even to another file.
	source, err := sql.Open("sqlite", d.source())
	if err != nil {
		return err
	}
	defer source.Close()
	return atomicfile.Write(path, 0o600, func(file *os.File) error {
		_, err := source.ExecContext(ctx, `VACUUM INTO $1`, file.Name())
		if err := judge(session{ctx: ctx}.explain(err)); errors.Is(err, ErrFull) {
			return fmt.Errorf("cannot write the backup: there is no room for %s", path)
		} else if err != nil {
			return fmt.Errorf("cannot write the backup: %w", err)
		}
		return nil
	})
}
