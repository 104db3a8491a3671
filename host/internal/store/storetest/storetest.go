// Package storetest gives each test a database of its own.
//
// SQLite needs nothing. PostgreSQL tests run when BATON_TEST_POSTGRES holds a URL, such
// as the one that `.ci/postgres start` prints, and are skipped otherwise.
package storetest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/store"
)

// Each runs test once for each kind of database, as the subtests "sqlite" and "postgres".
// Opening the same options twice gives two stores that act as two processes would.
func Each(t *testing.T, test func(t *testing.T, o store.Options)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// SQLite names a new database in a temporary folder.
func SQLite(tb testing.TB) store.Options {
	return store.Options{Dir: filepath.Join(tb.TempDir(), "data")}
}

// Postgres names a new schema, which is dropped when the test ends.
func Postgres(tb testing.TB) store.Options {
	tb.Helper()
	server := os.Getenv("BATON_TEST_POSTGRES")
	if server == "" {
		tb.Skip("needs PostgreSQL: export BATON_TEST_POSTGRES=$(.ci/postgres start)")
	}
	u, err := url.Parse(server)
	if err != nil || u.Scheme == "" {
		tb.Fatal("BATON_TEST_POSTGRES is not a URL")
	}
	admin := SQL(tb, store.Options{URL: server})
	schema := "test_" + strings.ToLower(rand.Text())
	if _, err := admin.Exec(`CREATE SCHEMA ` + schema); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if _, err := admin.Exec(`DROP SCHEMA ` + schema + ` CASCADE`); err != nil {
			tb.Error(err)
		}
	})
	query := u.Query()
	query.Set("search_path", schema)
	u.RawQuery = query.Encode()
	return store.Options{URL: u.String()}
}

// Open opens a store, which is closed when the test ends.
func Open(tb testing.TB, o store.Options) *store.Store {
	tb.Helper()
	s, err := store.Open(context.Background(), o)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := s.Close(); err != nil {
			tb.Error(err)
		}
	})
	return s
}

// SQL connects to the database behind the store's back, until the test ends.
func SQL(tb testing.TB, o store.Options) *sql.DB {
	tb.Helper()
	driver, source := "pgx", o.URL
	if o.URL == "" {
		driver, source = "sqlite", filepath.Join(o.Dir, "baton.db")+"?_pragma=busy_timeout(10000)"
	}
	db, err := sql.Open(driver, source)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { db.Close() })
	return db
}
