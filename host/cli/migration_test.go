package cli

// These tests stop a real command in the middle of a transaction, with triggers that they add to a copy of the first
// release's database. A trigger calls reached(point). On SQLite that is a function of the test's binary, which is the
// command too. On PostgreSQL it waits for a lock that the test may hold.

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"modernc.org/sqlite"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

const stopVariable = "BATON_TEST_STOP_AT"

func init() {
	sqlite.MustRegisterScalarFunction("reached", 1, func(_ *sqlite.FunctionContext, point []driver.Value) (driver.Value, error) {
		if point[0] != os.Getenv(stopVariable) {
			return nil, nil
		}
		fmt.Println("stopped")
		_, err := io.Copy(io.Discard, os.Stdin)
		return nil, err
	})
}

// upgrade is a database of the first release that has yet to be opened.
type upgrade struct{ releaseCopy }

func beginUpgrade(t *testing.T, release string) upgrade {
	u := upgrade{copyRelease(t, release)}
	// Positions may skip numbers. These gaps have a search index the turns first, and take a step for each.
	u.exec(`UPDATE events SET id = id * 1000`)
	if u.url != "" {
		u.exec(`SELECT setval('events_id_seq', max(id)) FROM events;
			CREATE FUNCTION reached(point text) RETURNS void LANGUAGE sql AS 'SELECT pg_advisory_xact_lock(hashtext(current_schema() || point))'`)
	}
	u.mark("INSERT ON schema_versions", `'migration ' || NEW.version_id`)
	u.mark("UPDATE ON counters", `'counter ' || NEW.name`)
	return u
}

// connect is for a short use: the last connection to SQLite tidies up, and that must be left to the store.
func (u upgrade) connect() *sql.DB { return storetest.SQL(u, u.database()) }

func (u upgrade) exec(statements string) {
	u.Helper()
	db := u.connect()
	defer db.Close()
	_, err := db.Exec(statements)
	u.check(err)
}

// mark makes a point of each such change. Its name is the value of an expression.
func (u upgrade) mark(change, point string) {
	form := `CREATE TRIGGER %[1]s AFTER %[2]s BEGIN SELECT reached(%[3]s); END`
	if u.url != "" {
		form = `CREATE FUNCTION %[1]s() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM reached(%[3]s); RETURN NULL; END $$;
			CREATE TRIGGER %[1]s AFTER %[2]s FOR EACH ROW EXECUTE FUNCTION %[1]s()`
	}
	u.exec(fmt.Sprintf(form, "mark_"+strings.Fields(change)[2], change, point))
}

// searcher is a process that migrates the database, indexes it and searches it.
type searcher struct {
	*exec.Cmd
	stdin  io.Closer
	stdout *bufio.Reader
	stderr bytes.Buffer
	// holder has the lock of its point, on PostgreSQL.
	holder *sql.Tx
}

func (u upgrade) start(point string) *searcher {
	s := &searcher{Cmd: exec.CommandContext(u.Context(), "baton", "conversations", "list", "--search", "back", "--json")}
	s.Env, s.Stderr = append(os.Environ(), stopVariable+"="+point, "BATON_DATABASE="+u.url), &s.stderr
	s.stdin, s.stdout = must.Get(s.StdinPipe()), bufio.NewReader(must.Get(s.StdoutPipe()))
	u.check(s.Start())
	u.Cleanup(func() { _ = s.Wait() })
	return s
}

// stopAt returns a process that has come to the point, and has not committed.
func (u upgrade) stopAt(point string) *searcher {
	u.Helper()
	if u.url == "" {
		s := u.start(point)
		if line, _ := s.stdout.ReadString('\n'); line != "stopped\n" {
			u.Fatalf("it never came to %s: %v\n%s", point, s.Wait(), &s.stderr)
		}
		return s
	}
	holder := must.Get(u.connect().BeginTx(u.Context(), nil))
	must.Get(holder.Exec(`SELECT reached($1)`, point))
	s := u.start(point)
	s.holder = holder
	must.Eventually(u, func() bool { return s.holdsUp(1) }, "it comes to", point)
	return s
}

// holdsUp reports whether a queue of that many sessions waits for the holder.
func (s *searcher) holdsUp(sessions int) bool {
	return must.Get(queryLines(s.holder, `WITH RECURSIVE queue (pid) AS (SELECT pg_backend_pid()
		UNION SELECT l.pid FROM pg_locks l, queue WHERE NOT l.granted AND queue.pid = ANY (pg_blocking_pids(l.pid)))
		SELECT count(*) - 1 FROM queue`))[0] == fmt.Sprint(sessions)
}

func (s *searcher) letGo() {
	if s.stdin.Close(); s.holder != nil {
		_ = s.holder.Rollback()
	}
}

func (u upgrade) kill(s *searcher) {
	u.Helper()
	u.check(s.Process.Kill())
	if s.Wait() == nil {
		u.Fatal("it had ended by itself")
	}
	s.letGo()
}

func (u upgrade) finishes(s *searcher) {
	u.Helper()
	s.letGo()
	found := must.Get(io.ReadAll(s.stdout))
	if err := s.Wait(); err != nil {
		u.Fatalf("%v\n%s", err, &s.stderr)
	}
	must.Contain(u, found, `[{"id":"handed",`)
}

type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// queryLines returns each row as a line, in sorted order.
func queryLines(db querier, query string) (lines []string, _ error) {
	rows, err := db.Query(query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		values := make([]any, len(must.Get(rows.Columns())))
		for i := range values {
			values[i] = &values[i]
		}
		if err := rows.Scan(values...); err != nil {
			return nil, err
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintln(values...)))
	}
	slices.Sort(lines)
	return lines, rows.Err()
}

func (u upgrade) lines(query string) []string {
	db := u.connect()
	defer db.Close()
	return must.Get(queryLines(db, query))
}

// contents has the schema and the rows, but for what differs between any two migrations.
func (u upgrade) contents() map[string][]string {
	db := u.connect()
	defer db.Close()
	tables := `SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite%'`
	queries := map[string]string{
		"schema":    `SELECT name, sql FROM sqlite_schema WHERE name NOT LIKE 'mark%'`,
		"integrity": `PRAGMA integrity_check`,
		// A row's terms are in no order. These tables show them one at a time, as they are stored and as they are indexed.
		"search_terms": `SELECT chain, value FROM search_terms, json_each('["' || replace(terms, ' ', '","') || '"]')`,
		"search_index": `SELECT term, doc FROM temp.vocabulary`,
		"unswept":      `SELECT count(*) FROM unswept`,
	}
	if u.url == "" {
		db.SetMaxOpenConns(1)
		must.Get(db.Exec(`CREATE VIRTUAL TABLE temp.vocabulary USING fts5vocab (main, search_index, instance)`))
	} else {
		tables = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`
		queries = map[string]string{
			"columns": `SELECT relname, attname, format_type(atttypid, atttypmod), attnotnull, attcollation::regcollation, attstattarget, attstorage,
					(SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum)
				FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE relnamespace = current_schema()::regnamespace AND attnum > 0`,
			"indexes": `SELECT replace(indexdef, current_schema() || '.', '') FROM pg_indexes WHERE schemaname = current_schema()`,
		}
	}
	queries["schema_versions"] = `SELECT version_id FROM schema_versions`
	for _, table := range must.Get(queryLines(db, tables)) {
		if queries[table] == "" {
			queries[table] = `SELECT * FROM ` + table
		}
	}
	// The count of lost logs rightly rises with a crash: the next erasure then reads every page.
	queries["counters"] += ` WHERE name <> 'lost_logs'`
	contents := map[string][]string{}
	for name, query := range queries {
		contents[name] = must.Get(queryLines(db, query))
	}
	return contents
}

// endsAs lets a last process do what is left, and holds the result to that of one which was never interrupted.
func (u upgrade) endsAs(want map[string][]string) {
	u.Helper()
	u.finishes(u.start(""))
	got := u.contents()
	must.Equal(u, len(got), len(want), "the number of tables")
	for name := range want {
		must.Equal(u, got[name], want[name], name)
	}
}

// eachUpgrade runs a test on both databases, with the outcome of a migration that nothing disturbs, and the points at
// the end of each of its steps. Those are found and not listed, so that a later release's are among them.
func eachUpgrade(t *testing.T, test func(t *testing.T, release string, want map[string][]string, points []string)) {
	for _, release := range []string{"v1", "v1-postgres"} {
		t.Run(release, func(t *testing.T) {
			var want map[string][]string
			var points []string
			t.Run("undisturbed", func(t *testing.T) {
				u := beginUpgrade(t, release)
				u.finishes(u.start(""))
				want, points = u.contents(), u.lines(`SELECT 'migration ' || version_id FROM schema_versions WHERE version_id > 1`)
				slices.SortStableFunc(points, func(a, b string) int { return len(a) - len(b) })
				must.Equal(t, points[:2], []string{"migration 2", "migration 3"})
			})
			if want == nil {
				t.SkipNow()
			}
			test(t, release, want, points)
		})
	}
}

func TestAnInterruptedUpgradeLosesNothing(t *testing.T) {
	eachUpgrade(t, func(t *testing.T, release string, want map[string][]string, points []string) {
		last := points[len(points)-1]
		t.Run("killed at every point in turn", func(t *testing.T) {
			u := beginUpgrade(t, release)
			for _, point := range points {
				u.kill(u.stopAt(point))
			}
			u.killWhileIndexing()
			u.endsAs(want)
			u.opensWhole()
		})
		if isFullRun() {
			for _, point := range points {
				t.Run("killed only at "+point, func(t *testing.T) {
					u := beginUpgrade(t, release)
					u.kill(u.stopAt(point))
					u.endsAs(want)
					u.opensWhole()
				})
			}
		}
		if release == "v1" {
			t.Run("killed with pages in the log", func(t *testing.T) { killWithPagesInTheLog(beginUpgrade(t, release), last, want) })
		}
		for _, fate := range []string{"finishes", "is killed"} {
			t.Run("a second replica waits for one that "+fate, func(t *testing.T) {
				u := beginUpgrade(t, release)
				first := u.stopAt(points[len(points)/2])
				second := u.startBehind(first)
				if fate == "finishes" {
					u.finishes(first)
				} else {
					u.kill(first)
				}
				u.finishes(second)
				u.endsAs(want)
			})
		}
	})
}

// killWhileIndexing kills the process that has just migrated in its first step, and others as they store terms.
func (u upgrade) killWhileIndexing() {
	u.kill(u.stopAt("counter indexed"))
	u.mark("INSERT ON search_terms", `'terms ' || (SELECT count(*) FROM search_terms)`)
	for stored := range 2 {
		s := u.stopAt(fmt.Sprint("terms ", stored+1))
		must.Equal(u, u.lines(`SELECT count(*) FROM search_terms`), []string{fmt.Sprint(stored)}, "the conversations in the index")
		u.kill(s)
	}
}

// startBehind starts a process that must wait for one which is migrating.
func (u upgrade) startBehind(first *searcher) *searcher {
	second := u.start("")
	if u.url != "" {
		must.Eventually(u, func() bool { return first.holdsUp(2) }, "the second waits")
		return second
	}
	// Nothing shows who waits for a lock on a file, so this shows that nobody gets past it.
	ctx, cancel := context.WithTimeout(u.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := store.Open(ctx, u.database())
	must.Be(u, err, context.DeadlineExceeded)
	return second
}

// killWithPagesInTheLog overfills SQLite's cache, as a large database would, so that pages reach the disk uncommitted.
func killWithPagesInTheLog(u upgrade, last string, want map[string][]string) {
	u.exec(fmt.Sprintf(`CREATE TABLE ballast (bytes BLOB);
		CREATE TRIGGER mark_ballast BEFORE INSERT ON schema_versions WHEN 'migration ' || NEW.version_id = '%s'
		BEGIN INSERT INTO ballast VALUES (zeroblob(17 << 20)); END`, last))
	u.kill(u.stopAt(last))
	must.Equal(u, must.Get(os.Stat(filepath.Join(".baton", "baton.db-wal"))).Size() > 1<<20, true, "the log has pages")
	undo := storetest.MakeReadOnly(u.T, ".baton")
	u.prints("audit verify --key audit.pub --checkpoint checkpoint.json", `"ok":true,"conversations":3,"erased":1,`)
	undo()
	u.finishes(u.start(""))
	u.exec(`DROP TRIGGER mark_ballast; DROP TABLE ballast`)
	u.endsAs(want)
	u.prints("conversations delete waiting")
	u.prints("audit verify", `"ok":true,"conversations":3,"erased":2,`)
}
