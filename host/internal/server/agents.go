package server

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/store"
)

func init() {
	mount(
		route{method: http.MethodGet, path: "/v1/agents/{name}/diff", roles: auditors, handle: review((*Server).compareVersions)},
		route{method: http.MethodGet, path: "/v1/agents/{name}", roles: auditors, confined: true, handle: (*Server).showAgent},
	)
	for action, change := range map[string]func(*Server, *call) error{
		"disable":  func(s *Server, c *call) error { return s.market.Disable(c.ctx, c.param("name"), c.by()) },
		"enable":   func(s *Server, c *call) error { return s.market.Enable(c.ctx, c.param("name"), c.by()) },
		"restore":  func(s *Server, c *call) error { return s.agents.Restore(c.ctx, c.param("name"), c.by()) },
		"rollback": (*Server).rollBack, "promote": (*Server).promote, "share": (*Server).reshare,
	} {
		mount(route{method: http.MethodPost, path: "/v1/agents/{name}/" + action, roles: admins, handle: func(s *Server, c *call) error {
			if err := change(s, c); err != nil {
				return refused(err)
			}
			return s.showAgent(c)
		}})
	}
}

func (s *Server) showAgent(c *call) error {
	market, name := s.market, c.param("name")
	listed, errListed := market.ListFor(c.ctx, c.key.Org)
	agents, errAgents := s.roster(c)
	if err := cmp.Or(errListed, errAgents); err != nil {
		return err
	}
	at := slices.IndexFunc(listed, func(agent roster.Summary) bool { return agent.Name == name })
	if at < 0 {
		return wire.Errorf(http.StatusNotFound, "unknown_agent", "there is no such agent; /v1/marketplace lists them")
	}
	versions, err := market.Versions(c.ctx, name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if c.key.Org != "" {
		versions = nil // They have the grants for all organisations, and the names of the operator's people.
	}
	targets, idle := map[string]string{}, map[string]string{}
	if agent := agents.Loaded(name); agent != nil {
		for _, role := range agent.Roles() {
			targets[role] = agents.Resolve(agent, role)
			if behind := agents.IdleBehind(agent, role); behind != "" {
				idle[role] = behind
			}
		}
	}
	detail := object{"agent": listed[at], "targets": targets, "idle_targets": idle, "versions": append(store.Versions{}, versions...)}
	// Its figures are of every organisation.
	if c.key.Org == "" {
		if trial, err := market.Trial(c.ctx, name); err != nil {
			return err
		} else if trial != nil {
			detail["trial"] = trial
		}
	}
	return c.reply(detail)
}

func (s *Server) compareVersions(c *call) error {
	difference, err := s.market.Compare(c.ctx, c.param("name"), c.query("from"), c.query("to"))
	return c.replyOrFail(difference, refused(err))
}

func (s *Server) reshare(c *call) error {
	var wanted market.Reshare
	if err := c.decode(&wanted); err != nil {
		return err
	}
	return s.market.Reshare(c.ctx, c.param("name"), wanted, c.by())
}

func (s *Server) rollBack(c *call) error {
	var wanted market.Rollback
	if err := c.decodeKnown(&wanted); err != nil {
		return err
	}
	_, err := s.market.Rollback(c.ctx, c.param("name"), wanted, c.by())
	return err
}

func (s *Server) promote(c *call) error {
	var wanted struct {
		To string `json:"to"`
	}
	if len(c.body) > 0 {
		if err := c.decode(&wanted); err != nil {
			return err
		}
	}
	_, err := s.market.Promote(c.ctx, c.param("name"), wanted.To, c.by())
	return err
}
