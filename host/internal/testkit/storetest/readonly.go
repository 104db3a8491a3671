package storetest

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// MakeReadOnly keeps stores from writing to a data folder, until undo is called or the test ends.
// Modes do not stop root, so a folder also takes the place of the lock file.
func MakeReadOnly(tb testing.TB, dir string) (undo func()) {
	tb.Helper()
	locks := filepath.Join(dir, "baton.db-locks")
	setModes := func(file, folder os.FileMode) error {
		entries, err := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Type().IsRegular() {
				err = errors.Join(err, os.Chmod(filepath.Join(dir, entry.Name()), file))
			}
		}
		return errors.Join(err, os.Chmod(dir, folder))
	}
	if err := errors.Join(os.RemoveAll(locks), os.Mkdir(locks, 0o700), setModes(0o400, 0o500)); err != nil {
		tb.Fatal(err)
	}
	undo = sync.OnceFunc(func() {
		if err := errors.Join(setModes(0o600, 0o700), os.Remove(locks)); err != nil {
			tb.Error(err)
		}
	})
	tb.Cleanup(undo)
	return undo
}
