// Package memory holds guests' linear memories outside the Go heap, and puts
// them back to a snapshot between calls.
package memory

import (
	"bytes"
	"fmt"
	"os"
)

// A Strategy is a way to reset a Region.
type Strategy int

const (
	// Compare checks every page against the image. It works everywhere.
	Compare Strategy = iota
	// Discard maps the image copy-on-write, and has the kernel drop the copies.
	// It needs Linux.
	Discard
	// Dirty maps the image likewise, asks the kernel which pages were written,
	// and copies those back. It needs Linux's /proc/self/pagemap.
	Dirty
)

func (s Strategy) String() string { return [...]string{"compare", "discard", "dirty"}[s] }

var (
	pageSize = os.Getpagesize()
	zeroPage = make([]byte, pageSize)
)

// An Image is a snapshot of a memory. It is safe for concurrent use, and its
// owner closes it after its regions.
type Image struct {
	data     []byte
	strategy Strategy
	file     *os.File // what regions map; nil under Compare
}

// NewImage copies data, whose size is a multiple of the Wasm page. It falls
// back to Compare if the system refuses what the strategy needs.
func NewImage(data []byte, strategy Strategy) *Image {
	if strategy != Compare && len(data) > 0 {
		if file, shared, err := share(data); err == nil {
			return &Image{data: shared, strategy: strategy, file: file}
		}
	}
	return &Image{data: bytes.Clone(data)}
}

// Size returns the size of the memory that it holds.
func (im *Image) Size() int { return len(im.data) }

// Close frees the image.
func (im *Image) Close() {
	if im.file != nil {
		release(im.data)
		im.file.Close()
	}
	*im = Image{}
}

// A Region is one guest's memory. Its address never changes, and the bytes
// beyond its size are always zero. It is for one goroutine at a time, and its
// owner closes it.
type Region struct {
	space     []byte // reserved, up to the limit
	size      int
	committed int
	image     *Image

	// These serve the strategy Dirty.
	resets int
	copies []int // the offsets of the pages that are the region's own
	faults int64 // the process's count before copies was made
}

// NewRegion returns a memory that holds the image and may grow to limit bytes.
func NewRegion(image *Image, limit int) (*Region, error) {
	space, err := reserve(max(limit, len(image.data), pageSize))
	if err != nil {
		return nil, fmt.Errorf("reserve %d bytes of guest memory: %w", limit, err)
	}
	r := &Region{space: space, image: image}
	err = r.Grow(len(image.data))
	if err == nil && image.file != nil {
		err = overlay(r.Bytes(), image.file)
	}
	if err != nil {
		r.Close()
		return nil, fmt.Errorf("map guest memory: %w", err)
	}
	if image.file == nil {
		r.restoreChanged()
	}
	return r, nil
}

// Bytes returns the memory at its present size.
func (r *Region) Bytes() []byte { return r.space[:r.size:r.size] }

// Base returns the address of the memory, even if it is empty.
func (r *Region) Base() *byte { return &r.space[0] }

// Grow makes the memory at least size bytes long.
func (r *Region) Grow(size int) error {
	if size > len(r.space) {
		return fmt.Errorf("%d bytes is over the limit of %d", size, len(r.space))
	}
	if size > r.committed {
		if err := commit(r.space[r.committed:size]); err != nil {
			return err
		}
		r.committed = size
	}
	r.size = max(r.size, size)
	return nil
}

// Blank makes the memory size bytes of zeros. The caller must grow it to the
// image's size again before Reset.
func (r *Region) Blank(size int) error {
	for at := 0; at < r.size; at += pageSize {
		if page := r.space[at : at+pageSize]; !bytes.Equal(page, zeroPage) {
			clear(page)
		}
	}
	r.size = 0
	return r.Grow(size)
}

// Reset gives the memory the size and content of its image. After an error the
// region is fit only to be closed.
func (r *Region) Reset() (err error) {
	switch r.image.strategy {
	case Compare:
		r.restoreChanged()
	case Discard:
		err = discard(r.Bytes())
	case Dirty:
		err = r.restoreDirty()
	}
	r.size = len(r.image.data)
	return err
}

// Grown returns how far the memory has grown beyond its image, in bytes.
func (r *Region) Grown() int { return r.size - len(r.image.data) }

// Written returns how many bytes are the region's own, and not the image's. Without the page map, it takes those
// to be what has grown, or everything where images are not shared.
func (r *Region) Written() int {
	switch {
	case r.image.strategy == Dirty && r.findCopies() == nil:
		return len(r.copies) * pageSize
	case r.image.strategy == Discard:
		return r.Grown()
	}
	return r.committed
}

// Kept returns how many bytes are still the region's own after a Reset.
func (r *Region) Kept() int {
	if r.image.strategy == Compare {
		return r.committed
	}
	return len(r.copies) * pageSize
}

// original returns what the page at this offset holds in the image.
func (r *Region) original(at int) []byte {
	if at < len(r.image.data) {
		return r.image.data[at : at+pageSize]
	}
	return zeroPage
}

// restoreChanged compares before it copies, so that pages which the guest
// never wrote take no memory.
func (r *Region) restoreChanged() {
	for at := 0; at < r.size; at += pageSize {
		if page, want := r.space[at:at+pageSize], r.original(at); !bytes.Equal(page, want) {
			copy(page, want)
		}
	}
}

// Close frees the region.
func (r *Region) Close() {
	if r.space != nil {
		release(r.space)
	}
	*r = Region{}
}
