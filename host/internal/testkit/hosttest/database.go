package hosttest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
)

const databaseFile = "baton.db"

var emptyDatabase = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "baton-empty-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	stored, err := store.Open(context.Background(), store.Options{Dir: dir})
	if err != nil {
		return nil, err
	}
	if err := stored.Close(); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, databaseFile))
})

// placeDatabase gives a host that has no database a copy of an empty one. Migrating each would take a quarter of the tests' time.
func placeDatabase(tb testing.TB, cfg *config.Config) {
	tb.Helper()
	path := filepath.Join(cfg.Data, databaseFile)
	if _, err := os.Stat(path); cfg.Database != "" || !errors.Is(err, os.ErrNotExist) {
		return
	}
	must.OK(tb, os.MkdirAll(cfg.Data, 0o700))
	must.OK(tb, os.WriteFile(path, must.Get(emptyDatabase()), 0o600))
}
