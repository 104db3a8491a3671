//go:build unix

package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/baton/baton/host/internal/testkit/must"
)

func TestTheUmaskHoldsAndAFailedWriteChangesNothing(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	path := filepath.Join(t.TempDir(), "baton.lock")
	must.OK(t, WriteShared(path, []byte("whole")))
	must.Equal(t, must.Get(os.Stat(path)).Mode().Perm(), 0o640)

	full := errors.New("the disk is full")
	err := Write(path, 0o600, func(file *os.File) error {
		must.Get(file.WriteString("half"))
		return full
	})
	must.Equal(t, errors.Is(err, full), true)
	must.Equal(t, string(must.Get(os.ReadFile(path))), "whole")
	must.Equal(t, len(must.Get(os.ReadDir(filepath.Dir(path)))), 1, "files")
}
