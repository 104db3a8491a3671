package filelock

import "golang.org/x/sys/unix"

// These locks belong to the descriptor, so they outlast a close of the file elsewhere.
const setLock = unix.F_OFD_SETLK
