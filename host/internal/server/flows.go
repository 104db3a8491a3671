package server

import (
	"errors"
	"net/http"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/policy/flows"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
)

func init() {
	mount(
		route{method: http.MethodGet, path: "/v1/flows", roles: auditors, confined: true, handle: (*Server).flows},
		route{method: http.MethodGet, path: "/v1/flows/overview", roles: auditors, confined: true, handle: (*Server).flowsOverview},
	)
}

// holder returns the caller's agents, and the one whose flows the query asks for, if it names any.
func (s *Server) holder(c *call) (agents *roster.Roster, name string, err error) {
	if agents, err = s.roster(c); err != nil {
		return nil, "", err
	}
	if name = c.query("agent"); name != "" && !flows.CanHold(agents, name) {
		return nil, "", wire.Errorf(http.StatusNotFound, "unknown_agent", "no agent of that name is serving; /v1/marketplace lists them")
	}
	return agents, name, nil
}

func (s *Server) flowsOverview(c *call) error {
	agents, holder, err := s.holder(c)
	if err != nil {
		return err
	}
	overview := flows.Survey(agents.Config(), agents, holder, c.query("source"))
	if len(overview.Bundles) == 0 {
		return wire.Errorf(http.StatusNotFound, "unknown_source", "nobody reads a source of that name; leave out source to have them listed")
	}
	return c.reply(overview)
}

func (s *Server) flows(c *call) error {
	agents, holder, err := s.holder(c)
	if err != nil {
		return err
	}
	c.response.Header().Set("Content-Type", "application/json")
	if err := flows.WriteJSON(&c.response, flows.All(agents.Config(), agents, holder), record.Encode); err != nil {
		return errors.Join(errCutShort, err)
	}
	return nil
}
