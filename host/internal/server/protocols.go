package server

import (
	"net/http"

	"github.com/baton/baton/host/internal/server/a2a"
	"github.com/baton/baton/host/internal/server/openai"
)

func init() {
	mount(
		route{method: http.MethodPost, path: "/v1/chat/completions", roles: talkers, handle: (*Server).complete, refuse: openai.WriteError, attachments: fileFields{openai.ChatFiles, true}},
		route{method: http.MethodPost, path: "/v1/responses", roles: talkers, handle: (*Server).respond, refuse: openai.WriteError, attachments: fileFields{openai.ResponseFiles, true}},
		route{method: http.MethodGet, path: "/v1/responses/{response}", roles: talkers, handle: (*Server).showResponse, refuse: openai.WriteError},
		route{method: http.MethodGet, path: "/v1/models", roles: allButStaff, handle: (*Server).models, refuse: openai.WriteError},
		// echo lets a path's last parameter hold slashes, as a model's name does.
		route{method: http.MethodGet, path: "/v1/models/{model}", roles: allButStaff, handle: (*Server).models, refuse: openai.WriteError},
		route{method: http.MethodGet, path: "/.well-known/agent-card.json", roles: public, handle: (*Server).card},
		route{method: http.MethodPost, path: "/a2a", roles: talkers, handle: (*Server).serveA2A, attachments: fileFields{paths: a2a.Files}},
	)
}

func (s *Server) complete(c *call) error {
	s.openai.Completions(&c.response, c.forwarded(), c.key.Owner)
	return nil
}

func (s *Server) respond(c *call) error {
	s.openai.Responses(&c.response, c.forwarded(), c.key.Owner)
	return nil
}

func (s *Server) showResponse(c *call) error {
	s.openai.Retrieve(&c.response, c.forwarded(), c.key.Owner)
	return nil
}

func (s *Server) models(c *call) error {
	s.openai.Models(&c.response, c.request)
	return nil
}

func (s *Server) card(c *call) error {
	s.a2a.Card(&c.response, c.request)
	return nil
}

func (s *Server) serveA2A(c *call) error {
	s.a2a.Serve(&c.response, c.forwarded(), c.key.Owner)
	return nil
}
