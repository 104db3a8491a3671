package store_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func digests(tb testing.TB, dir string) (all []string) {
	for _, file := range must.Get(os.ReadDir(dir)) {
		content, _ := os.ReadFile(filepath.Join(dir, file.Name()))
		all = append(all, fmt.Sprintf("%s %x", file.Name(), sha256.Sum256(content)))
	}
	return all
}

func TestAReadOnlyFolderIsReadWholeAndLeftAlone(t *testing.T) {
	live := storetest.SQLite(t)
	s := storetest.Open(t, live)
	turn(t, s, "c", "in the file")
	must.OK(t, s.ScrubNow(t.Context()))
	turn(t, s, "c", "in the log")
	turn(t, s, "d", "in the log")
	closed, restored := asAfterACrash(t, live, "-wal"), store.Options{Dir: t.TempDir()}
	must.OK(t, storetest.Open(t, closed).Close())
	must.OK(t, s.Backup(t.Context(), filepath.Join(restored.Dir, "baton.db")))

	for name, c := range map[string]struct {
		store.Options
		copies int
	}{
		"closed":                {closed, 0},
		"restored":              {restored, 0},
		"crashed":               {asAfterACrash(t, live, "-wal", "-shm"), 0},
		"crashed with no index": {asAfterACrash(t, live, "-wal"), 1},
	} {
		t.Run(name, func(t *testing.T) {
			scratch, backup := t.TempDir(), store.Options{Dir: t.TempDir()}
			t.Setenv("TMPDIR", scratch)
			t.Setenv("TMP", scratch)
			storetest.MakeReadOnly(t, c.Dir)
			before := digests(t, c.Dir)
			refusal := refused(t, c.Options, "data folder")

			s := storetest.Open(t, store.Options{Dir: c.Dir, OrReadOnly: true})
			must.Equal(t, len(digests(t, scratch)), c.copies, "copies")
			must.OK(t, s.Backup(t.Context(), filepath.Join(backup.Dir, "baton.db")))
			for _, s := range []*store.Store{s, storetest.Open(t, backup)} {
				must.Equal(t, conversation(t, s, "c").Turns, 2)
				must.Equal(t, verifyAll(t, s), 3)
			}
			for _, err := range []error{
				tryTurn(t, s, "c", "lost"), s.UpdateStanding(t.Context(), "billing", lengthen), s.Rewrite(t.Context()), s.Ping(t.Context()),
			} {
				must.Contain(t, err, refusal.Error())
			}
			must.OK(t, s.Close())
			must.Equal(t, digests(t, c.Dir), before)
			must.Equal(t, len(digests(t, scratch)), 0, "copies left")
		})
	}
}

func TestAReaderWithoutLocksNoticesAWriter(t *testing.T) {
	o := storetest.SQLite(t)
	must.OK(t, storetest.Open(t, o).Close())
	undo := storetest.MakeReadOnly(t, o.Dir)
	reader := storetest.Open(t, store.Options{Dir: o.Dir, OrReadOnly: true})
	undo()
	writer := storetest.Open(t, o)
	turn(t, writer, "c", strings.Repeat("long ", 5000))
	must.OK(t, writer.Close())

	backups := t.TempDir()
	for _, err := range []error{
		failure(reader.Conversation(t.Context(), "c")), failure(reader.VerifyCensus(t.Context())), reader.Backup(t.Context(), filepath.Join(backups, "copy")),
	} {
		must.Contain(t, err, "changed while it was being read")
	}
	must.Equal(t, len(digests(t, backups)), 0, "backups")
}

func TestWhatCannotBeReadEitherIsRefused(t *testing.T) {
	o := storetest.SQLite(t)
	must.OK(t, storetest.Open(t, o).Close())
	behindTheBack(t, o, `INSERT INTO schema_versions (version_id, is_applied) VALUES (9999, true)`)
	garbage, unreadableLog, empty := t.TempDir(), asAfterACrash(t, o).Dir, t.TempDir()
	must.OK(t, os.WriteFile(filepath.Join(garbage, "baton.db"), []byte(strings.Repeat("not a database\n", 100)), 0o600))
	must.OK(t, os.Symlink("baton.db-wal", filepath.Join(unreadableLog, "baton.db-wal")))
	for dir, want := range map[string]string{o.Dir: "newer release", garbage: "restore a backup", unreadableLog: "baton.db-wal", empty: "data folder"} {
		storetest.MakeReadOnly(t, dir)
		_ = refused(t, store.Options{Dir: dir, OrReadOnly: true}, want)
	}
}
