//go:build unix

package child

import (
	"runtime"
	"syscall"
)

// attributes give the child a process group, so that Ctrl-C is its parent's to handle.
func attributes(bool) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// demote leaves the child about a tenth of a busy processor, so that it still ends.
// It names the group, since on Linux each thread has a priority of its own.
func demote(pid int, background bool) {
	nice, err := syscall.Getpriority(syscall.PRIO_PROCESS, 0)
	if runtime.GOOS == "linux" {
		nice = 20 - nice
	}
	if background && err == nil {
		_ = syscall.Setpriority(syscall.PRIO_PGRP, pid, min(nice+10, 19))
	}
}
