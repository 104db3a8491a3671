package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// httpTransport prepares a connection to the server's URL, whose sockets are closed when life ends.
func (s *server) httpTransport(life context.Context) (mcp.Transport, error) {
	token := strings.TrimSpace(s.token())
	if s.config.TokenEnv != "" && token == "" {
		return nil, fmt.Errorf("the variable %s, its token_env, is not set", s.config.TokenEnv)
	}
	pool := &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 8, IdleConnTimeout: time.Minute}
	context.AfterFunc(life, pool.CloseIdleConnections)
	return &mcp.StreamableClientTransport{
		Endpoint: s.config.URL,
		// With no CheckRedirect the SDK follows a redirect only within the origin, so the token stays there.
		HTTPClient:           &http.Client{Transport: &roundTripper{pool, token}},
		DisableStandaloneSSE: true,
		MaxEventSize:         -1, // the whole body is bounded
	}, nil
}

type deliveryKey struct{}

// delivery is what became of a call's HTTP requests. The SDK's errors cannot tell: one call's lost
// session, for one, fails the others in flight with the same error.
type delivery struct{ mayHaveRun, overflowed atomic.Bool }

func trackDelivery(ctx context.Context) (context.Context, *delivery) {
	d := new(delivery)
	return context.WithValue(ctx, deliveryKey{}, d), d
}

type roundTripper struct {
	next  http.RoundTripper
	token string
}

func (t *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+t.token)
	}
	response, err := t.next.RoundTrip(request)
	d, tracked := request.Context().Value(deliveryKey{}).(*delivery)
	if !tracked {
		d = new(delivery)
	}
	if !turnedAway(response, err) {
		d.mayHaveRun.Store(true)
	}
	if err == nil {
		response.Body = &boundedBody{response.Body, maxMessage, d}
	}
	return response, err
}

func turnedAway(response *http.Response, err error) bool {
	if err != nil {
		failed, ok := errors.AsType[*net.OpError](err)
		return ok && failed.Op == "dial"
	}
	status := response.StatusCode
	return status == http.StatusNotFound || status == http.StatusUnauthorized || status == http.StatusForbidden
}

type boundedBody struct {
	io.ReadCloser
	left     int
	delivery *delivery
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.left -= n; b.left < 0 {
		b.delivery.overflowed.Store(true)
		return 0, errTooLarge
	}
	return n, err
}
