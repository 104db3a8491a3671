package store_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

// bytesRead counts what this process reads while work runs, so its test must not be parallel.
func bytesRead(tb testing.TB, work func()) int {
	tb.Helper()
	soFar := func() (count int) {
		text, err := os.ReadFile("/proc/self/io")
		if err != nil {
			tb.Skip("this system does not count what a process reads")
		}
		must.Get(fmt.Sscanf(string(text), "rchar: %d", &count))
		return count
	}
	before := soFar()
	work()
	return soFar() - before
}

// rowsRead counts the rows and index entries that PostgreSQL reads for a store, which it reports
// when the store's connections end.
func rowsRead(tb testing.TB, o store.Options, work func(*store.Store)) int {
	tb.Helper()
	db, name := storetest.SQL(tb, o), rand.Text()
	count := func(query string, args ...any) (count int) {
		must.OK(tb, db.QueryRow(query, args...).Scan(&count))
		return count
	}
	const soFar = `SELECT sum(pg_stat_get_tuples_returned(oid))::bigint FROM pg_class WHERE relnamespace = current_schema()::regnamespace`
	before := count(soFar)
	s := storetest.Open(tb, store.Options{URL: o.URL + "&application_name=" + name})
	work(s)
	must.OK(tb, s.Close())
	must.Eventually(tb, func() bool {
		return count(`SELECT count(*) FROM pg_stat_activity WHERE application_name = $1`, name) == 0
	})
	return count(soFar) - before
}

// crowd gives every table that erasure visits many rows of other people's.
func crowd(tb testing.TB, o store.Options) {
	db, padding := storetest.SQL(tb, o), strings.Repeat("x", 120)
	for _, rows := range []string{
		`conversations (chain, id, owner, user_id, salt) SELECT n, t, 'key', t, 's'`,
		`events (chain, seq, turn, kind, agent, at, digest, hash) SELECT n, 1, 1, t, '', 0, '', ''`,
		`turns (chain, number, parent, seq, at, resume_key) SELECT n, 1, 0, 1, 0, '` + padding + `'`,
		`kv (user_id, owner, agent, key, size, digest, value) SELECT t, 'key', '', '', 0, '', ''`,
		`approvals (id, conversation, turn, from_agent, to_agent, digest, message, why, status, created_at, expires_at)
			SELECT t, t, 1, '', '', '', '', '', '', 0, 0`,
		`outbox (id, conversation, kind, due_at) SELECT t, t, '', 0`,
		`savepoints (chain, kind, billed, tries, body) SELECT n, t, FALSE, 0, ''`,
		`masked_values SELECT t, 'key', '', n, '', '', '', ''`,
		`repeated_values SELECT n, t, ''`,
		`labels SELECT n, n, t, '', 0, '', 0`,
	} {
		must.Get(db.Exec(`WITH RECURSIVE numbers (n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM numbers WHERE n < 6000),
			others AS (SELECT n, CAST(n AS TEXT) || $1 AS t FROM numbers) INSERT INTO `+rows+` FROM others`, padding))
	}
	must.OK(tb, db.Close())
}

func TestErasureReadsOnlyWhatItErases(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		if o.URL != "" && os.Getenv("BATON_TEST_POOLER") != "" {
			t.Skip("a pooler's connections do not end")
		}
		s := storetest.Open(t, o)
		for _, id := range []string{"0a", "0b", "0c"} {
			turn(t, s, id, "hello", by("key", id))
			remember(t, s, "key", id, "k", "v")
		}
		must.OK(t, s.Close())
		crowd(t, o)
		ctx := t.Context()
		for name, erase := range map[string]func(*store.Store) error{
			"a conversation":      func(s *store.Store) error { return s.Erase(ctx, "0a", "asked") },
			"a user":              func(s *store.Store) error { return failure(s.EraseUser(ctx, "key", "0b", "asked")) },
			"a user of any owner": func(s *store.Store) error { return failure(s.EraseUserEverywhere(ctx, "0c", "asked")) },
			"a stranger":          func(s *store.Store) error { return failure(s.EraseUser(ctx, "key", "0d", "asked")) },
		} {
			// Each limit is less than the smallest table or index that a scan could go through.
			cost, limit := 0, 1000
			if o.URL != "" {
				cost = rowsRead(t, o, func(s *store.Store) { must.OK(t, erase(s)) })
			} else {
				s := storetest.Open(t, o)
				cost, limit = bytesRead(t, func() { must.OK(t, erase(s)) }), 500_000
				must.OK(t, s.Close())
			}
			if t.Logf("erasing %s reads %d", name, cost); cost > limit {
				t.Errorf("that is more than %d", limit)
			}
		}
	})
}

func TestErasingAStrangerOwesNoScrub(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		s, db := storetest.Open(t, o), storetest.SQL(t, o)
		remember(t, s, "key", "known", "k", "v")
		for owed, user := range []string{"stranger", "known"} {
			must.Get(s.EraseUser(t.Context(), "key", user, "asked"))
			must.Equal(t, counter(t, db, "erasures"), owed)
		}
	})
}
