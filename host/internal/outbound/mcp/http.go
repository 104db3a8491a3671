package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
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
	d := deliveryOf(request.Context())
	if err != nil {
		if failed, ok := errors.AsType[*net.OpError](err); !ok || failed.Op != "dial" {
			d.accepted.Store(true)
		}
		return nil, err
	}
	inSession := request.Header.Get("Mcp-Session-Id") != ""
	switch status := response.StatusCode; {
	case status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect:
	case status == http.StatusNotFound || status == http.StatusUnauthorized || status == http.StatusForbidden:
		d.forgotten.Store(inSession)
	case inSession && request.Method == http.MethodPost && status/100 == 4 && status != http.StatusTooManyRequests && t.refusesSession(request, response):
		d.forgotten.Store(true)
	default:
		d.accepted.Store(true)
		d.crashed.Store(inSession && status == http.StatusInternalServerError)
	}
	response.Body = &boundedBody{response.Body, maxMessage, d}
	return response, nil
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
