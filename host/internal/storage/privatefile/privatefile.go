// Package privatefile writes a file that is too large to hold in memory, such as a backup.
// For bytes at hand, use atomicwriter.WriteFile, which cannot give up halfway.
package privatefile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Write makes a file for its owner's eyes only, which appears whole or not at all.
func Write(path string, write func(*os.File) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; name another", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".partial-*")
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
