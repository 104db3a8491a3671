// Package filelock locks single bytes of a file against other processes and other users
// of the same process. A lock costs no write, and the system drops it when its process dies.
package filelock

import (
	"io/fs"
	"os"
	"slices"
	"sync"
)

// File is one user's view of a lock file. It is safe for concurrent use.
type File struct {
	// shared is nil once closed.
	shared *descriptor
}

// descriptor is the process's only descriptor of a file. Classic POSIX locks do not
// exclude their own process, and closing any descriptor of the file drops them all.
type descriptor struct {
	file    *os.File
	info    fs.FileInfo
	users   int
	holders map[int64]*File
}

// mu guards every File and descriptor. No call made under it waits for a lock.
var (
	mu          sync.Mutex
	descriptors []*descriptor
)

// Open opens or creates a lock file, which stays empty. The caller must Close it.
func Open(path string) (*File, error) {
	mu.Lock()
	defer mu.Unlock()
	if info, err := os.Stat(path); err == nil {
		for _, d := range descriptors {
			if os.SameFile(d.info, info) {
				d.users++
				return &File{d}, nil
			}
		}
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	d := &descriptor{file: file, info: info, users: 1, holders: map[int64]*File{}}
	descriptors = append(descriptors, d)
	return &File{d}, nil
}

// TryLock locks the byte at offset, and reports false if anyone holds it, f included.
func (f *File) TryLock(offset int64) (bool, error) {
	mu.Lock()
	defer mu.Unlock()
	d := f.shared
	if d == nil {
		return false, fs.ErrClosed
	}
	if d.holders[offset] != nil {
		return false, nil
	}
	ok, err := tryLock(d.file, offset)
	if err != nil {
		return false, &fs.PathError{Op: "lock", Path: d.file.Name(), Err: err}
	}
	if ok {
		d.holders[offset] = f
	}
	return ok, nil
}

// Unlock gives up the byte at offset, if f holds it.
func (f *File) Unlock(offset int64) {
	mu.Lock()
	defer mu.Unlock()
	if f.shared != nil {
		f.release(offset)
	}
}

func (f *File) release(offset int64) {
	if d := f.shared; d.holders[offset] == f {
		delete(d.holders, offset)
		// If this fails the process keeps the byte, and may lock it again, until it exits.
		_ = unlock(d.file, offset)
	}
}

// Close gives up all of f's locks.
func (f *File) Close() error {
	mu.Lock()
	defer mu.Unlock()
	d := f.shared
	if d == nil {
		return nil
	}
	for offset := range d.holders {
		f.release(offset)
	}
	f.shared = nil
	if d.users--; d.users > 0 {
		return nil
	}
	descriptors = slices.DeleteFunc(descriptors, func(other *descriptor) bool { return other == d })
	return d.file.Close()
}
