package store

import (
	"context"
	"database/sql"
	"sync"
	"sync/atomic"
)

// maxStatements bounds the cache, since the combinations of a listing's filters are many.
const maxStatements = 512

// statements is a runner that prepares each text once, as pgx does by itself.
type statements struct {
	on interface {
		runner
		PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	}
	prepared sync.Map
	count    atomic.Int64
}

// find returns nil if the text should be run unprepared, which also reports its errors.
func (s *statements) find(ctx context.Context, query string) *sql.Stmt {
	if stmt, ok := s.prepared.Load(query); ok {
		return stmt.(*sql.Stmt)
	}
	if s.count.Load() >= maxStatements {
		return nil
	}
	stmt, err := s.on.PrepareContext(ctx, query)
	if err != nil {
		return nil
	}
	if earlier, raced := s.prepared.LoadOrStore(query, stmt); raced {
		stmt.Close()
		return earlier.(*sql.Stmt)
	}
	s.count.Add(1)
	return stmt
}

func (s *statements) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if stmt := s.find(ctx, query); stmt != nil {
		return stmt.ExecContext(ctx, args...)
	}
	return s.on.ExecContext(ctx, query, args...)
}

func (s *statements) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if stmt := s.find(ctx, query); stmt != nil {
		return stmt.QueryContext(ctx, args...)
	}
	return s.on.QueryContext(ctx, query, args...)
}
