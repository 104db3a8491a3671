package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/store"
)

const probeTimeout = 3 * time.Second

func init() {
	mount(
		route{method: http.MethodGet, path: "/v1/me", roles: everyone, confined: true, handle: (*Server).me},
		route{method: http.MethodGet, path: "/v1/agents", roles: everyone, confined: true, handle: (*Server).listAgents},
		route{method: http.MethodGet, path: "/v1/usage", roles: auditors, confined: true, handle: (*Server).usage},
		route{method: http.MethodGet, path: "/metrics", roles: auditors, handle: (*Server).scrape, duringOutage: true},
		route{method: http.MethodGet, path: "/healthz", roles: public, handle: (*Server).alive},
		route{method: http.MethodGet, path: "/readyz", roles: public, handle: (*Server).ready},
	)
}

func (s *Server) me(c *call) error {
	me := object{"role": c.key.Role, "keys_required": c.key.ID != ""}
	if c.key.ID != "" {
		me["key"] = c.key
	}
	return c.reply(me)
}

// listAgents keeps grants, needs and problems for those who oversee.
func (s *Server) listAgents(c *call) error {
	type listed struct {
		roster.Summary
		// Require lists the optional fields that an envelope for it must have.
		Require []string `json:"require,omitempty"`
	}
	serving, err := s.roster(c)
	if err != nil {
		return err
	}
	var agents []any
	for _, plugin := range serving.Plugins {
		a, require := plugin.Summary(), plugin.AsTarget().Require
		if c.oversees() {
			agents = append(agents, listed{a, require})
			continue
		}
		shown := object{"name": a.Name, "version": a.Version, "description": a.Description, "vendor": a.Vendor, "mode": a.Mode, "scope": a.Scope}
		if a.Remote != nil {
			shown["remote"] = object{"sandboxed": false} // Its address is the operator's to know.
		}
		if c.key.Role == auth.Staff && len(require) > 0 {
			shown["require"] = require
		}
		agents = append(agents, shown)
	}
	return replyPage(c, "agents", agents, "")
}

func (s *Server) usage(c *call) error {
	query, format := view.UsageQuery{Owner: c.query("owner"), Since: c.query("since"), Until: c.query("until")}, c.query("format")
	if format != "" && format != "json" && format != "csv" {
		return fmt.Errorf("%w: format is json or csv, not %.40q", store.ErrInvalid, format)
	}
	if query.Owner != "" { // A key's name or id stands for its owner, as in `baton usage --key`.
		if key, err := auth.FindIn(c.ctx, s.store, c.key.Org, query.Owner); err == nil {
			query.Owner = key.Owner
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	var err error
	if query.By, err = view.ParseGrouping(c.query("by"), format == "csv"); err != nil {
		return err
	}
	if query.Org, err = s.orgAskedFor(c); err != nil {
		return err
	}
	usage, err := view.ReadUsage(c.ctx, s.store, query)
	if err != nil || format != "csv" {
		return c.replyOrFail(usage, err)
	}
	c.response.Header().Set("Content-Type", "text/csv; charset=utf-8")
	c.response.Header().Set("Content-Disposition", `attachment; filename="usage.csv"`)
	_ = query.By.WriteCSV(&c.response, usage.Lines) // A caller who has left cannot be told.
	return nil
}

func (s *Server) scrape(c *call) error {
	s.metrics.ServeHTTP(&c.response, c.request)
	return nil
}

func (s *Server) alive(c *call) error { return c.reply(object{"status": "ok"}) }

func (s *Server) ready(c *call) error {
	select {
	case <-s.stopping:
		return wire.Errorf(http.StatusServiceUnavailable, "unavailable", "the server is shutting down")
	default:
	}
	ctx, cancel := context.WithTimeout(c.ctx, probeTimeout)
	defer cancel()
	if err := s.store.Ping(ctx); errors.Is(err, store.ErrUnavailable) {
		return err
	} else if err != nil {
		return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
	}
	return s.alive(c)
}
