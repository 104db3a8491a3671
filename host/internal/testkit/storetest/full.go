package storetest

import (
	"database/sql"
	"fmt"
	"testing"

	"github.com/baton/baton/host/internal/storage/store"
)

// FillDisk makes every write to a database's tables fail as on a full disk, in any process, until
// free is called. Reads and leases go on working. A store must have made the tables.
func FillDisk(tb testing.TB, o store.Options) (free func()) {
	tb.Helper()
	db := SQL(tb, o)
	run := func(format string, args ...any) {
		tb.Helper()
		if _, err := db.Exec(fmt.Sprintf(format, args...)); err != nil {
			tb.Fatal(err)
		}
	}
	if o.URL != "" {
		const define = `CREATE OR REPLACE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN %s; END'`
		free = func() { run(define, `RETURN NULL`) }
		free()
		for _, table := range names(tb, db, `SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename <> 'leases'`) {
			run(`CREATE OR REPLACE TRIGGER full_disk BEFORE INSERT OR UPDATE OR DELETE ON %s EXECUTE FUNCTION full_disk()`, table)
		}
		run(define, `RAISE disk_full`)
		return free
	}
	// A table that has run out of ids gives the same error as a disk that has run out of room.
	script := `CREATE TABLE IF NOT EXISTS full_disk (id INTEGER PRIMARY KEY AUTOINCREMENT);`
	for _, table := range names(tb, db, `SELECT name FROM pragma_table_list WHERE type = 'table' AND name <> 'full_disk' AND name NOT LIKE 'sqlite%'`) {
		for _, change := range []string{"INSERT", "UPDATE", "DELETE"} {
			script += fmt.Sprintf(`CREATE TRIGGER IF NOT EXISTS full_%[1]s_%[2]s BEFORE %[2]s ON %[1]s
				BEGIN INSERT INTO full_disk SELECT NULL FROM full_disk; END;`, table, change)
		}
	}
	run(`BEGIN IMMEDIATE; %s INSERT OR IGNORE INTO full_disk VALUES (9223372036854775807); COMMIT`, script)
	return func() { run(`DELETE FROM full_disk`) }
}

func names(tb testing.TB, db *sql.DB, query string) (all []string) {
	tb.Helper()
	rows, err := db.Query(query)
	if err != nil {
		tb.Fatal(err)
	}
	defer rows.Close()
	for rows.Next() {
		var name string
		if err := rows.Scan(&name); err != nil {
			tb.Fatal(err)
		}
		all = append(all, name)
	}
	if err := rows.Err(); err != nil {
		tb.Fatal(err)
	}
	return all
}
