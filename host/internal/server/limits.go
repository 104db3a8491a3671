package server

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"sync"

	"golang.org/x/time/rate"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/store"
)

const (
	// Bodies over smallBody share bodyMemory, so that many large ones cannot exhaust the host's.
	smallBody  = wire.SmallBody
	bodyMemory = 256 << 20
	// keyGreed lets one key take four fifths of the requests, and of that memory.
	keyGreed = 4
	// maxReviews is how many reports, replays, verifications and exports run at once, two of them for one key.
	// Each may read the whole trail, and turns come first.
	maxReviews, reviewGreed = 3, 1
)

// limits refuses at once what the server has no room for: a queue would only add to the overload.
type limits struct {
	settings                  config.Server
	requests, bodies, reviews ledger.Pool
	// rates has a *rate.Limiter by key.
	rates sync.Map
}

func newLimits(settings config.Server) *limits {
	return &limits{
		settings: settings,
		requests: ledger.Pool{Capacity: int64(settings.MaxRequests), Greed: keyGreed},
		bodies:   ledger.Pool{Capacity: max(bodyMemory, int64(settings.BodySize)), Greed: keyGreed},
		reviews:  ledger.Pool{Capacity: maxReviews, Greed: reviewGreed},
	}
}

// enter admits a request, which must Release its slot. It may put Retry-After in header.
func (l *limits) enter(key store.Key, header http.Header) (*ledger.Reservation, error) {
	slot := l.requests.Open(ledger.Account{Key: key.ID})
	var err error
	switch {
	case slot.TryReserve(1):
		err = l.checkRate(key, header)
	case l.requests.Held() < l.requests.Capacity:
		err = overloaded("this key has its share of server.max_requests in progress; try again shortly")
	default:
		err = overloaded("the server has %d requests in progress (server.max_requests); try again shortly", l.requests.Capacity)
	}
	if err != nil {
		slot.Release()
		return nil, err
	}
	return slot, nil
}

func (l *limits) checkRate(key store.Key, header http.Header) error {
	perMinute := cmp.Or(key.PerMinute, l.settings.Rate)
	if perMinute <= 0 {
		return nil
	}
	found, ok := l.rates.Load(key.ID)
	if !ok {
		found, _ = l.rates.LoadOrStore(key.ID, rate.NewLimiter(rate.Limit(perMinute)/60, perMinute))
	}
	own := found.(*rate.Limiter)
	if own.Allow() {
		return nil
	}
	seconds := max(math.Ceil((1-own.Tokens())/float64(own.Limit())), 1)
	header.Set("Retry-After", strconv.Itoa(int(seconds)))
	return wire.Errorf(http.StatusTooManyRequests, "rate_limited", "this key may make %d requests a minute; try again in %.0f s", perMinute, seconds)
}

func (l *limits) inFlight() int { return int(l.requests.Held()) }

func overloaded(format string, args ...any) error {
	return wire.Errorf(http.StatusTooManyRequests, "overloaded", format, args...)
}
