// Package server is `baton serve`: the HTTP API over an open host. [New] makes its handler, and
// [Listen] binds that to an address.
//
// docs/architecture.md says how to add a route. Static files are a route with the roles [public], a path
// that ends in "/*", and undocumented set.
package server

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/labels"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/server/a2a"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/openai"
	"github.com/baton/baton/host/internal/server/telemetry"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/sandbox"
)

// Server is the API as an http.Handler. It closes none of the host's parts.
type Server struct {
	http.Handler
	config   *config.Config
	settings config.Server
	logger   *slog.Logger
	store    *store.Store
	runtime  *sandbox.Runtime
	agents   *loader.Loader
	turns    *turn.Runner
	market   *market.Market
	labels   *labels.Book

	keys     *auth.Ring
	limits   *limits
	arrivals *arrivals
	metrics  *telemetry.Metrics
	tracing  *telemetry.Tracing
	openai   *openai.Handler
	a2a      *a2a.Handler
	checked  lastCheck
	// stopping is closed when long polls should end.
	stopping <-chan struct{}
	stop     func()
}

// Options adjust a Server.
type Options struct {
	// Keyless lets callers in without a key, until the first has been made.
	Keyless bool
	// Tracing may be nil.
	Tracing *telemetry.Tracing
}

// New hands the server what it uses of a host.
func New(host *app.App, options Options) (_ *Server, err error) {
	settings := host.Config.Server
	s := &Server{
		config: host.Config, settings: settings, logger: host.Log, store: host.Store, runtime: host.Runtime,
		agents: host.Agents, turns: host.Turns, market: market.New(host), labels: host.Labels, tracing: options.Tracing,
		limits: newLimits(settings), arrivals: newArrivals(host.Store), metrics: telemetry.NewMetrics(),
	}
	if s.keys, err = auth.NewRing(s.store, options.Keyless); err != nil {
		return nil, err
	}
	backend := wire.Backend{Config: s.config, Log: s.logger, Store: s.store, Turns: s.turns, Agents: s.agents.For}
	s.openai, s.a2a = openai.New(backend), a2a.New(backend, a2a.Options{PublicURL: settings.PublicURL, KeysRequired: s.keys.Required})
	s.measure()
	s.Handler = s.router()
	stopping, stop := context.WithCancel(context.Background())
	s.stopping, s.stop = stopping.Done(), stop
	host.Go(func(ctx context.Context) {
		defer stop()
		s.arrivals.watch(ctx)
	})
	return s, nil
}

func (s *Server) measure() {
	s.turns.Subscribe(func(_ context.Context, stored turn.Stored) {
		s.metrics.Turn(stored.Turn, stored.Usage)
		s.arrivals.announce(stored.Turn.Result.Conversation)
	})
	s.metrics.Gauge("http_requests_in_flight", "Requests in progress, probes aside.", s.limits.inFlight)
	s.metrics.Gauge("agents", "Agents that are serving.", func() int { return len(s.agents.Roster().Agents) })
	s.metrics.Gauge("plugins_refused", "Plugins that could not be loaded.", func() int { return len(s.agents.Roster().Refused) })
}

func (s *Server) router() http.Handler {
	e := echo.New()
	for _, r := range routes {
		e.Add(r.method, r.echoPath(), s.guarded(r))
		if r.roles == nil && r.method == http.MethodGet {
			e.HEAD(r.echoPath(), s.guarded(r)) // Some probes ask this way.
		}
	}
	unrouted := s.guarded(route{roles: public, handle: (*Server).noRoute})
	// A route answers its own errors, so only the router's arrive here.
	e.HTTPErrorHandler = func(_ error, c echo.Context) { _ = unrouted(c) }
	e.Pre(s.crossOrigin)
	return e
}

// KeysRequired reports whether callers need a key.
func (s *Server) KeysRequired() bool { return s.keys.Required() }
