//go:build browser

package console_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/demo"
	"github.com/baton/baton/host/internal/server"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/plugins"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/guesttest"
)

// site is a real server behind a proxy. The proxy keeps the address through a restart, and can hold a
// request or lose its response. A pattern is any part of "METHOD /path?query", such as "POST /v1/approvals".
type site struct {
	// host is another one after a restart.
	host *app.App
	url  string

	openHost func() *app.App
	halt     func()
	// passing counts the requests in flight that are not paused.
	passing atomic.Int64

	mu       sync.Mutex
	backend  *url.URL
	holds    map[*string]chan struct{}
	toLose   []string
	underWay map[*http.Request]string
	// timings replace those of timing.js.
	timings map[string]time.Duration
}

// open serves the named examples and further plugins, under the demo's configuration with any changes.
func open(t *testing.T, examples []string, files map[string][]byte, changes ...func(*app.Options)) *browser {
	cfg := demo.Config(t.TempDir())
	must.OK(t, os.Mkdir(cfg.Plugins, 0o700))
	if examples != nil {
		must.OK(t, plugins.BuildExamples(t.Context(), cfg.Plugins, examples, nil))
	}
	for name, content := range files {
		must.OK(t, os.WriteFile(filepath.Join(cfg.Plugins, name+".wasm"), content, 0o600))
	}
	engine := must.Get(sandbox.Open(sandbox.Options{CacheDir: guesttest.CacheDir(t)}))
	t.Cleanup(func() { _ = engine.Close() })
	options := app.Options{Config: cfg, Runtime: engine}
	for _, change := range changes {
		change(&options)
	}
	return openOn(t, func() *app.App { return hosttest.OpenPlugins(t, options).App })
}

// openAgents serves hosttest's agents under a baton.yaml. It builds nothing, unless one of them needs the sandbox.
func openAgents(t *testing.T, yaml string, agents []hosttest.Agent, changes ...func(*app.Options)) *browser {
	options := app.Options{Config: hosttest.Config(t, yaml)}
	for _, change := range changes {
		change(&options)
	}
	return openOn(t, func() *app.App { return hosttest.OpenWith(t, options, agents...).App })
}

// openOn serves the host that openHost returns, which is called again for each restart.
func openOn(t *testing.T, openHost func() *app.App) *browser {
	s := &site{
		openHost: openHost, holds: map[*string]chan struct{}{}, underWay: map[*http.Request]string{},
		// A slow machine must not time out, and a test should not wait for the next look.
		timings: map[string]time.Duration{"read": time.Hour, "write": time.Hour, "poll": 200 * time.Millisecond, "retry": 200 * time.Millisecond},
	}
	proxy := httptest.NewUnstartedServer(s)
	// Chromium sends a request again by itself when a connection that it has used before is cut.
	proxy.Config.SetKeepAlivesEnabled(false)
	proxy.Start()
	t.Cleanup(func() { proxy.CloseClientConnections(); proxy.Close() })
	s.url = proxy.URL
	b := &browser{t: t, site: s}
	b.start()
	b.launch()
	return b
}

// start brings the server up, on the address and the data that it had.
func (b *browser) start() {
	host := b.openHost()
	host.Config.Server.Listen, host.Config.Server.ShutdownTimeout = "127.0.0.1:0", time.Second
	listening, ended := must.Get(server.Listen(host, nil)), make(chan error)
	ctx, cancel := context.WithCancel(b.t.Context())
	go func() { ended <- listening.Serve(ctx) }()
	b.host, b.halt = host, sync.OnceFunc(func() { cancel(); <-ended; _ = host.Close() })
	b.t.Cleanup(b.halt)
	b.locked(func() { b.backend = must.Get(url.Parse(listening.URL())) })
}

// stop shuts the server down, and closes its host.
func (b *browser) stop() {
	b.locked(func() { b.backend = nil })
	b.halt()
}

func (b *browser) restart() {
	b.stop()
	b.start()
}

// pause holds the requests that match before they reach the server, until resume is called.
func (s *site) pause(pattern string) (resume func()) {
	released := make(chan struct{})
	s.locked(func() { s.holds[&pattern] = released })
	return sync.OnceFunc(func() {
		s.locked(func() { delete(s.holds, &pattern) })
		close(released)
	})
}

// loseResponse has the server carry out the next request that matches, and cuts the connection in place of its answer.
func (s *site) loseResponse(pattern string) {
	s.locked(func() { s.toLose = append(s.toLose, pattern) })
}

// inFlight counts the requests that match and are neither answered nor given up, paused ones included.
func (s *site) inFlight(pattern string) (count int) {
	s.locked(func() {
		for _, line := range s.underWay {
			if strings.Contains(line, pattern) {
				count++
			}
		}
	})
	return count
}

func (s *site) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The server notices a caller's leaving only once the body has been read.
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	line := r.Method + " " + r.RequestURI
	var holds []chan struct{}
	s.locked(func() {
		s.underWay[r] = line
		for pattern, released := range s.holds {
			if strings.Contains(line, *pattern) {
				holds = append(holds, released)
			}
		}
		if holds == nil {
			s.passing.Add(1)
		}
	})
	defer s.locked(func() { delete(s.underWay, r) })
	for _, released := range holds {
		select {
		case <-released:
		case <-r.Context().Done():
			return
		}
	}
	if holds != nil {
		s.passing.Add(1)
	}
	defer s.passing.Add(-1)

	var backend *url.URL
	var lose bool
	var timings strings.Builder
	s.locked(func() {
		backend = s.backend
		for i, pattern := range s.toLose {
			if lose = strings.Contains(line, pattern); lose {
				s.toLose = append(s.toLose[:i], s.toLose[i+1:]...)
				break
			}
		}
		for name, length := range s.timings {
			fmt.Fprintf(&timings, "timing.%s = %d;\n", name, length.Milliseconds())
		}
	})
	if backend == nil {
		panic(http.ErrAbortHandler)
	}
	proxy := httputil.ReverseProxy{
		Rewrite:       func(p *httputil.ProxyRequest) { p.SetURL(backend); p.Out.Host, p.Out.Close = r.Host, true },
		FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	switch {
	case lose:
		proxy.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	case r.URL.Path == "/console/js/timing.js":
		// Without an ETag the browser asks for it anew at each load.
		served := httptest.NewRecorder()
		proxy.ServeHTTP(served, r)
		w.Header().Set("Content-Type", served.Header().Get("Content-Type"))
		_, _ = io.WriteString(w, served.Body.String()+timings.String())
	default:
		proxy.ServeHTTP(w, r)
	}
}
