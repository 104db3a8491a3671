package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/baton/baton/host/internal/server/a2a"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/mcp"
	"github.com/baton/baton/host/internal/server/openai"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/store"
)

func init() {
	mount(
		route{method: http.MethodPost, path: "/v1/chat/completions", roles: talkers, confined: true, handle: (*Server).complete, refuse: openai.WriteError, attachments: fileFields{openai.ChatFiles, true}},
		route{method: http.MethodPost, path: "/v1/responses", roles: talkers, confined: true, handle: (*Server).respond, refuse: openai.WriteError, attachments: fileFields{openai.ResponseFiles, true}},
		route{method: http.MethodGet, path: "/v1/responses/{response}", roles: talkers, confined: true, handle: (*Server).showResponse, refuse: openai.WriteError},
		route{method: http.MethodGet, path: "/v1/models", roles: allButStaff, confined: true, handle: (*Server).models, refuse: openai.WriteError},
		// echo lets a path's last parameter hold slashes, as a model's name does.
		route{method: http.MethodGet, path: "/v1/models/{model}", roles: allButStaff, confined: true, handle: (*Server).models, refuse: openai.WriteError},
		route{method: http.MethodGet, path: "/.well-known/agent-card.json", roles: public, handle: (*Server).card},
		route{method: http.MethodPost, path: "/a2a", roles: talkers, confined: true, handle: (*Server).serveA2A, attachments: fileFields{paths: a2a.Files}},
		route{method: http.MethodPost, path: "/mcp", roles: talkers, confined: true, handle: (*Server).serveMCP, refuse: mcp.WriteError, attachments: fileFields{paths: mcp.Files}},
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
	s.openai.Models(&c.response, c.request, c.key.Owner)
	return nil
}

func (s *Server) card(c *call) error {
	var key store.Key
	if secret := c.secret(); secret != "" {
		key, _ = s.keys.Identify(secret, false) // Whoever has no good key gets a stranger's card.
	}
	c.response.Header().Add("Vary", "Authorization")
	s.a2a.Card(&c.response, c.request, key.Owner)
	return nil
}

func (s *Server) serveA2A(c *call) error {
	s.a2a.Serve(&c.response, c.forwarded(), c.key.Owner)
	return nil
}

func (s *Server) serveMCP(c *call) error {
	secret := c.secret()
	await := func(ctx context.Context, conversation string, last int, patience time.Duration) (again bool, _ error) {
		changed, done := s.arrivals.after(conversation, last)
		defer done()
		select {
		case <-changed:
			again = true
		case <-time.After(patience):
		case <-s.stopping:
		case <-ctx.Done():
			return false, ctx.Err()
		}
		if _, err := s.keys.Identify(secret, false); errors.Is(err, auth.ErrUnknown) {
			return false, wire.Errorf(http.StatusUnauthorized, "unauthorized", "the API key was revoked meanwhile")
		} else if err != nil {
			return false, err
		}
		return again, nil
	}
	mcp.Serve(&c.response, c.forwarded(), s.openai.Backend, mcp.Caller{Owner: c.key.Owner, Await: await})
	return nil
}
