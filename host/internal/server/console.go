package server

import (
	"net/http"

	"github.com/baton/baton/host/internal/server/console"
)

func init() {
	mount(
		route{method: http.MethodGet, path: "/", roles: public, undocumented: true, handle: (*Server).consoleFile},
		route{method: http.MethodGet, path: "/console/*", roles: public, undocumented: true, handle: (*Server).consoleFile},
	)
}

func (s *Server) consoleFile(c *call) error {
	name := c.param("*")
	if c.request.URL.Path == "/" {
		name = console.Index
	}
	if !console.Serve(&c.response, c.request, name) {
		return s.noRoute(c)
	}
	return nil
}
