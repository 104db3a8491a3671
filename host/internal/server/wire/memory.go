package wire

import "github.com/baton/baton/host/internal/text/media"

const (
	// SmallBody is the memory that a request has without reserving any.
	SmallBody = 64 << 10
	// A reservation doubles, until it grows by reserveStep.
	reserveStep = 1 << 20
	// fileCopies is the memory that a file is given, as a multiple of its size: for its text, its bytes and the store's copy.
	fileCopies = 3
)

// Reserve reports whether the request has memory for so much of a body, and for the files that it holds. It is
// called as the body arrives, so that a slow one holds little.
func (u *Uploads) Reserve(body int) bool {
	u.body = int64(body)
	for u.body+fileCopies*u.held > u.reserved {
		if !u.grow(min(u.reserved, reserveStep)) {
			return false
		}
	}
	return true
}

func (u *Uploads) grow(more int64) bool {
	if u.memory == nil || !u.memory.TryReserve(u.reserved+more) {
		return false
	}
	u.reserved += more
	return true
}

// Keep gives back the memory of all but these files, which stays reserved until the request ends. No more can be opened.
func (u *Uploads) Keep(files []media.File) {
	if u.held == 0 {
		return
	}
	needed := max(u.body, SmallBody)
	for _, file := range files {
		needed += fileCopies * int64(len(file.Body))
	}
	u.kept, u.held, u.reserved = nil, 0, min(needed, u.reserved)
	u.memory.Settle(u.reserved)
}
