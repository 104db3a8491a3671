package store

import (
	"context"
	"errors"
	"time"

	modernc "modernc.org/sqlite"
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

// SetPatience shortens a lease's wait for PostgreSQL to return. No other call may be in progress.
func (s *Store) SetPatience(patience time.Duration) { s.db.(*postgres).patience = patience }

// HasLeftovers reports whether the unused space of a page holds anything.
var HasLeftovers = hasLeftovers

// ScrubNow scrubs whether or not that is owed, and runs no other statement.
func (s *Store) ScrubNow(ctx context.Context) error { return s.db.scrub(ctx) }

// CostOfLapsed counts the pages (SQLite) or the rows and index entries (PostgreSQL) that one poll reads.
func (s *Store) CostOfLapsed(ctx context.Context, digestsOf func(string) []string) (cost int, err error) {
	err = s.write(ctx, func(q session) error {
		before, first := s.readSoFar(q)
		_, polled := lapsedApprovals(q, time.Now(), digestsOf)
		after, second := s.readSoFar(q)
		cost = after - before
		return errors.Join(first, polled, second)
	})
	return cost, err
}

func (s *Store) readSoFar(q session) (count int, err error) {
	if q.postgres {
		err = q.row(`SELECT sum(pg_stat_get_xact_tuples_returned(oid))::bigint FROM pg_class
			WHERE relnamespace = current_schema()::regnamespace AND relname LIKE 'approvals%'`)(&count)
		return count, err
	}
	err = s.db.(*sqlite).writer.Raw(func(conn any) error {
		hits, _, first := conn.(modernc.DBStatus).Status(modernc.DBStatusCacheHit, false)
		misses, _, second := conn.(modernc.DBStatus).Status(modernc.DBStatusCacheMiss, false)
		count = hits + misses
		return errors.Join(first, second)
	})
	return count, err
}

// CountChunks counts the stored parts of all files.
func (s *Store) CountChunks(ctx context.Context) (count int, err error) {
	err = s.read(ctx, func(q session) error { return q.row(`SELECT count(*) FROM attachment_chunks`)(&count) })
	return count, err
}

// ReadForIndex does the reading of one step of indexing, and returns its write.
func (s *Store) ReadForIndex(ctx context.Context) (write func() error, _ error) {
	after, errAfter := s.counter(ctx, "indexed")
	end, errEnd := s.SettledPosition(ctx)
	additions, through, err := s.readAdditions(ctx, after, end)
	return func() error { return s.storeAdditions(ctx, additions, after, through) }, errors.Join(errAfter, errEnd, err)
}

const PackDictionary = packDictionary

func PackOf(content []byte) []byte { return packer().EncodeAll(content, nil) }

func Unpack(packed, repeats []byte, ahead int64) []byte {
	return new(openPack).payload(&wholePayload{plain: []byte{}, packed: packed, repeats: repeats, ahead: &ahead})
}
