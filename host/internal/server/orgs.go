package server

import (
	"net/http"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/market"
)

func init() {
	mount(route{method: http.MethodGet, path: "/v1/orgs", roles: auditors, handle: (*Server).listOrgs})
}

func (s *Server) listOrgs(c *call) error {
	limit, err := c.limit()
	if err != nil {
		return err
	}
	all, err := s.market.Orgs(c.ctx, false)
	if err != nil {
		return err
	}
	page, after, next := []market.Org{}, c.query("cursor"), ""
	for _, org := range all {
		if len(page) == limit {
			next = page[limit-1].ID
			break
		} else if org.ID > after {
			page = append(page, org)
		}
	}
	return replyPage(c, "orgs", page, next)
}

// roster returns the agents that are serving the caller.
func (s *Server) roster(c *call) (*roster.Roster, error) { return s.agents.For(c.ctx, c.key.Org) }

// orgAskedFor returns the id of the organisation to which a listing is limited: the key's own, or else any that one who
// oversees names in the query.
func (s *Server) orgAskedFor(c *call) (string, error) {
	if c.key.Org != "" || !c.oversees() || c.query("org") == "" {
		return c.key.Org, nil
	}
	stored, err := s.store.Market(c.ctx)
	if err != nil {
		return "", err
	}
	return stored.OrgID(c.query("org"))
}
