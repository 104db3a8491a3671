package server

import (
	"cmp"
	"context"
	"net/http"
	"path/filepath"
	"sync"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/router/overlap"
)

func init() {
	mount(
		route{method: http.MethodGet, path: "/v1/marketplace", roles: auditors, confined: true, handle: (*Server).marketplace},
		route{method: http.MethodGet, path: "/v1/marketplace/findings", roles: auditors, confined: true, handle: (*Server).findings},
	)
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
