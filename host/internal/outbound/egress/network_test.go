package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/baton/baton/abi"
)

const publicAddress = "93.184.216.34"

// network stands in for DNS and routing: whatever address the client asks for, it is connected to
// the test's own servers on loopback.
type network struct {
	*Client
	mu       sync.Mutex
	names    map[string]string // the addresses of a name; any other name has publicAddress
	dialled  []string
	requests []*http.Request
}

func newNetwork(t *testing.T, options Options, handler http.HandlerFunc) *network {
	n := &network{names: map[string]string{}}
	recording := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n.mu.Lock()
		n.requests = append(n.requests, r)
		n.mu.Unlock()
		handler(w, r)
	})
	plain, secure := httptest.NewServer(recording), httptest.NewUnstartedServer(recording)
	secure.EnableHTTP2 = true
	secure.StartTLS()
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)

	options.Resolver, options.TLS = n, &tls.Config{RootCAs: x509.NewCertPool()}
	options.TLS.RootCAs.AddCert(secure.Certificate())
	options.Dial = func(ctx context.Context, _, address string) (net.Conn, error) {
		n.mu.Lock()
		n.dialled = append(n.dialled, address)
		n.mu.Unlock()
		server := plain
		if strings.HasSuffix(address, ":443") {
			server = secure
		} else if strings.HasPrefix(address, "[2606:") {
			return nil, errors.New("no route to IPv6")
		}
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	}
	n.Client = New(options)
	t.Cleanup(n.Close)
	return n
}

func (n *network) LookupNetIP(_ context.Context, _, host string) (addrs []netip.Addr, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	list, ok := n.names[host]
	if !ok {
		list = publicAddress
	}
	for text := range strings.FieldsSeq(list) {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	return addrs, nil
}

func (n *network) resolve(name, addresses string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.names[name] = addresses
}

func (n *network) seen() []*http.Request {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.requests)
}

func (n *network) wantDialled(t *testing.T, want ...string) {
	t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Equal(n.dialled, want) {
		t.Errorf("dialled %v, want %v", n.dialled, want)
	}
}

func (n *network) succeeds(t *testing.T, policy Policy, request abi.HTTPRequest) abi.HTTPReply {
	t.Helper()
	reply, err := n.Do(t.Context(), policy, request)
	if err != nil {
		t.Fatalf("%s: %v", request.URL, err)
	}
	return reply
}

func (n *network) fails(t *testing.T, policy Policy, request abi.HTTPRequest, code abi.Code, words string) {
	t.Helper()
	_, err := n.Do(t.Context(), policy, request)
	if err == nil || err.Code != code || !strings.Contains(err.Message, words) || strings.Contains(strings.ToLower(err.Message), token[:8]) {
		t.Errorf("%.80s %.80v: got %v, want %s: %s", request.URL, request.Headers, err, code, words)
	}
}

func get(url string, headers ...string) abi.HTTPRequest {
	request := abi.HTTPRequest{URL: url, Headers: map[string]string{}}
	for pair := range slices.Chunk(headers, 2) {
		request.Headers[pair[0]] = pair[1]
	}
	return request
}

func granting(t *testing.T, urls ...string) Policy { return Policy{Prefixes: prefixes(t, urls...)} }
