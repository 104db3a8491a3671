package child

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// attributes give the child a process group, so that Ctrl-C is its parent's to handle.
func attributes(background bool) *syscall.SysProcAttr {
	flags := uint32(windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW)
	if background {
		flags |= windows.BELOW_NORMAL_PRIORITY_CLASS
	}
	return &syscall.SysProcAttr{CreationFlags: flags}
}

func demote(int, bool) {}
