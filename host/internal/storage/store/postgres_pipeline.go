package store

import (
	"database/sql"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// pipeline holds back a session's statements, to send those of a whole group in one round
// trip. Their errors then come from flush, with no telling whose they are.
type pipeline struct{ batch pgx.Batch }

// pipelined returns a session whose writes wait for flush, if the database is PostgreSQL.
func (q session) pipelined() session {
	if q.postgres {
		q.pipeline = &pipeline{}
	}
	return q
}

// add queues a statement. If it affects no row, flush returns otherwise.
func (p *pipeline) add(otherwise error, query string, args []any) {
	p.batch.Queue(query, args...).Exec(func(tag pgconn.CommandTag) error {
		if otherwise != nil && tag.RowsAffected() == 0 {
			return &unmet{otherwise}
		}
		return nil
	})
}

// unmet carries the store's own error through the driver.
type unmet struct{ error }

// flush sends what the session has held back, if anything.
func (q session) flush() error {
	if q.pipeline == nil || q.pipeline.batch.Len() == 0 {
		return nil
	}
	batch := q.pipeline.batch
	q.pipeline.batch = pgx.Batch{}
	return q.explain(q.runner.(*sql.Conn).Raw(func(conn any) error {
		return conn.(*stdlib.Conn).Conn().SendBatch(q.ctx, &batch).Close()
	}))
}
