package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// backup writes under another name first, so that a file at path is always a whole backup.
func (d *sqlite) backup(ctx context.Context, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%w: %s exists already; name a new file", ErrConflict, path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-*")
	if err != nil {
		return fmt.Errorf("cannot write the backup: %w", err)
	}
	defer os.Remove(partial.Name())
	defer partial.Close()

	// The pooled readers may not write, even to another file.
	source, err := sql.Open("sqlite", d.source())
	if err != nil {
		return err
	}
	defer source.Close()
	if _, err := source.ExecContext(ctx, `VACUUM INTO $1`, partial.Name()); err != nil {
		return fmt.Errorf("cannot write the backup: %w", session{ctx: ctx}.explain(err))
	}
	if err := errors.Join(partial.Sync(), partial.Close()); err != nil {
		return fmt.Errorf("cannot write the backup: %w", err)
	}
	return os.Rename(partial.Name(), path)
}
