package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/pressly/goose/v3"
	modernc "modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/baton/baton/host/internal/storage/store/filelock"
)

const (
	sqliteFile = "baton.db"
	// sqliteWait bounds the wait for another process's transaction.
	sqliteWait = 10 * time.Second

	// Offsets in the lock file. Leases take the rest.
	setupLock  = 0
	writerGate = 1
	firstLease = 2
)

// sqlite has one connection that writes and a few that read.
type sqlite struct {
	path, log string
	file      fs.FileInfo
	locks     *filelock.File
	// parameters are added to the driver's name for the database.
	parameters string

	health health

	readers        *sql.DB
	readStatements *statements

	writing         sync.Mutex
	writers         *sql.DB
	writer          *sql.Conn
	writeStatements *statements
	// sweptFrames is how long the log was at this process's last sweep.
	sweptFrames int64
}

// tuneSQLite sets the driver's process-wide switches. Each is refused on systems that
// lack it, where the default is correct too.
var tuneSQLite = sync.OnceFunc(func() {
	_, _ = modernc.Fdatasync(true)
	// Classic locks vanish when any code in the process opens and closes the file.
	_, _ = modernc.OFDLocking(true)
})

func openSQLite(ctx context.Context, dir string) (*sqlite, error) {
	if dir == "" {
		return nil, fmt.Errorf("%w: the store needs a data folder or a database URL", ErrInvalid)
	}
	tuneSQLite()
	path, err := filepath.Abs(filepath.Join(dir, sqliteFile))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w; choose another with --data", err)
	}
	d := &sqlite{path: path}
	if d.locks, err = filelock.Open(path + "-locks"); err != nil {
		return nil, fmt.Errorf("cannot use the data folder: %w; choose another with --data", err)
	}
	if err := d.connect(ctx); err != nil {
		d.close()
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	return d, nil
}

func (d *sqlite) connect(ctx context.Context) (err error) {
	if err := poll(ctx, func() (bool, error) { return d.locks.TryLock(setupLock) }); err != nil {
		return err
	}
	defer d.locks.Unlock(setupLock)
	if err := makePrivate(d.path); err != nil {
		return err
	}
	if d.file, err = os.Stat(d.path); err != nil {
		return err
	}
	if d.log, err = besideDatabase(d.path, "-wal"); err != nil {
		return err
	}
	d.writers, err = sql.Open("sqlite", d.source("journal_mode(WAL)", "synchronous(FULL)", "fullfsync(ON)",
		"secure_delete(ON)", "cache_size(-16384)", "wal_autocheckpoint(0)", "journal_size_limit(67108864)"))
	if err != nil {
		return err
	}
	if err := d.prepare(ctx); err != nil {
		return explainSQLite(err)
	}
	if d.writer, err = d.writers.Conn(ctx); err != nil {
		return explainSQLite(err)
	}
	d.writeStatements = &statements{on: d.writer}
	return d.openReaders()
}

func (d *sqlite) openReaders() (err error) {
	if d.readers, err = sql.Open("sqlite", d.source("query_only(ON)")); err != nil {
		return err
	}
	connections := min(max(8, runtime.GOMAXPROCS(0)), 32)
	d.readers.SetMaxOpenConns(connections)
	d.readers.SetMaxIdleConns(connections)
	d.readStatements = &statements{on: d.readers}
	return nil
}

func (d *sqlite) prepare(ctx context.Context) error {
	tx, err := d.writers.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	found, err := migrate(ctx, tx, goose.DialectSQLite3)
	if err == nil && found == 0 {
		// A new database holds nothing to sweep.
		_, err = tx.ExecContext(ctx, `UPDATE counters SET value = `+unseenWrites+` WHERE name = 'swept_whole'`)
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}

// besideDatabase names one of SQLite's other files, which it keeps where a link leads.
func besideDatabase(path, suffix string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	return path + suffix, err
}

// makePrivate creates the database's file, or closes an existing one to other users.
// SQLite gives its other files the same mode.
func makePrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		return file.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}
	for _, name := range []string{path, path + "-wal", path + "-shm"} {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o077 != 0 {
			// A volume may let us write a file that we do not own, and so cannot change.
			_ = os.Chmod(name, info.Mode().Perm()&0o700)
		}
	}
	return nil
}

// source is the driver's name for the database. Temporary tables and journals stay in
// memory, so that no content reaches a file which erasure does not know.
func (d *sqlite) source(pragmas ...string) string {
	pragmas = append([]string{fmt.Sprintf("busy_timeout(%d)", sqliteWait.Milliseconds()), "temp_store(MEMORY)"}, pragmas...)
	path := "/" + strings.TrimPrefix(filepath.ToSlash(d.path), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: url.Values{"_pragma": pragmas}.Encode() + d.parameters}).String()
}

func (d *sqlite) close() error {
	d.writing.Lock()
	defer d.writing.Unlock()
	var errs []error
	if d.readers != nil {
		errs = append(errs, d.readers.Close())
	}
	if d.writer != nil {
		// The last connection to close takes a checkpoint. If this fails, the next sweep notices.
		if d.checkPresent() == nil {
			_ = d.atGate(func() error { return d.sweep(session{ctx: context.Background(), runner: d.writeStatements}) })
		}
		errs = append(errs, d.writer.Close())
	}
	if d.writers != nil {
		errs = append(errs, d.writers.Close())
	}
	if d.locks != nil {
		errs = append(errs, d.locks.Close())
	}
	return errors.Join(errs...)
}

func (d *sqlite) pool(ctx context.Context, fn func(session) error) error {
	return fn(session{ctx: ctx, runner: d.readStatements})
}

func (d *sqlite) snapshot(ctx context.Context, _ timing, fn func(session) error) error {
	q := session{ctx: ctx}
	tx, err := d.readers.BeginTx(ctx, nil)
	if err != nil {
		return q.explain(err)
	}
	defer func() { _ = tx.Rollback() }()
	q.runner = tx
	return fn(q)
}

// checkPresent notices a file that was deleted or replaced, to which SQLite would go on
// committing turns that nobody could read again.
func (d *sqlite) checkPresent() error {
	if file, err := os.Stat(d.path); err != nil || !os.SameFile(file, d.file) {
		return fmt.Errorf("%w: %s was moved or replaced; put it back, or restart baton", ErrUnavailable, d.path)
	}
	return nil
}

func (d *sqlite) writable(ctx context.Context) error {
	if err := d.checkPresent(); err != nil {
		return err
	}
	return d.health.checkWrites(ctx, d)
}

func (d *sqlite) transact(fn func(session) error) (err error) {
	defer func() { d.health.note(err) }()
	if err := d.checkPresent(); err != nil {
		return err
	}
	return d.withWriter(func(q session) error {
		if err := d.atGate(func() error { return q.exec(`BEGIN IMMEDIATE`) }); err != nil {
			return err
		}
		err := finish(q, func(q session) error {
			if err := q.exec(markUnswept); err != nil {
				return err
			}
			return fn(q)
		})
		if err == nil {
			d.checkpointIfDue(q)
		}
		return err
	})
}

// finish runs fn in the transaction that has begun, and commits unless it fails.
func finish(q session, fn func(session) error) error {
	err := fn(q)
	if err == nil {
		err = q.exec(`COMMIT`)
	}
	if err != nil {
		// This fails only if SQLite has rolled back by itself.
		_ = q.exec(`ROLLBACK`)
	}
	return err
}

func (d *sqlite) withWriter(fn func(session) error) error {
	d.writing.Lock()
	defer d.writing.Unlock()
	return fn(session{ctx: context.Background(), runner: d.writeStatements})
}

// atGate holds a gate while take waits for SQLite's write lock. SQLite waits by
// sleeping, so a busy server would otherwise retake the lock before a command woke up.
func (d *sqlite) atGate(take func() error) error {
	deadline := time.Now().Add(sqliteWait)
	err := poll(context.Background(), func() (bool, error) {
		if time.Now().After(deadline) {
			return false, errors.New("another process is holding it")
		}
		return d.locks.TryLock(writerGate)
	})
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	defer d.locks.Unlock(writerGate)
	return take()
}

// tryLease needs no token: the system keeps a file lock for as long as its process lives.
func (d *sqlite) tryLease(_ context.Context, id string) (string, bool, error) {
	ok, err := d.locks.TryLock(firstLease + hashName(id))
	if err != nil {
		return "", false, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return "", ok, nil
}

func (d *sqlite) releaseLease(id, _ string) { d.locks.Unlock(firstLease + hashName(id)) }

func explainSQLite(err error) error {
	failure, ok := errors.AsType[*modernc.Error](err)
	if !ok {
		// database/sql does not export its errors for a closed pool or statement.
		if errors.Is(err, sql.ErrConnDone) || strings.HasSuffix(err.Error(), " is closed") {
			return errClosed
		}
		return err
	}
	switch failure.Code() {
	case sqlite3.SQLITE_CONSTRAINT_UNIQUE, sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY:
		return fmt.Errorf("%w: %w", ErrConflict, err)
	case sqlite3.SQLITE_FULL:
		return fmt.Errorf("%w: %w", ErrFull, err)
	case sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_FSYNC, sqlite3.SQLITE_IOERR_SHMSIZE:
		return fmt.Errorf("%w: its disk refused a write, and may be full or over a quota: %w", ErrUnavailable, err)
	}
	switch failure.Code() & 0xff {
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN,
		sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PROTOCOL, sqlite3.SQLITE_NOMEM:
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	case sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT:
		return fmt.Errorf("%w; restore a backup, or choose another folder with --data", err)
	}
	return err
}
