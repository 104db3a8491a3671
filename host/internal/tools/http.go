package tools

import (
	"bufio"
	"context"
	"encoding/json"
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
	case status == http.StatusNotFound || status == http.StatusUnauthorized || status == http.StatusForbidden:
		d.forgotten.Store(inSession)
	case inSession && request.Method == http.MethodPost && status/100 == 4 && status != http.StatusTooManyRequests && t.refusesSession(request, response):
		d.forgotten.Store(true)
	default:
		d.accepted.Store(true)
	}
	response.Body = &boundedBody{response.Body, maxMessage, d}
	return response, nil
}

// refusesSession tells a server that has forgotten a session, and says so with some status other than
// 404, from one that ran the call and failed. Only the first refuses a ping in the same way.
func (t *roundTripper) refusesSession(request *http.Request, refusal *http.Response) bool {
	const body = `{"jsonrpc":"2.0","id":"session-check","method":"ping"}`
	ping, err := http.NewRequestWithContext(request.Context(), http.MethodPost, request.URL.String(), strings.NewReader(body))
	if err != nil {
		return false
	}
	ping.Header = request.Header.Clone()
	ping.Header.Del("Mcp-Method")
	ping.Header.Del("Mcp-Name")
	first := complaint(refusal)
	again, err := t.next.RoundTrip(ping)
	if err != nil {
		return false
	}
	defer again.Body.Close()
	if again.StatusCode != refusal.StatusCode {
		return false
	}
	second := complaint(again)
	return first == second || strings.Contains(first, "session") && strings.Contains(second, "session")
}

// complaint is what a refusal says, without the request's id. The body can still be read.
func complaint(response *http.Response) string {
	const longest = 4 << 10
	body := bufio.NewReaderSize(response.Body, longest)
	response.Body = struct {
		io.Reader
		io.Closer
	}{body, response.Body}
	start, _ := body.Peek(longest) // Most are shorter.
	var answer struct{ Error json.RawMessage }
	if json.Unmarshal(start, &answer) == nil && answer.Error != nil {
		start = answer.Error
	}
	return strings.ToLower(string(start))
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
