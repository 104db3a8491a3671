package store

import (
	"errors"
	"fmt"
)

// Errors are wrapped with their detail: test for them with [errors.Is].
var (
	// ErrNotFound means that there is no such record, or that it was erased.
	ErrNotFound = errors.New("not found")
	// ErrConflict means that a write's condition did not hold, and nothing was written.
	ErrConflict = errors.New("conflict")
	// ErrQuota means that a write would pass a quota, and nothing was written.
	ErrQuota = errors.New("over quota")
	// ErrInvalid means that an argument is malformed or too long.
	ErrInvalid = errors.New("invalid")
	// ErrLeaseLost means that the lease was released, or that another process has taken
	// over the conversation. Nothing was written.
	ErrLeaseLost = errors.New("the conversation's lease was lost")
	// ErrBusy means that too much is waiting already. Try again later.
	ErrBusy = errors.New("busy")
	// ErrUnavailable means that the database cannot be reached, is full or is closed. If
	// it went away in the middle of a commit, the write may have been stored, as a whole.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrFull is the [ErrUnavailable] of a disk that has no room.
	ErrFull = fmt.Errorf("%w: its disk is full", ErrUnavailable)
)

var errClosed = fmt.Errorf("%w: the store is closed", ErrUnavailable)

// MaxKey is the most bytes in an id, a user's name or a kv key. A NUL, a U+0001 or a byte
// that is not UTF-8 counts as three. Four keys fit in an entry of a PostgreSQL index.
const MaxKey = 512

func checkKeys(what string, keys ...string) error {
	for _, key := range keys {
		if size := len(escape(key)); size > MaxKey {
			return fmt.Errorf("%w: %s takes %d bytes, and the limit is %d", ErrInvalid, what, size, MaxKey)
		}
	}
	return nil
}

// named says what it was that was not found.
func named(err error, what, id string) error {
	if errors.Is(err, ErrNotFound) {
		return fmt.Errorf("%s %q: %w", what, id, ErrNotFound)
	}
	return err
}
