package model

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	openai "github.com/sashabaranov/go-openai"
)

const (
	maxErrorBytes = 64 << 10
	// maxBodyBytes suits a batch of the widest embeddings in use.
	maxBodyBytes = 16 << 20
	// A stream spends some 300 bytes of framing on each token.
	maxStreamBytes = 64 << 20
	// drainTime is how long a finished stream gets to end, so that its connection can be reused.
	drainTime = 250 * time.Millisecond
)

// pool keeps as many idle connections as a burst has opened. With net/http's default of two, each
// later call would pay for a handshake and leave a port in TIME_WAIT.
var pool = &http.Client{
	Transport: &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		ForceAttemptHTTP2:      true,
		TLSHandshakeTimeout:    10 * time.Second,
		MaxIdleConnsPerHost:    8192,
		IdleConnTimeout:        50 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
		ReadBufferSize:         1 << 10,
		WriteBufferSize:        1 << 10,
	},
	// net/http would pass Azure's api-key header on to any host.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// exchange is one attempt, and go-openai's HTTP client for it. It sees what the library loses on
// the way: fields left out of the request, and the headers and fields of the response.
type exchange struct {
	// made are the adjustments to the request, and open those that could still be made.
	made, open adjustment
	// body replaces the library's, whose types have no room for a temperature of zero, empty content
	// or a provider's own fields.
	body []byte
	// final forbids another attempt.
	final bool

	// sent is set once the whole request has been written, and status once the response has begun.
	sent   atomic.Bool
	status int
	header http.Header
	// whole is the answer when it was not a stream, whatever was asked for.
	whole  []byte
	events *eventBody
}

func (c *Client) through(x *exchange) *openai.Client {
	library := c.library
	library.HTTPClient = x
	return openai.NewClientWithConfig(library)
}

// Do implements [openai.HTTPDoer].
func (x *exchange) Do(request *http.Request) (*http.Response, error) {
	body := x.body
	request.ContentLength = int64(len(body))
	request.Body = io.NopCloser(bytes.NewReader(body))
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	trace := &httptrace.ClientTrace{WroteRequest: func(wrote httptrace.WroteRequestInfo) { x.sent.Store(wrote.Err == nil) }}
	response, err := pool.Do(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	if err != nil {
		return nil, &Error{Cause: ErrDown, Detail: networkDetail(err)}
	}
	x.status, x.header = response.StatusCode, response.Header
	if response.StatusCode == http.StatusOK && isStream(request, response) {
		x.events = &eventBody{body: response.Body, left: maxStreamBytes}
		response.Body = x.events
		return response, nil
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
		return nil, providerError(response.StatusCode, body)
	}
	if x.whole, err = io.ReadAll(io.LimitReader(response.Body, maxBodyBytes+1)); err != nil {
		return nil, &Error{Cause: ErrCutShort, Detail: networkDetail(err)}
	}
	if len(x.whole) > maxBodyBytes {
		return nil, tooLarge(maxBodyBytes)
	}
	// The library's types drop fields and refuse common variants, so the caller decodes x.whole.
	stub := *response
	stub.Body = io.NopCloser(strings.NewReader("{}"))
	return &stub, nil
}

// leftUnanswered reports whether the provider had the request, and had not refused it when the host stopped listening.
func (x *exchange) leftUnanswered(ctx context.Context) bool {
	return ctx.Err() != nil && (x.status == http.StatusOK || x.status == 0 && x.sent.Load())
}

func isStream(request *http.Request, response *http.Response) bool {
	kind := response.Header.Get("Content-Type")
	return request.Header.Get("Accept") == "text/event-stream" &&
		!strings.HasPrefix(kind, "application/json") && !strings.HasPrefix(kind, "text/html")
}

// receiver is the part that go-openai's kinds of stream share.
type receiver interface {
	RecvRaw() ([]byte, error)
	Close() error
}

// receive passes each event of a stream to handle, until the stream ends. Whether it ended where
// it should is for the caller to say.
func (x *exchange) receive(stream receiver, handle func(event []byte) error) error {
	defer stream.Close()
	for {
		event, err := stream.RecvRaw()
		switch {
		case err == nil && len(event) > 0:
			if err := handle(event); err != nil {
				return err
			}
			x.events.forget(event)
		case x.events.failure() != nil:
			return x.events.failure()
		case err == io.EOF:
			timer := time.AfterFunc(drainTime, func() { x.events.body.Close() })
			_, _ = io.CopyN(io.Discard, x.events.body, 4<<10)
			timer.Stop()
			return nil
		case err != nil:
			return &Error{Cause: ErrCutShort, Detail: networkDetail(err)}
		}
	}
}

// eventBody caps a stream, and keeps any error event in it: go-openai drops one that follows a
// keep-alive comment, or that is not in OpenAI's own shape.
type eventBody struct {
	body  io.ReadCloser
	left  int
	ended bool
	// suspect holds the bytes from the last line that mentioned an error.
	suspect []byte
}

var errorKey = []byte(`{"error":`)

func (b *eventBody) Read(p []byte) (int, error) {
	if b.ended || b.left < 0 {
		return 0, io.EOF
	}
	n, err := b.body.Read(p)
	b.left -= n
	if at := bytes.Index(p[:n], errorKey); at >= 0 && b.suspect == nil {
		b.suspect = bytes.Clone(p[at:n])
	} else if b.suspect != nil && len(b.suspect) < maxErrorBytes {
		b.suspect = append(b.suspect, p[:n]...)
	}
	if err == io.EOF {
		// The library ignores a last line that has no line break.
		if err = nil; n < len(p) {
			p[n], b.ended = '\n', true
			n++
		}
	}
	return n, err
}

func (b *eventBody) Close() error { return b.body.Close() }

// forget clears the suspicion that fell on an event which proved to be ordinary.
func (b *eventBody) forget(event []byte) {
	if b.suspect != nil && bytes.Contains(event, errorKey) {
		b.suspect = nil
	}
}

func (b *eventBody) failure() *Error {
	if b.left < 0 {
		return tooLarge(maxStreamBytes)
	}
	if b.suspect == nil {
		return nil
	}
	line, _, _ := bytes.Cut(b.suspect, []byte("\n"))
	return providerError(0, line)
}

func tooLarge(limit int) *Error {
	return &Error{Cause: ErrTooLarge, Detail: fmt.Sprintf("over %d KiB", limit>>10)}
}
