package server

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"sync"

	"golang.org/x/time/rate"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/store"
)

const (
	// Bodies over smallBody share bodyMemory, so that many large ones cannot exhaust the host's.
	smallBody  = 64 << 10
	bodyMemory = 256 << 20
	// keyShare is the part of server.max_requests that one key may take, leaving room for the others.
	keyShare = 0.8
)

// limits refuses at once what the server has no room for: a queue would only add to the overload.
type limits struct {
	settings config.Server

	mu       sync.Mutex
	requests int
	bytes    int64
	byKey    map[string]*allowance
}

// allowance is what one key is using.
type allowance struct {
	requests int
	rate     *rate.Limiter
}

// ticket is one request's share of the limits.
type ticket struct {
	limits    *limits
	allowance *allowance
	bytes     int64
}

func newLimits(settings config.Server) *limits {
	return &limits{settings: settings, byKey: map[string]*allowance{}}
}

// enter admits a request, which must leave. It may put Retry-After in header.
func (l *limits) enter(key store.Key, header http.Header) (ticket, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	perMinute, own := cmp.Or(key.PerMinute, l.settings.Rate), l.byKey[key.ID]
	if own == nil {
		own = &allowance{}
		if perMinute > 0 {
			own.rate = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
		}
		l.byKey[key.ID] = own
	}
	switch most := l.settings.MaxRequests; {
	case l.requests >= most:
		return ticket{}, overloaded("the server has %d requests in progress (server.max_requests); try again shortly", most)
	case key.ID != "" && float64(own.requests) >= keyShare*float64(most):
		return ticket{}, overloaded("this key has %d requests in progress, its share of server.max_requests; try again shortly", own.requests)
	case own.rate != nil && !own.rate.Allow():
		seconds := max(math.Ceil((1-own.rate.Tokens())/float64(own.rate.Limit())), 1)
		header.Set("Retry-After", strconv.Itoa(int(seconds)))
		return ticket{}, wire.Errorf(http.StatusTooManyRequests, "rate_limited", "this key may make %d requests a minute; try again in %.0f s", perMinute, seconds)
	}
	l.requests++
	own.requests++
	return ticket{limits: l, allowance: own}, nil
}

func (l *limits) inFlight() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.requests
}

// hold sets how much of the memory for large bodies is this request's.
func (t *ticket) hold(bytes int64) error {
	l := t.limits
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bytes-t.bytes+bytes > bodyMemory {
		return overloaded("too many large requests are in progress; try again shortly")
	}
	l.bytes, t.bytes = l.bytes-t.bytes+bytes, bytes
	return nil
}

func (t *ticket) leave() {
	l := t.limits
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests--
	t.allowance.requests--
	l.bytes -= t.bytes
}

func overloaded(format string, args ...any) error {
	return wire.Errorf(http.StatusTooManyRequests, "overloaded", format, args...)
}
