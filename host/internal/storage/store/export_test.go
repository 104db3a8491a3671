package store

import (
	"context"
	"time"
)

// ServerSettings returns some of PostgreSQL's settings as a write sees them, and whether a pooler was noticed.
func (s *Store) ServerSettings(ctx context.Context, names ...string) (values []string, pooled bool, err error) {
	err = s.write(ctx, func(q session) (err error) {
		values, err = collect(q, column[string], `SELECT current_setting(name) FROM unnest($1::text[]) AS name`, names)
		return err
	})
	return values, s.db.(*postgres).pooled.Load(), err
}

// SetLongest shortens the limit on PostgreSQL's timed work. No other call may be in progress.
func (s *Store) SetLongest(longest time.Duration) { s.db.(*postgres).longest = longest }

// ScrubNow scrubs whether or not that is owed, and runs no other statement.
func (s *Store) ScrubNow(ctx context.Context) error { return s.db.scrub(ctx) }
