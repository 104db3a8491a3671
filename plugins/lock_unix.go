//go:build (linux || darwin || freebsd) && !prebuilt

package plugins

import (
	"errors"
	"os"
	"syscall"
)

// heldElsewhere tries to lock file until it is closed, and reports whether someone else has it.
func heldElsewhere(file *os.File) bool {
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
