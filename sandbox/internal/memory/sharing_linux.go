package memory

import (
	"bytes"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const reserveFlags = unix.MAP_NORESERVE

// keepPagesSmall stops one written byte from costing a huge page.
func keepPagesSmall(space []byte) { _ = unix.Madvise(space, unix.MADV_NOHUGEPAGE) }

// Best returns the fastest strategy that works here. It tries each one, since
// some kernels and container runtimes hide the page map or fill it with zeros.
// With BATON_PAGEMAP=off the page map is never opened.
func Best() Strategy {
	switch {
	case os.Getenv("BATON_PAGEMAP") != "off" && dirtyWorks():
		return Dirty
	case discardWorks():
		return Discard
	}
	return Compare
}

var (
	dirtyWorks   = sync.OnceValue(func() bool { return works(Dirty) })
	discardWorks = sync.OnceValue(func() bool { return works(Discard) })
)

func works(strategy Strategy) bool {
	want := append(bytes.Repeat([]byte{1}, 2*pageSize), zeroPage...)
	image := NewImage(want[:2*pageSize], strategy)
	defer image.Close()
	r, err := NewRegion(image, len(want))
	if err != nil {
		return false
	}
	defer r.Close()
	if image.strategy != strategy || r.Grow(len(want)) != nil {
		return false
	}
	if strategy == Dirty && (r.findCopies() != nil || !faultsAreCounted(r)) {
		return false
	}
	r.space[0], r.space[2*pageSize] = 2, 2
	return r.Reset() == nil && bytes.Equal(r.space, want)
}

// share puts data in a file in memory, and maps that for reading.
func share(data []byte) (_ *os.File, shared []byte, err error) {
	fd, err := unix.MemfdCreate("guest-snapshot", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, nil, err
	}
	file := os.NewFile(uintptr(fd), "guest-snapshot")
	err = file.Truncate(int64(len(data)))
	for at := 0; at < len(data) && err == nil; at += pageSize {
		start := at
		for at < len(data) && !bytes.Equal(data[at:at+pageSize], zeroPage) {
			at += pageSize
		}
		_, err = file.WriteAt(data[start:at], int64(start))
	}
	if err == nil {
		shared, err = unix.Mmap(fd, 0, len(data), unix.PROT_READ, unix.MAP_SHARED)
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, shared, nil
}

// overlay maps file over part, copy-on-write.
func overlay(part []byte, file *os.File) error {
	_, err := unix.MmapPtr(int(file.Fd()), 0, unsafe.Pointer(&part[0]), uintptr(len(part)),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_FIXED|unix.MAP_NORESERVE)
	return err
}

func discard(part []byte) error { return unix.Madvise(part, unix.MADV_DONTNEED) }
