package wire

import (
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/baton/baton/host/internal/storage/record"
)

// keepAlive is how often a stream gets a comment, so that proxies do not take it for dead.
const keepAlive = 15 * time.Second

// Stream writes server-sent events. The response begins with the first of them, so until then an
// error can still have its own status. It is safe for concurrent use, and must be closed before the
// handler returns.
type Stream struct {
	w    http.ResponseWriter
	mu   sync.Mutex
	ping *time.Timer
	err  error
}

// NewStream writes nothing yet.
func NewStream(w http.ResponseWriter) *Stream { return &Stream{w: w} }

// Send writes value as JSON. The event's name may be empty. After an error nothing more is written,
// and every call returns it.
func (s *Stream) Send(event string, value any) error {
	data, err := record.Encode(value)
	if err != nil {
		return err
	}
	return s.SendText(event, string(data))
}

// SendText writes data, which must be one line, as it is.
func (s *Stream) SendText(event, data string) error {
	if event != "" {
		event = "event: " + event + "\n"
	}
	return s.write(event + "data: " + data + "\n\n")
}

// Started reports whether the response has begun.
func (s *Stream) Started() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ping != nil
}

// Close ends the writing.
func (s *Stream) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err = io.ErrClosedPipe; s.ping != nil {
		s.ping.Stop()
	}
}

func (s *Stream) write(frame string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return s.err
	}
	if s.ping == nil {
		header := s.w.Header()
		header.Set("Content-Type", "text/event-stream")
		header.Set("Cache-Control", "no-store")
		header.Set("X-Accel-Buffering", "no")
		s.ping = time.AfterFunc(keepAlive, func() { _ = s.write(": ping\n\n") })
	}
	s.ping.Reset(keepAlive)
	if _, s.err = s.w.Write([]byte(frame)); s.err == nil {
		s.err = http.NewResponseController(s.w).Flush()
	}
	return s.err
}
