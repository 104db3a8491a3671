package store_test

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

// asAfterACrash copies the named files of an open database, which is at rest.
func asAfterACrash(tb testing.TB, o store.Options, suffixes ...string) store.Options {
	tb.Helper()
	dir := tb.TempDir()
	for _, suffix := range append(suffixes, "") {
		content := must.Get(os.ReadFile(filepath.Join(o.Dir, "baton.db"+suffix)))
		must.OK(tb, os.WriteFile(filepath.Join(dir, "baton.db"+suffix), content, 0o600))
	}
	return store.Options{Dir: dir}
}

func counter(tb testing.TB, db *sql.DB, name string) (value int) {
	tb.Helper()
	must.OK(tb, db.QueryRow(`SELECT value FROM counters WHERE name = $1`, name).Scan(&value))
	return value
}

func behindTheBack(tb testing.TB, o store.Options, statements string) {
	tb.Helper()
	db := storetest.SQL(tb, o)
	must.Get(db.Exec(`PRAGMA secure_delete = ON; ` + statements))
	must.OK(tb, db.Close())
}

func pagesWithLeftovers(tb testing.TB, o store.Options) (count int) {
	for page := range slices.Chunk(must.Get(os.ReadFile(filepath.Join(o.Dir, "baton.db"))), 4096) {
		if store.HasLeftovers(page) {
			count++
		}
	}
	return count
}

// lengthenLog writes about as many frames as it is told to.
func lengthenLog(tb testing.TB, s *store.Store, name string, frames int) {
	must.Get(s.UpdateSetting(tb.Context(), name, func([]byte) ([]byte, []trail.Event) { return bytes.Repeat([]byte{1}, frames*4096), nil }))
}

func fileSize(tb testing.TB, o store.Options, suffix string) int {
	return int(must.Get(os.Stat(filepath.Join(o.Dir, "baton.db"+suffix))).Size())
}

func TestAnErasureLeavesNoLeftoversWhateverBecameOfTheLog(t *testing.T) {
	moved := storetest.SQLite(t)
	moveRows(t, storetest.Open(t, moved))
	for name, c := range map[string]struct {
		// before is given a database whose log is full of leftovers, and returns the one to erase from.
		before         func(t *testing.T, o store.Options) store.Options
		readsEveryPage bool
	}{
		"it was recovered": {before: func(_ *testing.T, o store.Options) store.Options { return o }},
		"a store closed": {before: func(t *testing.T, o store.Options) store.Options {
			must.OK(t, storetest.Open(t, o).Close())
			return o
		}},
		"another store took a checkpoint": {before: func(t *testing.T, o store.Options) store.Options {
			s := storetest.Open(t, o)
			lengthenLog(t, s, "a", 4000)
			must.Equal(t, fileSize(t, o, "") > 4000*4096, true, "the log was copied")
			turn(t, s, "begins the log again", "hello")
			return o
		}},
		"another program took a checkpoint": {readsEveryPage: true, before: func(t *testing.T, o store.Options) store.Options {
			behindTheBack(t, o, `PRAGMA wal_checkpoint`)
			must.Equal(t, pagesWithLeftovers(t, o) > 0, true, "leftovers to find")
			s := storetest.Open(t, o)
			turn(t, s, "begins the log again", "hello")
			must.OK(t, s.Close())
			return o
		}},
		"a backup was restored": {readsEveryPage: true, before: func(t *testing.T, o store.Options) store.Options {
			s, restored := storetest.Open(t, o), store.Options{Dir: t.TempDir()}
			must.OK(t, s.ScrubNow(t.Context()))
			must.OK(t, s.Backup(t.Context(), filepath.Join(restored.Dir, "baton.db")))
			return restored
		}},
		"an earlier release wrote it": {readsEveryPage: true, before: func(t *testing.T, o store.Options) store.Options {
			behindTheBack(t, o, `UPDATE unswept SET mark = NULL; UPDATE counters SET value = 0 WHERE name = 'swept_whole'`)
			return o
		}},
	} {
		t.Run(name, func(t *testing.T) {
			o := c.before(t, asAfterACrash(t, moved, "-wal"))
			s, db := storetest.Open(t, o), storetest.SQL(t, o)
			for i, user := range []string{"u0", "u1"} {
				before := counter(t, db, "swept_whole")
				must.Get(s.EraseUser(t.Context(), "key", user, "asked"))
				must.Equal(t, filesHold(t, o.Dir, []byte(movedMark(i))), false)
				must.Equal(t, pagesWithLeftovers(t, o), 0)
				must.Equal(t, counter(t, db, "swept_whole") != before, c.readsEveryPage && i == 0, "every page was read")
			}
			checkIntegrity(t, o)
		})
	}
}

func TestALogThatAReaderKeepsLongIsSweptOnlyOnce(t *testing.T) {
	o := storetest.SQLite(t)
	s, db := storetest.Open(t, o), storetest.SQL(t, o)
	reader := must.Get(db.Begin())
	must.OK(t, reader.QueryRow(`SELECT count(*) FROM events`).Scan(new(int)))
	lengthenLog(t, s, "a", 4000)
	read := bytesRead(t, func() {
		turn(t, s, "c", "SECRET")
		lengthenLog(t, s, "b", 600)
	})
	must.Equal(t, read > 600*4096 && read < 2000*4096, true, "the new frames were read, and not the old")
	must.OK(t, reader.Rollback())
	must.OK(t, s.Erase(t.Context(), "c", "asked"))
	must.Equal(t, []int{pagesWithLeftovers(t, o), counter(t, db, "lost_logs"), fileSize(t, o, "-wal") / (100 << 10)}, []int{0, 0, 0})
}

func TestRewriteClearsWhatAnotherProgramLeft(t *testing.T) {
	o := storetest.SQLite(t)
	must.OK(t, storetest.Open(t, o).Close())
	crowd(t, o)
	must.Equal(t, pagesWithLeftovers(t, o) > 0, true, "leftovers to find")
	must.OK(t, storetest.Open(t, o).Rewrite(t.Context()))
	must.Equal(t, pagesWithLeftovers(t, o), 0)
}

// The pages in which auto_vacuum keeps its map begin as those of a b-tree do.
func TestASweepLeavesAloneTheMapOfADatabaseThatShrinksItself(t *testing.T) {
	o := storetest.SQLite(t)
	must.OK(t, storetest.Open(t, o).Close())
	behindTheBack(t, o, `PRAGMA auto_vacuum = INCREMENTAL; VACUUM; CREATE TABLE filler (x);
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) INSERT INTO filler SELECT randomblob(3000) FROM n;
		DELETE FROM filler WHERE rowid > 100`)
	s := storetest.Open(t, o)
	turn(t, s, "c", "SECRET")
	must.OK(t, s.Erase(t.Context(), "c", "asked"))
	must.Equal(t, filesHold(t, o.Dir, []byte("SECRET")), false)
	checkIntegrity(t, o)
}
