package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"hash/fnv"
	"time"
)

// runner is a pool or one connection.
type runner interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// session runs SQL on either database, and converts values both ways:
//
//	string                   TEXT; any bytes at all come back unchanged
//	time.Time                INTEGER, in microseconds; the zero time is 0
//	[]byte, json.RawMessage  BLOB; nil is NULL
//
// A breach of a unique index is [ErrConflict]. Statements are prepared once and kept, so
// pass values as arguments, never in the text.
type session struct {
	ctx      context.Context
	runner   runner
	postgres bool
	// lane and pipeline are set only within a group of commits.
	lane     *lane
	pipeline *pipeline
}

// scanner reads the current row into pointers.
type scanner func(into ...any) error

// errStop ends [session.each] early, without an error.
var errStop = errors.New("stop")

// pick chooses between two texts where the dialects differ.
func (q session) pick(sqlite, postgres string) string {
	if q.postgres {
		return postgres
	}
	return sqlite
}

func (q session) exec(query string, args ...any) error { return q.change(nil, query, args...) }

// change runs a statement that must affect a row, and returns otherwise if it does not.
func (q session) change(otherwise error, query string, args ...any) error {
	if q.pipeline != nil {
		q.pipeline.add(otherwise, query, encode(args))
		return nil
	}
	result, err := q.runner.ExecContext(q.ctx, query, encode(args)...)
	if err != nil || otherwise == nil {
		return q.explain(err)
	}
	rows, err := result.RowsAffected()
	if err == nil && rows == 0 {
		return otherwise
	}
	return q.explain(err)
}

// each calls fn for every row. fn must not use the session.
func (q session) each(fn func(scanner) error, query string, args ...any) error {
	if err := q.flush(); err != nil {
		return err
	}
	rows, err := q.runner.QueryContext(q.ctx, query, encode(args)...)
	if err != nil {
		return q.explain(err)
	}
	defer rows.Close()
	var open openPack
	scan := func(into ...any) error {
		if err := scanRow(rows, into, &open); err != nil {
			return q.explainScan(err)
		}
		return nil
	}
	for rows.Next() {
		if err := fn(scan); errors.Is(err, errStop) {
			break
		} else if err != nil {
			return err
		}
	}
	if err := rows.Close(); err != nil {
		return q.explain(err)
	}
	return q.explain(rows.Err())
}

// row returns a scanner of the query's first row, which gives [ErrNotFound] if there is none.
func (q session) row(query string, args ...any) scanner {
	return func(into ...any) error {
		found := false
		err := q.each(func(scan scanner) error {
			if found {
				return errStop
			}
			found = true
			return scan(into...)
		}, query, args...)
		if err == nil && !found {
			return ErrNotFound
		}
		return err
	}
}

// collect reads every row of a query.
func collect[T any](q session, read func(scanner) (T, error), query string, args ...any) ([]T, error) {
	var all []T
	err := q.each(func(scan scanner) error {
		value, err := read(scan)
		all = append(all, value)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// column is collect's reader for a query of one column.
func column[T any](scan scanner) (value T, err error) {
	err = scan(&value)
	return value, err
}

// lock makes transactions that name the same thing take turns. SQLite's do so anyway.
func (q session) lock(name string) error {
	if !q.postgres {
		return nil
	}
	return q.exec(`SELECT pg_advisory_xact_lock($1)`, hashName(name))
}

// hashName maps a name to 62 bits, which suit an advisory lock and a file offset alike.
func hashName(name string) int64 {
	h := fnv.New64a()
	h.Write([]byte(name))
	return int64(h.Sum64() & (1<<62 - 1))
}

// explain turns a driver's error into one of this package's, where one fits.
func (q session) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case q.ctx.Err() != nil:
		return interrupted(q.ctx)
	case q.postgres:
		return explainPostgres(err)
	}
	return explainSQLite(err)
}

// explainScan keeps a value of the wrong type from passing for an outage.
func (q session) explainScan(err error) error {
	if q.ctx.Err() != nil {
		return interrupted(q.ctx)
	}
	return &malformedRow{err}
}

// malformedRow is a row that the store cannot have written.
type malformedRow struct{ error }

// interrupted tells an outage from the end of the caller's own context.
func interrupted(ctx context.Context) error {
	if cause := context.Cause(ctx); errors.Is(cause, ErrUnavailable) {
		return cause
	}
	return ctx.Err()
}

func encode(args []any) []any {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg
		switch v := arg.(type) {
		case string:
			if escaped := escape(v); len(escaped) != len(v) {
				values[i] = escaped
			}
		case int:
			values[i] = int64(v)
		case json.RawMessage:
			values[i] = []byte(v)
		case time.Time:
			values[i] = micros(v)
		}
	}
	return values
}

func scanRow(rows *sql.Rows, into []any, open *openPack) error {
	targets := make([]any, 0, len(into))
	for _, target := range into {
		switch v := target.(type) {
		case *time.Time:
			targets = append(targets, (*storedTime)(v))
		case *json.RawMessage:
			targets = append(targets, (*[]byte)(v))
		case *wholePayload:
			targets = append(targets, &v.kind, &v.plain, &v.ahead, &v.packed, &v.repeats)
		default:
			targets = append(targets, target)
		}
	}
	if err := rows.Scan(targets...); err != nil {
		return err
	}
	for _, target := range into {
		switch v := target.(type) {
		case *string:
			*v = unescape(*v)
		case *wholePayload:
			*v.into = open.payload(v)
		}
	}
	return nil
}

func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

type storedTime time.Time

func (t *storedTime) Scan(value any) error {
	n, ok := value.(int64)
	if !ok && value != nil {
		return errors.New("a time must be an integer")
	}
	*t = storedTime{}
	if n != 0 {
		*t = storedTime(time.UnixMicro(n).UTC())
	}
	return nil
}

// now is the present as the database will give it back.
func now() time.Time { return time.UnixMicro(time.Now().UnixMicro()).UTC() }
