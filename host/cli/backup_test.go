package cli

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func schemaOf(t *testing.T, o store.Options) (version int) {
	must.OK(t, storetest.SQL(t, o).QueryRow(`SELECT max(version_id) FROM schema_versions`).Scan(&version))
	return version
}

func TestABackupBeforeAnUpgradeMigratesNothing(t *testing.T) {
	t.Run("SQLite", func(t *testing.T) {
		r := copyRelease(t, "v1")
		r.check(os.Mkdir("restored", 0o700))
		r.prints("backup " + filepath.Join("restored", "baton.db"))
		for _, dir := range []string{".baton", "restored"} {
			must.Equal(t, schemaOf(t, store.Options{Dir: dir}), 1, dir)
		}
		r.prints("audit verify --key audit.pub --checkpoint checkpoint.json --data restored", `"ok":true,"conversations":3,`)
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		database := store.Options{URL: copyRelease(t, "v1-postgres").url}
		must.Be(t, store.Backup(t.Context(), database, "copy.db"), errors.ErrUnsupported)
		must.Equal(t, schemaOf(t, database), 1)
	})
}
