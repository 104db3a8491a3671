package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/pressly/goose/v3"
)

const (
	postgresConnections = 16
	// postgresPatience is how long the server may be silent before it counts as gone.
	postgresPatience = 3 * time.Second
	// postgresLongest bounds timed work on a server that otherwise answers.
	postgresLongest = time.Minute
	// noTimeout lifts a limit that the role or the database sets, for one transaction.
	noTimeout = `SET LOCAL statement_timeout = 0`
)

var errSilent = fmt.Errorf("%w: PostgreSQL does not answer", ErrUnavailable)

type postgres struct {
	db *sql.DB
	// pulse is the heartbeat's own connection, so that load cannot starve the leases.
	pulse     *sql.DB
	stop      context.CancelFunc
	heartbeat sync.WaitGroup
	// pooled is set once a connection has turned out to be to a pooler.
	pooled atomic.Bool
	// longest is postgresLongest, and patience is outagePatience, except in tests.
	longest, patience time.Duration
	health            health

	mu sync.Mutex
	// held maps each lease's token to its conversation.
	held map[string]string
	// alive ends, and is replaced, when the server misses a heartbeat. All work ends with it.
	alive   context.Context
	giveUp  context.CancelCauseFunc
	stopped bool
}

func openPostgres(ctx context.Context, url string) (*postgres, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The parser's message quotes the URL, and may miss a password in a malformed one.
		return nil, fmt.Errorf("%w: the database URL cannot be read, or a file that it names is missing; "+
			"write it as postgres://user:password@host:5432/name", ErrInvalid)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = postgresPatience
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "baton"
	}
	d := &postgres{longest: postgresLongest, patience: outagePatience, held: map[string]string{}}
	d.db = d.connect(*config)
	d.db.SetMaxOpenConns(postgresConnections)
	d.db.SetMaxIdleConns(postgresConnections)
	d.db.SetConnMaxIdleTime(5 * time.Minute)
	if err := d.prepare(ctx); err != nil {
		d.db.Close()
		return nil, fmt.Errorf("cannot open the PostgreSQL database %q at %s: %w", config.Database, config.Host, err)
	}
	d.pulse = d.connect(*config)
	d.alive, d.giveUp = context.WithCancelCause(context.Background())
	beating, stop := context.WithCancel(context.Background())
	d.stop = stop
	d.heartbeat.Go(func() { d.beat(beating) })
	return d, nil
}

// prepare migrates under a lock of the same transaction, so it needs only one of a pooler's connections.
func (d *postgres) prepare(ctx context.Context) error {
	q := session{ctx: ctx, postgres: true}
	tx, err := d.db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return q.explain(err)
	}
	defer func() { _ = tx.Rollback() }()
	q.runner = tx
	if err := q.exec(noTimeout + "; " + endIfFrozen); err != nil {
		return err
	}
	if err := q.exec(`SELECT pg_advisory_xact_lock($1::int, hashtext(current_schema()))`, 0x6261746e); err != nil {
		return err
	}
	if _, err := migrate(ctx, tx, goose.DialectPostgres); err != nil {
		return err
	}
	return tx.Commit()
}

func (d *postgres) close() error {
	d.stop()
	d.heartbeat.Wait()
	d.mu.Lock()
	d.stopped = true
	d.mu.Unlock()
	d.releaseAll()
	d.giveUp(errClosed)
	return errors.Join(d.db.Close(), d.pulse.Close())
}

// bound derives a context that also ends when the server goes away, or timed work runs too long.
func (d *postgres) bound(ctx context.Context, limit timing) (context.Context, func()) {
	d.mu.Lock()
	alive := d.alive
	d.mu.Unlock()
	ctx, cancel := context.WithCancelCause(ctx)
	unhook := context.AfterFunc(alive, func() { cancel(context.Cause(alive)) })
	if limit == untimed {
		return ctx, func() { unhook(); cancel(nil) }
	}
	timer := time.AfterFunc(d.longest, func() { cancel(errSilent) })
	return ctx, func() { timer.Stop(); unhook(); cancel(nil) }
}

func (d *postgres) pool(ctx context.Context, fn func(session) error) error {
	ctx, done := d.bound(ctx, timed)
	defer done()
	return fn(session{ctx: ctx, runner: d.db, postgres: true})
}

func (d *postgres) snapshot(ctx context.Context, limit timing, fn func(session) error) error {
	ctx, done := d.bound(ctx, limit)
	defer done()
	begin := `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`
	if limit == untimed {
		begin += "; " + noTimeout
	}
	return d.inTransaction(ctx, begin, fn)
}

const (
	// endIfFrozen has the server end the transaction if this process freezes, or its machine dies, while it holds locks.
	endIfFrozen = `SET LOCAL idle_in_transaction_session_timeout = '10s'`
	beginWrite  = `BEGIN ISOLATION LEVEL READ COMMITTED; ` + endIfFrozen
)

func (d *postgres) transact(fn func(session) error) error {
	ctx, done := d.bound(context.Background(), timed)
	defer done()
	err := d.inTransaction(ctx, beginWrite, fn)
	d.health.note(err)
	return err
}

func (d *postgres) writable(ctx context.Context) error { return d.health.checkWrites(ctx, d) }

// errInDoubt marks a COMMIT that got no answer.
var errInDoubt = errors.New("the commit got no answer")

func (d *postgres) inTransaction(ctx context.Context, begin string, fn func(session) error) error {
	q := session{ctx: ctx, postgres: true}
	conn, err := d.db.Conn(ctx)
	if err != nil {
		return q.explain(err)
	}
	defer conn.Close()
	q.runner = conn
	if d.pooled.Load() {
		begin += "; " + localPlanning
	}
	if err = q.exec(begin); err == nil {
		err = fn(q)
	}
	if err != nil {
		// The driver discards a connection that is left in a transaction.
		_ = q.exec(`ROLLBACK`)
		return err
	}
	if err = q.exec(`COMMIT`); errors.Is(err, ErrUnavailable) {
		return fmt.Errorf("%w (%w)", err, errInDoubt)
	}
	return err
}

// contentTables are those that erasure deletes from.
var contentTables = []string{
	"events", "conversations", "turns", "kv", "approvals", "outbox", "savepoints", "masked_values", "labels", "attachments", "attachment_chunks",
	"search_terms", "repeated_values",
}

// scrub does what a client can without locking a table: after VACUUM no query reaches the
// old rows, and their space is reused. Their bytes stay in the files until then, and in
// the WAL and its archives until those are recycled.
func (d *postgres) scrub(ctx context.Context) error {
	ctx, done := d.bound(ctx, untimed)
	defer done()
	q := session{ctx: ctx, postgres: true}
	conn, err := d.db.Conn(ctx)
	if err != nil {
		return q.explain(err)
	}
	defer conn.Close()
	q.runner = conn
	// VACUUM cannot run in a transaction, and a pooler would pass this setting on to other clients.
	if !d.pooled.Load() {
		defer conn.Raw(func(any) error { return driver.ErrBadConn }) //nolint:errcheck // This discards the connection.
		if err := q.exec(`SET statement_timeout = 0`); err != nil {
			return err
		}
	}
	return q.exec(`VACUUM (SKIP_LOCKED, TRUNCATE false) ` + strings.Join(contentTables, ", "))
}

// rewrite uses CLUSTER, which copies a table as VACUUM FULL does but may run in a transaction.
// Only ctx ends it: the turns that wait for it can fill a pooler, and so starve the heartbeat.
func (d *postgres) rewrite(ctx context.Context) error {
	for _, table := range contentTables {
		err := d.inTransaction(ctx, beginWrite+"; "+noTimeout, func(q session) error {
			return q.exec(fmt.Sprintf(`CLUSTER %[1]s USING %[1]s_pkey; ALTER TABLE %[1]s SET WITHOUT CLUSTER`, table))
		})
		if err != nil {
			return fmt.Errorf("rewriting the table %s: %w", table, err)
		}
	}
	return nil
}

var errUsePgDump = fmt.Errorf("%w: the data is in PostgreSQL; back it up with pg_dump", errors.ErrUnsupported)

func (d *postgres) backup(context.Context, string) error { return errUsePgDump }

// explainPostgres takes any failure that is not the server's verdict on a statement for an outage.
func explainPostgres(err error) error {
	if own, ok := errors.AsType[*unmet](err); ok {
		return own.error
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch failure.Code {
		case "23505":
			return fmt.Errorf("%w: %w", ErrConflict, err)
		case "53100":
			return fmt.Errorf("%w: %w", ErrFull, err)
		}
		_, connecting := errors.AsType[*pgconn.ConnectError](err)
		// Connection, transaction state (a standby), resources, shutdown, system.
		for _, class := range []string{"08", "25006", "25P03", "53", "57", "58"} {
			connecting = connecting || strings.HasPrefix(failure.Code, class)
		}
		if !connecting {
			return err
		}
	}
	// Not wrapped: a time-out of ours must not pass for the caller's deadline.
	return fmt.Errorf("%w: %s", ErrUnavailable, err.Error())
}
