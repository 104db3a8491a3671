package egress

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/baton/baton/abi"
)

const (
	maxAddressesTried = 4
	connectTimeout    = 10 * time.Second
)

// pool returns the connections for requests that may reach the named special addresses. A pooled
// connection is not checked again, so requests share one only if its check is the same for them all.
func (c *Client) pool(named []netip.Addr) *http.Transport {
	key := fmt.Sprint(named)
	if pool, ok := c.pools.Get(key); ok {
		return pool
	}
	pool := &http.Transport{
		DialContext:            func(ctx context.Context, _, address string) (net.Conn, error) { return c.dial(ctx, address, named) },
		TLSClientConfig:        c.options.TLS.Clone(),
		ForceAttemptHTTP2:      true,
		TLSHandshakeTimeout:    connectTimeout,
		MaxResponseHeaderBytes: maxReplyHeaders,
		MaxIdleConns:           128,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        time.Minute,
	}
	if first, raced, _ := c.pools.PeekOrAdd(key, pool); raced {
		return first
	}
	return pool
}

// dial connects to the very address that it checked, so a name cannot change in between.
func (c *Client) dial(ctx context.Context, address string, named []netip.Addr) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	// The transport lets a dial outlive its request.
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	found := literalAddresses(host)
	if found == nil {
		if found, err = c.options.Resolver.LookupNetIP(ctx, "ip", host); err != nil || len(found) == 0 {
			return nil, abi.Errorf(abi.CodeUnavailable, "the name %s could not be resolved", host)
		}
	}
	var allowed []netip.Addr
	for _, addr := range found {
		if addr = addr.Unmap(); public(addr) || slices.Contains(named, addr) {
			allowed = append(allowed, addr)
		}
	}
	if allowed == nil {
		return nil, abi.Errorf(abi.CodeDenied,
			"%s resolves to a loopback, private or reserved address; to allow that, the operator also grants the same URL with that address as its host", host)
	}
	allowed = alternateFamilies(allowed)
	allowed = allowed[:min(len(allowed), maxAddressesTried)]
	for _, addr := range allowed {
		attempt, cancel := context.WithTimeout(ctx, connectTimeout/time.Duration(len(allowed)))
		conn, err := c.options.Dial(attempt, "tcp", net.JoinHostPort(addr.String(), port))
		cancel()
		if err == nil {
			return conn, nil
		}
	}
	return nil, abi.Errorf(abi.CodeUnavailable, "%s did not accept a connection", address)
}

// alternateFamilies brings the first address of the other family up to second place, so that a
// network without IPv6, or without IPv4, costs one attempt.
func alternateFamilies(addrs []netip.Addr) []netip.Addr {
	if i := slices.IndexFunc(addrs, func(a netip.Addr) bool { return a.Is4() != addrs[0].Is4() }); i > 1 {
		addrs[1], addrs[i] = addrs[i], addrs[1]
	}
	return addrs
}
