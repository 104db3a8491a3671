package store

import (
	"context"
	"database/sql"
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
	// postgresLongest bounds a read or a transaction on a server that otherwise answers.
	postgresLongest = time.Minute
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
	d := &postgres{held: map[string]string{}}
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
	if err := q.exec(`SELECT pg_advisory_xact_lock($1::int, hashtext(current_schema()))`, 0x6261746e); err != nil {
		return err
	}
	return migrate(ctx, tx, goose.DialectPostgres)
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

// bound derives a context that also ends when the server goes away.
func (d *postgres) bound(ctx context.Context) (context.Context, func()) {
	d.mu.Lock()
	alive := d.alive
	d.mu.Unlock()
	ctx, cancel := context.WithCancelCause(ctx)
	unhook := context.AfterFunc(alive, func() { cancel(context.Cause(alive)) })
	timer := time.AfterFunc(postgresLongest, func() { cancel(errSilent) })
	return ctx, func() {
		timer.Stop()
		unhook()
		cancel(nil)
	}
}

func (d *postgres) pool(ctx context.Context, fn func(session) error) error {
	ctx, done := d.bound(ctx)
	defer done()
	return fn(session{ctx: ctx, runner: d.db, postgres: true})
}

func (d *postgres) snapshot(ctx context.Context, fn func(session) error) error {
	return d.inTransaction(ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`, fn)
}

// transact has the server end the transaction if this process freezes with rows locked.
func (d *postgres) transact(fn func(session) error) error {
	const begin = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '10s'`
	return d.inTransaction(context.Background(), begin, fn)
}

// errInDoubt marks a COMMIT that got no answer.
var errInDoubt = errors.New("the commit got no answer")

func (d *postgres) inTransaction(ctx context.Context, begin string, fn func(session) error) error {
	ctx, done := d.bound(ctx)
	defer done()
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

// scrub does what a client can: after VACUUM no query reaches the old rows, and their
// space is reused. Their bytes stay in the files until then, and in the WAL and its
// archives until those are recycled. Only VACUUM FULL, which locks the table, rewrites it.
func (d *postgres) scrub(ctx context.Context) error {
	return d.pool(ctx, func(q session) error {
		return q.exec(`VACUUM (SKIP_LOCKED, TRUNCATE false) ` + contentTables)
	})
}

// contentTables are those that erasure deletes from.
const contentTables = `events, conversations, turns, kv, approvals, outbox`

func (d *postgres) rewrite(ctx context.Context) error {
	return d.pool(ctx, func(q session) error { return q.exec(`VACUUM FULL ` + contentTables) })
}

func (d *postgres) backup(context.Context, string) error {
	return fmt.Errorf("%w: the data is in PostgreSQL; back it up with pg_dump", errors.ErrUnsupported)
}

// explainPostgres takes any failure that is not the server's verdict on a statement for an outage.
func explainPostgres(err error) error {
	if own, ok := errors.AsType[*unmet](err); ok {
		return own.error
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		if failure.Code == "23505" {
			return fmt.Errorf("%w: %w", ErrConflict, err)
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
