//go:build unix

package memory

import "golang.org/x/sys/unix"

func reserve(size int) ([]byte, error) {
	space, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|reserveFlags)
	if err == nil {
		keepPagesSmall(space)
	}
	return space, err
}

// commit has nothing to do: the kernel backs a page when it is first touched.
func commit([]byte) error { return nil }

func release(space []byte) { _ = unix.Munmap(space) }
