package server

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/store"
)

func init() {
	mount(
		route{method: http.MethodGet, path: "/v1/orgs", roles: auditors, handle: (*Server).listOrgs},
		route{method: http.MethodPost, path: "/v1/orgs", roles: admins, handle: (*Server).addOrg},
		route{method: http.MethodGet, path: "/v1/orgs/{name}", roles: auditors, handle: (*Server).showOrg},
		route{method: http.MethodPost, path: "/v1/orgs/{name}", roles: admins, handle: (*Server).setOrg},
		route{method: http.MethodDelete, path: "/v1/orgs/{name}", roles: admins, handle: (*Server).removeOrg},
		route{method: http.MethodPost, path: "/v1/orgs/{name}/keys", roles: admins, handle: (*Server).addOrgKey},
		route{method: http.MethodDelete, path: "/v1/orgs/{name}/keys/{key}", roles: admins, handle: (*Server).revokeOrgKey},
	)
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

func (s *Server) showOrg(c *call) error {
	org, errOrg := s.market.Org(c.ctx, c.param("name"))
	keys, errKeys := s.store.Keys(c.ctx)
	if err := cmp.Or(errOrg, errKeys); err != nil {
		return err
	}
	keys = slices.DeleteFunc(keys, func(key store.Key) bool { return key.Org != org.ID })
	return c.reply(object{"org": org, "keys": append([]store.Key{}, keys...)})
}

// orgChange has the settings that a request names. Each replaces the whole of that setting.
type orgChange struct {
	Agents       []string                  `json:"agents"`
	Roles        map[string]string         `json:"roles"`
	Entry        *string                   `json:"entry"`
	Fallback     *string                   `json:"fallback"`
	Config       map[string]map[string]any `json:"config"`
	TokensPerDay *int                      `json:"tokens_per_day"`
}

func (change orgChange) apply(org *store.OrgSettings) {
	if change.Agents != nil {
		org.Agents = change.Agents
	}
	if change.Roles != nil {
		org.Roles = change.Roles
	}
	if change.Config != nil {
		org.Config = change.Config
	}
	org.Entry, org.Fallback = *cmp.Or(change.Entry, &org.Entry), *cmp.Or(change.Fallback, &org.Fallback)
	org.TokensPerDay = *cmp.Or(change.TokensPerDay, &org.TokensPerDay)
}

// decodeSettings is [call.decode] for a body whose numbers are kept as they are given.
func (c *call) decodeSettings(into any) error {
	if number := market.InexactNumber(string(c.body)); number != "" {
		return wire.Invalid("%.40s is too large to be kept exactly as a number; put it in double quotes, as text", number)
	}
	return c.decode(into)
}

func (s *Server) addOrg(c *call) error {
	var wanted struct {
		Name string `json:"name"`
		store.OrgSettings
	}
	if err := c.decodeSettings(&wanted); err != nil {
		return err
	}
	org, err := s.market.AddOrg(c.ctx, wanted.Name, wanted.OrgSettings, c.by())
	return c.replyOrFail(org, refused(err))
}

func (s *Server) setOrg(c *call) error {
	var wanted struct {
		orgChange
		At time.Time `json:"at"`
	}
	if err := c.decodeSettings(&wanted); err != nil {
		return err
	}
	org, err := s.market.SetOrgAt(c.ctx, c.param("name"), wanted.At, wanted.apply, c.by())
	return c.replyOrFail(org, refused(err))
}

func (s *Server) removeOrg(c *call) error {
	var at time.Time
	if text := c.query("at"); text != "" && at.UnmarshalText([]byte(text)) != nil {
		return wire.Invalid("at takes the time at which the organisation was last changed, as it was read")
	}
	org, err := s.market.RemoveOrgAt(c.ctx, c.param("name"), at, c.by())
	return c.replyOrFail(org, refused(err))
}

func (s *Server) addOrgKey(c *call) error {
	var wanted struct {
		Name      string `json:"name"`
		Role      string `json:"role"`
		PerMinute int    `json:"requests_per_minute"`
		Replaces  string `json:"replaces"`
	}
	if err := c.decode(&wanted); err != nil {
		return err
	}
	org, err := s.market.Org(c.ctx, c.param("name"))
	if err != nil {
		return err
	} else if c.key.ID == "" {
		return wire.Errorf(http.StatusConflict, "no_admin_key", "the first key closes the server to callers without one, and so would shut you out; "+
			"make your own with `baton keys add --role admin`, and sign in with it")
	}
	role := cmp.Or(wanted.Role, auth.Chat)
	key, secret, err := auth.Add(c.ctx, s.store, auth.Wanted{
		Name: cmp.Or(wanted.Name, role), Role: role, PerMinute: wanted.PerMinute, Replaces: wanted.Replaces, Org: org.ID, By: c.by(),
	})
	return c.replyOrFail(struct {
		store.Key
		Secret string `json:"key"`
	}{key, secret}, err)
}

func (s *Server) revokeOrgKey(c *call) error {
	org, err := s.market.Org(c.ctx, c.param("name"))
	if err != nil {
		return err
	}
	key, err := auth.FindIn(c.ctx, s.store, org.ID, c.param("key"))
	if err != nil {
		return err
	}
	return c.replyOrFail(auth.Revoke(c.ctx, s.store, key.ID, c.by()))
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
