package egress

import (
	"context"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/baton/baton/abi"
)

func (c *Client) readReply(ctx context.Context, policy Policy, hop *request, response *http.Response, scrub *scrubber) (abi.HTTPReply, *abi.Error) {
	var none abi.HTTPReply
	origin, limit := hop.target.Origin, c.options.MaxReply
	if response.StatusCode == http.StatusSwitchingProtocols { // its body would outlive the deadline
		return none, abi.Errorf(abi.CodeUnavailable, "%v switched to a protocol other than HTTP", origin)
	}
	if response.StatusCode == http.StatusPartialContent && policy.readsWhole(hop.target) {
		return none, abi.Errorf(abi.CodeDenied, "%v sent part of a reply, which could hold part of a secret or a masked value; ask for the whole", origin)
	}
	raw, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	if err != nil {
		return none, c.failure(ctx, hop.target, err)
	}
	if len(raw) > 0 && encoded(response.Header) {
		return none, abi.Errorf(abi.CodeUnavailable, "%v sent its reply in an encoding that was not asked for; only gzip is", origin)
	}
	body := string(raw)
	if len(body) <= limit {
		body = scrub.clean(body)
	}
	if len(body) > limit {
		return none, abi.Errorf(abi.CodeLimit, "the reply from %v is larger than %d bytes; ask for less at a time", origin, limit)
	}

	reply := abi.HTTPReply{Status: response.StatusCode, Headers: map[string]string{}}
	for name, values := range response.Header {
		if !scrub.finds(name) {
			reply.Headers[strings.ToLower(name)] = strings.ToValidUTF8(scrub.clean(strings.Join(values, ", ")), "\ufffd")
		}
	}
	if body != string(raw) {
		delete(reply.Headers, "content-length")
	}
	if utf8.ValidString(body) {
		reply.Body = body
	} else {
		reply.BodyBase64 = []byte(body)
	}
	return reply, nil
}

// encoded reports a body that the transport left compressed, and so cannot be searched for secrets.
func encoded(header http.Header) bool {
	coding := strings.Join(header.Values("Content-Encoding"), ",")
	return coding != "" && !strings.EqualFold(coding, "identity")
}
