package store_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func TestManyOpenANewDatabaseAtOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		var group errgroup.Group
		for range 6 {
			group.Go(func() error {
				s, err := store.Open(t.Context(), o)
				if err != nil {
					return err
				}
				return errors.Join(tryTurn(t, s, "c", "hello"), s.Close())
			})
		}
		must.OK(t, group.Wait())
		must.Equal(t, conversation(t, storetest.Open(t, o), "c").Turns, 6)
	})
}

func refused(tb testing.TB, o store.Options, want string) error {
	tb.Helper()
	_, err := store.Open(tb.Context(), o)
	if !strings.Contains(fmt.Sprint(err), want) {
		tb.Fatalf("got %v, want a refusal with %q", err, want)
	}
	return err
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		must.OK(t, storetest.Open(t, o).Close())
		_, err := storetest.SQL(t, o).Exec(`INSERT INTO schema_versions (version_id, is_applied) VALUES (9999, true)`)
		must.OK(t, err)
		_ = refused(t, o, "newer release (schema 9999")
	})
}

func TestBadPlacesAreRefused(t *testing.T) {
	dir := t.TempDir()
	file, content := filepath.Join(dir, "baton.db"), strings.Repeat("not a database\n", 100)
	must.OK(t, os.WriteFile(file, []byte(content), 0o600))
	_ = refused(t, store.Options{Dir: dir}, "restore a backup")
	_ = refused(t, store.Options{Dir: file}, "--data")
	must.Be(t, refused(t, store.Options{}, "data folder"), store.ErrInvalid)
	err := refused(t, store.Options{URL: "postgres://u:hunter2@host:port/db"}, "write it as postgres://")
	must.Equal(t, strings.Contains(err.Error(), "hunter2"), false)
	after, err := os.ReadFile(file)
	must.OK(t, err)
	must.Equal(t, string(after), content)
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	dir := filepath.Join(t.TempDir(), "a b?c#d%20é")
	s := storetest.Open(t, store.Options{Dir: dir})
	turn(t, s, "c", "hello")
	must.OK(t, s.Backup(t.Context(), filepath.Join(dir, "copy")))
	must.OK(t, os.Chmod(filepath.Join(dir, "baton.db"), 0o644))
	storetest.Open(t, store.Options{Dir: dir})
	for _, name := range []string{".", "baton.db", "baton.db-wal", "baton.db-shm", "baton.db-locks", "copy"} {
		info, err := os.Stat(filepath.Join(dir, name))
		must.OK(t, err)
		must.Equal(t, fmt.Sprint(name, " ", info.Mode().Perm()&0o077), name+" ----------")
	}
}

func TestBackupWhileTurnsGoOn(t *testing.T) {
	s, restored := storetest.Open(t, storetest.SQLite(t)), t.TempDir()
	path := filepath.Join(restored, "baton.db")
	turn(t, s, "before", "hello")
	var group errgroup.Group
	group.SetLimit(4)
	for i := range 60 {
		group.Go(func() error {
			if i == 30 {
				return s.Backup(t.Context(), path)
			}
			return tryTurn(t, s, fmt.Sprint(i%7), "hello")
		})
	}
	must.OK(t, group.Wait())
	must.Be(t, s.Backup(t.Context(), path), store.ErrConflict)
	files, err := os.ReadDir(restored)
	must.OK(t, err)
	must.Equal(t, len(files), 1)

	copied := storetest.Open(t, store.Options{Dir: restored})
	turn(t, copied, "before", "again")
	must.Equal(t, conversation(t, copied, "before").Turns, 2)
	must.Equal(t, verifyAll(t, copied), 9)
}

func TestPostgresIsBackedUpElsewhere(t *testing.T) {
	must.Be(t, storetest.Open(t, storetest.Postgres(t)).Backup(t.Context(), filepath.Join(t.TempDir(), "copy")), errors.ErrUnsupported)
}
