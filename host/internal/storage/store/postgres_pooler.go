package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// planning keeps a plan that was made while a table was small, and then cached, from scanning that
// table once it has grown. The leases table always looks small.
const planning = `SET enable_seqscan = off; SET jit = off`

var localPlanning = strings.ReplaceAll(planning, "SET", "SET LOCAL")

// connect makes a pool whose connections keep settings and prepared statements only while they are
// direct. A pooler gives each transaction to any of its own connections, and those to other clients.
func (d *postgres) connect(config pgx.ConnConfig) *sql.DB {
	return stdlib.OpenDB(config, stdlib.OptionBeforeConnect(d.chooseMode), stdlib.OptionAfterConnect(d.setUp))
}

func (d *postgres) chooseMode(_ context.Context, config *pgx.ConnConfig) error {
	if d.pooled.Load() && config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return nil
}

func (d *postgres) setUp(ctx context.Context, conn *pgx.Conn) (err error) {
	ctx, cancel := context.WithTimeout(ctx, postgresPatience)
	defer cancel()
	defer func() {
		if err != nil {
			_ = conn.Close(ctx) // The driver leaves that to us.
		}
	}()
	if !d.pooled.Load() {
		// A pooler makes up the process id that it greets a client with, since it has no one process to name.
		var pid int64
		if err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&pid); err != nil {
			return err
		}
		if pid == int64(conn.PgConn().PID()) {
			_, err := conn.Exec(ctx, planning)
			return err
		}
		d.pooled.Store(true)
	}
	if conn.Config().DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		return driver.ErrBadConn // database/sql connects again, now in the other mode.
	}
	return nil
}
