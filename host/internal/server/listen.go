package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/server/telemetry"
)

const (
	maxHeaderBytes = 32 << 10
	idleTimeout    = 2 * time.Minute
)

// errNoKeys is an address beyond this machine, with no key that could be used there.
var errNoKeys = errors.New("any address but loopback needs API keys, and none is in use; make one with `baton keys add NAME --role admin`")

// Listener is a Server on the configured address.
type Listener struct {
	*Server
	listener net.Listener
	http     *http.Server
}

// Listen binds the configured address, and has the host stay up. The caller must call Serve. tracing may be nil.
func Listen(host *app.App, tracing *telemetry.Tracing) (*Listener, error) {
	settings := host.Config.Server
	certificates, err := tlsConfig(settings.TLS, host.Log)
	if err != nil {
		return nil, err
	}
	// The address is judged before it is bound, so that an open server is never exposed.
	address, err := net.ResolveTCPAddr("tcp", settings.Listen)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w", settings.Listen, err)
	}
	s, err := New(host, Options{Keyless: address.IP.IsLoopback(), Tracing: tracing})
	if err != nil {
		return nil, err
	}
	if !address.IP.IsLoopback() && s.keys.InUse() == 0 {
		return nil, fmt.Errorf("cannot listen on %s: %w", settings.Listen, errNoKeys)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; name another address with --listen", err)
	}
	host.StayUp()
	return &Listener{Server: s, listener: listener, http: &http.Server{
		// The read timeout ends with the request's body, so it cuts no stream or long poll.
		Handler: s, TLSConfig: certificates, ReadTimeout: settings.ClientTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(host.Log.Handler(), slog.LevelDebug),
	}}, nil
}

// URL is where the server listens.
func (l *Listener) URL() string {
	if l.settings.TLS.Cert != "" {
		return "https://" + l.listener.Addr().String()
	}
	return "http://" + l.listener.Addr().String()
}

// Serve answers requests until ctx ends. It then lets the requests in progress finish, for the
// configured time, and returns nil.
func (l *Listener) Serve(ctx context.Context) (err error) {
	failed := make(chan error, 1)
	go func() {
		if l.settings.TLS.Cert != "" {
			failed <- l.http.ServeTLS(l.listener, "", "")
		} else {
			failed <- l.http.Serve(l.listener)
		}
	}()
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	l.stop()
	l.logger.Info("shutting down", "requests", l.limits.inFlight())
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.settings.ShutdownTimeout)
	defer cancel()
	if l.http.Shutdown(grace) != nil {
		l.logger.Warn("requests were cut off by server.shutdown_timeout", "requests", l.limits.inFlight())
		_ = l.http.Close()
	}
	return err
}
