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
