package server

import (
	"cmp"
	"net/http"

	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

func init() {
	mayLook := []string{auth.Approver, auth.Auditor, auth.Admin}
	mount(
		route{method: http.MethodGet, path: "/v1/approvals", roles: mayLook, confined: true, handle: (*Server).listApprovals},
		route{method: http.MethodGet, path: "/v1/approvals/{id}", roles: mayLook, confined: true, handle: (*Server).showApproval},
		route{method: http.MethodPost, path: "/v1/approvals/{id}", roles: []string{auth.Approver, auth.Admin}, confined: true, handle: (*Server).decide},
	)
}

func (s *Server) listApprovals(c *call) error {
	limit, err := c.limit()
	if err != nil {
		return err
	}
	status := cmp.Or(c.query("status"), store.ApprovalPending)
	if status == "all" {
		status = ""
	}
	page, next, err := s.store.Approvals(c.ctx, store.ApprovalFilter{
		Org: c.key.Org, Conversation: c.query("conversation"), Status: status, Cursor: c.query("cursor"), Limit: limit,
	})
	if err != nil {
		return err
	}
	return replyPage(c, "approvals", page, next)
}

func (s *Server) showApproval(c *call) error {
	return c.replyOrFail(view.ApprovalIn(c.ctx, s.store, c.key.Org, c.param("id")))
}

func (s *Server) decide(c *call) error {
	var body struct {
		Decision string            `json:"decision"`
		Reason   string            `json:"reason"`
		Secrets  map[string]string `json:"secrets"`
		delivery
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	if body.Decision != "approve" && body.Decision != "deny" {
		return wire.Invalid(`decision must be "approve" or "deny"`)
	}
	return c.answer(body.delivery, func(observer turn.Observer) (record.Result, error) {
		if c.key.Org != "" {
			if _, err := s.store.ApprovalIn(c.ctx, c.key.Org, c.param("id")); err != nil {
				return record.Result{}, err
			}
		}
		return s.turns.Decide(c.ctx, turn.Decision{
			ID: c.param("id"), Approve: body.Decision == "approve", By: c.by(), Reason: body.Reason,
			Secrets: body.Secrets, Background: body.Background, Observer: observer,
		})
	})
}
