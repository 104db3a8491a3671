// Package wire is what the HTTP protocols share: the status of each error, and server-sent events.
//
// Before any protocol's handler runs, the server has read the whole body, bounded its size and
// nesting, and put a deadline on each write. After it, the server adds Retry-After to a 429 or 503.
package wire

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/sandbox"
)

// statusGone is the status, by nginx's convention, of a request whose caller hung up.
const statusGone = 499

// Error is a refusal that knows its own status.
type Error struct {
	Status        int
	Code, Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an *Error.
func Errorf(status int, code, format string, args ...any) error {
	return &Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid refuses a request that is malformed.
func Invalid(format string, args ...any) error {
	return Errorf(http.StatusBadRequest, "invalid_request", format, args...)
}

var statuses = []struct {
	err    error
	status int
	code   string
}{
	{turn.ErrInvalid, http.StatusBadRequest, "invalid_request"},
	{store.ErrInvalid, http.StatusBadRequest, "invalid_request"},
	{turn.ErrTooLarge, http.StatusRequestEntityTooLarge, "too_large"},
	{turn.ErrUnknownAgent, http.StatusNotFound, "unknown_agent"},
	{turn.ErrNotOwner, http.StatusNotFound, "not_found"},
	{store.ErrNotFound, http.StatusNotFound, "not_found"},
	{turn.ErrConflict, http.StatusConflict, "conflict"},
	{store.ErrConflict, http.StatusConflict, "conflict"},
	{store.ErrBusy, http.StatusTooManyRequests, "overloaded"},
	{sandbox.ErrBusy, http.StatusTooManyRequests, "overloaded"},
	{context.Canceled, statusGone, "cancelled"},
	{store.ErrUnavailable, http.StatusServiceUnavailable, "unavailable"},
	{store.ErrLeaseLost, http.StatusServiceUnavailable, "unavailable"},
	{turn.ErrClosed, http.StatusServiceUnavailable, "unavailable"},
	{sandbox.ErrClosed, http.StatusServiceUnavailable, "unavailable"},
	{context.DeadlineExceeded, http.StatusGatewayTimeout, "timeout"},
}

// Status gives an error's HTTP status and code. One that it does not know is a 500, "internal".
func Status(err error) (status int, code string) {
	if own, ok := errors.AsType[*Error](err); ok {
		return own.Status, own.Code
	}
	for _, known := range statuses {
		if errors.Is(err, known.err) {
			return known.status, known.code
		}
	}
	return http.StatusInternalServerError, "internal"
}

// Message is what a caller may be told of an error. The cause of a 5xx can name paths and
// addresses, so it belongs in the log.
func Message(err error) string {
	if own, ok := errors.AsType[*Error](err); ok {
		return own.Message
	}
	if errors.Is(err, store.ErrFull) {
		return "the database's disk is full; try again once it has room, with the same Idempotency-Key if this was a turn"
	}
	switch status, _ := Status(err); status {
	case http.StatusServiceUnavailable:
		return "the database is unavailable; try again, with the same Idempotency-Key if this was a turn"
	case http.StatusGatewayTimeout:
		return "the request took too long; try again"
	case http.StatusInternalServerError:
		return "the server failed; its log has the cause"
	}
	return err.Error()
}
