package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// checkTimeout bounds the request that asks whether a server still knows a session.
const checkTimeout = 5 * time.Second

var aboutSession = regexp.MustCompile(`(?i)session|initiali[sz]`)

// checkSession finds a server that has forgotten the session and says so in an error of its own, or
// with a 500. Such a server will not list its tools either, though it may answer a ping.
func (s *server) checkSession(ctx context.Context, c *connection, err error, d *delivery) (lost, turnedAway bool) {
	answer := serversError(err)
	if answer == nil && !d.crashed.Load() || answer != nil && answer.Code == jsonrpc.CodeMethodNotFound {
		return false, false
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	ctx, check := trackDelivery(ctx)
	_, err = attempt(ctx, s, c, listTools)
	if again := serversError(err); again != nil {
		c.refusal.Store(again)
	}
	// Another call may have found the refusal, and dropped the connection under this check.
	refusal := c.refusal.Load()
	if answer == nil || err == nil || refusal == nil || refusal.Code != answer.Code || refusal.Message != answer.Message {
		return check.crashed.Load() || check.forgotten.Load(), false
	}
	invalid := answer.Code == jsonrpc.CodeInvalidRequest || answer.Code == jsonrpc.CodeInvalidParams
	return true, invalid || !d.crashed.Load() && answer.Code != jsonrpc.CodeInternalError && aboutSession.MatchString(answer.Message)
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
	return first == second || aboutSession.MatchString(first) && aboutSession.MatchString(second)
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
	return string(start)
}
