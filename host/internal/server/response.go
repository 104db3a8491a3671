package server

import (
	"net/http"
	"slices"
	"time"
)

// writePiece is how much a client must take within the timeout.
const writePiece = 64 << 10

// response gives each write a deadline of its own. A client that stops reading is dropped, and a
// stream may still last, or pause, for as long as its turn does.
type response struct {
	http.ResponseWriter
	patience time.Duration
	// status is zero until the response has begun.
	status int
	// onSuccess, if set, may add to the header of a response that is no refusal.
	onSuccess func()
}

func (r *response) WriteHeader(status int) {
	if r.status != 0 {
		return
	}
	if r.status = status; status < http.StatusBadRequest && r.onSuccess != nil {
		r.onSuccess()
	}
	if (status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable) && r.Header().Get("Retry-After") == "" {
		r.Header().Set("Retry-After", "1")
	}
	r.ResponseWriter.WriteHeader(status)
}

func (r *response) Write(data []byte) (written int, err error) {
	r.WriteHeader(http.StatusOK)
	defer r.setDeadline(time.Time{})
	for piece := range slices.Chunk(data, writePiece) {
		r.setDeadline(time.Now().Add(r.patience))
		n, err := r.ResponseWriter.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// FlushError is what http.ResponseController calls.
func (r *response) FlushError() error {
	r.WriteHeader(http.StatusOK)
	r.setDeadline(time.Now().Add(r.patience))
	defer r.setDeadline(time.Time{})
	return http.NewResponseController(r.ResponseWriter).Flush()
}

// Flush implements http.Flusher.
func (r *response) Flush() { _ = r.FlushError() }

// finish bounds the write of what is still buffered when the handler returns.
func (r *response) finish() {
	r.WriteHeader(http.StatusOK)
	r.setDeadline(time.Now().Add(r.patience))
}

func (r *response) setDeadline(at time.Time) {
	// It fails only on a connection that is closed, which the write then reports.
	_ = http.NewResponseController(r.ResponseWriter).SetWriteDeadline(at)
}
