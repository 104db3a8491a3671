package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"slices"
	"sync"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/policy/flows"
	"github.com/baton/baton/host/internal/router/overlap"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

func init() {
	mount(
		route{method: http.MethodGet, path: "/v1/marketplace", roles: auditors, confined: true, handle: (*Server).marketplace},
		route{method: http.MethodGet, path: "/v1/marketplace/findings", roles: auditors, confined: true, handle: (*Server).findings},
		route{method: http.MethodGet, path: "/v1/flows", roles: auditors, confined: true, handle: (*Server).flows},
		route{method: http.MethodGet, path: "/v1/flows/overview", roles: auditors, confined: true, handle: (*Server).flowsOverview},
		route{method: http.MethodGet, path: "/v1/agents/{name}/diff", roles: auditors, handle: review((*Server).compareVersions)},
		route{method: http.MethodGet, path: "/v1/agents/{name}", roles: auditors, confined: true, handle: (*Server).showAgent},
	)
	for action, change := range map[string]func(*Server, *call) error{
		"disable":  func(s *Server, c *call) error { return s.market.Disable(c.ctx, c.param("name"), c.by()) },
		"enable":   func(s *Server, c *call) error { return s.market.Enable(c.ctx, c.param("name"), c.by()) },
		"restore":  func(s *Server, c *call) error { return s.agents.Restore(c.ctx, c.param("name"), c.by()) },
		"rollback": (*Server).rollBack, "promote": (*Server).promote, "share": (*Server).reshare,
	} {
		mount(route{method: http.MethodPost, path: "/v1/agents/{name}/" + action, roles: []string{auth.Admin}, handle: func(s *Server, c *call) error {
			if err := change(s, c); err != nil {
				return refused(err)
			}
			return s.showAgent(c)
		}})
	}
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

func (s *Server) marketplace(c *call) error {
	listed, errListed := s.market.ListFor(c.ctx, c.key.Org)
	agents, errAgents := s.roster(c)
	if err := cmp.Or(errListed, errAgents); err != nil {
		return err
	}
	refused := []object{}
	for _, refusal := range agents.Refused {
		refused = append(refused, object{"file": filepath.Base(refusal.Path), "reason": refusal.Err.Error()})
	}
	graph := overlap.Graph(agents.Profiles, agents.Entrances())
	graph.Edges = append([]overlap.Edge{}, graph.Edges...)
	return c.reply(object{"agents": append([]roster.Summary{}, listed...), "refused": refused, "graph": graph})
}

// lastCheck keeps the findings of one roster, since making them trains several routers.
type lastCheck struct {
	sync.Mutex
	of                  *roster.Roster
	findings, ifEnabled []overlap.Finding
}

func (l *lastCheck) on(ctx context.Context, agents *roster.Roster) (object, error) {
	l.Lock()
	defer l.Unlock()
	if l.of != agents {
		ifEnabled, err := agents.CheckDisabled(ctx)
		if err != nil {
			return nil, err
		}
		l.of, l.findings, l.ifEnabled = agents, agents.Check(), ifEnabled
	}
	return object{"findings": l.findings, "if_enabled": l.ifEnabled}, nil
}

func (s *Server) findings(c *call) error {
	agents, err := s.roster(c)
	if err != nil {
		return err
	}
	return c.replyOrFail(s.checked.on(c.ctx, agents))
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
