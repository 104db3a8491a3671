// Package store keeps conversations, their trails and the host's other records in SQLite
// or PostgreSQL.
//
// A turn calls [Store.Acquire], runs its guests with no transaction or connection held,
// then calls [Lease.Commit] and [Lease.Release]. Several processes may share a database.
//
// To add a kind of record, add a numbered file to migrations (see [translate]) and a file
// of methods that use [Store.read], [Store.write] and [collect]. One SQL text, with $1
// placeholders, serves both databases.
package store

import (
	"context"
	"sync"

	"github.com/baton/baton/host/internal/ledger"
)

// One key may have three of the scans.
const maxScans, scanGreed = 4, 2

// Options says where the data lives.
type Options struct {
	// Dir is the folder of the SQLite database, baton.db. It is created if need be.
	Dir string
	// URL names a PostgreSQL database, to be used in place of SQLite.
	URL string
	// OrReadOnly opens a SQLite database for reading if it cannot be opened for writing. Every write
	// then fails with the reason.
	OrReadOnly bool
}

// Store is an open database, safe for concurrent use. Any method may return
// [ErrUnavailable]. A write that has begun succeeds or fails as a whole whatever happens
// to its context, and is durable when it returns nil.
type Store struct {
	db      database
	queues  queues
	commits *committer
	// scrubbing admits one scrub at a time, so that concurrent erasures share one.
	scrubbing chan struct{}
	// indexing admits one step of indexing at a time, since a second would repeat it.
	indexing chan struct{}
	// scanning admits a few long reads, so that they cannot take every connection from turns.
	scanning ledger.Pool
	close    func() error
}

// database is what differs between SQLite and PostgreSQL.
type database interface {
	// pool lends any connection to each statement.
	pool(ctx context.Context, fn func(session) error) error
	// snapshot gives fn one unchanging view.
	snapshot(ctx context.Context, limit timing, fn func(session) error) error
	// transact commits what fn wrote, unless it fails. Nothing but an outage interrupts it.
	transact(fn func(session) error) error
	// tryLease takes a conversation's lease unless it is held elsewhere.
	tryLease(ctx context.Context, id string) (token string, ok bool, err error)
	releaseLease(id, token string)
	// scrub removes what deleted rows left behind in the database's files.
	scrub(ctx context.Context) error
	// rewrite is a scrub that goes through all of the data.
	rewrite(ctx context.Context) error
	backup(ctx context.Context, path string) error
	// writable says why a write would fail, if that is known.
	writable(ctx context.Context) error
	close() error
}

// Open opens the database, creating or upgrading its tables. The caller must Close it.
func Open(ctx context.Context, o Options) (*Store, error) {
	s := &Store{scrubbing: make(chan struct{}, 1), indexing: make(chan struct{}, 1), scanning: ledger.Pool{Capacity: maxScans, Greed: scanGreed}}
	var err error
	if o.URL != "" {
		s.db, err = openPostgres(ctx, o.URL)
	} else if s.db, err = openSQLite(ctx, o.Dir); err != nil && o.OrReadOnly && o.Dir != "" {
		s.db, err = openReadOnly(ctx, o.Dir, err)
	}
	if err != nil {
		return nil, err
	}
	s.commits = startCommitter(s.db)
	s.close = sync.OnceValue(func() error {
		s.commits.stop()
		return s.db.close()
	})
	return s, nil
}

// Close finishes the writes that have begun, gives up every lease and closes the
// database. Later calls of other methods return [ErrUnavailable].
func (s *Store) Close() error { return s.close() }

// Ping reports whether the database answers and takes writes. It tries a write of its own the first
// time, and after any has failed, until one succeeds.
func (s *Store) Ping(ctx context.Context) error {
	if _, err := s.Generation(ctx); err != nil {
		return err
	}
	return s.db.writable(ctx)
}

// Backup writes a consistent copy of a SQLite database to a new file, while turns go on.
// To restore it, name it baton.db in an empty data folder. On PostgreSQL it returns an
// error that matches [errors.ErrUnsupported].
func (s *Store) Backup(ctx context.Context, path string) error { return s.db.backup(ctx, path) }

// read runs fn's queries outside any transaction.
func (s *Store) read(ctx context.Context, fn func(session) error) error {
	return s.db.pool(ctx, fn)
}

// timing says whether PostgreSQL's general timeouts apply to a piece of work. Maintenance and audits
// are untimed, since they take longer as the data grows. Their context or an outage still ends them.
type timing bool

const timed, untimed timing = true, false

// scan is read for queries that may go through a whole table. All of fn's queries see
// one state of the database.
func (s *Store) scan(ctx context.Context, limit timing, fn func(session) error) error {
	place, err := s.scanning.Reserve(ctx, ledger.AccountOf(ctx), ledger.Claim{Amount: 1})
	if err != nil {
		return err
	}
	defer place.Release()
	return s.db.snapshot(ctx, limit, fn)
}

// write runs fn at most once, in a transaction that is rolled back if fn fails. On SQLite
// fn holds up every other write, so it must not wait for anything or call the Store. On
// PostgreSQL writes run side by side: call [session.lock] before reading what you will change.
func (s *Store) write(ctx context.Context, fn func(session) error) error {
	return s.commits.submit(ctx, &job{run: fn})
}

// lookUp is read for a few rows found by key. On SQLite that takes less time than
// watching a context would.
func (s *Store) lookUp(ctx context.Context, fn func(session) error) error {
	if _, local := s.db.(*sqlite); local && ctx.Err() == nil {
		ctx = context.Background()
	}
	return s.db.pool(ctx, fn)
}
