package store

import "context"

// ServerSettings returns some of PostgreSQL's settings as a write sees them, and whether a pooler was noticed.
func (s *Store) ServerSettings(ctx context.Context, names ...string) (values []string, pooled bool, err error) {
	err = s.write(ctx, func(q session) (err error) {
		values, err = collect(q, column[string], `SELECT current_setting(name) FROM unnest($1::text[]) AS name`, names)
		return err
	})
	return values, s.db.(*postgres).pooled.Load(), err
}
