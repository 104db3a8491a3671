package memory

import (
	"io"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A page that is copied back stays private, which saves the next call a fault
// but has it copied again whether or not that call wrote it. So the copies are
// dropped when there are many, and now and then.
const (
	maxKeptBytes = 4 << 20
	discardEvery = 512
)

// restoreDirty copies back the pages of which the region has its own copy.
//
// Only a page fault makes such a copy. While the process has had none, the last
// list still holds, and the page map, which costs more than the copying, is not read.
func (r *Region) restoreDirty() error {
	r.resets++
	if faults, ok := pageFaults(); !ok || faults != r.faults {
		r.faults = faults
		if r.findCopies() != nil {
			return r.dropCopies()
		}
	}
	if r.resets%discardEvery == 0 || len(r.copies)*pageSize > maxKeptBytes {
		return r.dropCopies()
	}
	for _, at := range r.copies {
		if at < r.size {
			copy(r.space[at:], r.original(at))
		}
	}
	return nil
}

func (r *Region) dropCopies() error {
	r.copies, r.faults = r.copies[:0], 0
	return discard(r.space[:r.committed])
}

// pageFaults counts those of all the process's threads, living or not.
func pageFaults() (int64, bool) {
	var usage unix.Rusage
	err := unix.Getrusage(unix.RUSAGE_SELF, &usage)
	faults := int64(usage.Minflt) + int64(usage.Majflt) //nolint:unconvert // 32 bits on some processors
	return faults, err == nil && faults > 0
}

// faultsAreCounted writes to the second page of a new region.
func faultsAreCounted(r *Region) bool {
	before, ok := pageFaults()
	r.space[pageSize] = 2
	after, _ := pageFaults()
	return !ok || after > before
}

// pageMap stays open for the life of the process.
var pageMap = sync.OnceValues(func() (int, error) {
	return unix.Open("/proc/self/pagemap", unix.O_RDONLY|unix.O_CLOEXEC, 0)
})

var entryBuffers = sync.Pool{New: func() any { return new([1024]uint64) }}

// findCopies looks as far as the memory has ever grown, since a later call can
// write to a copy there without a fault.
func (r *Region) findCopies() error {
	const entrySize = 8
	fd, err := pageMap()
	if err != nil {
		return err
	}
	entries := entryBuffers.Get().(*[1024]uint64)
	defer entryBuffers.Put(entries)
	r.copies = r.copies[:0]
	for at := 0; at < r.committed; {
		some := entries[:min(len(entries), (r.committed-at)/pageSize)]
		raw := unsafe.Slice((*byte)(unsafe.Pointer(&some[0])), len(some)*entrySize)
		firstPage := uintptr(unsafe.Pointer(&r.space[at])) / uintptr(pageSize)
		if n, err := unix.Pread(fd, raw, int64(firstPage)*entrySize); err != nil {
			return err
		} else if n != len(raw) {
			return io.ErrUnexpectedEOF
		}
		for _, entry := range some {
			if private(entry) {
				r.copies = append(r.copies, at)
			}
			at += pageSize
		}
	}
	return nil
}

// private reports whether a page map entry is of a page that the region has
// its own copy of, in memory or in swap.
func private(entry uint64) bool {
	const present, swapped, fileBacked = 1 << 63, 1 << 62, 1 << 61
	return entry&swapped != 0 || entry&(present|fileBacked) == present
}
