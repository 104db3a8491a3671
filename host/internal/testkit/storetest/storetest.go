// Package storetest gives each test a database of its own.
//
// SQLite needs nothing. PostgreSQL tests run when BATON_TEST_POSTGRES holds a URL, such
// as the one that `.ci/postgres start` prints, and are skipped otherwise. They go through
// PgBouncer when BATON_TEST_POOLER holds the URL that `.ci/postgres pooler` prints, too.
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

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/baton/baton/host/internal/storage/store"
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
	if os.Getenv("BATON_TEST_POOLER") != "" {
		return Pooled(tb)
	}
	u := serverURL(tb, "BATON_TEST_POSTGRES", "start")
	query := u.Query()
	query.Set("search_path", create(tb, "SCHEMA", "CASCADE"))
	u.RawQuery = query.Encode()
	return store.Options{URL: u.String()}
}

// PoolSize is how many connections `.ci/postgres pooler` makes to one database.
const PoolSize = 3

// Pooled names a new database behind PgBouncer, which would not pass on a schema's name.
func Pooled(tb testing.TB) store.Options {
	tb.Helper()
	u := serverURL(tb, "BATON_TEST_POOLER", "pooler")
	u.Path = "/" + create(tb, "DATABASE", "WITH (FORCE)")
	return store.Options{URL: u.String()}
}

func serverURL(tb testing.TB, variable, command string) *url.URL {
	tb.Helper()
	server := os.Getenv(variable)
	if server == "" {
		tb.Skipf("needs PostgreSQL: export %s=$(.ci/postgres %s)", variable, command)
	}
	u, err := url.Parse(server)
	if err != nil || u.Scheme == "" {
		tb.Fatalf("%s is not a URL", variable)
	}
	return u
}

// create makes a schema or a database until the test ends, and returns its name.
func create(tb testing.TB, kind, dropOptions string) string {
	tb.Helper()
	admin := SQL(tb, store.Options{URL: serverURL(tb, "BATON_TEST_POSTGRES", "start").String()})
	name := "test_" + strings.ToLower(rand.Text())
	if _, err := admin.Exec(`CREATE ` + kind + ` ` + name); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if _, err := admin.Exec(`DROP ` + kind + ` ` + name + ` ` + dropOptions); err != nil {
			tb.Error(err)
		}
	})
	return name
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
	driver, source := "sqlite", filepath.Join(o.Dir, "baton.db")+"?_pragma=busy_timeout(10000)"
	if o.URL != "" {
		config, err := pgx.ParseConfig(o.URL)
		if err != nil {
			tb.Fatal(err)
		}
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // It may be a pooler's URL.
		driver, source = "pgx", stdlib.RegisterConnConfig(config)
	}
	db, err := sql.Open(driver, source)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { db.Close() })
	return db
}
