package server

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/baton/baton/host/internal/app/labels"
	"github.com/baton/baton/host/internal/server/wire"
)

func init() {
	mount(
		route{method: http.MethodGet, path: "/v1/router/review", roles: auditors, confined: true, handle: review((*Server).reviewRouting)},
		route{method: http.MethodGet, path: "/v1/router/labels", roles: auditors, confined: true, handle: review((*Server).listLabels)},
		route{method: http.MethodPost, path: "/v1/router/labels", roles: admins, handle: (*Server).decideLabels},
	)
}

func (s *Server) reviewRouting(c *call) error {
	limit, errLimit := c.number("limit", labels.DefaultGroups, 1, labels.MaxGroups)
	period, errPeriod := c.period()
	org, errOrg := s.orgAskedFor(c)
	if err := errors.Join(errLimit, errPeriod, errOrg); err != nil {
		return err
	}
	if !period.Until.IsZero() {
		return wire.Invalid("a review reads up to the present, so it takes since and no until")
	}
	return c.replyOrFail(s.labels.Review(c.ctx, org, period.Since, limit))
}

func (s *Server) listLabels(c *call) error {
	limit, errLimit := c.limit()
	from, errCursor := c.number("cursor", 0, 0, 1_000_000)
	org, errOrg := s.orgAskedFor(c)
	if err := errors.Join(errLimit, errCursor, errOrg); err != nil {
		return err
	}
	all, err := s.labels.List(c.ctx, org)
	if err != nil {
		return err
	}
	page, next := all[min(from, len(all)):], ""
	if len(page) > limit {
		page, next = page[:limit], strconv.Itoa(from+limit)
	}
	return replyPage(c, "labels", page, next)
}

func (s *Server) decideLabels(c *call) error {
	var body struct {
		Decisions []labels.Decision `json:"decisions"`
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	made, err := s.labels.Decide(c.ctx, body.Decisions, c.by())
	if err != nil {
		return err
	}
	// The decisions stand even if this fails, and the next poll tries again.
	if err := s.agents.Reload(c.ctx); err != nil {
		s.logger.WarnContext(c.ctx, "labels are stored, but this host has not learnt them yet", "error", err)
	}
	return replyPage(c, "labels", made, "")
}
