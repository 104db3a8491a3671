// Package egress makes HTTP requests for guests: only to granted URLs, only to addresses that the
// operator meant, and with secrets that the guest never sees.
package egress

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/text/urls"
)

// The defaults of [Options].
const (
	defaultTimeout  = 30 * time.Second
	defaultMaxReply = 1 << 20
)

const (
	maxRedirects    = 5
	maxReplyHeaders = 64 << 10
	maxPools        = 64
)

var errSlow = errors.New("the request ran out of time")

// Resolver finds the addresses of a name. [*net.Resolver] is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Options configure a [Client]. The zero value uses the system's network and certificates.
type Options struct {
	Resolver Resolver
	// Dial is only ever given an IP address that has been checked, and a port.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	TLS  *tls.Config
	// Transport answers in place of the network. Every check applies but that of the address.
	Transport http.RoundTripper
	// Timeout bounds a request with its redirects and its reply.
	Timeout time.Duration
	// MaxReply bounds a reply's body in bytes, after decompression.
	MaxReply int
}

// Client serves any number of agents concurrently. It keeps no cookies, and ignores the
// environment's proxies, which would resolve names out of its sight.
type Client struct {
	options Options
	pools   *lru.Cache[string, *http.Transport]
}

// New returns a Client, which the caller closes.
func New(options Options) *Client {
	if options.Resolver == nil {
		options.Resolver = net.DefaultResolver
	}
	if options.Dial == nil {
		options.Dial = new(net.Dialer).DialContext
	}
	options.Timeout = cmp.Or(options.Timeout, defaultTimeout)
	options.MaxReply = cmp.Or(options.MaxReply, defaultMaxReply)
	pools, _ := lru.NewWithEvict(maxPools, func(_ string, pool *http.Transport) { pool.CloseIdleConnections() })
	return &Client{options: options, pools: pools}
}

// Close drops idle connections. Requests in flight finish.
func (c *Client) Close() { c.pools.Purge() }

// Do makes a request under a policy. Any status is a reply, with header names in lower case. The
// error's code is denied, invalid, limit, or unavailable, after which the request may have taken
// effect. Neither holds the value of any secret of the policy.
func (c *Client) Do(ctx context.Context, policy Policy, request abi.HTTPRequest) (abi.HTTPReply, *abi.Error) {
	hop, refusal := policy.admit(request)
	if refusal != nil {
		return abi.HTTPReply{}, refusal
	}
	if !policy.Patient {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.options.Timeout, errSlow)
		defer cancel()
	}
	scrub := newScrubber(policy.Secrets)
	reply, refusal := c.follow(ctx, policy, hop, scrub)
	if refusal != nil {
		refusal.Message = scrub.clean(refusal.Message)
	}
	return reply, refusal
}

func (c *Client) follow(ctx context.Context, policy Policy, hop *request, scrub *scrubber) (abi.HTTPReply, *abi.Error) {
	for range maxRedirects + 1 {
		response, err := c.send(ctx, policy, hop)
		if err != nil {
			return abi.HTTPReply{}, c.failure(ctx, hop.target, err)
		}
		if !isRedirect(response) {
			defer response.Body.Close()
			return c.readReply(ctx, policy, hop, response, scrub)
		}
		response.Body.Close()
		if refusal := hop.redirect(policy, response); refusal != nil {
			return abi.HTTPReply{}, refusal
		}
	}
	return abi.HTTPReply{}, abi.Errorf(abi.CodeLimit, "the server redirected more than %d times", maxRedirects)
}

func (c *Client) send(ctx context.Context, policy Policy, hop *request) (*http.Response, error) {
	out, err := http.NewRequestWithContext(ctx, hop.method, "", bytes.NewReader(hop.body))
	if err != nil {
		return nil, err
	}
	out.URL, out.Host = hop.target.Std(), hop.target.Authority()
	out.Header.Set("User-Agent", "Baton")
	for _, h := range hop.headers {
		out.Header.Set(h.name, h.value)
	}
	transport := c.options.Transport
	if transport == nil {
		transport = c.pool(policy.namedAddresses(hop.target))
	}
	response, err := transport.RoundTrip(out)
	if err == nil && response.Body == nil { // a scripted reply may have none
		response.Body = http.NoBody
	}
	return response, err
}

// failure puts an error into the host's own words. Those of net/http quote what the server sent,
// perhaps part of a secret, and the addresses of the host's own network.
func (c *Client) failure(ctx context.Context, t urls.URL, err error) *abi.Error {
	if refusal, ok := errors.AsType[*abi.Error](err); ok {
		return &abi.Error{Code: refusal.Code, Message: refusal.Message}
	}
	cause := "the connection broke, or the reply was not HTTP or had too many headers"
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cause = "its certificate is not valid for that name, has expired, or is not from a trusted authority"
	} else if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		cause = "it does not speak TLS on that port"
	} else if errors.Is(ctx.Err(), context.Canceled) {
		cause = "the call was cancelled"
	} else if errors.Is(context.Cause(ctx), errSlow) {
		cause = fmt.Sprintf("it did not answer in time (a request has at most %v)", c.options.Timeout)
	} else if ctx.Err() != nil {
		cause = "it did not answer in time"
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		cause = "the reply was cut short"
	} else if c.options.Transport != nil {
		cause = err.Error()
	}
	return abi.Errorf(abi.CodeUnavailable, "the request to %v failed: %s", t.Origin, cause)
}
