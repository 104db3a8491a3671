package server

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/wire"
)

// route is one row of the API's table.
type route struct {
	// path has OpenAPI's form: /v1/things/{id}.
	method, path string
	roles        []string
	handle       func(*Server, *call) error
	// confined says that the handler shows an organisation's key nothing of any other, and changes nothing that they share.
	// Without it, such a key is refused.
	confined bool
	// refuse writes an error in another protocol's shape.
	refuse func(w http.ResponseWriter, status int, code, message string)
	// duringOutage lets in the keys that were good when the database last answered.
	duringOutage bool
	// attachments says where the body has files, as [withAttachments] does.
	attachments fileFields
	// undocumented keeps a route that is no part of the API out of the OpenAPI document.
	undocumented bool
}

// The sets of roles that routes allow.
var (
	// public routes need no key, have no caller and take no body.
	public      []string
	everyone    = auth.Roles
	allButStaff = []string{auth.Chat, auth.Approver, auth.Auditor, auth.Admin}
	talkers     = []string{auth.Chat, auth.Admin}
	readers     = []string{auth.Chat, auth.Auditor, auth.Admin}
	// followers read what was said. For the staff, [call.mayRead] narrows that to what is escalated.
	followers = []string{auth.Chat, auth.Staff, auth.Auditor, auth.Admin}
	auditors  = []string{auth.Auditor, auth.Admin}
	admins    = []string{auth.Admin}
)

var routes []route

// mount adds to the table. Each file mounts its own routes, from init.
func mount(rows ...route) { routes = append(routes, rows...) }

func (r route) echoPath() string { return strings.NewReplacer("{", ":", "}", "").Replace(r.path) }

// name is the route in metrics, logs and traces.
func (r route) name() string {
	if r.path == "" {
		return "unknown"
	}
	return r.method + " " + r.path
}

// native reports whether the route is of Baton's own API. Another protocol's handler reads its request itself.
func (r route) native() bool {
	return r.refuse == nil && !r.undocumented && !slices.Contains([]string{"/a2a", "/mcp"}, r.path)
}

// guarded wraps a route's handler in all that every request goes through.
func (s *Server) guarded(r route) echo.HandlerFunc {
	name, native := r.name(), r.native()
	return func(e echo.Context) error {
		began := time.Now()
		request, endSpan := s.tracing.Request(e.Request(), name)
		c := &call{echo: e, request: request, ctx: request.Context(), id: rand.Text()[:16]}
		c.response = response{ResponseWriter: e.Response().Writer, patience: s.settings.ClientTimeout}
		if native {
			c.response.onSuccess = c.warnOfIgnored
		}
		header := c.response.Header()
		header["X-Request-Id"], header["X-Content-Type-Options"] = []string{c.id}, []string{"nosniff"}

		err := s.admit(r, c)
		if err != nil && c.response.status == 0 {
			c.fail(r, err)
		}
		c.response.finish()
		took := time.Since(began)
		endSpan(c.response.status)
		s.metrics.Request(name, c.response.status, took)
		s.log(c, name, took, err)
		if errors.Is(err, errCutShort) {
			panic(http.ErrAbortHandler)
		}
		return nil
	}
}

// errCutShort is wrapped by a handler that fails part way through a download. The connection is
// then broken, so that the client cannot take the part for the whole.
var errCutShort = errors.New("the response was cut short")

// admit runs the route's handler for a caller who may.
func (s *Server) admit(r route, c *call) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if r.roles == nil {
		// In this order, so that a health check does not wait for the database.
		if err := s.checkHost(c.request); err != nil && !s.keys.Required() {
			return err
		}
		return r.handle(s, c)
	}
	c.response.Header()["Cache-Control"] = []string{"no-store"}
	if err := s.identify(c, r.duringOutage); err != nil {
		return err
	}
	if !slices.Contains(r.roles, c.key.Role) {
		return wire.Errorf(http.StatusForbidden, "forbidden", "this needs a key with the role %s, and this key's is %s", strings.Join(r.roles, " or "), c.key.Role)
	}
	if c.key.Org != "" && !r.confined {
		return wire.Errorf(http.StatusForbidden, "forbidden", "this concerns the whole host, and this key is confined to an organisation; ask the operator")
	}
	slot, err := s.limits.enter(c.key, c.response.Header())
	if err != nil {
		return err
	}
	defer slot.Release()
	account := ledger.Account{Key: c.key.ID}
	c.ctx = ledger.WithAccount(c.ctx, account)
	memory := s.limits.bodies.Open(account)
	defer memory.Release()
	if err := s.readBody(c, memory, r.attachments); err != nil {
		return err
	}
	return r.handle(s, c)
}

// secret is the API key that the request has, if any.
func (c *call) secret() string {
	scheme, secret, _ := strings.Cut(c.request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(secret)
}

// identify finds the caller's key, and keeps web pages away from a server that needs none.
func (s *Server) identify(c *call, mayBeStale bool) (err error) {
	secret := c.secret()
	c.key, err = s.keys.Identify(secret, mayBeStale)
	switch {
	case errors.Is(err, auth.ErrUnknown):
		c.response.Header().Set("WWW-Authenticate", `Bearer realm="baton"`)
		if secret == "" {
			return wire.Errorf(http.StatusUnauthorized, "unauthorized", "send an API key as `Authorization: Bearer KEY`; the operator makes one with `baton keys add`")
		}
		return wire.Errorf(http.StatusUnauthorized, "unauthorized", "the API key is unknown or was revoked; the operator makes one with `baton keys add`")
	case err == nil && c.key.ID == "":
		return s.checkKeyless(c.request)
	}
	return err
}

func (s *Server) noRoute(c *call) error {
	if allowed := c.response.Header().Get("Allow"); allowed != "" {
		return wire.Errorf(http.StatusMethodNotAllowed, "method_not_allowed", "this path takes %s", strings.TrimPrefix(allowed, "OPTIONS, "))
	}
	return wire.Errorf(http.StatusNotFound, "not_found", "there is no such route; /openapi.json lists them")
}

// log records the server's own failures, and every request if the operator asked. It names the
// route and not the path, since ids are the caller's text and outlive erasure in a log.
func (s *Server) log(c *call, name string, took time.Duration, err error) {
	level := slog.LevelInfo
	status := c.response.status
	if err != nil {
		status, _ = wire.Status(err)
	}
	if status >= http.StatusInternalServerError {
		level = slog.LevelError
	} else if !s.settings.Log.Requests {
		return
	}
	attrs := []slog.Attr{
		slog.String("route", name), slog.Int("status", status), slog.Float64("ms", float64(took.Microseconds())/1000),
		slog.String("request", c.id), slog.String("key", c.key.ID), slog.String("peer", c.request.RemoteAddr),
	}
	if level == slog.LevelError && err != nil {
		attrs = append(attrs, slog.String("error", err.Error()))
	}
	s.logger.LogAttrs(c.ctx, level, "request", attrs...)
}
