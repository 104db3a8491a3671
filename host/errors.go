package host

import (
	"context"
	"errors"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/sandbox"
)

// The kinds of error, for errors.Is. An error's own message names the cause.
var (
	// ErrInvalid marks a request that cannot succeed as it is, such as an empty or oversized message, an
	// unknown agent, or another user's conversation.
	ErrInvalid = errors.New("the request was refused")
	// ErrNotFound is an unknown conversation, approval, attachment or organisation.
	ErrNotFound = errors.New("not found")
	// ErrConflict is a request at odds with what is stored, such as a second decision.
	ErrConflict = errors.New("conflict")
	// ErrUnavailable is a host that is overloaded, cannot reach its database, or is closed.
	ErrUnavailable = errors.New("unavailable")
)

// named lets an error of the host's parts match the kinds above.
func named(err error) error {
	// Programs compare these with ==.
	if err == nil || err == context.Canceled || err == context.DeadlineExceeded {
		return err
	}
	return namedError{err}
}

type namedError struct{ error }

func (e namedError) Unwrap() error { return e.error }

func (e namedError) Is(kind error) bool {
	is := func(cause error) bool { return errors.Is(e.error, cause) }
	switch kind {
	case ErrInvalid:
		return turn.IsCallersFault(e.error) || is(store.ErrInvalid) || config.IsMistake(e.error)
	case ErrNotFound:
		return is(store.ErrNotFound)
	case ErrConflict:
		return is(turn.ErrConflict) || is(store.ErrConflict)
	case ErrUnavailable:
		return is(store.ErrUnavailable) || is(store.ErrBusy) || is(store.ErrLeaseLost) || is(sandbox.ErrBusy) || is(turn.ErrClosed)
	}
	return false
}
