// Package server is `baton serve`: the HTTP API over an open host. Start at [New] and [Server.Serve].
//
// To add a route:
//
//  1. In the file of its area, call [mount] from init with its method, path, roles and handler.
//     The handler runs once the caller's origin, key, role, rate and body have passed. It answers
//     with [call.reply], or returns an error, whose status package wire knows.
//  2. Describe it in the area's file under openapi/. The files are merged, and each operation gets
//     its roles and the error response from the table.
//  3. Add a request for it to the tests' table (see roles_test.go), which tries it with every role.
//     The tests' client holds every response against the document.
//
// Static files are a route with the roles [public], a path that ends in "/*", and undocumented set.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/server/a2a"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/openai"
	"github.com/baton/baton/host/internal/server/telemetry"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

const (
	maxHeaderBytes = 32 << 10
	idleTimeout    = 2 * time.Minute
)

// ErrNoKeys is an address beyond this machine, with no key that could be used there.
var ErrNoKeys = errors.New("any address but loopback needs API keys, and none is in use; make one with `baton keys add NAME --role admin`")

// Server answers HTTP for one host, which it does not close.
type Server struct {
	host     *app.Host
	settings config.Server
	listener net.Listener
	http     *http.Server

	keys     *auth.Ring
	limits   *limits
	arrivals *arrivals
	metrics  *telemetry.Metrics
	tracing  *telemetry.Tracing
	openai   *openai.Handler
	a2a      *a2a.Handler
	survey   lastSurvey
	reviews  atomic.Int32
	// stopping is closed when the server begins to shut down.
	stopping chan struct{}
}

// New binds the configured address. It follows the host's turns from then on, so none may be running
// during the call. The caller must call Serve. tracing may be nil.
func New(host *app.Host, tracing *telemetry.Tracing) (_ *Server, err error) {
	settings := host.Config.Server
	s := &Server{
		host: host, settings: settings, tracing: tracing, stopping: make(chan struct{}),
		limits: newLimits(settings), arrivals: newArrivals(host.Store), metrics: telemetry.NewMetrics(),
	}
	s.http = &http.Server{
		// The read timeout ends with the request's body, so it cuts no stream or long poll.
		ReadTimeout: settings.ClientTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(host.Log.Handler(), slog.LevelDebug),
	}
	if s.http.TLSConfig, err = tlsConfig(settings.TLS, host.Log); err != nil {
		return nil, err
	}
	// The address is judged before it is bound, so that an open server is never exposed.
	address, err := net.ResolveTCPAddr("tcp", settings.Listen)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w", settings.Listen, err)
	}
	if s.keys, err = auth.NewRing(host.Store, address.IP.IsLoopback()); err != nil {
		return nil, err
	}
	if !address.IP.IsLoopback() && s.keys.InUse() == 0 {
		return nil, fmt.Errorf("cannot listen on %s: %w", settings.Listen, ErrNoKeys)
	}
	if s.listener, err = net.ListenTCP("tcp", address); err != nil {
		return nil, fmt.Errorf("%w; name another address with --listen", err)
	}
	s.openai, s.a2a = openai.New(host), a2a.New(host, a2a.Options{PublicURL: settings.PublicURL, KeysRequired: s.keys.Required})
	s.measure()
	s.http.Handler = s.router()
	return s, nil
}

func (s *Server) measure() {
	earlier := s.host.Turns.Finished
	s.host.Turns.Finished = func(turn *record.Turn, usage []store.Usage) {
		s.metrics.Turn(turn, usage)
		s.arrivals.announce(turn.Result.Conversation)
		if earlier != nil {
			earlier(turn, usage)
		}
	}
	s.metrics.Gauge("http_requests_in_flight", "Requests in progress, probes aside.", s.limits.inFlight)
	s.metrics.Gauge("agents", "Agents that are serving.", func() int { return len(s.host.Roster().Agents) })
	s.metrics.Gauge("plugins_refused", "Plugins that could not be loaded.", func() int { return len(s.host.Roster().Refused) })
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

// URL is where the server listens.
func (s *Server) URL() string {
	if s.settings.TLS.Cert != "" {
		return "https://" + s.listener.Addr().String()
	}
	return "http://" + s.listener.Addr().String()
}

// KeysRequired reports whether callers need a key.
func (s *Server) KeysRequired() bool { return s.keys.Required() }

// Serve answers requests, and does the host's chores, until ctx ends. It then lets the requests in
// progress finish, for the configured time, and returns nil.
func (s *Server) Serve(ctx context.Context) error {
	var chores sync.WaitGroup
	defer chores.Wait()
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	chores.Go(func() { s.host.Maintain(background) })
	chores.Go(func() { s.arrivals.watch(background) })

	failed := make(chan error, 1)
	chores.Go(func() {
		if s.settings.TLS.Cert != "" {
			failed <- s.http.ServeTLS(s.listener, "", "")
		} else {
			failed <- s.http.Serve(s.listener)
		}
	})
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	close(s.stopping)
	s.host.Log.Info("shutting down", "requests", s.limits.inFlight())
	grace, cancel := context.WithTimeout(background, s.settings.ShutdownTimeout)
	defer cancel()
	if s.http.Shutdown(grace) != nil {
		s.host.Log.Warn("requests were cut off by server.shutdown_timeout", "requests", s.limits.inFlight())
		_ = s.http.Close()
	}
	return err
}
