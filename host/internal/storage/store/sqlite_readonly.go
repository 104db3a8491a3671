package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// readOnly is a SQLite database that could not be opened for writing. It changes none of its files.
type readOnly struct {
	*sqlite
	// refusal is why, and answers every write.
	refusal error
	// unchanged fails if a writer has come where no lock could keep it out.
	unchanged func() error
	// scratch is the temporary folder of a copy, if one is read instead.
	scratch string
}

// openReadOnly reads a database in place where SQLite can, and otherwise a copy of it.
func openReadOnly(ctx context.Context, dir string, refusal error) (database, error) {
	path, err := filepath.Abs(filepath.Join(dir, sqliteFile))
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil, refusal
	}
	d := &readOnly{refusal: refusal, unchanged: func() error { return nil }}
	if err := d.open(ctx, path); err != nil {
		d.close()
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return d, nil
}

func (d *readOnly) open(ctx context.Context, path string) error {
	log, noLog := os.Stat(path + "-wal")
	_, noIndex := os.Stat(path + "-shm")
	if noLog != nil && !errors.Is(noLog, fs.ErrNotExist) {
		return noLog
	}
	d.sqlite = &sqlite{path: path}
	switch {
	case noLog == nil && noIndex == nil:
		// SQLite follows a live writer by its locks, and recovers a dead one's log in memory.
		d.parameters = "&mode=ro&readonly_shm=1"
	case noLog != nil || log.Size() == 0:
		// SQLite would want to make both files. This takes no lock, and ignores any log.
		d.parameters, d.unchanged = "&mode=ro&immutable=1", watch(path)
	default:
		return d.openCopy(ctx, path)
	}
	if err := d.openReaders(); err != nil {
		return err
	}
	var current bool
	err := d.pool(ctx, func(q session) (err error) {
		current, err = isCurrent(q)
		return err
	})
	if err != nil || current {
		return err
	}
	d.readers.Close()
	return d.openCopy(ctx, path)
}

// openCopy serves a database that must be migrated, or whose log has lost its index.
func (d *readOnly) openCopy(ctx context.Context, path string) (err error) {
	d.sqlite, d.unchanged = nil, func() error { return nil }
	if d.scratch, err = os.MkdirTemp("", "baton-"); err == nil {
		unchanged, copied := watch(path, path+"-wal"), filepath.Join(d.scratch, sqliteFile)
		if err = copyFile(copied+"-wal", path+"-wal"); err == nil || errors.Is(err, fs.ErrNotExist) {
			err = errors.Join(copyFile(copied, path), unchanged())
		}
	}
	if err != nil {
		return fmt.Errorf("making a copy in %s: %w", os.TempDir(), err)
	}
	d.sqlite, err = openSQLite(ctx, d.scratch)
	return err
}

func copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// watch returns a check that none of some files has been written, made or removed since.
func watch(paths ...string) func() error {
	look := func() (state string) {
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil {
				state += fmt.Sprintln(path, info.Size(), info.ModTime().UnixNano())
			}
		}
		return state
	}
	before := look()
	return func() error {
		if look() != before {
			return fmt.Errorf("%w: %s changed while it was being read; try again", ErrUnavailable, paths[0])
		}
		return nil
	}
}

// trusted gives the outcome of a read, unless the file changed under it.
func (d *readOnly) trusted(err error) error {
	if changed := d.unchanged(); changed != nil {
		return changed
	}
	return err
}

func (d *readOnly) pool(ctx context.Context, fn func(session) error) error {
	return d.trusted(d.sqlite.pool(ctx, fn))
}

func (d *readOnly) snapshot(ctx context.Context, limit timing, fn func(session) error) error {
	return d.trusted(d.sqlite.snapshot(ctx, limit, fn))
}

func (d *readOnly) backup(ctx context.Context, path string) error {
	return d.copyTo(ctx, path, d.trusted)
}

func (d *readOnly) transact(func(session) error) error { return d.refusal }
func (d *readOnly) writable(context.Context) error     { return d.refusal }
func (d *readOnly) scrub(context.Context) error        { return d.refusal }
func (d *readOnly) rewrite(context.Context) error      { return d.refusal }

func (d *readOnly) tryLease(context.Context, string) (string, bool, error) {
	return "", false, d.refusal
}

func (d *readOnly) close() (err error) {
	if d.sqlite != nil {
		err = d.sqlite.close()
	}
	if d.scratch != "" {
		err = errors.Join(err, os.RemoveAll(d.scratch))
	}
	return err
}
