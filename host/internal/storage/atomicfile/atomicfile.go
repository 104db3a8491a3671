// Package atomicfile writes a file where atomicwriter.WriteFile does not fit: that one ignores the umask,
// and cannot give up halfway through a file that is too large to hold in memory.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Write makes a file that appears whole or not at all.
func Write(path string, perm os.FileMode, write func(*os.File) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; name another", path)
	}
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".partial-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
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

// WriteShared is Write for bytes that others may read, as far as the umask lets them.
func WriteShared(path string, data []byte) error {
	return Write(path, 0o644, func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
}
