package server

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/host/internal/server/wire"
)

// checkKeyless lets through only what comes from a program on this machine, or from the server's own
// pages. With keys there is no need: a browser never sends one by itself.
func (s *Server) checkKeyless(r *http.Request) error {
	if err := s.checkHost(r); err != nil {
		return err
	}
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip"} {
		if r.Header[name] != nil {
			return wire.Errorf(http.StatusForbidden, "forbidden_host", "a request through a proxy needs an API key; make one with `baton keys add`")
		}
	}
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	_, host, _ := strings.Cut(origin, "://")
	own := (origin == "" || strings.EqualFold(host, r.Host)) && (site == "" || site == "same-origin" || site == "none")
	if own || containsFold(s.settings.Origins, origin) {
		return nil
	}
	return wire.Errorf(http.StatusForbidden, "forbidden_origin", "another site's page may not call this server; add its origin to server.origins")
}

// checkHost stops a page whose own name has been pointed at loopback.
func (s *Server) checkHost(r *http.Request) error {
	name := strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), ".")
	address, err := netip.ParseAddr(name)
	if err == nil && address.IsLoopback() || strings.EqualFold(name, "localhost") || containsFold(s.settings.Hosts, name) {
		return nil
	}
	return wire.Errorf(http.StatusForbidden, "forbidden_host", "without keys this server answers only as localhost; make a key with `baton keys add`, or add the name to server.hosts")
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}

// crossOrigin tells a browser that the pages of server.origins may call the API.
func (s *Server) crossOrigin(next echo.HandlerFunc) echo.HandlerFunc {
	if len(s.settings.Origins) == 0 {
		return next
	}
	return func(c echo.Context) error {
		r, header := c.Request(), c.Response().Header()
		header.Add("Vary", "Origin")
		origin := r.Header.Get("Origin")
		if !containsFold(s.settings.Origins, origin) {
			return next(c)
		}
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Expose-Headers", "Content-Disposition, Retry-After, Warning, X-Request-Id, X-Should-Retry")
		if r.Method != http.MethodOptions {
			return next(c)
		}
		header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
		header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		header.Set("Access-Control-Max-Age", "600")
		return c.NoContent(http.StatusNoContent)
	}
}
